package archive

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	// lightRows is the most clicks that a light reader reads, which takes a fraction of a second.
	lightRows = 5_000_000
	// The readers that run at once. Each uses one core. They are in two lanes, so that a long report holds up no short one.
	lightReaders = 2
	heavyReaders = 1
	// The readers that may wait for each lane, and for how long. One that waits for the heavy lane holds its view.
	lightQueue = 256
	heavyQueue = 4
	turnWait   = 20 * time.Second
)

// budget bounds the CPU and the memory of all a node's reports together.
type budget struct {
	light, heavy lane
	refused      prometheus.Counter
}

// lane has a token in admitted for each reader that runs or waits, and in running for each that runs.
type lane struct{ admitted, running chan struct{} }

func newLane(readers, queue int) lane {
	return lane{admitted: make(chan struct{}, readers+queue), running: make(chan struct{}, readers)}
}

func newBudget(with promauto.Factory) *budget {
	return &budget{
		light: newLane(lightReaders, lightQueue),
		heavy: newLane(heavyReaders, heavyQueue),
		refused: with.NewCounter(prometheus.CounterOpts{
			Name: "edgehop_archive_busy_total", Help: "Reports and pages of clicks that were refused because others were using the archive.",
		}),
	}
}

// turn is a reader's place in a lane.
type turn struct {
	budget *budget
	lane   *lane
}

// take waits for a place in the light lane.
func (b *budget) take(ctx context.Context) (*turn, error) {
	t := &turn{budget: b}
	return t, t.enter(ctx, &b.light)
}

// allow moves to the heavy lane if so many rows need it.
func (t *turn) allow(ctx context.Context, rows int64) error {
	if rows <= lightRows {
		return nil
	}
	t.end()
	return t.enter(ctx, &t.budget.heavy)
}

func (t *turn) enter(ctx context.Context, l *lane) error {
	select {
	case l.admitted <- struct{}{}:
	default:
		return t.budget.refuse()
	}
	select {
	case l.running <- struct{}{}:
		t.lane = l
		return nil
	case <-ctx.Done():
		<-l.admitted
		return context.Cause(ctx)
	case <-time.After(turnWait):
		<-l.admitted
		return t.budget.refuse()
	}
}

func (b *budget) refuse() error {
	b.refused.Inc()
	return fmt.Errorf("%w with other reports", ErrBusy)
}

// end does nothing if the turn has no place.
func (t *turn) end() {
	if t.lane != nil {
		<-t.lane.running
		<-t.lane.admitted
		t.lane = nil
	}
}

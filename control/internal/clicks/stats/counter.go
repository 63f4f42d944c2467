// Package stats folds clicks into rollups, and answers questions from those and from the archive.
// It knows neither HTTP nor SQL.
package stats

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// After a fold the counter rests for as long as it worked, within these bounds.
	// The busier it is, the more clicks on one link then share a write; and the
	// inbox, which has the same database, gets its turn.
	leastRest, mostRest = 100 * time.Millisecond, 3 * time.Second
	retryInterval       = 5 * time.Second
	// pollInterval finds the batches that other nodes took.
	pollInterval = 500 * time.Millisecond
	// leastLinks is the fewest that failures bring a fold's limit down to.
	leastLinks = 5000
)

// CounterConfig is what a Counter stands on.
type CounterConfig struct {
	Store store.Clicks
	// Documents say which links have changed hands.
	Documents store.Keeper
	Inbox     *inbox.Inbox
	Now       func() time.Time
	Log       *slog.Logger
	Metrics   prometheus.Registerer
}

// Counter folds the inbox into rollups.
type Counter struct {
	config  CounterConfig
	counted prometheus.Counter
	// folding is when the oldest delivery in hand arrived, in Unix milliseconds, or 0.
	folding atomic.Int64
	// linkLimit is the most links in the next fold. A failure halves it, in case the fold was too much for the database, and successes restore it.
	linkLimit int
}

// NewCounter returns a counter, of which one may run on a store.
func NewCounter(config CounterConfig) *Counter {
	with := promauto.With(config.Metrics)
	c := &Counter{
		config:  config,
		counted: with.NewCounter(prometheus.CounterOpts{Name: "edgehop_clicks_counted_total", Help: "Clicks folded into rollups."}),
	}
	_, c.linkLimit = config.Store.FoldLimit()
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "edgehop_clicks_behind_seconds", Help: "How long the clicks now being counted have waited in the inbox."}, func() float64 {
		if since := c.folding.Load(); since != 0 {
			return time.Since(time.UnixMilli(since)).Seconds()
		}
		return 0
	})
	return c
}

// Run counts until ctx ends. What is left waits in the inbox for the next start.
func (c *Counter) Run(ctx context.Context) error {
	for {
		began := time.Now()
		more, err := c.Step(ctx)
		worked := time.Since(began)
		switch {
		case err != nil && ctx.Err() == nil:
			c.config.Log.Error("cannot count clicks; will keep trying", "error", err)
			jobs.Pause(ctx, retryInterval)
		case more:
			jobs.Pause(ctx, leastRest)
		default:
			c.rest(ctx, min(max(worked, leastRest), mostRest))
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // it was told to stop
		}
		if err == nil && !more {
			select {
			case <-ctx.Done():
				return nil
			case <-c.config.Inbox.Arrived():
			case <-time.After(pollInterval):
			}
		}
	}
}

// rest ends early once clicks stop arriving, as there are then no more to gather.
func (c *Counter) rest(ctx context.Context, length time.Duration) {
	var received uint64
	for ; length > pollInterval; length -= pollInterval {
		progress, err := c.config.Store.Progress(ctx)
		if err != nil || progress.Received == received || !jobs.Pause(ctx, pollInterval) {
			return // the next step reports an error that lasts
		}
		received = progress.Received
	}
	jobs.Pause(ctx, length)
}

// Step does what is waiting, or a large part of it, and reports whether it left any.
func (c *Counter) Step(ctx context.Context) (more bool, err error) {
	moreClicks, err := c.count(ctx)
	if err != nil {
		return false, err
	}
	moreHandovers, err := c.settle(ctx)
	if err != nil {
		return false, fmt.Errorf("move the clicks of links that changed hands: %w", err)
	}
	return moreClicks || moreHandovers, nil
}

func (c *Counter) count(ctx context.Context) (more bool, err error) {
	progress, err := c.config.Store.Progress(ctx)
	if err != nil {
		return false, fmt.Errorf("read the inbox: %w", err)
	}
	mostClicks, mostLinks := c.config.Store.FoldLimit()
	run, err := c.config.Inbox.Read(ctx, progress.Folded, mostClicks, nil)
	if err != nil || run.Last.ID == 0 {
		return false, err
	}
	run.LimitLinks(c.linkLimit)
	c.folding.Store(run.First.At.UnixMilli())
	// They are read after the clicks, so a PoP cannot know of a handover that they lack.
	moved, err := c.handoversOf(ctx, run.Entries)
	if err != nil {
		return false, fmt.Errorf("find links that changed hands: %w", err)
	}
	err = c.config.Store.Fold(ctx, progress.Folded, run.Last.ID, func(tx store.RollupTx) error { return fold(tx, run.Entries, moved) })
	if err != nil {
		c.linkLimit = max(c.linkLimit/2, leastLinks)
		return false, fmt.Errorf("fold clicks: %w", err)
	}
	c.linkLimit = min(c.linkLimit+c.linkLimit/10, mostLinks)
	c.folding.Store(0)
	c.counted.Add(float64(len(run.Entries)))
	return run.More, nil
}

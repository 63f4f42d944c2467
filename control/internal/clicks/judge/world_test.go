package judge

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/synthetic"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	linkCount = 120
	// The clicks come in so many batches, one to a step. From 2 March 2026 that spans the changes of the clocks in all of zones.
	batches     = 500
	batchClicks = 2000
	step        = 105 * time.Minute

	defaultHost = "sho.example"
	otherHost   = "brand.example"
)

var (
	tags = []string{"spring", "print", "video", "partner"}
	pops = []string{"lis", "nrt", "iad"}
)

// world is a control plane that has taken, counted and archived a million clicks.
type world struct {
	*planetest.Plane
	t     *testing.T
	links []*link.Link
	began time.Time
	// samples are a few of the clicks, to take filters' values from.
	samples []click.Click
	sent    rollup.Counts
}

func newWorld(t *testing.T, random *rand.Rand) *world {
	w := &world{Plane: planetest.New(t), t: t}
	w.began = w.Now()
	testkit.Get(w.Domains.Add(t.Context(), w.Admin, otherHost, domains.Settings{}))(t)
	for n := range linkCount {
		w.addLink(random, n)
	}
	traffic := synthetic.New(random.Uint64(), linkCount)
	counter := stats.NewCounter(stats.CounterConfig{Store: w.Clicks.Store, Documents: w.DB, Inbox: w.Clicks.Inbox, Now: w.Now})
	for n := range batches {
		w.Advance(step)
		w.deliver(traffic, n)
		testkit.OK(t, w.Archive.Write(t.Context()))
		if n%25 == 0 { // so that the last days are left in several files
			testkit.OK(t, w.Archive.Tidy(t.Context()))
		}
	}
	for more := true; more; {
		more = testkit.Get(counter.Step(t.Context()))(t)
	}
	return w
}

func (w *world) addLink(random *rand.Rand, n int) {
	var own []string
	for _, tag := range tags {
		if random.IntN(3) == 0 {
			own = append(own, tag)
		}
	}
	request := links.Request{Domain: pick(random, "", "", otherHost), Patch: link.Patch{Destination: new(fmt.Sprint("https://example.com/", n)), Tags: &own}}
	made := testkit.Get(w.Links.Create(w.t.Context(), pick[access.Actor](random, w.Admin, w.Member), []links.Request{request}, ""))(w.t)[0]
	if made.Refusal != nil {
		w.t.Fatal(made.Refusal)
	}
	w.links = append(w.links, made.Link)
}

// deliver sends the clicks of the last step. Every tenth batch is from a PoP that was cut off for up to three days.
func (w *world) deliver(traffic *synthetic.Traffic, n int) {
	span := step
	if n%10 == 9 {
		span = min(72*time.Hour, w.Now().Sub(w.began))
	}
	var b click.Builder
	for i := range batchClicks {
		l := w.links[traffic.Link()]
		c := traffic.Click(w.Now().UnixMilli()-span.Milliseconds()*int64(batchClicks-i)/batchClicks, l.ID)
		c.Owner = l.Record().Owner
		if c.Referrer != "" { // rollups keep only so many exactly
			c.Referrer = fmt.Sprintf("site%d.example", traffic.IntN(1+traffic.IntN(rollup.MaxReferrers-1)))
		}
		b.Add(&c, []byte(l.Key()))
		w.sent.Add(rollup.One(&c))
		if i == 0 {
			w.samples = append(w.samples, c)
		}
	}
	message := &wire.Clicks{Batch: b.Finish(click.Header{Number: uint64(n + 1)})}
	testkit.Get(w.Clicks.Take(w.t.Context(), pops[n%len(pops)], message))(w.t)
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

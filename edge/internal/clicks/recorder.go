// Package clicks records redirects, and sends them to the control plane. A click is queued in memory,
// described, added to a batch, spooled to disk and shipped. A redirect waits only for the first step.
package clicks

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/edge/internal/spool"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/visitorkey"
)

const (
	// A batch is closed after linger if those before it have been taken, and
	// otherwise grows for up to longLinger. So a far or slow control plane gets
	// fewer and larger batches, and a crash loses no more than that.
	linger     = 250 * time.Millisecond
	longLinger = 5 * time.Second
)

// Config holds what a recorder depends on.
type Config struct {
	Spool   *spool.Spool
	Send    func(ctx context.Context, batch []byte) error
	Places  *geoip.Source
	Keys    *visitorkey.Keeper
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Recorder is safe for concurrent use.
type Recorder struct {
	config  Config
	queue   queue
	metrics *metrics
	// unreported counts the dropped clicks that no batch has reported yet.
	unreported atomic.Uint64

	// The rest belongs to the goroutine that makes batches.
	describer *visitor.Describer
	places    *geoip.Locator
	campaigns *visitor.Campaigns
	hasher    visitorkey.Hasher
	spare     buffer
	builder   click.Builder
	last      click.Header
	closedAt  time.Time
	logLimit  rate.Sometimes
}

// New returns a recorder, which does nothing but queue until Run.
func New(c Config) *Recorder {
	return &Recorder{
		config: c, metrics: newMetrics(c.Metrics, c.Spool), describer: visitor.NewDescriber(),
		places: geoip.NewLocator(c.Places), campaigns: visitor.NewCampaigns(),
		queue:    queue{limit: queueBytes, wake: make(chan struct{}, 1)},
		last:     click.Header{Boot: rand.Uint64()}, //nolint:gosec // need only differ from earlier boots
		closedAt: time.Now(), logLimit: rate.Sometimes{Interval: time.Minute},
	}
}

// Record queues a visit, or counts it as dropped. It keeps none of v's memory.
func (r *Recorder) Record(v *Visit) {
	if !r.queue.push(v) {
		r.drop(queueFull, 1)
	}
}

func (r *Recorder) drop(why reason, clicks int) {
	r.metrics.dropped[why].Add(float64(clicks))
	r.unreported.Add(uint64(clicks))
}

// Run works until ctx ends, which must be after the last Record. It then spools
// what is queued, and ships what it can in a moment.
func (r *Recorder) Run(ctx context.Context) error {
	shipping, stopShipping := context.WithCancel(context.WithoutCancel(ctx))
	defer stopShipping()
	spooled := make(chan struct{})
	var shipper sync.WaitGroup
	shipper.Go(func() { r.ship(shipping, spooled) })

	ticker := time.NewTicker(linger)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-r.queue.wake:
			r.drain()
		case now := <-ticker.C:
			r.drain()
			if r.config.Spool.Usage().Batches == 0 || r.builder.Len() > 0 && now.Sub(r.closedAt) >= longLinger {
				r.closeBatch()
			}
		}
	}
	r.drain()
	r.closeBatch()
	r.closeBatch() // reports the last batch as dropped, if the spool had no room for it
	close(spooled)
	defer time.AfterFunc(program.Grace(ctx, shutdownGrace), stopShipping).Stop()
	shipper.Wait()
	return nil
}

// drain turns queued visits into clicks. The visitor's address and headers are discarded here.
func (r *Recorder) drain() {
	r.spare = r.queue.swap(r.spare)
	r.hasher = r.config.Keys.Hasher()
	text := texts(r.spare.text)
	var c click.Click
	for i := range r.spare.visits {
		v := &r.spare.visits[i]
		key := text.next(v.key)
		r.describe(v, &text, &c)
		r.builder.Add(&c, key)
		if r.builder.Full() {
			r.closeBatch()
		}
	}
	r.metrics.recorded.Add(float64(len(r.spare.visits)))
}

// describe sets every field of c, from a visit whose texts after the key come next.
func (r *Recorder) describe(v *queued, text *texts, c *click.Click) {
	c.Time = v.time
	c.Link = v.link
	c.Owner = v.owner
	c.QR = v.qr
	browser := r.describer.Agent(text.next(v.userAgent))
	c.Agent = browser.Agent
	c.Bot = c.Bot || v.automatic
	c.Visitor = r.hasher.Visitor(v.time, &v.address, &browser.Digest)
	c.Referrer = r.describer.Referrer(text.next(v.referer), v.link, v.time)
	c.Destination = r.describer.Label(text.next(v.destination))
	place := r.places.Place(netip.AddrFrom16(v.address).Unmap(), v.country)
	c.Country = place.Country
	c.Region = place.Region
	c.City = place.City
	c.UTMSource = r.tag(v, 0, text)
	c.UTMMedium = r.tag(v, 1, text)
	c.UTMCampaign = r.tag(v, 2, text)
}

func (r *Recorder) tag(v *queued, which int, text *texts) string {
	switch {
	case v.tags[which] == 0:
		return ""
	case v.visitorsTag[which]:
		return r.campaigns.OfVisit(text.next(v.tags[which]), v.link, v.time)
	default:
		return r.campaigns.OfDestination(text.next(v.tags[which]))
	}
}

func (r *Recorder) closeBatch() {
	clicks := r.builder.Len()
	if clicks == 0 && r.unreported.Load() == 0 {
		return
	}
	r.last.Number++
	r.last.Dropped = r.unreported.Swap(0)
	r.closedAt = time.Now()
	err := r.config.Spool.Push(r.builder.Finish(r.last), clicks)
	if errors.Is(err, spool.ErrFull) {
		r.unreported.Add(r.last.Dropped)
		r.drop(spoolFull, clicks)
		r.logLimit.Do(func() { r.config.Log.Error("dropping clicks", "error", err) })
	} else if err != nil {
		r.logLimit.Do(func() { r.config.Log.Warn("cannot spool clicks, so they wait in memory", "error", err) })
	}
}

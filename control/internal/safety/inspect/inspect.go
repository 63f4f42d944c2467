// Package inspect looks at new destinations in the background, if the operator
// has asked for that: it fetches them, and puts them to the operator's scanner.
// No create waits for it.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/wasm/placeholder"
)

const (
	// maxQueued links wait, in memory. Later ones are counted, and not inspected.
	maxQueued = 100_000
	workers   = 16
	maxReason = 500
)

// Store is the database.
type Store interface {
	Link(ctx context.Context, id uint64) (*link.Link, error)
	Write(ctx context.Context, fn func(store.Tx) error) error
}

// Config is what an inspector stands on.
type Config struct {
	// Network is nil if destinations are not to be fetched, and Scanner if there is none.
	Network  *Network
	Scanner  *Scanner
	Store    Store
	Blocking func(destination string) (*blocklist.Entry, error)
	// Condemn takes a link down, if it still has the destination that it has here.
	Condemn func(ctx context.Context, actor access.Actor, l *link.Link, reason string) error
	Now     func() time.Time
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Inspector is safe for concurrent use.
type Inspector struct {
	config    Config
	transport *http.Transport
	queue     chan uint64
	outcomes  *prometheus.CounterVec
	complain  rate.Sometimes
}

type outcome string

const (
	passed    outcome = "passed"
	condemned outcome = "taken_down"
	failed    outcome = "failed"
	dropped   outcome = "dropped"
)

// New returns an inspector.
func New(c Config) *Inspector {
	in := &Inspector{
		config: c, queue: make(chan uint64, maxQueued), complain: rate.Sometimes{Interval: time.Minute},
		outcomes: promauto.With(c.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "edgehop_inspections_total", Help: "New destinations fetched or scanned, by outcome.",
		}, []string{"outcome"}),
	}
	for _, o := range []outcome{passed, condemned, failed, dropped} {
		in.outcomes.WithLabelValues(string(o))
	}
	if c.Network != nil {
		in.transport = newTransport(*c.Network)
	}
	return in
}

// Queue never waits.
func (in *Inspector) Queue(link uint64) {
	select {
	case in.queue <- link:
	default:
		in.outcomes.WithLabelValues(string(dropped)).Inc()
	}
}

// Run inspects until ctx ends.
func (in *Inspector) Run(ctx context.Context) error {
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case link := <-in.queue:
					in.count(in.inspect(ctx, link))
				}
			}
		})
	}
	group.Wait()
	return nil
}

func (in *Inspector) count(o outcome, err error) {
	if err != nil {
		o = failed
		in.complain.Do(func() { in.config.Log.Warn("cannot inspect a link, which stays as it is", "error", err) })
	}
	in.outcomes.WithLabelValues(string(o)).Inc()
}

func (in *Inspector) inspect(ctx context.Context, id uint64) (outcome, error) {
	l, err := in.config.Store.Link(ctx, id)
	if err != nil || !l.Redirects(in.config.Now()) {
		return passed, err
	}
	worst := passed
	for _, destination := range l.Destinations() {
		o, failure := in.inspectOne(ctx, l, destination)
		if o == condemned {
			return o, failure
		}
		err = cmp.Or(err, failure)
		if o != passed {
			worst = o
		}
	}
	return worst, err
}

func (in *Inspector) inspectOne(ctx context.Context, l *link.Link, destination string) (outcome, error) {
	t := new(trail)
	address := addressOf(l, destination)
	if in.config.Network != nil && scheme.IsWeb(address) {
		t = in.fetch(ctx, address)
		t.preview.Destination = destination
		if ctx.Err() != nil {
			return failed, nil //nolint:nilerr // stopping is not worth a warning
		}
		if err := in.keep(ctx, l, t.preview); err != nil {
			return failed, fmt.Errorf("store a preview: %w", err)
		}
	}
	if t.blocked != nil {
		return condemned, in.config.Condemn(ctx, access.Job("fetcher"), l, plaintext.Line("the destination redirects to a blocked site: "+t.blocked.String(), maxReason))
	}
	if in.config.Scanner == nil {
		return passed, nil
	}
	v, err := in.config.Scanner.judge(ctx, question{URL: address, ShortCode: l.Code, Redirects: append([]string{}, t.hops...)})
	if err != nil || v.Verdict == safe {
		return passed, err
	}
	return condemned, in.config.Condemn(ctx, access.Job("scanner"), l, cmp.Or(plaintext.Line(v.Reason, maxReason), "the scanner judged the destination unsafe"))
}

// addressOf is where a visit to the link's code alone would go.
func addressOf(l *link.Link, destination string) string {
	if !l.Template {
		return destination
	}
	filled, err := placeholder.Fill(nil, []byte(destination), nil, len(destination))
	if err != nil {
		return destination
	}
	return string(filled)
}

// keep drops the preview of any destination but the link's own, as that now stands.
func (in *Inspector) keep(ctx context.Context, l *link.Link, p store.Preview) error {
	return in.config.Store.Write(ctx, func(tx store.Tx) error {
		now, err := tx.Link(l.ID)
		if err != nil || now.Destination != p.Destination {
			return err
		}
		return store.Previews.Put(tx, store.NumberKey(l.ID), p)
	})
}

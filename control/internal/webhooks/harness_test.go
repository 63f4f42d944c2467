package webhooks_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/testkit"
)

const lunch, dinner = "https://e.example/lunch", "https://e.example/dinner"

func hour(n int) time.Time { return time.Date(2030, time.January, 1, n, 0, 0, 0, time.UTC) }

func admin() access.Actor { return access.Job("test") }

// sender is the service over a real database, with a clock that the test moves.
type sender struct {
	*webhooks.Service
	t       *testing.T
	db      *sqlite.Store
	metrics *prometheus.Registry
	elapsed atomic.Int64
	links   uint64
	timeout time.Duration
	clicks  webhooks.Clicks
}

func open(t *testing.T) *sender {
	t.Parallel()
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "edgehop.db"))
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, db.Close()) })
	s := &sender{t: t, db: db, timeout: time.Minute}
	s.renew()
	return s
}

// renew forgets all that is not in the database.
func (s *sender) renew() {
	s.metrics = prometheus.NewRegistry()
	s.Service = webhooks.New(webhooks.Config{
		Store: s.db, Clicks: s.clicks, ShortURL: func(l *link.Link) string { return "https://go.example/" + l.Code },
		Host:    func(string) string { return "go.example" },
		Profile: func(store.Account) store.Profile { return store.Profile{Name: "ana"} },
		Timeout: s.timeout, Poll: 2 * time.Millisecond, Now: func() time.Time { return hour(0).Add(time.Duration(s.elapsed.Load())) },
		Log: slog.New(slog.NewTextHandler(s.t.Output(), nil)), Metrics: s.metrics,
	})
}

func (s *sender) run() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { testkit.Equal(s.t, s.Run(ctx), nil) })
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

// hook is a webhook and its receiver.
type hook struct {
	*webhookstest.Receiver
	s  *sender
	id string
}

func (s *sender) add(events ...string) *hook {
	s.t.Helper()
	r := webhookstest.New(s.t)
	added, secret, err := s.Add(s.t.Context(), admin(), r.URL+"/hook?token=confidential", events)
	testkit.OK(s.t, err)
	r.Trust(secret)
	return &hook{Receiver: r, s: s, id: added.ID}
}

// create stores links whose codes are link1, link2 and so on, and returns the last.
func (s *sender) create(count int, settings link.Settings) (l *link.Link) {
	s.t.Helper()
	settings.Destination = lunch
	settings.Title = "Lunch"
	settings.RedirectStatus = link.DefaultRedirectStatus
	testkit.OK(s.t, s.db.Write(s.t.Context(), func(tx store.Tx) (err error) {
		for id := s.links + 1; id <= s.links+uint64(count) && err == nil; id++ {
			l = &link.Link{
				ID: id, Code: fmt.Sprint("link", id), Owner: store.Admin, CreatedAt: hour(1), UpdatedAt: hour(1), Settings: settings,
			}
			err = tx.Insert(l, "")
		}
		return err
	}))
	s.links += uint64(count)
	return l
}

func (s *sender) shorten(count int) *link.Link { return s.create(count, link.Settings{}) }

// update stores a link an hour after its last change.
func (s *sender) update(l *link.Link) {
	s.t.Helper()
	l.UpdatedAt = l.UpdatedAt.Add(time.Hour)
	testkit.OK(s.t, s.db.Write(s.t.Context(), func(tx store.Tx) error { return tx.Update(l) }))
}

// metric sums a metric's series, and counts them.
func (s *sender) metric(name string) (sum float64, series int) {
	families, err := s.metrics.Gather()
	testkit.OK(s.t, err)
	for _, family := range families {
		if family.GetName() == name {
			for _, m := range family.GetMetric() {
				sum, series = sum+m.GetCounter().GetValue()+m.GetGauge().GetValue(), series+1
			}
		}
	}
	return sum, series
}

func (s *sender) awaitMetric(name string, sum float64, series int) {
	s.t.Helper()
	await(s.t, fmt.Sprint(name, " to be ", sum), func() bool {
		gotSum, gotSeries := s.metric(name)
		return gotSum == sum && gotSeries == series
	})
}

func (h *hook) await(what string, holds func(webhooks.Status) bool) (status webhooks.Status) {
	h.s.t.Helper()
	await(h.s.t, what, func() bool {
		all, err := h.s.List(h.s.t.Context(), admin())
		testkit.OK(h.s.t, err)
		status = all[slices.IndexFunc(all, func(w webhooks.Status) bool { return w.ID == h.id })]
		return holds(status)
	})
	return status
}

func (h *hook) awaitCaughtUp() webhooks.Status {
	h.s.t.Helper()
	return h.await("it to catch up", func(w webhooks.Status) bool { return w.Lag == 0 })
}

func (h *hook) awaitFailures(n int) webhooks.Status {
	h.s.t.Helper()
	return h.await(fmt.Sprint(n, " failures"), func(w webhooks.Status) bool { return w.Failures == n })
}

// hurry moves the clock to each retry in turn, until a condition holds.
func (h *hook) hurry(what string, holds func(webhooks.Status) bool) webhooks.Status {
	h.s.t.Helper()
	return h.await(what, func(w webhooks.Status) bool {
		if !w.RetryAt.IsZero() && !holds(w) {
			h.s.elapsed.Store(int64(w.RetryAt.Sub(hour(0))))
		}
		return holds(w)
	})
}

// story is each delivery's type and code.
func (h *hook) story() (story []string) {
	for _, d := range h.Seen() {
		story = append(story, d.Type+" "+d.Data.ShortCode)
	}
	return story
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

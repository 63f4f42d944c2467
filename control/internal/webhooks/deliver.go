package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// pageBytes is all of the log that one webhook holds in memory.
	pageBytes = 64 << 10
	// troubleWait follows a failure of the database.
	troubleWait = 5 * time.Second
)

// Run delivers until ctx ends. Each webhook has a courier, which posts its events
// one at a time and in order, and another for its clicks, so that none waits for another. It polls, as the
// log signals only the feed.
func (s *Service) Run(ctx context.Context) error {
	defer s.client.CloseIdleConnections()
	var couriers sync.WaitGroup
	defer couriers.Wait()
	var known []store.Webhook
	busy := map[courier]bool{}
	finished := make(chan courier)
	start := func(c courier, deliver func() error) {
		if busy[c] {
			return
		}
		busy[c] = true
		couriers.Go(func() {
			if err := deliver(); err != nil && !errors.Is(err, errStopped) {
				s.pause(ctx, fmt.Errorf("webhook %s: %w", c.webhook, err))
			}
			select {
			case finished <- c:
			case <-ctx.Done():
			}
		})
	}
	tick := time.Tick(s.config.Poll)
	for {
		select {
		case <-ctx.Done():
			return nil
		case c := <-finished:
			delete(busy, c) // so the next courier starts from what this one saved
			continue
		case <-tick:
		}
		all, head, err := s.load(ctx)
		if err != nil {
			s.pause(ctx, err)
			continue
		}
		s.metrics.showLag(known, all, head)
		known = all
		for _, w := range all {
			if w.Clicks != nil && !s.config.Now().Before(w.Clicks.RetryAt) {
				own := w
				start(courier{webhook: w.ID, clicks: true}, func() error { return s.deliverClicks(ctx, &own) })
			}
			if w.Cursor < head && !s.config.Now().Before(w.RetryAt) {
				start(courier{webhook: w.ID}, func() error { return s.deliver(ctx, &w, head) })
			}
		}
	}
}

// courier names one of a webhook's two streams.
type courier struct {
	webhook string
	clicks  bool
}

func (s *Service) pause(ctx context.Context, err error) {
	if ctx.Err() == nil {
		s.config.Log.Error("cannot deliver webhooks", "error", err)
	}
	jobs.Pause(ctx, troubleWait)
}

var errStopped = errors.New("the webhook was removed or disabled")

// deliver works through the log up to head, or until an event must wait.
func (s *Service) deliver(ctx context.Context, w *store.Webhook, head uint64) error {
	if err := s.checkEnabled(ctx, w.ID); err != nil {
		return err
	}
	for w.Cursor < head {
		page, err := s.config.Store.Changes(ctx, w.Cursor, pageBytes)
		if err != nil {
			return fmt.Errorf("read the log: %w", err)
		}
		trimmed := head
		if len(page) > 0 {
			trimmed = page[0].Seq - 1
		}
		s.skipTrimmed(w, trimmed)
		for _, change := range page {
			if err := s.offer(ctx, w, change); err != nil || w.Cursor < change.Seq {
				return err
			}
		}
		if err := s.save(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// skipTrimmed relies on the log's numbers being dense.
func (s *Service) skipTrimmed(w *store.Webhook, through uint64) {
	if missed := through - w.Cursor; missed > 0 {
		s.config.Log.Warn("a webhook fell so far behind that changes were trimmed from the log: skipping them", "webhook", w.ID, "changes", missed)
		s.metrics.missed.Add(float64(missed))
		w.Missed += missed
		pass(&w.WebhookProgress, through)
	}
}

// offer posts a change if the webhook takes it, and saves how that went.
func (s *Service) offer(ctx context.Context, w *store.Webhook, change store.Change) error {
	event, err := wire.Decode[wire.Event](change.Event)
	if err != nil {
		return fmt.Errorf("read change %d: %w", change.Seq, err)
	}
	if event.Link == nil || len(w.Events) > 0 && !slices.Contains(w.Events, typeOf(event)) {
		pass(&w.WebhookProgress, change.Seq)
		return nil
	}
	row, err := s.config.Store.Link(ctx, event.Link.ID)
	if err != nil {
		return fmt.Errorf("read the link of change %d: %w", change.Seq, err)
	}
	attempt, err := postJSON(ctx, s, w, messageID(w, change.Event), s.describe(event, row))
	if err != nil {
		return err
	}
	s.record(w.ID, &w.WebhookProgress, change.Seq, attempt)
	if err := s.save(ctx, w); err != nil {
		return err
	}
	return s.checkAnswer(ctx, w.ID, attempt)
}

// record notes an attempt, and reports whether its event is now given up.
func (s *Service) record(id string, p *store.WebhookProgress, seq uint64, attempt Attempt) (abandoned bool) {
	s.metrics.attempts.WithLabelValues(string(attempt.outcome)).Inc()
	abandoned = note(p, seq, attempt, s.now())
	if abandoned {
		s.metrics.abandoned.Inc()
		s.config.Log.Warn("gave up an event that a webhook would not take", "webhook", id, "version", seq, "error", attempt.Error)
	} else if p.Failures == 1 && attempt.Status != http.StatusGone {
		s.config.Log.Warn("a webhook failed, and will be tried again", "webhook", id, "error", attempt.Error)
	}
	return abandoned
}

// checkAnswer disables a webhook whose endpoint is gone. It returns errStopped for one that is disabled.
func (s *Service) checkAnswer(ctx context.Context, id string, attempt Attempt) error {
	if attempt.Status == http.StatusGone {
		return s.disableGone(ctx, id)
	}
	return s.checkEnabled(ctx, id)
}

func (s *Service) save(ctx context.Context, w *store.Webhook) error {
	return s.saveProgress(ctx, w.ID, func(stored *store.Webhook) { stored.WebhookProgress = w.WebhookProgress })
}

// saveProgress is seen through a stop, so that what was delivered is not sent again.
func (s *Service) saveProgress(ctx context.Context, id string, update func(*store.Webhook)) error {
	err := s.change(context.WithoutCancel(ctx), id, func(tx store.Tx, stored *store.Webhook) error {
		update(stored)
		return store.Webhooks.Save(tx, *stored)
	})
	if problem.KindOf(err) == problem.NotFound {
		return errStopped
	} else if err != nil {
		return fmt.Errorf("save its progress: %w", err)
	}
	return nil
}

type metrics struct {
	attempts          *prometheus.CounterVec
	abandoned, missed prometheus.Counter
	lag               *prometheus.GaugeVec
}

func newMetrics(r prometheus.Registerer) metrics {
	with := promauto.With(r)
	m := metrics{
		attempts:  with.NewCounterVec(prometheus.CounterOpts{Name: "edgehop_webhook_attempts_total", Help: "Attempts to deliver an event, by outcome."}, []string{"outcome"}),
		abandoned: with.NewCounter(prometheus.CounterOpts{Name: "edgehop_webhook_abandoned_total", Help: "Events given up, as their endpoint would not take them."}),
		missed:    with.NewCounter(prometheus.CounterOpts{Name: "edgehop_webhook_missed_total", Help: "Changes trimmed from the log before a webhook reached them."}),
		lag:       with.NewGaugeVec(prometheus.GaugeOpts{Name: "edgehop_webhook_lag", Help: "Changes that a webhook has yet to deal with."}, []string{"webhook"}),
	}
	for _, o := range []outcome{delivered, unreachable, unavailable, refused} {
		m.attempts.WithLabelValues(string(o))
	}
	return m
}

// showLag drops the labels of webhooks that are gone.
func (m metrics) showLag(before, now []store.Webhook, head uint64) {
	for i := range before {
		if !slices.ContainsFunc(now, func(w store.Webhook) bool { return w.ID == before[i].ID }) {
			m.lag.DeleteLabelValues(before[i].ID)
		}
	}
	for i := range now {
		m.lag.WithLabelValues(now[i].ID).Set(float64(lagOf(&now[i], head)))
	}
}

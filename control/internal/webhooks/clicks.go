package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/listing"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// MaxBatch is the most clicks in one event, and all that a webhook holds in memory.
	MaxBatch = 500
	// gatherPolls are let pass once a webhook has caught up, so that its next batch is worth a post.
	gatherPolls = 3
)

// Clicks lists clicks in order of arrival.
type Clicks interface {
	AllClicks(ctx context.Context, cursor string, limit int) (*listing.Page, error)
}

// ClickEvent is the body of a delivery of type Clicked.
type ClickEvent struct {
	Type string `json:"type"`
	// Timestamp is that of the batch's last click.
	Timestamp time.Time  `json:"timestamp"`
	Data      ClickBatch `json:"data"`
}

// ClickBatch is some clicks, in order of arrival.
type ClickBatch struct {
	Clicks []listing.Click `json:"clicks"`
}

func (s *Service) listClicks(ctx context.Context, cursor string, limit int) (*listing.Page, error) {
	page, err := s.config.Clicks.AllClicks(ctx, cursor, limit)
	if err != nil {
		return nil, fmt.Errorf("list clicks: %w", err)
	}
	return page, nil
}

// startClicks returns a place after every click so far, or nil for a webhook that takes none.
func (s *Service) startClicks(ctx context.Context, events []string) (start *store.ClickProgress, err error) {
	if !slices.Contains(events, Clicked) {
		return start, nil
	}
	page, err := s.listClicks(ctx, listing.Latest, 1)
	if err != nil {
		return nil, err
	}
	return &store.ClickProgress{After: page.Cursor}, nil
}

// deliverClicks posts batches until none is waiting, or one must wait.
func (s *Service) deliverClicks(ctx context.Context, w *store.Webhook) error {
	defer jobs.Pause(ctx, gatherPolls*s.config.Poll)
	if err := s.checkEnabled(ctx, w.ID); err != nil {
		return err
	}
	progress := *w.Clicks
	for progress.RetryAt.IsZero() || !s.config.Now().Before(progress.RetryAt) {
		page, err := s.listClicks(ctx, progress.After, cmp.Or(progress.Pending, MaxBatch))
		if err != nil {
			return err
		}
		if len(page.Clicks) == 0 && !page.Missed && !page.More {
			return nil
		}
		if err := s.offerClicks(ctx, w, &progress, page); err != nil || !page.More {
			return err
		}
	}
	return nil
}

// offerClicks posts a page, and saves how that went.
func (s *Service) offerClicks(ctx context.Context, w *store.Webhook, p *store.ClickProgress, page *listing.Page) error {
	save := func() error { return s.saveProgress(ctx, w.ID, func(stored *store.Webhook) { stored.Clicks = p }) }
	size := len(page.Clicks)
	if size == 0 {
		s.passClicks(w.ID, p, page)
		return save()
	}
	// More may arrive, and must not join a batch that the endpoint may have had already. A full one has no room.
	unsaved := p.Pending != size && size < MaxBatch
	p.Pending = size
	if unsaved {
		if err := save(); err != nil {
			return err
		}
	}
	id := messageID(w, fmt.Append(nil, page.Clicks[0].ID, " ", size))
	event := &ClickEvent{Type: Clicked, Timestamp: page.Clicks[size-1].Time, Data: ClickBatch{Clicks: page.Clicks}}
	attempt, err := postJSON(ctx, s, w, id, event)
	if err != nil {
		return err
	}
	if s.record(w.ID, &p.WebhookProgress, 0, attempt) {
		p.Lost += uint64(size)
		s.passClicks(w.ID, p, page)
	} else if attempt.outcome == delivered {
		p.Sent += uint64(size)
		s.passClicks(w.ID, p, page)
	}
	if err := save(); err != nil {
		return err
	}
	return s.checkAnswer(ctx, w.ID, attempt)
}

// passClicks moves on from a page.
func (s *Service) passClicks(id string, p *store.ClickProgress, page *listing.Page) {
	if page.Missed {
		s.config.Log.Warn("a webhook may have missed clicks that this node's archive lacks: give all control nodes the same --archive, and none --no-archive", "webhook", id)
		s.metrics.missed.Inc()
		p.Missed++
	}
	p.After = page.Cursor
	p.Pending = 0
	pass(&p.WebhookProgress, 0)
}

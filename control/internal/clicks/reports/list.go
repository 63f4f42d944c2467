package reports

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/listing"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links/link"
)

const (
	// MaxPage is the most clicks in a page.
	MaxPage = archive.MaxPage

	// listWait is how long a list looks for its first click before it gives a cursor to go on from.
	listWait = 20 * time.Second
	// relists is how often a page is read again because links were made meanwhile.
	relists = 2
)

// ListQuery asks for single clicks. From, To and Zone are as in a stats.Query, but times are not widened.
type ListQuery struct {
	From, To, Zone string
	Filters        Filters
	// Cursor is that of the page before, or listing.Latest. Empty is the beginning.
	Cursor string
	Limit  int
}

// Clicks lists those of an actor's clicks that the filters select, bots' too.
func (s *Service) Clicks(ctx context.Context, actor access.Actor, q ListQuery) (*listing.Page, error) {
	chosen, err := s.choose(actor, q.Filters)
	if err != nil {
		return nil, err
	}
	from, to, err := stats.Query{From: q.From, To: q.To, Zone: q.Zone}.Bounds(s.config.Now())
	if err != nil {
		return nil, err
	}
	if q.Cursor == listing.Latest {
		cursor, err := s.config.Archive.End(ctx)
		if err != nil {
			return nil, explain(err)
		}
		return &listing.Page{Cursor: cursor}, nil
	}
	found, err := s.listSteadily(ctx, chosen, func(selection scan.Selection) (*archive.Page, error) {
		selection.From = from
		selection.To = to
		return s.firstPage(ctx, selection, q.Cursor, min(max(q.Limit, 1), MaxPage))
	})
	if err != nil {
		return nil, err
	}
	page := &listing.Page{Clicks: make([]listing.Click, len(found.Clicks)), Cursor: found.Cursor, More: found.More, Missed: found.Missed}
	for i := range found.Clicks {
		page.Clicks[i] = s.present(&found.Clicks[i])
	}
	return page, nil
}

// AllClicks is Clicks with no filter, for the server's own work.
func (s *Service) AllClicks(ctx context.Context, cursor string, limit int) (*listing.Page, error) {
	return s.Clicks(ctx, access.Job("clicks"), ListQuery{Cursor: cursor, Limit: limit})
}

// listSteadily reads a page again if the choice gained links while it was read. The cursor might otherwise pass their first clicks.
func (s *Service) listSteadily(ctx context.Context, c *choice, list func(scan.Selection) (*archive.Page, error)) (*archive.Page, error) {
	head, err := s.config.Store.Head(ctx)
	if err != nil {
		return nil, fmt.Errorf("find the log's head: %w", err)
	}
	for attempt := 0; ; attempt++ {
		selection, err := s.selection(ctx, c, maxLinks)
		if err != nil {
			return nil, err
		}
		page, err := list(selection)
		if err != nil || !c.needsIDs() || attempt == relists {
			return page, err
		}
		before := head
		if head, err = s.config.Store.Head(ctx); err != nil || head == before {
			return page, err
		}
		c.ids = nil
		if err := s.lookUp(ctx, c, maxLinks); err != nil || slices.Equal(c.ids, selection.Links) {
			return page, err
		}
	}
}

// firstPage reads on past empty pages, as callers take one for the end.
func (s *Service) firstPage(ctx context.Context, selection scan.Selection, cursor string, limit int) (*archive.Page, error) {
	began := time.Now()
	missed := false
	for {
		page, err := s.config.Archive.List(ctx, selection, cursor, limit)
		if err != nil {
			return nil, explain(err)
		}
		missed = missed || page.Missed
		if len(page.Clicks) > 0 || !page.More || time.Since(began) > listWait {
			page.Missed = missed
			return page, nil
		}
		cursor = page.Cursor
	}
}

func (s *Service) present(c *archive.Click) listing.Click {
	out := listing.Click{
		ID: c.ID, Time: time.UnixMilli(c.Time).UTC(), Bot: c.Bot, Trigger: scan.TriggerLink,
		ShortCode: c.Code, ShortURL: s.config.Links.ShortURL(&link.Link{Domain: c.Domain, Code: c.Code}), Domain: s.config.Domains.Get(c.Domain).Host,
		Referrer: c.Referrer, UTMSource: c.UTMSource, UTMMedium: c.UTMMedium, UTMCampaign: c.UTMCampaign,
		Country: c.Country, Region: c.Region, City: c.City,
		Device: c.Device, OS: c.OS, Browser: c.Browser, App: c.App, PoP: c.PoP, Destination: c.Destination,
	}
	if c.QR {
		out.Trigger = scan.TriggerQR
	}
	if c.Visitor != 0 {
		out.Visitor = fmt.Sprintf("%012x", c.Visitor)
	}
	return out
}

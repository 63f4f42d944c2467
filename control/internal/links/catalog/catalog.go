// Package catalog lists and searches links, and describes each with what is not on its row.
package catalog

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
)

// These are the states of a live link whose destination is blocked, or that has yet to start. They are never stored.
const (
	Blocked   link.State = "blocked"
	Scheduled link.State = "scheduled"
)

// Config is what the catalog reads.
type Config struct {
	Store    store.Store
	Links    *links.Service
	Domains  *domains.Service
	Accounts *accounts.Service
	Stats    *stats.Service
	Index    *search.Index
	// Codec makes cursors, so that they do not give away how many links there are.
	Codec *codes.Codec
	// Blocking returns the entry that blocks a destination, or nil.
	Blocking func(destination string) (*blocklist.Entry, error)
	Now      func() time.Time
}

// Catalog is safe for concurrent use.
type Catalog struct {
	config Config
	// readingLeaders lets one list at a time hold the leaders, which are read whole.
	readingLeaders sync.Mutex
}

// New returns a catalog.
func New(c Config) *Catalog { return &Catalog{config: c} }

// Entry is a link, as it is shown.
type Entry struct {
	Link     link.Link
	ShortURL string
	// Host is that of the link's domain, and Owner the name of its account.
	Host, Owner string
	// Site is Host for people: with any port, and in its own letters.
	Site  string
	State link.State
	// Clicks are all that it has ever had. The imported ones count as people's.
	Clicks rollup.Counts
	// Preview is nil unless the present destination has been fetched.
	Preview *store.Preview
}

// Outline describes a link as it stood at a time, from its row alone.
func (c *Catalog) Outline(l *link.Link, at time.Time) Entry {
	domain := c.config.Domains.Get(l.Domain)
	return Entry{
		Link: *l, ShortURL: c.config.Links.ShortURL(l), Host: domain.Host, Site: domain.Site(),
		Owner: c.config.Accounts.Profile(l.Owner).Name, State: shownState(l, at),
	}
}

func shownState(l *link.Link, at time.Time) link.State {
	state := l.State(at)
	if state == link.Live && !l.Started(at) {
		return Scheduled
	}
	return state
}

// unlessBlocked returns Blocked in place of the state of a live link whose destination is.
func (c *Catalog) unlessBlocked(l *link.Link, state link.State) (link.State, error) {
	if state != link.Live {
		return state, nil
	}
	entry, err := c.config.Blocking(l.Destination)
	if entry != nil {
		return Blocked, err
	}
	return state, err
}

// Describe describes links whole, as they stand now.
func (c *Catalog) Describe(ctx context.Context, page ...link.Link) ([]Entry, error) {
	totals, err := c.config.Stats.Totals(ctx, page...)
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(page))
	for i := range page {
		keys[i] = store.NumberKey(page[i].ID)
	}
	previews, err := store.Previews.Some(ctx, c.config.Store, keys)
	if err != nil {
		return nil, fmt.Errorf("read previews: %w", err)
	}
	entries := make([]Entry, len(page))
	now := c.config.Now()
	for i := range page {
		l := &page[i]
		e := &entries[i]
		*e = c.Outline(l, now)
		e.Clicks = totals[l.ID].Counts
		e.Clicks.People += l.ImportedClicks
		if p, ok := previews[keys[i]]; ok && p.Destination == l.Destination {
			e.Preview = &p
		}
		if e.State, err = c.unlessBlocked(l, e.State); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Get describes one link, dead or alive.
func (c *Catalog) Get(ctx context.Context, actor access.Actor, ref links.Ref) (*Entry, error) {
	l, err := c.config.Links.Get(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	entries, err := c.Describe(ctx, *l)
	if err != nil {
		return nil, err
	}
	return &entries[0], nil
}

// History returns a page of a link's audit entries, newest first, and the cursor of the next page or "".
// The caller must have found the link for its actor.
func (c *Catalog) History(ctx context.Context, l *link.Link, cursor string, limit int) (entries []store.AuditEntry, next string, err error) {
	page := store.AuditPage{Before: math.MaxUint64, Limit: limit + 1, Link: &l.ID}
	if before, ok := c.config.Codec.Decode(cursor); ok {
		page.Before = before
	}
	entries, err = c.config.Store.AuditLog(ctx, page)
	if err != nil {
		return nil, "", fmt.Errorf("read a link's history: %w", err)
	}
	if len(entries) <= limit {
		return entries, "", nil
	}
	return entries[:limit], c.config.Codec.Encode(entries[limit-1].ID), nil
}

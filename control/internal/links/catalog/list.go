package catalog

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Order is that of a list.
type Order string

// The orders. Newest and Oldest go by when a link was added here, and the default is Newest.
const (
	Newest      Order = "newest"
	Oldest      Order = "oldest"
	MostClicked Order = "clicks"
)

// Query asks for part of the list, in the words of whoever typed it. What is empty does not filter.
type Query struct {
	// Text is words that must all be found in the code, destination, title or tags; or a short URL.
	Text string
	// Tags are all needed.
	Tags            []string
	Domain, Owner   string
	ExternalID, Set string
	// States, if there are any, are those that a link may be in.
	States []link.State
	// CreatedFrom and CreatedTo are times, or dates in Zone, which is nil for UTC. The last date is included.
	CreatedFrom, CreatedTo string
	Zone                   *time.Location
	IncludeDeleted         bool
	Order                  Order
	Cursor                 string
	Limit                  int

	// sieve is set by find.
	sieve *sieve
}

// Narrows reports whether the query has a filter, other than leaving deleted links out.
func (q Query) Narrows() bool {
	return q.Text+q.Domain+q.Owner+q.ExternalID+q.Set+q.CreatedFrom+q.CreatedTo != "" || len(q.Tags)+len(q.States) > 0
}

// List returns some of the links that an actor sees, and the cursor of the next page if there is one.
// A page of long links ends early, at store.PageBytes.
func (c *Catalog) List(ctx context.Context, actor access.Actor, q Query) (entries []Entry, next string, err error) {
	found, next, err := c.find(ctx, actor, q)
	if err != nil {
		return nil, "", err
	}
	entries, err = c.Describe(ctx, found...)
	return entries, next, err
}

// Pages yields every page of a list, whatever its Cursor and Limit. An error is the last thing that it yields.
func (c *Catalog) Pages(ctx context.Context, actor access.Actor, q Query) iter.Seq2[[]link.Link, error] {
	return func(yield func([]link.Link, error) bool) {
		q.Cursor = ""
		q.Limit = matchesStep
		for {
			found, next, err := c.find(ctx, actor, q)
			if !yield(found, err) || err != nil || next == "" {
				return
			}
			q.Cursor = next
		}
	}
}

func (c *Catalog) find(ctx context.Context, actor access.Actor, q Query) (found []link.Link, next string, err error) {
	page, err := c.filters(actor, q)
	if err != nil {
		return nil, "", err
	}
	q.sieve, err = newSieve(q)
	if err != nil {
		return nil, "", err
	}
	page.IncludeDeleted = page.IncludeDeleted || slices.Contains(q.States, link.Deleted)
	found, next, err = c.search(ctx, actor, q, page)
	if err != nil {
		return nil, "", fmt.Errorf("list links: %w", err)
	}
	return found, next, nil
}

// byWords lists the links that have every word of the text.
func (c *Catalog) byWords(ctx context.Context, q Query, page store.Page) (found []link.Link, next string, err error) {
	switch q.Order {
	case Newest, Oldest, "":
		return c.inOrder(ctx, q, page)
	case MostClicked:
		return c.byClicks(ctx, q, page)
	default:
		return nil, "", problem.New(problem.InvalidRequest, "the order is %.40q, and must be newest, oldest or clicks", q.Order)
	}
}

func (c *Catalog) filters(actor access.Actor, q Query) (store.Page, error) {
	page := store.Page{Before: math.MaxUint64, IncludeDeleted: q.IncludeDeleted}
	if err := needTags(&page, q.Tags); err != nil {
		return page, err
	}
	var err error
	if page.Owners, err = c.Owners(actor, q.Owner); err != nil {
		return page, err
	}
	if q.Domain != "" {
		name, refusal := c.config.Domains.Find(q.Domain)
		if refusal != nil {
			return page, refusal
		}
		page.Domain = &name
	}
	return page, nil
}

// walk yields the links of a page that match a query.
func (c *Catalog) walk(ctx context.Context, q Query, page store.Page) (iter.Seq2[*link.Link, error], error) {
	if q.sieve.isOpen() {
		return c.walkIndex(ctx, q.Text, page)
	}
	wanted := page.Limit
	page.Limit = math.MaxInt
	if q.sieve.externalID == "" {
		all, err := c.walkIndex(ctx, q.Text, page)
		return c.sift(q.sieve, all, wanted), err
	}
	terms, err := search.NewTerms(q.Text, page)
	q.sieve.terms = &terms
	byID := store.Page{
		Before: page.Before, From: page.From, Oldest: page.Oldest, Limit: page.Limit,
		IncludeDeleted: page.IncludeDeleted, Owners: page.Owners, Lookup: link.ByExternalID(q.sieve.externalID),
	}
	return c.sift(q.sieve, store.WalkLinks(ctx, c.config.Store.Newest, byID), wanted), err
}

// walkIndex yields the links of a page that match the text.
func (c *Catalog) walkIndex(ctx context.Context, text string, page store.Page) (iter.Seq2[*link.Link, error], error) {
	// The database has no index that pairs two tags, or a domain with another filter, or that holds the default domain.
	if text == "" && len(page.OtherTags) == 0 && (page.Domain == nil || *page.Domain != "" && page.Tag == "" && len(page.Owners) == 0) {
		return store.WalkLinks(ctx, c.config.Store.Newest, page), nil
	}
	terms, err := search.NewTerms(text, page)
	if err != nil {
		return nil, err
	}
	find := func(ctx context.Context, step store.Page) ([]link.Link, error) {
		return c.config.Index.Find(ctx, terms, step)
	}
	return store.WalkLinks(ctx, find, page), nil
}

func errCursor() error {
	return problem.New(problem.InvalidRequest, "the cursor is not one that a list gave")
}

// inOrder has permuted IDs for cursors, which do not give away the count.
func (c *Catalog) inOrder(ctx context.Context, q Query, page store.Page) (found []link.Link, next string, err error) {
	page.Limit = q.Limit + 1
	page.Oldest = q.Order == Oldest
	if q.Cursor != "" {
		last, ok := c.config.Codec.Decode(q.Cursor)
		if !ok {
			return nil, "", errCursor()
		}
		page.Before = last
		page.From = last + 1
	}
	matches, err := c.walk(ctx, q, page)
	if err != nil {
		return nil, "", err
	}
	found, more, err := store.TakePage(matches, (*link.Link).Size, q.Limit)
	if more {
		next = c.config.Codec.Encode(found[len(found)-1].ID)
	} else if last := q.sieve.gaveUpAt; last != nil {
		next = c.config.Codec.Encode(*last)
	}
	return found, next, err
}

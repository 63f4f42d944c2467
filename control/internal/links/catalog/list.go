package catalog

import (
	"context"
	"fmt"
	"iter"
	"math"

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
	Tags           []string
	Domain, Owner  string
	IncludeDeleted bool
	Order          Order
	Cursor         string
	Limit          int
}

// List returns some of the links that an actor sees, and the cursor of the next page if there is one.
// A page of long links ends early, at store.PageBytes.
func (c *Catalog) List(ctx context.Context, actor access.Actor, q Query) (entries []Entry, next string, err error) {
	page, err := c.filters(actor, q)
	if err != nil {
		return nil, "", err
	}
	found, next, err := c.search(ctx, actor, q, page)
	if err != nil {
		return nil, "", fmt.Errorf("list links: %w", err)
	}
	entries, err = c.Describe(ctx, found...)
	return entries, next, err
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
	page := store.Page{Before: math.MaxUint64, Owners: actor.Owners(), IncludeDeleted: q.IncludeDeleted}
	if err := needTags(&page, q.Tags); err != nil {
		return page, err
	}
	if q.Owner != "" {
		owner, err := c.config.Accounts.FindOwner(actor, q.Owner)
		if err != nil {
			return page, err
		}
		page.Owners = store.Owners{owner.ID}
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

// walk yields the links of a page that match the text.
func (c *Catalog) walk(ctx context.Context, text string, page store.Page) (iter.Seq2[*link.Link, error], error) {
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
	matches, err := c.walk(ctx, q.Text, page)
	if err != nil {
		return nil, "", err
	}
	found, more, err := store.TakePage(matches, (*link.Link).Size, q.Limit)
	if more {
		next = c.config.Codec.Encode(found[len(found)-1].ID)
	}
	return found, next, err
}

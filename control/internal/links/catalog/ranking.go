package catalog

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/store"
)

// ranked is the length of the list by clicks, and of each list that it draws on.
const ranked = 1000

// byClicks has offsets for cursors.
func (c *Catalog) byClicks(ctx context.Context, q Query, page store.Page) (found []link.Link, next string, err error) {
	offset, err := strconv.ParseUint(cmp.Or(q.Cursor, "0"), 10, 16)
	if err != nil {
		return nil, "", errCursor()
	}
	ids, err := c.rank(ctx, q, page)
	if err != nil {
		return nil, "", err
	}
	ids = ids[min(int(offset), len(ids)):]
	ids = ids[:min(q.Limit+1, len(ids))]
	found, more, err := store.TakePage(store.WalkLinksByID(ctx, c.config.Store.LinksByID, ids), (*link.Link).Size, q.Limit)
	if more {
		next = strconv.Itoa(int(offset) + len(found))
	}
	return found, next, err
}

// rank orders the newest matches, which in most lists are all of them, with the leaders among all links.
func (c *Catalog) rank(ctx context.Context, q Query, page store.Page) ([]uint64, error) {
	page.Limit = ranked
	matches, err := c.walk(ctx, q, page)
	if err != nil {
		return nil, err
	}
	var entrants []link.Link
	for l, err := range matches {
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, withoutText(l))
	}
	if len(entrants) == ranked || q.sieve.gaveUpAt != nil {
		leaders, err := c.leaders(ctx, q, page)
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, leaders...)
	}
	totals, err := c.config.Stats.Totals(ctx, entrants...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entrants, func(a, b link.Link) int {
		return cmp.Or(cmp.Compare(totals[b.ID].People+b.ImportedClicks, totals[a.ID].People+a.ImportedClicks), cmp.Compare(b.ID, a.ID))
	})
	ids := make([]uint64, len(entrants))
	for i := range entrants {
		ids[i] = entrants[i].ID
	}
	ids = slices.Compact(ids)
	return ids[:min(len(ids), ranked)], nil
}

// leaders returns, without their text, the matches among the most clicked links and those with the most imported clicks.
func (c *Catalog) leaders(ctx context.Context, q Query, page store.Page) ([]link.Link, error) {
	terms, err := search.NewTerms(q.Text, page)
	if err != nil {
		return nil, err
	}
	c.readingLeaders.Lock()
	defer c.readingLeaders.Unlock()
	var matches []link.Link
	for _, read := range []func(context.Context, store.Account, int) ([]link.Link, error){c.config.Stats.Leaders, c.config.Store.MostImported} {
		for _, owner := range page.Owners.Each() {
			links, err := read(ctx, owner, ranked)
			if err != nil {
				return nil, err
			}
			for i := range links {
				passed, err := c.passes(q.sieve, &links[i])
				if err != nil {
					return nil, err
				}
				if passed && terms.Match(&links[i]) {
					matches = append(matches, withoutText(&links[i]))
				}
			}
		}
	}
	return matches, nil
}

// withoutText keeps what ranking needs of a link.
func withoutText(l *link.Link) link.Link {
	return link.Link{ID: l.ID, ImportedClicks: l.ImportedClicks}
}

package catalog

import (
	"context"
	"iter"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// maxNeededTags is above what a link can have.
	maxNeededTags = 50
	matchesStep   = 1000
)

// needTags has a page select the links that have every one of some tags. It passes over empty ones.
func needTags(page *store.Page, tags []string) error {
	if len(tags) > maxNeededTags {
		return problem.New(problem.InvalidRequest, "tag is given %d times, and the limit is %d", len(tags), maxNeededTags)
	}
	for _, tag := range tags {
		tag = strings.TrimSpace(tag)
		if refusal := problem.CheckLine("a tag", tag, 1000); refusal != nil {
			return refusal
		}
		if page.Tag == "" {
			page.Tag = tag
		} else if tag != "" {
			page.OtherTags = append(page.OtherTags, tag)
		}
	}
	return nil
}

// Matches yields the links on all the pages of a list, newest first. The query's order, cursor and
// limit do not count. An error is the last thing that it yields.
func (c *Catalog) Matches(ctx context.Context, actor access.Actor, q Query) iter.Seq2[*link.Link, error] {
	return func(yield func(*link.Link, error) bool) {
		q.Order = Newest
		for found, err := range c.Pages(ctx, actor, q) {
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range found {
				if !yield(&found[i], nil) {
					return
				}
			}
		}
	}
}

// Summary sums up a list.
type Summary struct {
	Links int
	// Clicks are all that the links have ever had. The imported ones count as people's.
	Clicks rollup.Counts
	// More says that the list has more links than the limit, and that these are the sums of the newest alone.
	More bool
}

// Summarize sums up all the pages of a list, up to a limit of links.
func (c *Catalog) Summarize(ctx context.Context, actor access.Actor, q Query, limit int) (Summary, error) {
	var sum Summary
	var ids []uint64
	for l, err := range c.Matches(ctx, actor, q) {
		if err != nil {
			return sum, err
		}
		if len(ids) == limit {
			sum.More = true
			break
		}
		ids = append(ids, l.ID)
		sum.Clicks.People += l.ImportedClicks
	}
	sum.Links = len(ids)
	totals, err := c.config.Stats.TotalsByID(ctx, ids)
	for _, total := range totals {
		sum.Clicks.Add(total.Counts)
	}
	return sum, err
}

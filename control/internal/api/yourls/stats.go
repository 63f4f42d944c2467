package yourls

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	noSimpleStats = "Need either XML or JSON format for stats"
	// maxLimit is also how many of the newest links "bottom" and "rand" choose from.
	maxLimit, maxStart = 1000, 10_000
)

func (s *server) totals(ctx context.Context, actor access.Actor, _ url.Values) (r *reply, err error) {
	r = success(noSimpleStats)
	r.DBStats, err = s.count(ctx, actor)
	return r, err
}

// count waits its turn, so that scans never take all of the database's readers.
func (s *server) count(ctx context.Context, actor access.Actor) (*totals, error) {
	if err := s.counting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.counting.Release(1)
	report, err := s.Reports.Overview(ctx, actor, reports.Query{Detail: reports.NoDetail})
	if err != nil {
		return nil, fmt.Errorf("count clicks: %w", err)
	}
	sum := &totals{Clicks: report.People}
	for _, owner := range actor.Owners().Each() {
		count, err := s.Census.CountLinks(ctx, owner)
		if err != nil {
			return nil, fmt.Errorf("count links: %w", err)
		}
		sum.Links += count.Undeleted
		sum.Clicks += count.ImportedClicks
	}
	return sum, nil
}

// stats lists no links unless it is given a limit, as in YOURLS.
func (s *server) stats(ctx context.Context, actor access.Actor, params url.Values) (r *reply, err error) {
	limit, badLimit := strconv.Atoi(cmp.Or(params.Get("limit"), "0"))
	start, badStart := strconv.Atoi(cmp.Or(params.Get("start"), "0"))
	if badLimit != nil || badStart != nil || start < 0 || start > maxStart {
		return nil, problem.New(problem.InvalidRequest, "limit and start must be whole numbers, and start from 0 to %d", maxStart)
	}
	r = success(noSimpleStats)
	if limit > 0 {
		if r.Links, err = s.choose(ctx, actor, params.Get("filter"), start, min(limit, maxLimit)); err != nil {
			return nil, err
		}
	}
	r.Stats, err = s.count(ctx, actor)
	return r, err
}

func (s *server) choose(ctx context.Context, actor access.Actor, filter string, start, limit int) (rows, error) {
	switch filter {
	case "last":
		return s.list(ctx, actor, catalog.Newest, start, limit)
	case "bottom", "rand", "random":
		pool, err := s.list(ctx, actor, catalog.Newest, 0, maxLimit)
		if filter == "bottom" {
			slices.SortStableFunc(pool, func(a, b row) int { return cmp.Compare(a.Clicks, b.Clicks) })
		} else {
			rand.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
		}
		return pool[min(start, len(pool)):min(start+limit, len(pool))], err
	default:
		return s.list(ctx, actor, catalog.MostClicked, start, limit)
	}
}

// list walks to an offset, as the catalog goes by cursors. Long links end it early, as they do a page.
func (s *server) list(ctx context.Context, actor access.Actor, order catalog.Order, start, limit int) (found rows, err error) {
	bytes := 0
	for q, seen := (catalog.Query{Order: order}), 0; ; {
		q.Limit = min(start+limit-seen, maxLimit)
		var page []catalog.Entry
		if page, q.Cursor, err = s.Catalog.List(ctx, actor, q); err != nil {
			return nil, err
		}
		for i := range page {
			seen++
			if seen > start {
				found = append(found, rowOf(&page[i]))
				bytes += len(page[i].Link.Destination) + len(page[i].Link.Title)
			}
		}
		if q.Cursor == "" || len(found) == limit || bytes >= store.PageBytes {
			return found, nil
		}
	}
}

package stats_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

var errDisk = errors.New("the disk failed")

// watched counts the rollups that folds write, and fails the write numbered failAt.
type watched struct {
	store.Clicks
	store.RollupTx
	writes, failAt int
}

func (w *watched) Fold(ctx context.Context, after, through uint64, fn func(store.RollupTx) error) error {
	return w.Clicks.Fold(ctx, after, through, func(tx store.RollupTx) error {
		w.RollupTx, w.writes = tx, 0
		return fn(w)
	})
}

func (w *watched) PutRollup(link uint64, p rollup.Period, r *rollup.Rollup) error {
	if w.writes++; w.writes == w.failAt {
		return errDisk
	}
	return w.RollupTx.PutRollup(link, p, r)
}

func TestAViralLinkCostsNoMoreWritesThanOneClick(t *testing.T) {
	s := start(t, day(2024, 3, 22))
	for _, clicks := range []int{1, 5000} {
		db := &watched{Clicks: s.Store}
		s.Deliver(slices.Repeat([]click.Click{{Time: s.Now().UnixMilli()}}, clicks)...)
		testkit.OK(t, s.foldInto(db))
		testkit.Alike(t, db.writes, 4) // a quarter and a day, for the link and for all links
	}
}

func TestAFailedFoldCountsNothingAndItsRetryCountsOnce(t *testing.T) {
	s := start(t, day(2024, 3, 22))
	s.Deliver(click.Click{Time: s.Now().UnixMilli()})
	testkit.Alike(t, errors.Is(s.foldInto(&watched{Clicks: s.Store, failAt: 4}), errDisk), true)
	testkit.Alike(t, s.report(0, stats.Query{}).People, 0)
	for range 2 {
		testkit.OK(t, s.foldInto(s.Store))
		testkit.Alike(t, s.report(0, stats.Query{}).People, 1)
	}
}

// cramped refuses a fold of over 25,000 clicks.
type cramped struct {
	store.Clicks
	store.RollupTx
}

func (*cramped) FoldLimit() int { return 40_000 }

func (c *cramped) Fold(ctx context.Context, after, through uint64, fn func(store.RollupTx) error) error {
	return c.Clicks.Fold(ctx, after, through, func(tx store.RollupTx) error {
		c.RollupTx = tx
		return fn(c)
	})
}

func (c *cramped) AddTotal(link uint64, t store.Total, heat rollup.Heat) error {
	if t.People > 25_000 {
		return errDisk
	}
	return c.RollupTx.AddTotal(link, t, heat)
}

func TestAFoldThatIsTooMuchForTheDatabaseIsTriedInSmallerParts(t *testing.T) {
	s := start(t, day(2024, 3, 22))
	for range 6 {
		s.Deliver(slices.Repeat([]click.Click{{Time: s.Now().UnixMilli()}}, 5000)...)
	}
	counter := stats.NewCounter(stats.CounterConfig{Store: &cramped{Clicks: s.Store}, Documents: s.links, Inbox: s.Inbox.Inbox, Now: s.Now})
	_, err := counter.Step(t.Context())
	testkit.Alike(t, errors.Is(err, errDisk), true)
	for range 2 {
		testkit.Get(counter.Step(t.Context()))(t)
	}
	testkit.Alike(t, s.report(0, stats.Query{}).People, 30_000)
}

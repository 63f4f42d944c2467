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

// cramped asks for folds of up to 10,000 links, and cannot quite take those.
type cramped struct{ *watched }

func (cramped) FoldLimit() (clicks, links int) { return 100_000, 10_000 }

func TestAFoldThatIsTooMuchForTheDatabaseIsTriedInSmallerParts(t *testing.T) {
	s := start(t, day(2024, 3, 22))
	for batch := range uint64(2) {
		clicks := make([]click.Click, 5000)
		for i := range uint64(5000) {
			clicks[i] = click.Click{Link: 5000*batch + i, Time: s.Now().UnixMilli()}
		}
		s.Deliver(clicks...)
	}
	db := cramped{&watched{Clicks: s.Store, failAt: 2*5000 + 3}}
	counter := stats.NewCounter(stats.CounterConfig{Store: db, Documents: s.links, Inbox: s.Inbox.Inbox, Now: s.Now})
	_, err := counter.Step(t.Context())
	testkit.Alike(t, errors.Is(err, errDisk), true)
	for _, want := range []uint64{5000, 10_000} {
		testkit.Alike(t, testkit.Get(counter.Step(t.Context()))(t), want == 5000)
		testkit.Alike(t, s.report(rollup.AllLinks, stats.Query{}).People, want)
	}
}

package storetest

import (
	"errors"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

// rollupPlace names a rollup.
type rollupPlace struct {
	Link uint64
	rollup.Period
}

// rollupsReadBackWhateverOrderTheyGrowIn has clicks come late, and rollups change without their total, as when a link changes hands.
func rollupsReadBackWhateverOrderTheyGrowIn(t *testing.T, s store.Clicks) {
	const links, days, folds = 6, 3, 12
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the same clicks each time
	want := map[rollupPlace]uint64{}
	for round := range folds {
		var grown []rollupPlace
		for link := range uint64(links) {
			for range 1 + random.IntN(2) {
				quarter := rollup.Period{Day: day + int64(random.IntN(1+round*days/folds)), Slot: random.IntN(3)}
				grown = append(grown, rollupPlace{link, quarter}, rollupPlace{link, quarter.Whole()})
			}
		}
		testkit.OK(t, s.Fold(t.Context(), 0, 0, func(tx store.RollupTx) error { return grow(tx, grown, round%3 != 2) }))
		for _, at := range grown {
			want[at]++
		}
		got := map[rollupPlace]uint64{}
		testkit.OK(t, s.AllRollups(t.Context(), func(link uint64, p rollup.Period, r *rollup.Rollup) error {
			got[rollupPlace{link, p}] += r.People
			return nil
		}))
		testkit.Alike(t, got, want)
	}
	for link := range uint64(links) {
		wantGrown(t, s, link, days, want)
	}
}

func grow(tx store.RollupTx, places []rollupPlace, withTotals bool) error {
	for _, at := range places {
		r, err := tx.Rollup(at.Link, at.Period)
		if err != nil {
			return err
		}
		r.People++
		err = tx.PutRollup(at.Link, at.Period, r)
		if withTotals {
			err = errors.Join(err, tx.AddTotal(at.Link, store.Total{}, 1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wantGrown reads one link in every way.
func wantGrown(t *testing.T, s store.Clicks, link uint64, days int, all map[rollupPlace]uint64) {
	want := maps.Clone(all)
	maps.DeleteFunc(want, func(at rollupPlace, _ uint64) bool { return at.Link != link })
	got := map[rollupPlace]uint64{}
	last := rollup.Period{Day: day + int64(days) - 1}
	block := rollup.Block{First: rollup.Period{Day: day}, Last: last.Whole()}
	testkit.OK(t, s.Rollups(t.Context(), link, block, func(p rollup.Period, r *rollup.Rollup) { got[rollupPlace{link, p}] += r.People }))
	testkit.Alike(t, got, want)

	daily := make([]uint64, days)
	for i := range daily {
		whole := rollup.Period{Day: day + int64(i)}.Whole()
		daily[i] = want[rollupPlace{link, whole}]
		testkit.Alike(t, testkit.Get(s.Sum(t.Context(), link, rollup.Block{First: whole, Last: whole}))(t).People, daily[i])
	}
	testkit.Alike(t, testkit.Get(s.Daily(t.Context(), []uint64{link}, day, days))(t)[link], daily)
}

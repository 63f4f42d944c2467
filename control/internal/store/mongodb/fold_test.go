package mongodb

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// countApart gives each link, in each period, clicks that no other has.
func countApart(tx store.RollupTx, ids []uint64, periods []rollup.Period) error {
	err := tx.Expect(ids, periods)
	for _, id := range ids {
		for _, p := range periods {
			r, readErr := tx.Rollup(id, p)
			if readErr != nil {
				return readErr
			}
			r.Add(&click.Click{Referrer: fmt.Sprint("$", id, p)}, "lis")
			r.Bots += id
			err = errors.Join(err, tx.PutRollup(id, p, r))
		}
		err = errors.Join(err, tx.AddTotal(id, store.Total{Counts: rollup.Counts{People: 1, Bots: id}, First: rollup.Quarter(id)}, 1))
	}
	return err
}

func TestLinksThatAreClickedAgainShareStatementsAndKeepTheirOwnCounts(t *testing.T) {
	const clicked = flushStep + overwriteStep + 1
	ctx, w, quarter := t.Context(), tapped(t, newDatabase(t)), rollup.Period{Day: 1, Slot: 3}
	ids, periods := make([]uint64, clicked), []rollup.Period{quarter, quarter.Whole()}
	for i := range ids {
		ids[i] = uint64(i)
	}
	fold := func(periods ...rollup.Period) error {
		return w.clicks.Fold(ctx, 0, 0, func(tx store.RollupTx) error { return countApart(tx, ids, periods) })
	}
	earlier := rollup.Period{Day: 1, Slot: 2}
	testkit.OK(t, fold(append(periods, earlier)...))
	statements := 0
	for _, command := range w.during(t, func() error { return fold(periods...) }) {
		if updates, found := command.Lookup("updates").ArrayOK(); found {
			statements += len(testkit.Get(updates.Values())(t))
		}
	}
	testkit.Alike(t, statements, clicked/overwriteStep+1)

	seen := 0
	testkit.OK(t, w.clicks.AllRollups(ctx, func(id uint64, p rollup.Period, got *rollup.Rollup) error {
		want, folds := new(rollup.Rollup), 2
		if seen++; p == earlier {
			folds = 1
		}
		for range folds {
			want.Add(&click.Click{Referrer: fmt.Sprint("$", id, p)}, "lis")
			want.Bots += id
		}
		testkit.Alike(t, got.Counts, want.Counts)
		testkit.Alike(t, got.AppendDetail(nil), want.AppendDetail(nil))
		return nil
	}))
	testkit.OK(t, w.clicks.AllTotals(ctx, func(id uint64, got store.Total, heat rollup.Heat) error {
		seen++
		testkit.Alike(t, got, store.Total{Counts: rollup.Counts{People: 2, Bots: 2 * id}, First: rollup.Quarter(id)})
		testkit.Alike(t, heat, 2)
		return nil
	}))
	testkit.Alike(t, seen, 4*clicked)
}

func TestRollupsThatWouldNotFitInOneStatementAreStillWritten(t *testing.T) {
	_, clicks := node(t, newDatabase(t), 1)
	day, large, ids := rollup.Period{Day: 1}.Whole(), new(rollup.Rollup), make([]uint64, overwriteStep)
	for i := range 200 {
		large.Add(&click.Click{Destination: fmt.Sprint(i, strings.Repeat("x", 1000))}, "lis")
	}
	testkit.Alike(t, len(ids)*len(large.AppendDetail(nil)) > 16<<20, true)
	for i := range ids {
		ids[i] = uint64(i)
	}
	for large.Bots = 1; large.Bots <= 2; large.Bots++ {
		testkit.OK(t, clicks.Fold(t.Context(), 0, 0, func(tx store.RollupTx) error {
			err := tx.Expect(ids, []rollup.Period{day})
			for _, id := range ids {
				err = errors.Join(err, tx.PutRollup(id, day, large))
			}
			return err
		}))
	}
	testkit.Alike(t, testkit.Get(clicks.Sum(t.Context(), 7, rollup.Block{First: day, Last: day}))(t).Bots, 2)
}

// The documents are as schemas 1 and 2 wrote them.
func TestCountsFromBeforeTotalsHeldRollupsShowAndGrow(t *testing.T) {
	ctx := t.Context()
	_, clicks := node(t, newDatabase(t), 1)
	const link = int64(7)
	quarter := rollup.Period{Day: 5, Slot: 3}
	noDetail := []byte{0, 0, 0}
	for _, slot := range []int{quarter.Slot, rollup.WholeDay} {
		old := bson.D{is("link", link), is("slot", slot), is("day", quarter.Day), is("people", int64(10)), is("bots", int64(0)), is("detail", noDetail)}
		testkit.Get(clicks.db.in(rollups).InsertOne(ctx, old))(t)
	}
	old := bson.D{is("_id", link), is("people", int64(10)), is("bots", int64(0)), is("first", int64(483)), is("heat", 1.0)}
	testkit.Get(clicks.db.in(totals).InsertOne(ctx, old))(t)

	for _, p := range []rollup.Period{{Day: 4}, quarter, {Day: 5, Slot: 4}, {Day: 6}, quarter} {
		testkit.OK(t, clicks.Fold(ctx, 0, 0, func(tx store.RollupTx) error { return countApart(tx, []uint64{7}, []rollup.Period{p, p.Whole()}) }))
	}
	var got []uint64
	all := rollup.Block{First: rollup.Period{Day: 4}, Last: rollup.Period{Day: 6}.Whole()}
	testkit.OK(t, clicks.Rollups(ctx, 7, all, func(_ rollup.Period, r *rollup.Rollup) { got = append(got, r.People) }))
	testkit.Alike(t, got, []uint64{1, 1, 12, 1, 13, 1, 1})
	testkit.Alike(t, testkit.Get(clicks.Totals(ctx, []uint64{7}))(t)[7].People, 15)
}

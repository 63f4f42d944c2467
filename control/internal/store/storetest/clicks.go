package storetest

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// RunClicks tests an engine. open makes an empty database that lasts as long as its test.
func RunClicks(t *testing.T, open func(t *testing.T, inboxLimit int64) store.Clicks) {
	t.Run("whatIsWrittenReadsBack", func(t *testing.T) {
		s := open(t, 1<<20)
		fillClicks(t, s)
		WantClicks(t, s)
	})
	t.Run("deliveriesAreFoldedOnlyOnce", func(t *testing.T) { deliveriesAreFoldedOnlyOnce(t, open(t, 1<<20)) })
	t.Run("expectingChangesNoRollup", func(t *testing.T) { expectingChangesNoRollup(t, open(t, 1<<20)) })
	t.Run("rollupsReadBackWhateverOrderTheyGrowIn", func(t *testing.T) { rollupsReadBackWhateverOrderTheyGrowIn(t, open(t, 1<<20)) })
	t.Run("everyRowComesOutOnce", func(t *testing.T) { everyRowComesOutOnce(t, open(t, 1<<20)) })
	t.Run("bootsAreResumed", func(t *testing.T) { bootsAreResumed(t, open(t, 1<<20), open(t, 1<<20)) })
	t.Run("aFullInboxHasRoomOnceFoldedAndArchived", func(t *testing.T) {
		s := open(t, 1)
		wantFresh(t, s, "lis", click.Header{Number: 1}, true)
		for _, stage := range []func() error{
			func() error { return s.MarkArchived(t.Context(), 1) },
			func() error { return s.Fold(t.Context(), 0, 1, func(store.RollupTx) error { return nil }) },
		} {
			_, err := s.Receive(t.Context(), delivery(0, "lis"), click.Header{Number: 2})
			testkit.Alike(t, errors.Is(err, store.ErrFull), true)
			testkit.OK(t, stage())
		}
		wantFresh(t, s, "lis", click.Header{Number: 2}, true)
	})
}

const (
	boot    = math.MaxUint64
	clicked = 7
	day     = 21915
)

func delivery(id uint64, pop string) store.Delivery {
	return store.Delivery{ID: id, PoP: pop, At: time.Date(2030, time.January, 1, 0, 0, 0, 123e6, time.UTC), Count: 1, Batch: []byte("batch")}
}

func sample() *rollup.Rollup {
	r := new(rollup.Rollup)
	r.Add(&click.Click{Agent: click.Agent{Device: "mobile", OS: "iOS", Browser: "Safari"}, Referrer: "news.example", Country: "PT"}, "lis")
	r.Add(&click.Click{Agent: click.Agent{Bot: true}}, "lis")
	r.SetSlot(3, r.Counts)
	r.Promote([]rollup.Leader{{Link: clicked, People: 1}})
	return r
}

func wantFresh(t *testing.T, s store.Clicks, pop string, h click.Header, want bool) {
	t.Helper()
	fresh, err := s.Receive(t.Context(), delivery(0, pop), h)
	testkit.OK(t, err)
	testkit.Alike(t, fresh, want)
}

// fillClicks writes something of every kind, and makes one fold that fails.
func fillClicks(t *testing.T, s store.Clicks) {
	wantFresh(t, s, "lis", click.Header{Boot: boot, Number: 2, Dropped: 3}, true)
	wantFresh(t, s, "lis", click.Header{Boot: 1, Number: 1, Dropped: 4}, true)
	wantFresh(t, s, "nrt", click.Header{Boot: boot, Number: 1}, true)
	for i, failure := range []error{nil, nil, errors.ErrUnsupported} {
		err := s.Fold(t.Context(), uint64(i), uint64(i+1), func(tx store.RollupTx) error {
			total := store.Total{Counts: sample().Counts, First: rollup.Quarter(5 + i)}
			return errors.Join(tx.PutRollup(clicked, rollup.Period{Day: day + int64(i)}.Whole(), sample()), tx.AddTotal(clicked, total, 10), failure)
		})
		testkit.Alike(t, errors.Is(err, failure), true)
	}
	testkit.OK(t, s.MarkArchived(t.Context(), 1))
}

// WantClicks checks that a database holds what fillClicks wrote.
func WantClicks(t *testing.T, s store.Clicks) {
	ctx := t.Context()
	twice := rollup.Counts{People: 2, Bots: 2}
	wantFresh(t, s, "lis", click.Header{Boot: boot, Number: 2, Dropped: 3}, false)
	wantFresh(t, s, "lis", click.Header{Boot: boot, Number: 1}, false)
	progress, err := s.Progress(ctx)
	testkit.OK(t, err)
	testkit.Alike(t, progress, store.Progress{Received: 3, Folded: 2, Archived: 1})
	var waiting []store.Delivery
	testkit.OK(t, s.Deliveries(ctx, 0, func(d store.Delivery) bool { waiting = append(waiting, d); return true }))
	testkit.Alike(t, waiting, []store.Delivery{delivery(2, "lis"), delivery(3, "nrt")})
	dropped, err := s.Dropped(ctx)
	testkit.OK(t, err)
	testkit.Alike(t, dropped, map[string]uint64{"lis": 7})

	block := rollup.Block{First: rollup.Period{Day: day}.Whole(), Last: rollup.Period{Day: day + 2}.Whole()}
	days := map[int64]*rollup.Rollup{}
	testkit.OK(t, s.Rollups(ctx, clicked, block, func(p rollup.Period, r *rollup.Rollup) { days[p.Day] = r }))
	testkit.Alike(t, days, map[int64]*rollup.Rollup{day: sample(), day + 1: sample()})
	sum, err := s.Sum(ctx, clicked, block)
	testkit.OK(t, err)
	testkit.Alike(t, sum, twice)
	daily, err := s.Daily(ctx, []uint64{clicked, clicked + 1}, day-1, 2)
	testkit.OK(t, err)
	testkit.Alike(t, daily, map[uint64][]uint64{clicked: {0, 1}})
	totals, err := s.Totals(ctx, []uint64{clicked, clicked + 1})
	testkit.OK(t, err)
	testkit.Alike(t, totals, map[uint64]store.Total{clicked: {Counts: twice, First: 5}})
	for least, want := range map[rollup.Heat][]store.Warmth{11: {{Link: clicked, Heat: 11}}, 12: nil} {
		warm, err := s.Warm(ctx, clicked, least, 10)
		testkit.OK(t, err)
		testkit.Alike(t, warm, want)
	}
}

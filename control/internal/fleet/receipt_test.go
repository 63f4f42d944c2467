package fleet

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const term = 7

// fixedPoPs is a store in which lis has joined, and nrt only has a token.
type fixedPoPs struct{ store.Store }

func (fixedPoPs) EachDocument(_ context.Context, _ store.Selection, take func(store.Document) error) error {
	return errors.Join(store.PoPs.Save(store.Sink(take), store.PoP{Name: "lis", LastSeen: time.Now(), Seq: 9}), store.PoPs.Save(store.Sink(take), store.PoP{Name: "nrt"}))
}

func (fixedPoPs) Watermarks(context.Context) (store.Watermarks, error) {
	return store.Watermarks{}, nil
}

type testFleet struct {
	*Fleet
	t *testing.T
}

// withFleet runs a test on a fake clock.
func withFleet(t *testing.T, test func(f testFleet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		files := testkit.Get(assets.Open(t.TempDir(), func() {}))(t)
		f, err := Open(t.Context(), Config{Store: fixedPoPs{}, Assets: files, Term: func() uint64 { return term }, Now: time.Now, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		test(testFleet{f, t})
	})
}

func (f testFleet) report(folder string, term, seq uint64) {
	f.TakeStatus("lis", &wire.Status{Folder: folder, Position: wire.Position{Term: term, Seq: seq}})
}

func (f testFleet) wantConfirmed(seq uint64, wait time.Duration, names ...string) {
	f.t.Helper()
	if r := f.AwaitChange(f.t.Context(), seq, wait); !slices.Equal(r.Confirmed, names) || len(r.Confirmed)+len(r.Pending) != 1 {
		f.t.Errorf("the receipt for change %d is %+v, want only lis in it, and %v confirmed", seq, r, names)
	}
}

func TestAPoPConfirmsOnlyWhatItHasReportedInThisTerm(t *testing.T) {
	t.Parallel()
	withFleet(t, func(f testFleet) {
		f.wantConfirmed(1, 0) // the stored position is only for display
		f.report("a", term-1, 9)
		f.wantConfirmed(1, 0)
		f.report("a", term, 5)
		f.wantConfirmed(5, 0, "lis")
		f.wantConfirmed(6, time.Minute)
	})
}

func TestAPoPConfirmsAnAssetOnceItHoldsThatStateOrALaterOneOfThisTerm(t *testing.T) {
	t.Parallel()
	withFleet(t, func(f testFleet) {
		want := wire.Asset{Name: wire.AssetLists, Term: term, Revision: 5}
		for held, confirmed := range map[wire.Asset]bool{
			want: true,
			{Name: wire.AssetLists, Term: term, Revision: 6}:     true,
			{Name: wire.AssetLists, Term: term, Revision: 4}:     false,
			{Name: wire.AssetLists, Term: term - 1, Revision: 9}: false,
			{Name: wire.AssetManual, Term: term, Revision: 9}:    false,
		} {
			f.report("a", term, 5) // with no asset yet
			time.AfterFunc(time.Second, func() { f.TakeStatus("lis", &wire.Status{Folder: "a", Assets: []wire.Asset{{Name: "other"}, held}}) })
			if r := f.AwaitAsset(f.t.Context(), want, time.Minute); slices.Contains(r.Confirmed, "lis") != confirmed {
				f.t.Errorf("holding %+v, the receipt is %+v", held, r)
			}
		}
	})
}

func TestACopiedTokenConfirmsAtThePaceOfItsSlowestUser(t *testing.T) {
	t.Parallel()
	withFleet(t, func(f testFleet) {
		f.report("slow", term, 4)
		f.report("quick", term, 5)
		f.wantConfirmed(5, 0)
		f.report("slow", term, 5)
		f.wantConfirmed(5, 0, "lis")
	})
}

func TestAWaitEndsWithTheLastConfirmationOrAtShutdown(t *testing.T) {
	t.Parallel()
	withFleet(t, func(f testFleet) {
		began := time.Now()
		time.AfterFunc(time.Second, func() { f.report("a", term, 5) })
		f.wantConfirmed(5, time.Minute, "lis")
		time.AfterFunc(time.Second, f.Stop)
		f.wantConfirmed(6, time.Minute)
		if waited := time.Since(began); waited != 2*time.Second {
			f.t.Errorf("the waits took %v on the fake clock, want 2s", waited)
		}
	})
}

package archive

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestLongReportsQueueAmongThemselvesAndHoldUpNoShortOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(promauto.With(nil))
		startLong := func(ctx context.Context) (*turn, error) {
			own := testkit.Must(b.take(ctx))
			return own, own.allow(ctx, lightRows+1)
		}
		running := testkit.Get(startLong(t.Context()))(t)
		waited := make(chan error)
		for range heavyQueue {
			go func() {
				_, err := startLong(t.Context())
				waited <- err
			}()
		}
		synctest.Wait()

		began := time.Now()
		if _, err := startLong(t.Context()); !errors.Is(err, ErrBusy) {
			t.Errorf("one more than the queue holds got %v", err)
		}
		short := testkit.Get(b.take(t.Context()))(t)
		testkit.OK(t, short.allow(t.Context(), lightRows))
		testkit.Equal(t, time.Since(began), 0)

		running.end()
		testkit.OK(t, <-waited)
		for range heavyQueue - 1 {
			testkit.Equal(t, errors.Is(<-waited, ErrBusy), true)
		}
		testkit.Equal(t, time.Since(began), turnWait)
	})
}

func TestADayOfWritesLeavesFewFilesAndRewritesAClickFewTimes(t *testing.T) {
	for _, mostRows := range []int64{1, 100, 20_000} {
		random := rand.New(rand.NewPCG(1, 0))
		var files []file
		var arrived, written int64
		mostFiles := 0
		for id := range int64(24 * time.Hour / writeInterval / 8) {
			rows := 1 + random.Int64N(1+random.Int64N(mostRows))
			arrived += rows
			files = append(files, newFile(0, table.Extent{First: id + 1, Last: id + 1, Rows: rows}))
			for run := nextMerge(files, false); run != nil; run = nextMerge(files, false) {
				merged := newFile(0, table.Extent{First: run[0].First, Last: highestIn(run), Rows: rowsIn(run)})
				written += merged.Rows
				at := slices.IndexFunc(files, run[0].is)
				files = slices.Replace(files, at, at+len(run), merged)
			}
			mostFiles = max(mostFiles, len(files))
		}
		if mostFiles > 50 || written > 5*arrived {
			t.Errorf("with up to %d clicks in a write there were %d files, and a click was rewritten %d times", mostRows, mostFiles, written/arrived)
		}
	}
}

func FuzzCursor(f *testing.F) {
	f.Add(cursor{scan.Place{Delivery: 1_893_490_200_000, Time: 5, Link: 7}, 2}.String())
	f.Add("AQ")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseCursor(text)
		if err != nil || text == "" {
			return
		}
		testkit.Equal(t, c.String(), text)
		if _, err := parseCursor(text[:len(text)-1]); !errors.Is(err, ErrCursor) {
			t.Errorf("%q is taken when it is cut short", text)
		}
	})
}

func FuzzName(f *testing.F) {
	for _, name := range []string{
		"date=2030-01-01/hour=all/1-2-3.parquet", "date=2030-01-01/hour=08/20300101T083000Z-1.parquet",
		"date=2030-01-01/hour=08/../../../x.parquet", "date=2030-01-01/hour=8/x.parquet", "/date=2030-01-01/hour=all/1-2-3.parquet",
	} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if parsed, ours := parseName(name); ours && (!filepath.IsLocal(name) || filepath.Dir(filepath.Dir(name)) != dayFolder(parsed.day)) {
			t.Errorf("%q is taken for a file of %s", name, dayFolder(parsed.day))
		}
	})
}

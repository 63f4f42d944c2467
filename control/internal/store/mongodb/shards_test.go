package mongodb

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

// wiretap is a node whose commands are recorded.
type wiretap struct {
	*Store
	clicks *Clicks
	mu     sync.Mutex
	sent   []bson.Raw
}

func tapped(t *testing.T, url string) *wiretap {
	w := new(wiretap)
	settings, name, err := parseURL(url)
	testkit.OK(t, err)
	settings.SetMonitor(&event.CommandMonitor{Started: func(_ context.Context, e *event.CommandStartedEvent) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sent = append(w.sent, slices.Clone(e.Command))
	}})
	w.Store, w.clicks, err = open(t.Context(), settings, name, 1<<20)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, errors.Join(w.clicks.Close(), w.Close())) })
	return w
}

// during returns the commands that fn sends. A beat is none of them.
func (w *wiretap) during(t *testing.T, fn func() error) []bson.Raw {
	t.Helper()
	take := func() (sent []bson.Raw) {
		w.mu.Lock()
		defer w.mu.Unlock()
		sent, w.sent = w.sent, nil
		return sent
	}
	take()
	testkit.OK(t, fn())
	return slices.DeleteFunc(take(), func(command bson.Raw) bool {
		_, err := command.LookupErr("updates", "0", "u", "$inc", "v.beats")
		return err == nil
	})
}

// explain runs a find again, and returns the shards that it reaches and the documents that they read.
func (w *wiretap) explain(t *testing.T, command bson.Raw) (shards, read int) {
	t.Helper()
	var find bson.D
	for _, name := range []string{"find", "filter", "sort", "hint", "limit"} {
		if value, err := command.LookupErr(name); err == nil {
			find = append(find, is(name, value))
		}
	}
	var plan struct {
		ExecutionStats struct {
			TotalDocsExamined int
			ExecutionStages   struct{ Shards []bson.Raw }
		}
	}
	testkit.OK(t, w.db.RunCommand(t.Context(), bson.D{is("explain", find), is("verbosity", "executionStats")}).Decode(&plan))
	return len(plan.ExecutionStats.ExecutionStages.Shards), plan.ExecutionStats.TotalDocsExamined
}

func failure[T any](_ T, err error) error { return err }

// count gives so many links from 0 a click in one quarter of a day.
func count(ctx context.Context, c *Clicks, n int, quarter rollup.Period) error {
	ids := make([]uint64, n)
	for i := range ids {
		ids[i] = uint64(i)
	}
	return c.Fold(ctx, 0, 0, func(tx store.RollupTx) error {
		err, one := tx.Expect(ids, []rollup.Period{quarter, quarter.Whole()}), rollup.Counts{People: 1}
		for _, id := range ids {
			err = errors.Join(err, tx.PutRollup(id, quarter, &rollup.Rollup{Counts: one}),
				tx.PutRollup(id, quarter.Whole(), &rollup.Rollup{Counts: one}), tx.AddTotal(id, store.Total{Counts: one}, 0))
		}
		return err
	})
}

func TestPointReadsReachOneShardAndPagesReadLittle(t *testing.T) {
	ctx, w, day := t.Context(), tapped(t, newDatabase(t)), rollup.Period{Day: 20_000}.Whole()
	testkit.OK(t, create(ctx, w.Store, 0, 300))
	testkit.OK(t, count(ctx, w.clicks, 300, rollup.Period{Day: day.Day}))
	page := func(p store.Page) func() error {
		p.Before, p.Limit = 1000, 3
		return func() error { return failure(w.Newest(ctx, p)) }
	}
	for what, c := range map[string]struct {
		call          func() error
		finds, shards int
	}{
		"a link by ID":      {func() error { return failure(w.Link(ctx, 7)) }, 1, 1},
		"a link by name":    {func() error { return failure(w.LinkByName(ctx, "Alias7")) }, 2, 1},
		"aliases by fold":   {func() error { return failure(w.AliasesByFold(ctx, "alias7")) }, 1, 1},
		"a preview":         {func() error { return failure(store.Previews.Some(ctx, w, []string{"7"})) }, 1, 1},
		"the accounts":      {func() error { return failure(store.Profiles.List(ctx, w)) }, 1, 1},
		"the watermarks":    {func() error { return failure(w.Watermarks(ctx)) }, 1, 1},
		"a link's clicks":   {func() error { return failure(w.clicks.Sum(ctx, 7, rollup.Block{First: day, Last: day})) }, 2, 1}, // its latest rollups are in its total
		"a link's total":    {func() error { return failure(w.clicks.Totals(ctx, []uint64{7})) }, 1, 1},
		"a page of names":   {func() error { return failure(w.Names(ctx, "Alias2", 3)) }, 1, 2},
		"the most imported": {func() error { return failure(w.MostImported(ctx, 0, 3)) }, 1, 2},
		"the newest":        {page(store.Page{}), 1, 2},
		"an owner's newest": {page(store.Page{Owners: store.Owners{2}}), 1, 2},
		"a domain's newest": {page(store.Page{Domain: new("a.example")}), 1, 2},
		"a tag's newest":    {page(store.Page{Tag: "spring"}), 1, 2},
	} {
		sent := w.during(t, c.call)
		testkit.Alike(t, len(sent), c.finds)
		for _, command := range sent {
			shards, read := w.explain(t, command)
			testkit.Alike(t, shards, c.shards)
			if read > 6 {
				t.Errorf("%s: %d documents were read", what, read)
			}
		}
	}
}

func TestBulkWritesTakeFewRoundTripsAndSpreadEvenly(t *testing.T) {
	const batches, batch = 5, 1000
	url := newDatabase(t)
	w := tapped(t, url)
	for i := range uint64(batches) {
		began := time.Now()
		sent := w.during(t, func() error { return create(t.Context(), w.Store, i*batch, batch) })
		t.Logf("%d aliases took %d commands and %v", batch, len(sent), time.Since(began))
		if i > 0 && len(sent) > 8 { // the first also announces the writer
			t.Errorf("%d aliases took %d commands", batch, len(sent))
		}
	}
	for slot := range 2 {
		began := time.Now()
		sent := w.during(t, func() error { return count(t.Context(), w.clicks, batches*batch, rollup.Period{Day: 1, Slot: slot}) })
		t.Logf("a fold of %d links took %d commands and %v", batches*batch, len(sent), time.Since(began))
	}
	// Of a link's three rollups, the day's and the later quarter's are inside its total.
	for c, each := range map[collection]int{links: 1, names: 2, rollups: 1, totals: 1} {
		spread := slices.Sorted(maps.Values(testkit.Get(sharedCluster(t).SpreadOf(url, string(c)))(t)))
		t.Logf("%s by shard: %v", c, spread)
		if len(spread) != 2 || spread[0]+spread[1] != each*batches*batch || spread[1] > spread[0]*11/10 {
			t.Errorf("%s by shard: %v", c, spread)
		}
	}
}

// The log and a link are on different shards, which commit one after the other.
func TestALinkIsNeverBehindTheLog(t *testing.T) {
	const writes = 100
	url := newDatabase(t)
	writing, _ := node(t, url, 1)
	reading, _ := node(t, url, 1)
	done := make(chan error, 1)
	go func() {
		var err error
		for id := uint64(1); id <= writes && err == nil; id++ {
			err = create(t.Context(), writing, id, 1)
		}
		done <- err
	}()
	for len(done) == 0 {
		if head := testkit.Get(reading.Head(t.Context()))(t); head > 0 {
			if _, err := reading.Link(t.Context(), head); err != nil {
				t.Errorf("the link of change %d: %v", head, err)
			}
		}
	}
	testkit.OK(t, <-done)
}

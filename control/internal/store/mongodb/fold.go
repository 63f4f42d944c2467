package mongodb

import (
	"context"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
)

// largeDetail is the size from which a rollup is written by itself, as overwriteStep of them must fit in a document.
const largeDetail = 16 << 10

type foldHead struct{ Folded uint64 }

const foldHeads kind[foldHead] = "fold"

// Fold implements store.Clicks.
func (c *Clicks) Fold(ctx context.Context, after, through uint64, fn func(store.RollupTx) error) error {
	err := c.folds.write(ctx, func(t *foldTx) error {
		if t.head.Folded != after {
			return store.ErrStale
		}
		t.head.Folded = through
		return fn(t)
	})
	if err == nil && through > after {
		_ = c.inbox.write(ctx, (*inboxTx).prune) // the fold stands, and a later prune does this one's work
	}
	return err
}

// FoldLimit implements store.Clicks. The more clicks a fold has, the more share a write. But a click
// can cost three documents, and the server gives a transaction a minute.
func (c *Clicks) FoldLimit() int { return 100_000 }

// place names a rollup.
type place struct {
	link   uint64
	period rollup.Period
}

func (p place) filter() bson.D { return append(doc("link", p.link), inPeriod(p.period)...) }

func inPeriod(p rollup.Period) bson.D { return bson.D{is("slot", p.Slot), is("day", p.Day)} }

// foldTx implements store.RollupTx. It writes only when it ends.
type foldTx struct {
	*transaction
	head *foldHead
	// stored has what has been read from the collection of rollups, and totals from theirs, with nil where there was nothing.
	stored, put map[place]*rollupDoc
	totals      map[uint64]*totalDoc
	// found and foundTotals have the documents that were there, in the order in which they came.
	found       []*rollupDoc
	foundTotals []*totalDoc
	added       map[uint64]totalDoc
}

func beginFold(t *transaction, head *foldHead) *foldTx {
	return &foldTx{
		transaction: t, head: head,
		stored: map[place]*rollupDoc{}, put: map[place]*rollupDoc{}, totals: map[uint64]*totalDoc{}, added: map[uint64]totalDoc{},
	}
}

func (t *foldTx) Expect(ids []uint64, periods []rollup.Period) error {
	if err := t.readTotals(ids); err != nil {
		return err
	}
	for _, period := range periods {
		var sought []uint64
		for _, id := range ids {
			if !t.knows(place{id, period}) {
				t.stored[place{id, period}] = nil
				sought = append(sought, id)
			}
		}
		q := query{from: rollups, filter: inPeriod(period)}
		err := eachOf(t.findSent, q, "link", sought, func(d *rollupDoc) error {
			t.stored[place{d.Link, period}] = d
			t.found = append(t.found, d)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *foldTx) readTotals(ids []uint64) error {
	var sought []uint64
	for _, id := range ids {
		if _, known := t.totals[id]; !known {
			t.totals[id] = nil
			sought = append(sought, id)
		}
	}
	return eachOf(t.findSent, query{from: totals}, "_id", sought, func(d *totalDoc) error {
		t.totals[d.Link] = d
		t.foundTotals = append(t.foundTotals, d)
		return nil
	})
}

func (t *foldTx) knows(at place) bool {
	_, read := t.stored[at]
	return read || t.totals[at.link].recent(at.period) != nil
}

func (t *foldTx) Rollup(link uint64, p rollup.Period) (*rollup.Rollup, error) {
	at := place{link, p}
	if d := t.put[at]; d != nil {
		return d.rollup()
	}
	if !t.knows(at) {
		if err := t.Expect([]uint64{link}, []rollup.Period{p}); err != nil {
			return nil, err
		}
	}
	if recent := t.totals[link].recent(p); recent != nil {
		return recent.of(link).rollup()
	}
	if d := t.stored[at]; d != nil {
		return d.rollup()
	}
	return new(rollup.Rollup), nil
}

func (t *foldTx) PutRollup(link uint64, p rollup.Period, r *rollup.Rollup) error {
	t.put[place{link, p}] = &rollupDoc{Link: link, Slot: p.Slot, Day: p.Day, People: r.People, Bots: r.Bots, Detail: r.AppendDetail(nil)}
	t.writes++
	return nil
}

func (t *foldTx) AddTotal(link uint64, total store.Total, heat rollup.Heat) error {
	d := totalDoc{Link: link, People: total.People, Bots: total.Bots, First: total.First, Heat: heat}
	if earlier, ok := t.added[link]; ok {
		d = d.plus(earlier)
	}
	t.added[link] = d
	t.writes++
	return nil
}

// finish inserts whatever it knows to be new, and overwrites whatever it has read.
// Either costs the server far less than a replacement.
func (t *foldTx) finish() error {
	byLink := map[uint64][]*rollupDoc{}
	for at, d := range t.put {
		byLink[at.link] = append(byLink[at.link], d)
	}
	if err := t.readTotals(slices.AppendSeq(slices.Collect(maps.Keys(byLink)), maps.Keys(t.added))); err != nil {
		return err
	}
	t.writeTotals(byLink)
	t.writeRollups()
	return nil
}

func (t *foldTx) writeRollups() {
	changed := map[rollup.Period][]*rollupDoc{}
	for _, old := range t.found {
		at := place{old.Link, old.period()}
		if d := t.put[at]; d != nil && len(d.Detail) < largeDetail {
			changed[at.period] = append(changed[at.period], d)
			d.ID = old.ID
			delete(t.put, at)
		}
	}
	for period, docs := range changed {
		overwrite(t.transaction, rollups, inPeriod(period), "link", docs, func(d *rollupDoc) uint64 { return d.Link })
	}
	for at, d := range t.put {
		if old, known := t.stored[at]; known && old == nil {
			t.add(rollups, insertion(d))
		} else {
			t.add(rollups, replacement(at.filter(), d))
		}
	}
}

// writeTotals takes from t.put the rollups that go into the totals, and adds those that leave them.
func (t *foldTx) writeTotals(put map[uint64][]*rollupDoc) {
	var changed []totalDoc
	for _, old := range t.foundTotals {
		d := *old
		added, counted := t.added[d.Link]
		if counted {
			d = old.plus(added)
			delete(t.added, d.Link)
		}
		if t.takeRecent(&d, old.Recent, put[d.Link]) || counted {
			changed = append(changed, d)
		}
	}
	overwrite(t.transaction, totals, nil, "_id", changed, func(d totalDoc) uint64 { return d.Link })
	for _, d := range t.added {
		t.takeRecent(&d, nil, put[d.Link])
		t.add(totals, insertion(d))
	}
}

// takeRecent gives a total its link's latest day and quarter, among those that it had and those that are
// new. The others go to the collection of rollups. It reports whether the total has changed.
func (t *foldTx) takeRecent(total *totalDoc, had []recentDoc, put []*rollupDoc) (changed bool) {
	var homeless []*rollupDoc
	for i := range had {
		at := place{total.Link, had[i].period()}
		t.stored[at] = nil
		if t.put[at] == nil {
			homeless = append(homeless, had[i].of(total.Link))
		}
	}
	for _, d := range put {
		if old, known := t.stored[place{d.Link, d.period()}]; known && old == nil {
			homeless = append(homeless, d)
			changed = true
		}
	}
	slices.SortFunc(homeless, func(a, b *rollupDoc) int { return comparePeriods(b.period(), a.period()) })
	total.Recent = nil
	taken := map[bool]bool{} // by whether it is a whole day
	for _, d := range homeless {
		at := place{d.Link, d.period()}
		whole := d.Slot == rollup.WholeDay
		if taken[whole] || len(d.Detail) >= largeDetail {
			t.put[at] = d
			continue
		}
		taken[whole] = true
		total.Recent = append(total.Recent, recentOf(d))
		delete(t.put, at)
	}
	return changed
}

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

// FoldLimit implements store.Clicks. The more clicks a fold has, the more share a write. But a link
// can cost three documents, and other writes wait while a large transaction commits.
func (c *Clicks) FoldLimit() (clicks, links int) { return 150_000, 50_000 }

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

// knows reports whether the collection of rollups need not be asked for one.
func (t *foldTx) knows(at place) bool {
	_, read := t.stored[at]
	return read || t.unfiled(at)
}

// unfiled reports whether a rollup is known not to be in the collection of rollups.
func (t *foldTx) unfiled(at place) bool {
	if d, read := t.stored[at]; read {
		return d == nil
	}
	total, read := t.totals[at.link]
	return read && total.rulesOut(at.period)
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
		d.add(earlier)
	}
	t.added[link] = d
	t.writes++
	return nil
}

// finish inserts whatever it knows to be new, and overwrites whatever it has read.
// Either costs the server far less than a replacement.
func (t *foldTx) finish() error {
	byLink := map[uint64][]*rollupDoc{}
	for link := range t.added {
		byLink[link] = nil
	}
	for at, d := range t.put {
		byLink[at.link] = append(byLink[at.link], d)
	}
	if err := t.readTotals(slices.Collect(maps.Keys(byLink))); err != nil {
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
		if t.unfiled(at) {
			t.add(rollups, insertion(d))
		} else {
			t.add(rollups, replacement(at.filter(), d))
		}
	}
}

// writeTotals is given the links that have changed, each with the rollups that were put.
func (t *foldTx) writeTotals(changed map[uint64][]*rollupDoc) {
	var grown []totalDoc
	for _, old := range t.foundTotals {
		if put, ok := changed[old.Link]; ok {
			grown = append(grown, t.grow(*old, put))
			delete(changed, old.Link)
		}
	}
	overwrite(t.transaction, totals, nil, "_id", grown, func(d totalDoc) uint64 { return d.Link })
	for _, link := range slices.Sorted(maps.Keys(changed)) {
		t.add(totals, insertion(t.grow(totalDoc{Link: link, Bare: true, Unfiled: 1}, changed[link])))
	}
}

// grow gives a total its new clicks, and its link's latest day and quarter among those that are not filed.
// It takes those out of t.put, and puts there the ones that it had before.
func (t *foldTx) grow(total totalDoc, put []*rollupDoc) totalDoc {
	if added, ok := t.added[total.Link]; ok {
		total.add(added)
	}
	for i := range total.Recent {
		if at := (place{total.Link, total.Recent[i].period()}); t.put[at] == nil {
			put = append(put, total.Recent[i].of(total.Link))
		}
	}
	slices.SortFunc(put, func(a, b *rollupDoc) int { return comparePeriods(b.period(), a.period()) })
	total.Recent = nil
	for _, d := range put {
		at := place{d.Link, d.period()}
		if t.unfiled(at) && total.hasRoomFor(d) {
			total.Recent = append(total.Recent, recentOf(d))
			delete(t.put, at)
		} else {
			total.noteFiled(at.period)
			t.put[at] = d
		}
	}
	return total
}

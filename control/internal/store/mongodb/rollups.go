package mongodb

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// scanPage keeps each read short, however slow its taker.
	scanPage = 2000
	// scanLinks have all their rollups listed at once.
	scanLinks = 100
)

// rollupDoc is found by link, slot and day. Its ID serves only to read them all.
type rollupDoc struct {
	ID     bson.ObjectID `bson:"_id,omitempty"`
	Link   uint64        `bson:"link"`
	Slot   int           `bson:"slot"`
	Day    int64         `bson:"day"`
	People uint64        `bson:"people"`
	Bots   uint64        `bson:"bots"`
	Detail []byte        `bson:"detail"`
}

func (d *rollupDoc) period() rollup.Period { return rollup.Period{Day: d.Day, Slot: d.Slot} }

func (d *rollupDoc) counts() rollup.Counts { return rollup.Counts{People: d.People, Bots: d.Bots} }

func (d *rollupDoc) rollup() (*rollup.Rollup, error) {
	r := &rollup.Rollup{Counts: d.counts()}
	return r, r.ReadDetail(d.Detail)
}

type totalDoc struct {
	Link   uint64         `bson:"_id"`
	People uint64         `bson:"people"`
	Bots   uint64         `bson:"bots"`
	First  rollup.Quarter `bson:"first"`
	Heat   rollup.Heat    `bson:"heat"`
	// Recent has the link's latest day and quarter, the later first, so that most clicks change only this document.
	// Each moves to the collection of rollups when a later one comes, and is never in both.
	Recent []recentDoc `bson:"recent,omitempty"`
	// Unfiled is after the start of all the link's periods in the collection of rollups, so that a
	// later one need not be looked for. It is 0 if that is not known, as in a total from before schema 3.
	Unfiled rollup.Quarter `bson:"unfiled,omitempty"`
	// Bare says that the link has rollups but no total yet, as during a restore. So a link with no document has no rollups.
	Bare bool `bson:"bare,omitempty"`
}

func (d *totalDoc) total() store.Total {
	return store.Total{Counts: rollup.Counts{People: d.People, Bots: d.Bots}, First: d.First}
}

func (d *totalDoc) add(other totalDoc) {
	if d.Bare {
		d.Bare = false
		d.First = other.First
		d.Heat = other.Heat
	} else {
		d.First = min(d.First, other.First)
		d.Heat = d.Heat.Plus(other.Heat)
	}
	d.People += other.People
	d.Bots += other.Bots
}

func notBare() bson.E { return is("bare", doc("$exists", false)) }

func between[T any](field string, low, high T) bson.E {
	return is(field, bson.D{is("$gte", low), is("$lte", high)})
}

// eachInBlock calls take for a link's rollups in order. fields, if not nil, applies to those in their own collection.
func (c *Clicks) eachInBlock(ctx context.Context, link uint64, b rollup.Block, fields bson.D, take func(*rollupDoc) error) error {
	recent, err := c.recentIn(ctx, []uint64{link}, b)
	if err != nil {
		return err
	}
	slices.Reverse(recent)
	q := query{
		from: rollups, sort: bson.D{is("day", 1), is("slot", 1)}, fields: fields,
		filter: bson.D{is("link", link), between("slot", b.First.Slot, b.Last.Slot), between("day", b.First.Day, b.Last.Day)},
	}
	err = each(c.db.reader(ctx), q, func(d *rollupDoc) error {
		for ; len(recent) > 0 && comparePeriods(recent[0].period(), d.period()) <= 0; recent = recent[1:] {
			if recent[0].period() == d.period() {
				continue // it has just moved
			}
			if err := take(recent[0]); err != nil {
				return err
			}
		}
		return take(d)
	})
	for i := 0; i < len(recent) && err == nil; i++ {
		err = take(recent[i])
	}
	return err
}

// Rollups implements store.Clicks.
func (c *Clicks) Rollups(ctx context.Context, link uint64, b rollup.Block, take func(rollup.Period, *rollup.Rollup)) error {
	return c.eachInBlock(ctx, link, b, nil, func(d *rollupDoc) error {
		r, err := d.rollup()
		if err == nil {
			take(d.period(), r)
		}
		return err
	})
}

// Sum implements store.Clicks.
func (c *Clicks) Sum(ctx context.Context, link uint64, b rollup.Block) (sum rollup.Counts, err error) {
	err = c.eachInBlock(ctx, link, b, doc("detail", 0), func(d *rollupDoc) error {
		sum.Add(d.counts())
		return nil
	})
	return sum, err
}

// Daily implements store.Clicks.
func (c *Clicks) Daily(ctx context.Context, ids []uint64, first int64, days int) (map[uint64][]uint64, error) {
	b := rollup.Block{First: rollup.Period{Day: first}.Whole(), Last: rollup.Period{Day: first + int64(days) - 1}.Whole()}
	daily := map[uint64][]uint64{}
	note := func(d *rollupDoc) {
		if daily[d.Link] == nil {
			daily[d.Link] = make([]uint64, days)
		}
		daily[d.Link][d.Day-first] = d.People
	}
	recent, err := c.recentIn(ctx, ids, b)
	if err != nil {
		return nil, err
	}
	for _, d := range recent {
		note(d)
	}
	q := query{from: rollups, filter: bson.D{is("slot", rollup.WholeDay), between("day", b.First.Day, b.Last.Day)}, fields: doc("detail", 0)}
	return daily, eachOf(c.db.reader(ctx), q, "link", ids, func(d *rollupDoc) error {
		note(d)
		return nil
	})
}

// Totals implements store.Clicks.
func (c *Clicks) Totals(ctx context.Context, ids []uint64) (map[uint64]store.Total, error) {
	found := map[uint64]store.Total{}
	return found, eachOf(c.db.reader(ctx), query{from: totals, filter: bson.D{notBare()}, fields: withoutRecent()}, "_id", ids, func(d *totalDoc) error {
		found[d.Link] = d.total()
		return nil
	})
}

// Warm implements store.Clicks. It may pass over any number of cold links.
func (c *Clicks) Warm(ctx context.Context, from uint64, least rollup.Heat, limit int) ([]store.Warmth, error) {
	ctx, cancel := context.WithTimeout(ctx, censusTimeout)
	defer cancel()
	q := query{from: totals, filter: bson.D{between("_id", signed(from), rollup.FirstGroup-1), is("heat", doc("$gte", least)), notBare()}, sort: doc("_id", 1)}
	q.fields = withoutRecent()
	return first(c.db.reader(ctx), q, limit, func(d *totalDoc) store.Warmth { return store.Warmth{Link: d.Link, Heat: d.Heat} })
}

// scanTotals pages through them all.
func (c *Clicks) scanTotals(ctx context.Context, fields bson.D, size int, take func([]*totalDoc) error) error {
	for q := (query{from: totals, sort: doc("_id", 1), fields: fields}); ; {
		page, err := first(c.db.reader(ctx), q, size, itself[totalDoc])
		if err == nil {
			err = take(page)
		}
		if err != nil || len(page) < size {
			return err
		}
		q.filter = doc("_id", doc("$gt", page[len(page)-1].Link))
	}
}

// AllRollups implements store.Clicks. It goes link by link, so that a rollup which leaves its total meanwhile comes just once.
func (c *Clicks) AllRollups(ctx context.Context, take func(uint64, rollup.Period, *rollup.Rollup) error) error {
	return c.scanTotals(ctx, nil, scanLinks, func(page []*totalDoc) error {
		return c.rollupsOf(ctx, page, func(d *rollupDoc) error {
			r, err := d.rollup()
			if err != nil {
				return err
			}
			return take(d.Link, d.period(), r)
		})
	})
}

func (c *Clicks) rollupsOf(ctx context.Context, page []*totalDoc, take func(*rollupDoc) error) error {
	var links []uint64
	taken := map[place]bool{}
	for _, total := range page {
		links = append(links, total.Link)
		for i := range total.Recent {
			taken[place{total.Link, total.Recent[i].period()}] = true
			if err := take(total.Recent[i].of(total.Link)); err != nil {
				return err
			}
		}
	}
	var ids []bson.ObjectID
	err := eachOf(c.db.reader(ctx), query{from: rollups, fields: doc("detail", 0)}, "link", links, func(d *rollupDoc) error {
		if !taken[place{d.Link, d.period()}] {
			ids = append(ids, d.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(ids, scanPage) {
		docs, err := all(c.db.reader(ctx), query{from: rollups, filter: bson.D{among("_id", some)}}, itself[rollupDoc])
		for i := 0; i < len(docs) && err == nil; i++ {
			err = take(docs[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// AllTotals implements store.Clicks.
func (c *Clicks) AllTotals(ctx context.Context, take func(uint64, store.Total, rollup.Heat) error) error {
	return c.scanTotals(ctx, withoutRecent(), scanPage, func(page []*totalDoc) error {
		for _, d := range slices.DeleteFunc(slices.Clone(page), func(d *totalDoc) bool { return d.Bare }) {
			if err := take(d.Link, d.total(), d.Heat); err != nil {
				return err
			}
		}
		return nil
	})
}

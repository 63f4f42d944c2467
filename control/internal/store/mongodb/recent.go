package mongodb

import (
	"cmp"
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
)

// recentDoc is a rollup inside its link's total.
type recentDoc struct {
	Slot   int    `bson:"slot"`
	Day    int64  `bson:"day"`
	People uint64 `bson:"people"`
	Bots   uint64 `bson:"bots"`
	Detail []byte `bson:"detail"`
}

func recentOf(d *rollupDoc) recentDoc {
	return recentDoc{Slot: d.Slot, Day: d.Day, People: d.People, Bots: d.Bots, Detail: d.Detail}
}

func (d *recentDoc) of(link uint64) *rollupDoc {
	return &rollupDoc{Link: link, Slot: d.Slot, Day: d.Day, People: d.People, Bots: d.Bots, Detail: d.Detail}
}

func (d *recentDoc) period() rollup.Period { return rollup.Period{Day: d.Day, Slot: d.Slot} }

func comparePeriods(a, b rollup.Period) int {
	return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Slot, b.Slot))
}

func withoutRecent() bson.D { return doc("recent", 0) }

// recent returns nil unless d has the rollup of a period. It may be called on nil.
func (d *totalDoc) recent(p rollup.Period) *recentDoc {
	if d == nil {
		return nil
	}
	for i := range d.Recent {
		if d.Recent[i].period() == p {
			return &d.Recent[i]
		}
	}
	return nil
}

// startOf gives a day the number of its first quarter.
func startOf(p rollup.Period) rollup.Quarter { return p.Quarter(p.Slot % rollup.WholeDay) }

// rulesOut reports whether the collection of rollups cannot have one of the link's. It may be called on nil.
func (d *totalDoc) rulesOut(p rollup.Period) bool {
	return d == nil || d.recent(p) != nil || d.Unfiled != 0 && startOf(p) >= d.Unfiled
}

func (d *totalDoc) noteFiled(p rollup.Period) {
	if d.Unfiled != 0 {
		d.Unfiled = max(d.Unfiled, startOf(p)+1)
	}
}

// hasRoomFor allows one small rollup of a day, and one of a quarter.
func (d *totalDoc) hasRoomFor(r *rollupDoc) bool {
	sameKind := func(other recentDoc) bool { return (other.Slot == rollup.WholeDay) == (r.Slot == rollup.WholeDay) }
	return len(r.Detail) < largeDetail && !slices.ContainsFunc(d.Recent, sameKind)
}

// recentIn returns the rollups of a block that some links' totals have. Read them before the
// collection of rollups: one that moves meanwhile is then found twice, and not missed.
func (c *Clicks) recentIn(ctx context.Context, links []uint64, b rollup.Block) (found []*rollupDoc, err error) {
	err = eachOf(c.db.reader(ctx), query{from: totals}, "_id", links, func(total *totalDoc) error {
		for i, d := range total.Recent {
			if b.First.Day <= d.Day && d.Day <= b.Last.Day && b.First.Slot <= d.Slot && d.Slot <= b.Last.Slot {
				found = append(found, total.Recent[i].of(total.Link))
			}
		}
		return nil
	})
	return found, err
}

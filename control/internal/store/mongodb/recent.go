package mongodb

import (
	"cmp"
	"context"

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

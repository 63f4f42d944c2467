package stats

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Each owner has a group: the sum of their links' rollups. When a link changes hands, the counter
// takes its rollups out of one group and adds them to the other, a day at a time. Each of the
// link's days names the owner that it is counted for, so the work can be broken off and repeated.

const (
	// One step settles up to settleLinks links, and stops once it has moved settleRollups rollups.
	settleLinks   = 200
	settleRollups = 1000
	// handoverKeys are looked up at once.
	handoverKeys = 5000
)

// handovers are by link.
type handovers map[uint64]store.Handover

// groupOf is false for the built-in admin, who sees all links and so needs no group. A PoP calls that account 0.
func groupOf(owner store.Account) (uint64, bool) {
	return rollup.LinksOf(uint64(owner)), owner != 0 && owner != store.Admin
}

// countedFor returns the owner whose group has a link's whole day.
func countedFor(day *rollup.Rollup, h store.Handover) store.Account {
	return cmp.Or(store.Account(day.Owner), h.First)
}

// handoversOf finds those among some clicks' links that have ever changed hands.
func (c *Counter) handoversOf(ctx context.Context, entries []inbox.Entry) (handovers, error) {
	some, err := store.Handovers.First(ctx, c.config.Documents, "", 1)
	if err != nil || len(some) == 0 {
		return nil, err
	}
	links := make([]uint64, len(entries))
	for i := range entries {
		links[i] = entries[i].Link
	}
	return c.readHandovers(ctx, links)
}

func (c *Counter) readHandovers(ctx context.Context, links []uint64) (handovers, error) {
	slices.Sort(links)
	found := handovers{}
	for some := range slices.Chunk(slices.Compact(links), handoverKeys) {
		keys := make([]string, len(some))
		for i, link := range some {
			keys[i] = store.NumberKey(link)
		}
		byKey, err := store.Handovers.Some(ctx, c.config.Documents, keys)
		if err != nil {
			return nil, err
		}
		for i, link := range some {
			if handover, ok := byKey[keys[i]]; ok {
				found[link] = handover
			}
		}
	}
	return found, nil
}

// linkDay is a day of a link's that is counted for a former owner.
type linkDay struct {
	link uint64
	day  rollup.Period
}

// settle moves the clicks of some links that have changed hands, and reports whether there may be more.
func (c *Counter) settle(ctx context.Context) (more bool, err error) {
	unsettled, err := store.UnsettledHandovers.First(ctx, c.config.Documents, "", settleLinks)
	if err != nil || len(unsettled) == 0 {
		return false, err
	}
	links := make([]uint64, len(unsettled))
	for i, u := range unsettled {
		links[i] = u.Link
	}
	moved, err := c.readHandovers(ctx, links)
	if err != nil {
		return false, err
	}
	days, done, err := c.daysToMove(ctx, moved)
	if err != nil {
		return false, err
	}
	if len(days) > 0 {
		progress, err := c.config.Store.Progress(ctx)
		if err != nil {
			return false, err
		}
		err = c.config.Store.Fold(ctx, progress.Folded, progress.Folded, func(tx store.RollupTx) error { return moveDays(tx, days, moved) })
		if err != nil {
			return false, err
		}
	}
	return true, c.markSettled(ctx, unsettled, done)
}

// daysToMove returns one step's work, and the links of which that leaves nothing.
func (c *Counter) daysToMove(ctx context.Context, moved handovers) (days []linkDay, done handovers, err error) {
	links := slices.Sorted(maps.Keys(moved))
	totals, err := c.config.Store.Totals(ctx, links)
	if err != nil {
		return nil, nil, err
	}
	done = handovers{}
	room := settleRollups
	for _, link := range links {
		total, clicked := totals[link]
		if clicked && room > 0 {
			err := c.config.Store.Rollups(ctx, link, c.daysSince(total.First), func(p rollup.Period, r *rollup.Rollup) {
				if room > 0 && countedFor(r, moved[link]) != moved[link].Owner {
					days = append(days, linkDay{link, p})
					room -= 1 + len(r.Slots)
				}
			})
			if err != nil {
				return nil, nil, err
			}
		}
		if !clicked || room > 0 {
			done[link] = moved[link]
		}
	}
	return days, done, nil
}

// daysSince reaches into tomorrow, as the node that took a click may have a clock that is ahead.
func (c *Counter) daysSince(first rollup.Quarter) rollup.Block {
	tomorrow := rollup.QuarterAt(c.config.Now().Add(24 * time.Hour).UnixMilli())
	return rollup.Block{First: first.Period().Whole(), Last: tomorrow.Period().Whole()}
}

// markSettled passes over a link that has changed hands again meanwhile.
func (c *Counter) markSettled(ctx context.Context, unsettled []store.UnsettledHandover, done handovers) error {
	if len(done) == 0 {
		return nil
	}
	return c.config.Documents.Write(ctx, func(tx store.Tx) error {
		var settled []string
		for _, u := range unsettled {
			seen, ok := done[u.Link]
			if !ok {
				continue
			}
			now, err := store.Handovers.Get(tx, store.NumberKey(u.Link))
			if err != nil {
				return err
			}
			if *now == seen {
				settled = append(settled, store.UnsettledHandovers.KeyOf(u))
			}
		}
		return tx.DeleteDocuments(store.UnsettledHandovers.Kind, settled...)
	})
}

// move changes each rollup of a group once, however many links it gains or loses.
type move struct {
	tx     store.RollupTx
	sums   map[board]*rollup.Rollup
	gained leaders
}

func moveDays(tx store.RollupTx, days []linkDay, moved handovers) error {
	m := move{tx: tx, sums: map[board]*rollup.Rollup{}, gained: leaders{}}
	for _, d := range days {
		if err := m.day(d, moved[d.link]); err != nil {
			return err
		}
	}
	for at, sum := range m.sums {
		sum.Promote(m.gained[at])
		if err := tx.PutRollup(at.group, at.period, sum); err != nil {
			return err
		}
	}
	return nil
}

func (m *move) day(d linkDay, h store.Handover) error {
	whole, err := m.tx.Rollup(d.link, d.day)
	if err != nil {
		return err
	}
	from := countedFor(whole, h)
	if from == h.Owner || len(whole.Slots) == 0 {
		return nil
	}
	for _, slot := range whole.Slots {
		period := rollup.Period{Day: d.day.Day, Slot: slot.Slot}
		quarter, err := m.tx.Rollup(d.link, period)
		if err != nil {
			return err
		}
		if err := m.period(d.link, period, quarter, from, h.Owner); err != nil {
			return err
		}
	}
	if err := m.period(d.link, d.day, whole, from, h.Owner); err != nil {
		return err
	}
	for _, owner := range []store.Account{from, h.Owner} {
		// A total cannot shrink, so of an owner's only the first quarter is ever read.
		if group, ok := groupOf(owner); ok {
			if err := m.tx.AddTotal(group, store.Total{First: d.day.Quarter(whole.Slots[0].Slot)}, rollup.Cold); err != nil {
				return err
			}
		}
	}
	whole.Owner = uint64(h.Owner)
	return m.tx.PutRollup(d.link, d.day, whole)
}

func (m *move) period(link uint64, p rollup.Period, own *rollup.Rollup, from, to store.Account) error {
	if group, ok := groupOf(from); ok {
		sum, err := m.sum(board{group, p})
		if err != nil {
			return err
		}
		sum.Lose(link, own)
	}
	if group, ok := groupOf(to); ok {
		at := board{group, p}
		sum, err := m.sum(at)
		if err != nil {
			return err
		}
		sum.Gain(own)
		m.gained[at] = append(m.gained[at], rollup.Leader{Link: link, People: own.People})
	}
	return nil
}

func (m *move) sum(at board) (*rollup.Rollup, error) {
	if sum, ok := m.sums[at]; ok {
		return sum, nil
	}
	sum, err := m.tx.Rollup(at.group, at.period)
	m.sums[at] = sum
	return sum, err
}

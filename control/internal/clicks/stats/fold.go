package stats

import (
	"cmp"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
)

// leaders are the links' new counts, for each group and period that a fold touched.
type leaders map[board][]rollup.Leader

type board struct {
	group  uint64
	period rollup.Period
}

func quarterOf(e *inbox.Entry) rollup.Period { return rollup.QuarterAt(e.Time).Period() }
func dayOf(e *inbox.Entry) rollup.Period     { return quarterOf(e).Whole() }
func linkOf(e *inbox.Entry) uint64           { return e.Link }
func byTime(a, b inbox.Entry) int            { return cmp.Compare(a.Time, b.Time) }

// fold adds clicks to the rollups. Each rollup is read and written once, however
// many of the clicks are its own, and in the order of the store's keys.
func fold(tx store.RollupTx, entries []inbox.Entry, moved handovers) error {
	slices.SortFunc(entries, byTime)
	for day, inOrder := range inbox.Groups(entries, dayOf) {
		f := dayFold{tx: tx, day: day, moved: moved, changed: leaders{}, groups: map[uint64][]inbox.Entry{rollup.AllLinks: inOrder}}
		if err := f.run(inOrder); err != nil {
			return err
		}
	}
	return nil
}

// dayFold adds the clicks of one UTC day.
type dayFold struct {
	tx      store.RollupTx
	day     rollup.Period
	moved   handovers
	changed leaders
	// groups gathers the clicks of each group of links.
	groups map[uint64][]inbox.Entry
}

func (f *dayFold) run(inOrder []inbox.Entry) error {
	byLink := slices.Clone(inOrder)
	slices.SortFunc(byLink, func(a, b inbox.Entry) int { return cmp.Or(cmp.Compare(a.Link, b.Link), byTime(a, b)) })
	if err := expect(f.tx, f.day, inOrder, byLink); err != nil {
		return err
	}
	for link, own := range inbox.Groups(byLink, linkOf) {
		if err := f.addToLink(link, own); err != nil {
			return err
		}
	}
	for group, own := range f.groups {
		whole, err := f.tx.Rollup(group, f.day)
		if err != nil {
			return err
		}
		slices.SortFunc(own, byTime)
		if err := f.add(group, whole, own, func(p rollup.Period, r *rollup.Rollup) { r.Promote(f.changed[board{group, p}]) }); err != nil {
			return err
		}
	}
	return nil
}

func (f *dayFold) addToLink(link uint64, own []inbox.Entry) error {
	whole, err := f.tx.Rollup(link, f.day)
	if err != nil {
		return err
	}
	owner := store.Account(own[0].Click().Owner)
	if handover, ok := f.moved[link]; ok {
		// A PoP that was cut off still names the former owner.
		if whole.Counts == (rollup.Counts{}) {
			whole.Owner = uint64(handover.Owner)
		}
		owner = countedFor(whole, handover)
	}
	memberOf := []uint64{rollup.AllLinks}
	if group, ok := groupOf(owner); ok {
		memberOf = append(memberOf, group)
		f.groups[group] = append(f.groups[group], own...)
	}
	return f.add(link, whole, own, func(p rollup.Period, r *rollup.Rollup) {
		for _, group := range memberOf {
			f.changed[board{group, p}] = append(f.changed[board{group, p}], rollup.Leader{Link: link, People: r.People})
		}
	})
}

// expect names what a dayFold will read of the links: the day, and the first quarter that
// these clicks fall in. Unless some came late, the later quarters have no rollup yet.
func expect(tx store.RollupTx, day rollup.Period, inOrder, byLink []inbox.Entry) error {
	var links []uint64
	for link := range inbox.Groups(byLink, linkOf) {
		links = append(links, link)
	}
	return tx.Expect(links, []rollup.Period{day, quarterOf(&inOrder[0])})
}

// add adds clicks, in order of time, to the whole day of a link or a group, and to its quarters.
// It shows each rollup to finish before storing it.
func (f *dayFold) add(link uint64, whole *rollup.Rollup, entries []inbox.Entry, finish func(rollup.Period, *rollup.Rollup)) (err error) {
	total := store.Total{First: rollup.QuarterAt(entries[0].Time)}
	heat := rollup.Cold
	for period, within := range inbox.Groups(entries, quarterOf) {
		quarter := new(rollup.Rollup)
		if whole.HasSlot(period.Slot) {
			if quarter, err = f.tx.Rollup(link, period); err != nil {
				return err
			}
		}
		for i := range within {
			c := within[i].Click()
			pop := within[i].PoP()
			if link >= rollup.FirstGroup {
				c.Destination = ""
			}
			quarter.Add(&c, pop)
			whole.Add(&c, pop)
			total.Add(rollup.One(&c))
			heat = heat.Plus(rollup.HeatAt(c.Time))
		}
		whole.SetSlot(period.Slot, quarter.Counts)
		finish(period, quarter)
		if err := f.tx.PutRollup(link, period, quarter); err != nil {
			return err
		}
	}
	finish(f.day, whole)
	if err := f.tx.PutRollup(link, f.day, whole); err != nil {
		return err
	}
	return f.tx.AddTotal(link, total, heat)
}

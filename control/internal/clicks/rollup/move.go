package rollup

import (
	"slices"
)

// Gain adds the rollup of a link to that of a group, for the same period. It leaves the leaders to Promote.
func (r *Rollup) Gain(link *Rollup) {
	r.Counts.Add(link.Counts)
	for _, slot := range link.Slots {
		sum := r.slot(slot.Slot)
		sum.Add(Counts{People: slot.People, Bots: slot.Bots})
		r.SetSlot(slot.Slot, sum)
	}
	shared := min(len(link.By), int(Destination))
	r.By = append(r.By, make([]Breakdown, max(shared-len(r.By), 0))...)
	for d, breakdown := range link.By[:shared] {
		for _, share := range breakdown {
			r.By[d].add(share.Name, share.Clicks, Dimension(d).limit())
		}
	}
}

// Lose takes the rollup of a link out of that of a group, for the same period. Where the link
// had more names than it could keep, each name loses the most that the link can have given it.
// So none is overcounted, and nothing of the link is left to see.
func (r *Rollup) Lose(id uint64, link *Rollup) {
	r.Counts = r.less(link.Counts)
	for _, slot := range link.Slots {
		r.SetSlot(slot.Slot, r.slot(slot.Slot).less(Counts{People: slot.People, Bots: slot.Bots}))
	}
	for d := range min(len(r.By), len(link.By)) {
		r.By[d].lose(link.By[d])
	}
	r.Leaders = slices.DeleteFunc(r.Leaders, func(l Leader) bool { return l.Link == id })
}

func (r *Rollup) slot(slot int) Counts {
	at, ok := r.findSlot(slot)
	if !ok {
		return Counts{}
	}
	return Counts{People: r.Slots[at].People, Bots: r.Slots[at].Bots}
}

// less stops at zero.
func (c Counts) less(other Counts) Counts {
	return Counts{People: c.People - min(c.People, other.People), Bots: c.Bots - min(c.Bots, other.Bots)}
}

func (b *Breakdown) lose(link Breakdown) {
	// A name that lost its place had no more clicks than the one that took it inherited.
	var mostForgotten uint64
	for _, share := range link {
		mostForgotten = max(mostForgotten, share.Inherited)
	}
	for i := range *b {
		share := &(*b)[i]
		most := mostForgotten
		if at, ok := link.find(share.Name); ok {
			most = link[at].rank()
		}
		share.Clicks -= min(share.Clicks, most)
	}
	*b = slices.DeleteFunc(*b, func(s Share) bool { return s.Clicks == 0 })
}

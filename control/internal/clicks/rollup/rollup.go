// Package rollup is the sum of one link's clicks over one period, in bounded space.
package rollup

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/shared/click"
)

// Numbers from FirstGroup up stand in the place of a link's ID, for sums of many links.
const (
	FirstGroup = 1 << 62
	AllLinks   = math.MaxInt64
)

// LinksOf is the group of the links with a link.Record's Owner, which is not 0.
func LinksOf(owner uint64) uint64 { return FirstGroup + owner }

// Counts tell people from bots.
type Counts struct{ People, Bots uint64 }

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.People += other.People
	c.Bots += other.Bots
}

// One is the counts of a single click.
func One(c *click.Click) Counts {
	if c.Bot {
		return Counts{Bots: 1}
	}
	return Counts{People: 1}
}

// Dimension is something that people's clicks are broken down by.
type Dimension int

// New dimensions go at the end.
const (
	Referrer Dimension = iota
	Country
	Device
	OS
	Browser
	PoP
	// Destination is counted for a link with rules alone, and for no group.
	Destination
	Dimensions
)

// Limits on one rollup.
const (
	MaxReferrers = 100
	maxNames     = 256 // in any other dimension: above the number of countries
	MaxLeaders   = 1000
)

// limit is how many names a rollup keeps.
func (d Dimension) limit() int {
	if d == Referrer {
		return MaxReferrers
	}
	return maxNames
}

// Rollup is a link's clicks in a period. The zero Rollup has none.
type Rollup struct {
	Counts
	// By has a Breakdown for each Dimension, once a person has clicked.
	By []Breakdown
	// Slots are those of a whole day that had clicks, in order.
	Slots []Slot
	// Leaders are the most clicked links, in the rollup of a group.
	Leaders []Leader
	// Owner, in a link's whole day, is the account in whose group that day is counted.
	// It is 0 for the link's first owner.
	Owner uint64
}

// Slot is the counts of one quarter of an hour.
type Slot struct {
	Slot         int
	People, Bots uint64
}

// Leader is a link, with all its people in the period.
type Leader struct {
	Link   uint64
	People uint64
}

// Add counts a click that a PoP saw.
func (r *Rollup) Add(c *click.Click, pop string) {
	r.Counts.Add(One(c))
	if c.Bot {
		return
	}
	dimensions := Destination
	if c.Destination != "" {
		dimensions++
	}
	r.By = append(r.By, make([]Breakdown, max(int(dimensions)-len(r.By), 0))...)
	if c.Destination != "" {
		r.By[Destination].add(c.Destination, 1, maxNames)
	}
	r.By[Referrer].add(c.Referrer, 1, MaxReferrers)
	r.By[Country].add(c.Country, 1, maxNames)
	r.By[Device].add(c.Device, 1, maxNames)
	r.By[OS].add(c.OS, 1, maxNames)
	r.By[Browser].add(c.Browser, 1, maxNames)
	r.By[PoP].add(pop, 1, maxNames)
}

func (r *Rollup) findSlot(slot int) (int, bool) {
	return slices.BinarySearchFunc(r.Slots, slot, func(s Slot, slot int) int { return s.Slot - slot })
}

// HasSlot reports whether a whole day has clicks in a slot.
func (r *Rollup) HasSlot(slot int) bool {
	_, ok := r.findSlot(slot)
	return ok
}

// SetSlot records all the counts of one of a whole day's slots.
func (r *Rollup) SetSlot(slot int, c Counts) {
	at, ok := r.findSlot(slot)
	if !ok {
		r.Slots = slices.Insert(r.Slots, at, Slot{Slot: slot})
	}
	r.Slots[at].People = c.People
	r.Slots[at].Bots = c.Bots
}

// Promote takes links' new counts. Counts only grow, so a link that is left out
// now returns with its next change if it has earned a place, and the list is exact.
func (r *Rollup) Promote(changed []Leader) {
	all := slices.Concat(changed, r.Leaders)
	slices.SortFunc(all, func(a, b Leader) int { return cmp.Or(cmp.Compare(b.People, a.People), cmp.Compare(a.Link, b.Link)) })
	seen := map[uint64]bool{}
	r.Leaders = nil
	for _, l := range all {
		if l.People == 0 || len(r.Leaders) == MaxLeaders {
			break
		}
		if !seen[l.Link] {
			seen[l.Link] = true
			r.Leaders = append(r.Leaders, l)
		}
	}
}

// Breakdown counts clicks by name, and is sorted by name.
//
// Once it is full, a new name takes the place of the weakest and inherits its
// rank (the Space-Saving algorithm). So a name with over one in limit of the
// clicks is always there, however many others are made up to crowd it out.
type Breakdown []Share

// Share is one name's clicks.
type Share struct {
	Name string
	// Clicks are those since the name got its place, so they are never too many.
	Clicks    uint64
	Inherited uint64
}

func (s Share) rank() uint64 { return s.Clicks + s.Inherited }

func (b Breakdown) find(name string) (int, bool) {
	return slices.BinarySearchFunc(b, name, func(s Share, name string) int { return strings.Compare(s.Name, name) })
}

func (b *Breakdown) add(name string, clicks uint64, limit int) {
	at, ok := b.find(name)
	if ok {
		(*b)[at].Clicks += clicks
		return
	}
	share := Share{Name: name, Clicks: clicks}
	if len(*b) >= limit {
		weakest := slices.MinFunc(*b, func(x, y Share) int { return cmp.Compare(x.rank(), y.rank()) })
		out := slices.Index(*b, weakest)
		share.Inherited = weakest.rank()
		*b = slices.Delete(*b, out, out+1)
		if out < at {
			at--
		}
	}
	*b = slices.Insert(*b, at, share)
}

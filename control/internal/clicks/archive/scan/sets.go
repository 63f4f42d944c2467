package scan

import (
	"maps"
	"math/bits"
	"slices"
)

// forgetWeakest halves a breakdown that has passed its limit.
func forgetWeakest[Key comparable, Count any](counts map[Key]Count, limit int, clicks func(Count) uint64) {
	if len(counts) <= limit {
		return
	}
	all := make([]uint64, 0, len(counts))
	for _, count := range counts {
		all = append(all, clicks(count))
	}
	slices.Sort(all)
	weak := all[len(all)-limit/2-1]
	maps.DeleteFunc(counts, func(_ Key, count Count) bool { return clicks(count) <= weak })
}

// deliverySet has a bit for each delivery's ID.
type deliverySet map[int64]uint64

// takeNew keeps the rows whose deliveries are not in seen, and adds those to s.
func (s deliverySet) takeNew(rows []uint16, deliveries []int64, seen deliverySet) []uint16 {
	kept := rows[:0]
	for _, row := range rows {
		word := deliveries[row] >> 6
		bit := uint64(1) << (deliveries[row] & 63)
		if seen[word]&bit == 0 {
			s[word] |= bit
			kept = append(kept, row)
		}
	}
	return kept
}

func (s deliverySet) addAll(other deliverySet) {
	for word, set := range other {
		s[word] |= set
	}
}

const (
	leastVisitorSlots = 1 << 10
	// mostVisitorSlots take 128 MiB, and hold 12 million visitors.
	mostVisitorSlots = 1 << 24
	// goldenRatio spreads numbers evenly over a product's high bits.
	goldenRatio = 0x9e3779b97f4a7c15
)

// visitorSet counts the distinct visitors of one share of all. It is a hash table with linear
// probing, in which 0 is a free slot: a map takes several times the memory and the time.
type visitorSet struct {
	slots         []int64
	mostSlots     int
	share, shares uint64
	count         int
	// full says that some did not fit.
	full bool
}

func (s *visitorSet) reset(share, shares uint64) {
	if s.count < len(s.slots)/16 || s.slots == nil { // so that quiet days do not pay for clearing a busy one's table
		s.slots = make([]int64, min(leastVisitorSlots, s.mostSlots))
	}
	clear(s.slots)
	s.share = share
	s.shares = shares
	s.count = 0
	s.full = false
}

func (s *visitorSet) add(visitors []int64, rows []uint16) {
	for _, row := range rows {
		visitor := visitors[row]
		if visitor == 0 || s.shares > 1 && uint64(visitor)%s.shares != s.share {
			continue
		}
		if s.count >= len(s.slots)/4*3 && !s.grow() {
			return
		}
		s.insert(visitor)
	}
}

func (s *visitorSet) insert(visitor int64) {
	at, _ := bits.Mul64(uint64(visitor)*goldenRatio, uint64(len(s.slots)))
	for s.slots[at] != visitor {
		if s.slots[at] == 0 {
			s.slots[at] = visitor
			s.count++
			return
		}
		at = (at + 1) & uint64(len(s.slots)-1)
	}
}

func (s *visitorSet) grow() bool {
	s.full = len(s.slots) == s.mostSlots
	if s.full {
		return false
	}
	old := s.slots
	s.slots = make([]int64, 2*len(old))
	s.count = 0
	for _, visitor := range old {
		if visitor != 0 {
			s.insert(visitor)
		}
	}
	return true
}

package scan

import "math/bits"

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
	// touched keeps the compiler from leaving out the reads in warm.
	touched int64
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
	s.warm(visitors, rows)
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

// warm brings some visitors' slots into the CPU's cache. These reads wait for memory together, and those of insert would wait in turn.
func (s *visitorSet) warm(visitors []int64, rows []uint16) {
	var sum int64
	for _, row := range rows {
		sum += s.slots[s.slotOf(visitors[row])]
	}
	s.touched = sum
}

func (s *visitorSet) slotOf(visitor int64) uint64 {
	at, _ := bits.Mul64(uint64(visitor)*goldenRatio, uint64(len(s.slots)))
	return at
}

func (s *visitorSet) insert(visitor int64) {
	at := s.slotOf(visitor)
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

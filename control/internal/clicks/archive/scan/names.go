package scan

import (
	"hash/maphash"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
)

// nameBatch names are looked up together.
const nameBatch = 64

// nameSeed keeps visitors from choosing names that collide.
var nameSeed = maphash.MakeSeed()

// nameSums counts each name's clicks. Every day's dictionary is added to it, so it is a hash table with
// linear probing and its names side by side, which stays in the CPU's cache where a map does not.
type nameSums struct {
	slots []nameSum
	text  []byte
	count int
	// touched keeps the compiler from leaving out the reads in warm.
	touched byte
}

// nameSum is free if it has no clicks. No report reads as many as would overflow it.
type nameSum struct{ hash, start, end, clicks uint32 }

// addAll adds each entry of a dictionary that has clicks.
func (s *nameSums) addAll(names *table.Names, clicks []uint32) {
	var indexes [nameBatch]int
	var hashes [nameBatch]uint32
	for next := 0; next < len(clicks); {
		size := 0
		for ; next < len(clicks) && size < nameBatch; next++ {
			indexes[size] = next
			size += int(min(clicks[next], 1))
		}
		if s.count+size >= len(s.slots)/4*3 {
			s.rebuild(max(2*len(s.slots), 2*nameBatch), 0)
		}
		for i, index := range indexes[:size] {
			hashes[i] = uint32(maphash.String(nameSeed, names.Name(index)))
		}
		s.warm(hashes[:size])
		for i, index := range indexes[:size] {
			s.add(names.Name(index), hashes[i], clicks[index])
		}
	}
}

// warm brings some slots and their names into the CPU's cache, as visitorSet's does.
func (s *nameSums) warm(hashes []uint32) {
	var touched byte
	for _, hash := range hashes {
		if start := int(s.slots[hash&uint32(len(s.slots)-1)].start); start < len(s.text) {
			touched += s.text[start]
		}
	}
	s.touched = touched
}

// add takes at least one click, and needs a free slot.
func (s *nameSums) add(name string, hash, clicks uint32) {
	for at := hash; ; at++ {
		sum := &s.slots[at&uint32(len(s.slots)-1)]
		if sum.clicks == 0 {
			*sum = nameSum{hash: hash, start: uint32(len(s.text)), end: uint32(len(s.text) + len(name)), clicks: clicks}
			s.text = append(s.text, name...)
			s.count++
			return
		}
		if sum.hash == hash && string(s.text[sum.start:sum.end]) == name {
			sum.clicks += clicks
			return
		}
	}
}

// rebuild keeps the names that have more than so many clicks.
func (s *nameSums) rebuild(slots int, weak uint32) {
	old := *s
	*s = nameSums{slots: make([]nameSum, slots)}
	for _, sum := range old.slots {
		if sum.clicks > weak {
			s.add(string(old.text[sum.start:sum.end]), sum.hash, sum.clicks)
		}
	}
}

// forgetWeakest halves a breakdown that has passed its limit.
func (s *nameSums) forgetWeakest(limit int) {
	if s.count <= limit {
		return
	}
	all := make([]uint32, len(s.slots))
	for i, sum := range s.slots {
		all[i] = sum.clicks
	}
	slices.Sort(all)
	s.rebuild(len(s.slots), all[len(all)-limit/2-1])
}

func (s *nameSums) byName() map[string]uint64 {
	clicks := make(map[string]uint64, s.count)
	for _, sum := range s.slots {
		if sum.clicks > 0 {
			clicks[string(s.text[sum.start:sum.end])] = uint64(sum.clicks)
		}
	}
	return clicks
}

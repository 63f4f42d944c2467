package scan

import (
	"cmp"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
)

// leastUnsorted keeps a few links from being sorted again and again.
const leastUnsorted = 4096

type linkSum struct {
	link int64
	rollup.Counts
}

func compareLink(sum linkSum, link int64) int { return cmp.Compare(sum.link, link) }

// linkSums counts each link's clicks. Files are sorted by link, so a walk through a sorted
// slice finds each next to the last, where a map would miss the CPU's cache every time.
type linkSums struct {
	sorted []linkSum
	// unsorted has links that sorted lacks, some of them several times.
	unsorted []linkSum
	// at is where in sorted the last link was looked for.
	at    int
	limit int
}

func (s *linkSums) addRows(links []int64, bots []bool, rows []uint16) {
	for len(rows) > 0 {
		sum := linkSum{link: links[rows[0]]}
		for ; len(rows) > 0 && links[rows[0]] == sum.link; rows = rows[1:] {
			if bots[rows[0]] {
				sum.Bots++
			} else {
				sum.People++
			}
		}
		if s.seek(sum.link) {
			s.sorted[s.at].Add(sum.Counts)
		} else {
			s.unsorted = append(s.unsorted, sum)
		}
	}
	if len(s.unsorted) > leastUnsorted+len(s.sorted)/2 {
		s.settle()
	}
}

// seek moves to a link in strides that double, and reports whether it is there.
func (s *linkSums) seek(link int64) bool {
	if s.at >= len(s.sorted) || s.sorted[s.at].link > link {
		if s.at > 0 && s.sorted[s.at-1].link < link {
			return false
		}
		s.at = 0
	}
	stride := 1
	for s.at+stride < len(s.sorted) && s.sorted[s.at+stride].link <= link {
		s.at += stride
		stride *= 2
	}
	offset, found := slices.BinarySearchFunc(s.sorted[s.at:min(s.at+stride, len(s.sorted))], link, compareLink)
	s.at += offset
	return found
}

// settle moves the unsorted links among the sorted, and forgets the weakest half if they have passed the limit.
func (s *linkSums) settle() {
	slices.SortFunc(s.unsorted, func(a, b linkSum) int { return compareLink(a, b.link) })
	fresh := s.unsorted[:0]
	for _, sum := range s.unsorted {
		if last := len(fresh) - 1; last >= 0 && fresh[last].link == sum.link {
			fresh[last].Add(sum.Counts)
		} else {
			fresh = append(fresh, sum)
		}
	}
	old := len(s.sorted)
	s.sorted = append(s.sorted, fresh...)
	for to := len(s.sorted) - 1; len(fresh) > 0; to-- {
		if last := len(fresh) - 1; old == 0 || fresh[last].link > s.sorted[old-1].link {
			s.sorted[to] = fresh[last]
			fresh = fresh[:last]
		} else {
			old--
			s.sorted[to] = s.sorted[old]
		}
	}
	s.unsorted = fresh
	s.at = 0
	if len(s.sorted) > s.limit {
		s.sorted = keepStrongest(s.sorted, s.limit/2)
	}
}

// strongest returns the n links that most people clicked. Of equals it takes the newest, as reports do.
func (s *linkSums) strongest(n int) map[uint64]rollup.Counts {
	s.settle()
	kept := keepStrongest(s.sorted, n)
	counts := make(map[uint64]rollup.Counts, len(kept))
	for _, sum := range kept {
		counts[uint64(sum.link)] = sum.Counts
	}
	return counts
}

// keepStrongest keeps the order, and does not change sums.
func keepStrongest(sums []linkSum, n int) []linkSum {
	if len(sums) <= n {
		return sums
	}
	people := make([]uint64, len(sums))
	for i, sum := range sums {
		people[i] = sum.People
	}
	slices.Sort(people)
	least := people[len(people)-n]
	firstEqual, _ := slices.BinarySearch(people, least)
	spareEquals := len(people) - n - firstEqual
	kept := make([]linkSum, 0, n)
	for _, sum := range sums {
		if sum.People == least && spareEquals > 0 {
			spareEquals--
		} else if sum.People >= least {
			kept = append(kept, sum)
		}
	}
	return kept
}

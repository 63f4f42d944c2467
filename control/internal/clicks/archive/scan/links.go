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

// linkSums counts each link's clicks. Files are sorted by link, so a walk through a sorted
// slice finds each next to the last, where a map would miss the CPU's cache every time.
type linkSums struct {
	sorted []linkSum
	// links are those of sorted, closer together for the walk.
	links []int64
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

// seek moves to a link in strides that double and then halve, and reports whether it is there.
func (s *linkSums) seek(link int64) bool {
	if s.at >= len(s.links) || s.links[s.at] > link {
		if s.at > 0 && s.links[s.at-1] < link {
			return false
		}
		s.at = 0
	}
	at := s.at
	stride := 1
	for at+stride < len(s.links) && s.links[at+stride] <= link {
		at += stride
		stride *= 2
	}
	for stride /= 2; stride > 0; stride /= 2 {
		if at+stride < len(s.links) && s.links[at+stride] <= link {
			at += stride
		}
	}
	if at < len(s.links) && s.links[at] < link {
		at++
	}
	s.at = at
	return at < len(s.links) && s.links[at] == link
}

// settle moves the unsorted links among the sorted, and forgets the weakest half if they have passed the limit.
func (s *linkSums) settle() {
	slices.SortFunc(s.unsorted, func(a, b linkSum) int { return cmp.Compare(a.link, b.link) })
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
	s.links = slices.Grow(s.links[:0], len(s.sorted))
	for _, sum := range s.sorted {
		s.links = append(s.links, sum.link)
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

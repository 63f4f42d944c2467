package visitor

import (
	"hash/maphash"
	"time"
)

// Other stands for the values that an allowance has no room for.
const Other = "(other)"

const (
	allowancePeriod = time.Hour
	// maxValues is how many new values visits may bring to all links in a period.
	maxValues = 1 << 14
	// refusedSlots is how many refused values are remembered, as hashes.
	refusedSlots = 1 << 14
)

// allowance reads values that visitors choose, and bounds how many they can make up in each period. A value that
// comes again has twice the room. So a flood of single ones, such as an ID for each reader of a mailing, costs
// a real value only its first click. It is for one goroutine.
type allowance struct {
	read    func(string) string
	perLink int
	seed    maphash.Seed

	period  int64
	known   map[string]string
	brought map[uint64]int
	refused []uint64
}

func newAllowance(perLink int, read func(string) string) *allowance {
	return &allowance{read: read, perLink: perLink, seed: maphash.MakeSeed(), known: map[string]string{}, brought: map[uint64]int{}}
}

// get returns what a value reads as, or Other. It came with a visit to a link, at a time in Unix milliseconds.
func (a *allowance) get(value []byte, link uint64, millis int64) string {
	// Visits are queued slightly out of order, so the period just before does not begin a new one.
	if period := millis / allowancePeriod.Milliseconds(); period != a.period && period != a.period-1 {
		a.period = period
		clear(a.known)
		clear(a.brought)
	}
	if text, known := a.known[string(value)]; known {
		return text
	}
	if !a.hasRoom(link, 1) && (!a.refusedBefore(value) || !a.hasRoom(link, 2)) {
		return Other
	}
	a.brought[link]++
	raw := string(value)
	text := a.read(raw)
	a.known[raw] = text
	return text
}

func (a *allowance) hasRoom(link uint64, times int) bool {
	return a.brought[link] < times*a.perLink && len(a.known) < times*maxValues
}

// refusedBefore also notes the value, for the next call.
func (a *allowance) refusedBefore(value []byte) bool {
	if a.refused == nil {
		a.refused = make([]uint64, refusedSlots)
	}
	hash := maphash.Bytes(a.seed, value)
	before := a.refused[hash%refusedSlots]
	a.refused[hash%refusedSlots] = hash
	return before == hash
}

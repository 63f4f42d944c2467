package unknown

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// MaxCodes is the length of the list.
	MaxCodes = 1000
	// A request's weight halves in each halfLife, and a code that nobody has asked for in forgetAfter leaves the list.
	halfLife    = 7 * 24 * time.Hour
	forgetAfter = 30 * 24 * time.Hour
)

func weightAt(c store.UnknownCode, now time.Time) float64 {
	return c.Weight * math.Exp2(-max(now.Sub(c.LastAskedAt).Hours(), 0)/halfLife.Hours())
}

func forgotten(c store.UnknownCode, now time.Time) bool { return now.Sub(c.LastAskedAt) > forgetAfter }

// claim orders codes for a place on the list. A scanner asks for each of its guesses once, so
// such a code has no claim at all: it takes a free place, and never another's.
func claim(c store.UnknownCode, now time.Time) float64 {
	if c.Requests == 1 {
		return 0
	}
	return weightAt(c, now)
}

// merge adds counts to the list. It returns the new list, and those of the counts that found no place on it.
func merge(list []store.UnknownCode, counts map[string]uint64, now time.Time) (merged []store.UnknownCode, left map[string]uint64) {
	left = maps.Clone(counts)
	for _, c := range list {
		if requests := left[c.Key]; requests > 0 {
			c = store.UnknownCode{Key: c.Key, Requests: c.Requests + requests, LastAskedAt: now, Weight: weightAt(c, now) + float64(requests)}
		}
		if !forgotten(c, now) {
			merged = append(merged, c)
		}
		delete(left, c.Key)
	}
	for key, requests := range left {
		merged = append(merged, store.UnknownCode{Key: key, Requests: requests, LastAskedAt: now, Weight: float64(requests)})
	}
	if len(merged) > MaxCodes {
		// The sort is stable, so of two equals the one that was on the list stays.
		slices.SortStableFunc(merged, func(a, b store.UnknownCode) int { return cmp.Compare(claim(b, now), claim(a, now)) })
		merged = merged[:MaxCodes]
	}
	for _, c := range merged {
		delete(left, c.Key)
	}
	return merged, left
}

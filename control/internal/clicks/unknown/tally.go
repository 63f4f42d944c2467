package unknown

import (
	"hash/maphash"
	"sync"

	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// Between two saves a node notes up to maxFresh codes, and as many again that it has met before or that are on the list.
	maxFresh = 4096
	// maxWaiting is the size of each of the two generations of waiting counts. Together they take about 9 MB.
	maxWaiting = 1 << 17
)

// tally is one node's counts that are not in the store. The codes that did not get on the list wait
// here as hashes, so that their next request can add up to a place. It is safe for concurrent use.
type tally struct {
	seed maphash.Seed

	mu             sync.Mutex
	fresh          map[string]uint64
	waiting, older map[uint64]uint64
	// listed has the keys that were on the list at the last save.
	listed map[string]bool
}

func newTally() *tally {
	return &tally{seed: maphash.MakeSeed(), fresh: map[string]uint64{}, waiting: map[uint64]uint64{}}
}

func (t *tally) add(key string) {
	hash := maphash.String(t.seed, key)
	t.mu.Lock()
	defer t.mu.Unlock()
	requests := 1 + t.waiting[hash] + t.older[hash]
	delete(t.waiting, hash)
	delete(t.older, hash)
	metBefore := requests > 1 || t.listed[key]
	if t.fresh[key] > 0 || len(t.fresh) < maxFresh || metBefore && len(t.fresh) < 2*maxFresh {
		t.fresh[key] += requests
	} else {
		t.wait(hash, requests)
	}
}

// wait needs mu.
func (t *tally) wait(hash, requests uint64) {
	if len(t.waiting) == maxWaiting {
		t.older = t.waiting
		t.waiting = map[uint64]uint64{}
	}
	t.waiting[hash] += requests
}

// take returns the fresh counts, and begins again.
func (t *tally) take() map[string]uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	fresh := t.fresh
	t.fresh = map[string]uint64{}
	return fresh
}

// putBack has counts that were not stored wait, and notes the list as it now stands.
func (t *tally) putBack(counts map[string]uint64, list []store.UnknownCode) {
	listed := make(map[string]bool, len(list))
	for _, c := range list {
		listed[c.Key] = true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listed = listed
	for key, requests := range counts {
		t.wait(maphash.String(t.seed, key), requests)
	}
}

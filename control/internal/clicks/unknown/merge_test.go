package unknown

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

// board is a stored list, with a clock.
type board struct {
	list []store.UnknownCode
	now  time.Time
}

func (b *board) save(node *tally) {
	var left map[string]uint64
	b.list, left = merge(b.list, node.take(), b.now)
	node.putBack(left, b.list)
}

func (b *board) requests(key string) uint64 {
	if at := slices.IndexFunc(b.list, func(c store.UnknownCode) bool { return c.Key == key }); at >= 0 {
		return b.list[at].Requests
	}
	return 0
}

func TestAScannerNeitherPushesOutAMisprintNorKeepsOneOut(t *testing.T) {
	t.Parallel()
	b := new(board)
	nodes := []*tally{newTally(), newTally()}
	nodes[0].add("early")
	nodes[1].add("early")
	for round := range 6 {
		node := nodes[round%2]
		if round < 2 {
			b.save(node)
		}
		for guess := range 3 * maxFresh {
			node.add(fmt.Sprint(round, "-", guess))
		}
		node.add("late") // once in each flood, and after it
		testkit.Equal(t, len(node.fresh) <= 2*maxFresh, true)
		b.save(node)
		b.now = b.now.Add(24 * time.Hour)
	}
	testkit.Equal(t, len(b.list), MaxCodes)
	testkit.Equal(t, b.requests("late"), 6)
	testkit.Equal(t, b.requests("early"), 2)
}

func TestOldRequestsCountForLessAndAreForgotten(t *testing.T) {
	b := new(board)
	node := newTally()
	for i := range 5 * MaxCodes {
		node.add(fmt.Sprint(i % MaxCodes))
	}
	b.save(node)
	node.add("misprint")
	node.add("misprint")
	b.save(node)
	testkit.Equal(t, b.requests("misprint"), 0)
	b.now = b.now.Add(halfLife)
	node.add("misprint")
	b.save(node)
	testkit.Equal(t, b.requests("misprint"), 3)
	b.now = b.now.Add(forgetAfter)
	b.save(node)
	testkit.Equal(t, len(b.list), 1)
}

func TestWaitingCountsAreBounded(t *testing.T) {
	node := newTally()
	for hash := range uint64(3 * maxWaiting) {
		node.wait(hash, 1)
	}
	testkit.Equal(t, len(node.waiting)+len(node.older), 2*maxWaiting)
}

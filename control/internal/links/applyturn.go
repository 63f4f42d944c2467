package links

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// errOvertaken ends an Apply, because one that began later on another node now decides what the set is.
var errOvertaken = problem.New(problem.Outdated, "another file is being applied to this set, and has taken over")

// applyTurn is the sole right to change a set. Within a node, applies wait for it. Between nodes the latest takes
// it, and the earlier stops at its next transaction. So a set never ends as a mix of two files, and no lock outlives a crash.
// A nil one is a dry run's.
type applyTurn struct {
	db      store.Writer
	key     string
	token   string
	release func()
}

func (s *Service) takeTurn(ctx context.Context, set link.Set) (*applyTurn, error) {
	release, err := s.busySets.enter(ctx, set)
	if err != nil {
		return nil, err
	}
	turn := &applyTurn{db: s.config.Store, key: string(link.BySet(set)), token: rand.Text(), release: release}
	err = turn.db.Write(ctx, func(tx store.Tx) error { return store.ApplyTurns.Put(tx, turn.key, turn.token) })
	if err != nil {
		release()
		return nil, fmt.Errorf("begin to apply a file: %w", err)
	}
	return turn, nil
}

func (t *applyTurn) check(tx store.Tx) error {
	if t == nil {
		return nil
	}
	token, err := store.ApplyTurns.Get(tx, t.key)
	if errors.Is(err, store.ErrNotFound) || err == nil && *token != t.token {
		return errOvertaken
	}
	return err
}

func (t *applyTurn) end(ctx context.Context) {
	if t == nil {
		return
	}
	defer t.release()
	// What cannot be removed now is replaced by the set's next apply.
	_ = t.db.Write(context.WithoutCancel(ctx), func(tx store.Tx) error {
		if err := t.check(tx); err != nil {
			return err
		}
		return store.ApplyTurns.Delete(tx, t.key)
	})
}

// busySets are those that this node is applying a file to. Each has a channel that is closed when that ends.
type busySets struct {
	mu   sync.Mutex
	busy map[link.Set]chan struct{}
}

func (b *busySets) enter(ctx context.Context, set link.Set) (leave func(), err error) {
	for {
		ended, entered := b.tryEnter(set)
		if entered {
			return func() {
				b.mu.Lock()
				defer b.mu.Unlock()
				delete(b.busy, set)
				close(ended)
			}, nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (b *busySets) tryEnter(set link.Set) (ended chan struct{}, entered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ended, busy := b.busy[set]; busy {
		return ended, false
	}
	b.busy[set] = make(chan struct{})
	return b.busy[set], true
}

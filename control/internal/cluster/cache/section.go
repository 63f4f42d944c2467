// Package cache keeps what a control node holds in memory in step with the
// database, which other nodes may change.
package cache

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/edgehop/edgehop/control/internal/store"
)

// attempts bounds how often one change may lose a race to other nodes.
const attempts = 100

// Store is the database.
type Store interface {
	Watermarks(ctx context.Context) (store.Watermarks, error)
	Write(ctx context.Context, fn func(store.Tx) error) error
}

// Section is one part of the database that is also held in memory, or in a file. It
// makes that part's changes happen one at a time across all nodes. It is safe for concurrent use.
type Section struct {
	Store Store
	Name  store.Section
	// Load reads the whole part, which is at this revision or a later one.
	Load func(ctx context.Context, revision uint64) error
	// Derived says that changes are judged from the database alone, so that they need no Load first.
	Derived bool

	mu sync.Mutex
	// base is the revision from which the Change in hand starts.
	base uint64
	// loaded is one above the revision that is held, and 0 if none is.
	loaded  atomic.Uint64
	spoiled atomic.Bool
}

// Holds reports whether what is held is of these revisions.
func (s *Section) Holds(r store.Revisions) bool { return s.loaded.Load() == r[s.Name]+1 }

// CatchUp loads the part, unless what is held is current.
func (s *Section) CatchUp(ctx context.Context) error {
	return s.Change(ctx, func() error { return s.Refresh(ctx) })
}

// Spoil has the part loaded again at the next Repair.
func (s *Section) Spoil() { s.spoiled.Store(true) }

// Repair loads the part if it is damaged or spoiled, or if the last Load failed. It reports whether it tried.
func (s *Section) Repair(ctx context.Context, damaged bool) (bool, error) {
	if damaged {
		s.Spoil()
	}
	if !s.spoiled.Load() {
		return false, nil
	}
	return true, s.CatchUp(ctx)
}

// Change runs fn while nothing else here changes or loads the part. If another node
// changes it first, fn's write fails and fn is run again. Only fn may call the methods below.
func (s *Section) Change(ctx context.Context, fn func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range attempts {
		if err = s.begin(ctx); err == nil {
			err = fn()
		}
		if !errors.Is(err, store.ErrStale) {
			break
		}
	}
	return err
}

func (s *Section) begin(ctx context.Context) error {
	now, err := s.Store.Watermarks(ctx)
	if err != nil {
		return fmt.Errorf("read the revision of the %s: %w", s.Name, err)
	}
	s.base = now.Revisions[s.Name]
	if s.Derived {
		return nil
	}
	return s.Refresh(ctx)
}

// Revision is the one that the Change in hand has reached.
func (s *Section) Revision() uint64 { return s.base }

// Refresh is CatchUp within a Change.
func (s *Section) Refresh(ctx context.Context) error {
	if !s.spoiled.Swap(false) && s.loaded.Load() == s.base+1 {
		return nil
	}
	if err := s.Load(ctx, s.base); err != nil {
		s.Spoil()
		return err
	}
	s.loaded.Store(s.base + 1)
	return nil
}

// Commit writes a new revision, and loads it even if the caller has gone.
func (s *Section) Commit(ctx context.Context, change func(store.Tx) error) error {
	if err := s.revise(ctx, change); err != nil {
		return err
	}
	return s.Refresh(context.WithoutCancel(ctx))
}

// Amend writes a new revision, and has remember bring memory up to it in place of a Load.
func (s *Section) Amend(ctx context.Context, change func(store.Tx) error, remember func()) error {
	if err := s.revise(ctx, change); err != nil {
		return err
	}
	remember()
	s.loaded.Store(s.base + 1)
	return nil
}

func (s *Section) revise(ctx context.Context, change func(store.Tx) error) error {
	err := s.Annotate(ctx, func(tx store.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return tx.Revise(s.Name)
	})
	if err == nil {
		s.base++
	}
	return err
}

// Annotate writes what no node need load.
func (s *Section) Annotate(ctx context.Context, change func(store.Tx) error) error {
	err := s.Store.Write(ctx, func(tx store.Tx) error {
		if tx.Watermarks().Revisions[s.Name] != s.base {
			return store.ErrStale
		}
		return change(tx)
	})
	if err != nil {
		return fmt.Errorf("store the %s: %w", s.Name, err)
	}
	return nil
}

// Change is Section.Change for a change that has a result.
func Change[Result any](ctx context.Context, s *Section, fn func() (Result, error)) (result Result, err error) {
	err = s.Change(ctx, func() (err error) {
		result, err = fn()
		return err
	})
	return result, err
}

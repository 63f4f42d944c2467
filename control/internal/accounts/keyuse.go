package accounts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// useInterval is how often the uses of keys are stored. A crash loses those since.
	useInterval = time.Minute
	// lastSaveTimeout keeps a database that is away from holding up a shutdown.
	lastSaveTimeout = 2 * time.Second
)

// keyUses has the last use of each key that is not stored yet, so that a request waits for no write.
type keyUses struct {
	mu sync.Mutex
	at map[string]time.Time
}

func (u *keyUses) note(id string, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.at == nil {
		u.at = map[string]time.Time{}
	}
	u.at[id] = now
}

func (u *keyUses) unsaved() map[string]time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	return maps.Clone(u.at)
}

// forget drops the uses that have been stored, unless there has been a later one.
func (u *keyUses) forget(saved map[string]time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.at, func(id string, at time.Time) bool { return saved[id].Equal(at) })
}

// SaveKeyUses stores when keys were last used on this node, now and then, and once more when ctx ends.
func (s *Service) SaveKeyUses(ctx context.Context, log *slog.Logger) error {
	save := func(ctx context.Context) {
		if err := s.saveUses(ctx); err != nil && !errors.Is(err, context.Canceled) {
			log.Warn("cannot store when API keys were last used", "error", err)
		}
	}
	for jobs.Pause(ctx, useInterval) {
		save(ctx)
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
	defer cancel()
	save(last)
	return nil
}

func (s *Service) saveUses(ctx context.Context) error {
	uses := s.uses.unsaved()
	if len(uses) == 0 {
		return nil
	}
	err := s.store.Write(ctx, func(tx store.Tx) error {
		for id, at := range uses {
			stored, err := store.KeyUses.Get(tx, id)
			if errors.Is(err, store.ErrNotFound) || err == nil && stored.Before(at) { // another node may know of a later use
				err = store.KeyUses.Put(tx, id, at)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		s.uses.forget(uses)
	}
	return err
}

// lastUses returns those of some keys, by ID.
func (s *Service) lastUses(ctx context.Context, keys []store.Key) (map[string]time.Time, error) {
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = key.ID
	}
	unsaved := s.uses.unsaved() // first, so that a use which is being stored is in one of the two
	uses, err := store.KeyUses.Some(ctx, s.store, ids)
	if err != nil {
		return nil, fmt.Errorf("read when the keys were last used: %w", err)
	}
	for _, id := range ids {
		if unsaved[id].After(uses[id]) {
			uses[id] = unsaved[id]
		}
	}
	return uses, nil
}

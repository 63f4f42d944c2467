package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// CodeSkip is how far a restore moves the counter on, past codes that were issued since the backup.
	CodeSkip = 1_000_000_000

	// restoring is revised when a restore begins and when it has been verified, so it is odd between.
	restoring store.Section = "restore"
)

// The ways in which a store is refused.
var (
	ErrInUse      = errors.New("the store is in use by a running control node")
	ErrNotEmpty   = errors.New("the store is not empty: a restore needs a new database")
	ErrUnfinished = errors.New("the store holds a restore that has not finished: if none is running, empty the store and restore again")
)

// CheckWhole returns ErrUnfinished for a store that must not be served.
func CheckWhole(ctx context.Context, s store.Nodes) error {
	now, err := s.Watermarks(ctx)
	if err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	if now.Revisions[restoring]%2 == 1 {
		return ErrUnfinished
	}
	return nil
}

// Target is an empty store.
type Target struct {
	Store  store.Store
	Clicks store.Clicks
	// Archive takes the raw clicks, and need not be empty.
	Archive objects.Store
	Now     func() time.Time
	Watch   Watcher // may be nil
}

// Restore fills the target from a backup, and then reads it all back. From its first write
// until it returns nil, the store fails CheckWhole.
func (t Target) Restore(ctx context.Context, r *Reader) (*Summary, error) {
	if err := t.claim(ctx); err != nil {
		return nil, err
	}
	summary, err := t.fill(ctx, r)
	if err != nil && ctx.Err() != nil {
		err = errors.New("the restore was interrupted")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; the store has only part of the backup and will not be served: empty it before the next restore", err)
	}
	return summary, nil
}

func (t Target) claim(ctx context.Context) error {
	if err := CheckWhole(ctx, t.Store); err != nil {
		return err
	}
	now, watermarksErr := t.Store.Watermarks(ctx)
	clicks, err := t.Clicks.Progress(ctx)
	if err := errors.Join(watermarksErr, err); err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	me := store.Holder{ID: rand.Text()}
	leader, err := t.Store.Lease(ctx, store.LeaderLease, me, time.Second)
	if err == nil && leader.ID == me.ID {
		err = t.Store.Release(ctx, store.LeaderLease, me.ID)
	}
	switch {
	case err != nil:
		return fmt.Errorf("ask whether the store is in use: %w", err)
	case leader.ID != me.ID:
		return ErrInUse
	case now.Position.Term != 0 || now.Position.Seq != 0 || now.HighWater != 0 || clicks.Received != 0:
		return ErrNotEmpty
	}
	return t.Store.Write(ctx, func(tx store.Tx) error {
		for _, revision := range tx.Watermarks().Revisions {
			if revision != 0 { // such as that of another restore, which has only just begun
				return ErrNotEmpty
			}
		}
		return tx.Revise(restoring)
	})
}

func (t Target) fill(ctx context.Context, r *Reader) (*Summary, error) {
	l := newLoader(ctx, t, r.codec)
	defer l.archive.close()
	read := &tally{stage: Restoring, watch: t.Watch}
	if err := r.each(read, l.take); err != nil {
		return nil, err
	}
	if err := l.flush(); err != nil {
		return nil, err
	}
	if err := t.Store.Write(ctx, startWebhooks); err != nil {
		return nil, fmt.Errorf("start the webhooks: %w", err)
	}
	if err := t.verify(ctx, &l.taken); err != nil {
		return nil, err
	}
	if _, err := t.Store.UpdateCounter(ctx, func(c *store.Counter) { c.HighWater += CodeSkip }); err != nil {
		return nil, fmt.Errorf("move the counter on: %w", err)
	}
	summary := read.summary(r.opening)
	entry := access.Change[Summary]{Action: "backup.restore", Target: summary.BeganAt.UTC().Format(time.RFC3339), After: summary}.By(access.Job("restore"), t.Now())
	if err := t.Store.Write(ctx, func(tx store.Tx) error { return errors.Join(tx.Audit(entry), tx.Revise(restoring)) }); err != nil {
		return nil, fmt.Errorf("finish the restore: %w", err)
	}
	return summary, nil
}

// Adopt does for a database that was copied whole, as from a replica, what Restore does last.
func Adopt(ctx context.Context, db store.Store, now time.Time) error {
	if _, err := db.UpdateCounter(ctx, func(c *store.Counter) { c.HighWater += CodeSkip }); err != nil {
		return fmt.Errorf("move the counter on: %w", err)
	}
	entry := access.Change[struct{}]{Action: "backup.restore", Target: "the replica"}.By(access.Job("restore"), now)
	if err := db.Write(ctx, func(tx store.Tx) error { return tx.Audit(entry) }); err != nil {
		return fmt.Errorf("finish the restore: %w", err)
	}
	return nil
}

// verify makes the records of another backup, and compares them with those that were read.
func (t Target) verify(ctx context.Context, want *fingerprints) error {
	held := &tally{stage: Verifying, watch: t.Watch}
	got := new(fingerprints)
	again := &scan{codec: newCodec(), store: t.Store, clicks: t.Clicks, verifying: true, take: func(k uint8, body []byte) error {
		held.count(k)
		got.add(k, body)
		return nil
	}}
	if err := again.run(ctx); err != nil {
		return fmt.Errorf("verification failed: %w", err)
	}
	for k := range uint8(kinds) {
		if got[k] != want[k] {
			return fmt.Errorf("verification failed: the %s in the store (%d) differ from those in the backup (%d)", noun(k), got[k].count, want[k].count)
		}
	}
	return nil
}

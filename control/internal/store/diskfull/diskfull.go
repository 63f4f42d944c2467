// Package diskfull decides which writes to the SQLite store go through when its disk is full. Only
// the control plane's wiring uses it.
package diskfull

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/recovery/disk"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/click"
)

// urgentActions are those of the audit log that close something, or that an admin needs in order to.
var urgentActions = []string{
	"link.takedown", "link.takedown-lost", "link.delete", "block.add", "key.revoke", "pop.revoke", "pop.edit", "account.edit", "webhook.remove",
	"password.set", "session.begin", "session.end", "sso.pin", "sso.unpin", "backup.create",
}

// Store refuses other transactions with problem.ErrDiskFull. The store's methods for counters,
// terms and housekeeping write little or free room, and always go through.
type Store struct {
	store.Store
	file    *sqlite.DB
	guard   *disk.Guard
	started atomic.Bool
}

// NewStore takes a store and its file. Until Started, every write is urgent.
func NewStore(inner store.Store, file *sqlite.DB, guard *disk.Guard) *Store {
	return &Store{Store: inner, file: file, guard: guard}
}

// Started says that the control plane has made the writes without which it cannot start.
func (s *Store) Started() { s.started.Store(true) }

// Close implements store.Store.
func (s *Store) Close() error {
	if s.guard.Full() {
		s.file.KeepLog()
	}
	return s.Store.Close()
}

// Write implements store.Links.
func (s *Store) Write(ctx context.Context, fn func(store.Tx) error) error {
	full := s.guard.Full()
	urgent, err := s.write(ctx, full, fn)
	if !urgent {
		return err
	}
	// The log may need to be copied into a database that has no room for it.
	for loan := s.guard.Share() / 8; problem.IsNoSpace(err) && loan <= s.guard.Share(); loan *= 2 {
		s.guard.Lend(loan)
		_, err = s.write(ctx, true, fn)
	}
	if err == nil || problem.IsNoSpace(err) {
		s.guard.SetSpent(err != nil)
	}
	return err
}

func (s *Store) write(ctx context.Context, full bool, fn func(store.Tx) error) (urgent bool, err error) {
	if full {
		s.file.MakeRoom(ctx)
	}
	always := !s.started.Load()
	var seen watchedTx
	ctx = sqlite.WithAdmission(ctx, func() (bool, error) {
		urgent = always || seen.urgent()
		if full && !urgent {
			return false, problem.ErrDiskFull
		}
		if full && seen.makesFiles {
			s.guard.LendForFiles()
		}
		return urgent, nil
	})
	err = s.Store.Write(ctx, func(tx store.Tx) error {
		seen = watchedTx{Tx: tx}
		return fn(&seen)
	})
	return urgent, err
}

// watchedTx learns what a transaction is for.
type watchedTx struct {
	store.Tx
	closes     bool
	audited    bool
	upkeep     bool
	makesFiles bool
}

func (t *watchedTx) urgent() bool { return t.closes || t.upkeep && !t.audited }

func (t *watchedTx) Audit(entry store.AuditEntry) error {
	t.audited = true
	if slices.Contains(urgentActions, entry.Action) {
		t.closes = true
	}
	return t.Tx.Audit(entry)
}

func (t *watchedTx) PutDocument(document store.Document) error {
	switch document.Kind {
	case store.Ledger, store.Tickets.Kind: // a ticket keeps a session alive, or is a link to sign in with
		t.closes = true
	case store.Blocks.Kind:
		t.makesFiles = true
	case store.PoPs.Kind, store.Webhooks.Kind, store.ACMEKey.Kind: // when a PoP was last seen, how far a webhook has got, or what an order needs
		t.upkeep = true
	}
	return t.Tx.PutDocument(document)
}

// Clicks takes no clicks while the disk is full. They wait in the PoPs' spools.
type Clicks struct {
	store.Clicks
	Guard *disk.Guard
}

// Receive implements store.Clicks.
func (c Clicks) Receive(ctx context.Context, d store.Delivery, h click.Header) (fresh bool, err error) {
	if c.Guard.Full() {
		return false, problem.ErrDiskFull
	}
	return c.Clicks.Receive(ctx, d, h)
}

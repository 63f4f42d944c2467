package accounts

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/grants"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/webhooks"
)

// Made counts what is revoked with a key.
type Made struct {
	Keys int
	// SignIns counts the accounts that lose a password, a session, a one-time link or single sign-on.
	SignIns  int
	Webhooks int
	Shares   int
}

// String is empty if there is nothing.
func (m Made) String() string {
	var parts []string
	if m.Keys > 0 {
		parts = append(parts, english.Plural(m.Keys, "key", ""))
	}
	if m.Webhooks > 0 {
		parts = append(parts, english.Plural(m.Webhooks, "webhook", ""))
	}
	if m.Shares > 0 {
		parts = append(parts, english.Plural(m.Shares, "shared report", ""))
	}
	if m.SignIns > 0 {
		parts = append(parts, "ways to sign in to "+english.Plural(m.SignIns, "account", ""))
	}
	return english.WordSeries(parts, "and")
}

func (d descendants) count() Made {
	return Made{Keys: len(d.keys), SignIns: len(d.signIns), Webhooks: len(d.webhooks), Shares: len(d.shares)}
}

// KeyStatus is a key, and what the actor would revoke with it.
type KeyStatus struct {
	store.Key
	Made Made
	// UsedAt is zero for a key that is not known to have been used.
	UsedAt  time.Time
	Expired bool
}

// InFile reports whether the key came from a data folder's admin.key, which commands use by default.
func (k KeyStatus) InFile() bool { return IsFileKey(k.ID) }

// ListKeys returns an account's keys, oldest first.
func (s *Service) ListKeys(ctx context.Context, actor access.Actor, account store.Account) ([]KeyStatus, error) {
	keys := s.Keys(account)
	if len(keys) == 0 {
		return nil, nil
	}
	l, err := s.readLineage(ctx, actor)
	if err != nil {
		return nil, err
	}
	uses, err := s.lastUses(ctx, keys)
	if err != nil {
		return nil, err
	}
	list := make([]KeyStatus, len(keys))
	for i, key := range keys {
		list[i] = KeyStatus{Key: key, Made: s.descendants(l, actor, key).count(), UsedAt: uses[key.ID], Expired: key.HasExpired(s.now())}
	}
	return list, nil
}

// RevokeKey ends a key and all that it made, but for the key or session that the actor is using.
// For a key that is revoked already, it ends what is left of that.
func (s *Service) RevokeKey(ctx context.Context, actor access.Actor, account store.Account, id string) error {
	return s.changeKey(ctx, actor, account, id, func(key store.Key) error {
		l, err := s.readLineage(ctx, actor)
		if err != nil {
			return err
		}
		return s.revoke(ctx, actor, []store.Key{key}, s.descendants(l, actor, key))
	})
}

// RevokeKeyAlone ends a key that has not leaked. What it made goes on working, and still has it as its maker.
func (s *Service) RevokeKeyAlone(ctx context.Context, actor access.Actor, account store.Account, id string) error {
	return s.changeKey(ctx, actor, account, id, func(key store.Key) error {
		return s.revoke(ctx, actor, []store.Key{key}, descendants{})
	})
}

func (s *Service) changeKey(ctx context.Context, actor access.Actor, account store.Account, id string, change func(store.Key) error) error {
	if !actor.ManagesKeys(account) {
		return problem.New(problem.Forbidden, "this account may not revoke that key")
	}
	return s.Section.Change(ctx, func() error {
		for _, key := range s.Keys(account) {
			if key.ID == id {
				return change(key)
			}
		}
		return problem.New(problem.NotFound, "the account has no key with the ID %.40q", id)
	})
}

// revoke ends some keys and their descendants in one transaction.
func (s *Service) revoke(ctx context.Context, actor access.Actor, roots []store.Key, d descendants) error {
	keys := slices.DeleteFunc(slices.Concat(d.keys, roots), func(key store.Key) bool { return !key.RevokedAt.IsZero() })
	if len(keys) == 0 && d.count() == (Made{}) {
		return nil
	}
	now := s.now()
	for i := range keys {
		keys[i].RevokedAt = now
	}
	write := func(tx store.Tx) error {
		for _, account := range d.signIns {
			if err := s.revokeSignIn(tx, actor, account, d.makers); err != nil {
				return err
			}
		}
		if err := disableWebhooks(tx, actor, d.webhooks, now); err != nil {
			return err
		}
		for _, share := range d.shares {
			change := access.Change[struct{}]{Action: "share.revoke", Target: share.ID}
			if err := errors.Join(store.Shares.Delete(tx, share.ID), tx.Audit(change.By(actor, now))); err != nil {
				return err
			}
		}
		for _, key := range keys {
			change := access.Change[auditedKey]{Action: "key.revoke", Target: key.ID, Before: s.auditedKeyOf(key)}
			if err := errors.Join(store.Keys.Save(tx, key), tx.Audit(change.By(actor, now))); err != nil {
				return err
			}
		}
		return nil
	}
	return s.Section.Amend(ctx, write, func() { s.rememberKeys(keys) })
}

func (s *Service) revokeSignIn(tx store.Tx, actor access.Actor, account store.Account, makers map[string]bool) error {
	now := s.now()
	return grants.Update(tx, account, now, func(record *grants.SignIn) error {
		ended := record.MadeBy(makers, []byte(actor.Session), now)
		change := access.Change[grants.Ended]{Action: "sign-in.revoke", Target: s.Profile(account).Name, Before: &ended}
		return errors.Join(record.End(tx, account, ended), tx.Audit(change.By(actor, now)))
	})
}

func disableWebhooks(tx store.Tx, actor access.Actor, ids []string, now time.Time) error {
	existing, err := store.Webhooks.ListIn(tx)
	if err != nil {
		return err
	}
	for _, w := range existing {
		if !slices.Contains(ids, w.ID) {
			continue
		}
		if err := webhooks.Disable(tx, actor, w.ID, "the API key that added it was revoked", now); err != nil {
			return err
		}
		if err := grants.SetWebhookMaker(tx, w.ID, ""); err != nil {
			return err
		}
	}
	return nil
}

// Grant writes something that will have the actor's Maker as its maker. A request that was under
// way when its key or session was revoked is refused, or what it made would outlive the revocation.
func (s *Service) Grant(ctx context.Context, actor access.Actor, write func(store.Tx) error) error {
	if actor.Maker == "" {
		return s.store.Write(ctx, write)
	}
	return s.Section.Change(ctx, func() error { return s.amendAs(ctx, actor, write, func() {}) })
}

// amendAs is Section.Amend for an actor that must still be valid.
func (s *Service) amendAs(ctx context.Context, actor access.Actor, write func(store.Tx) error, remember func()) error {
	revoked := problem.New(problem.Forbidden, "your key or session has just been revoked")
	for _, key := range s.Keys(actor.ID) {
		if key.ID == actor.Key && !key.RevokedAt.IsZero() {
			return revoked
		}
	}
	return s.Section.Amend(ctx, func(tx store.Tx) error {
		if actor.Session != "" {
			_, err := store.Tickets.Get(tx, actor.Session)
			if errors.Is(err, store.ErrNotFound) {
				return revoked
			}
			if err != nil {
				return err
			}
		}
		return write(tx)
	}, remember)
}

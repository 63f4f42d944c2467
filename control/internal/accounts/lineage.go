package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/grants"
	"github.com/edgehop/edgehop/control/internal/store"
)

// lineage says which key made what, among the things that an actor may revoke.
type lineage struct {
	// keys are by their maker, and include revoked ones.
	keys map[string][]store.Key
	Leftovers
}

func (s *Service) readLineage(ctx context.Context, actor access.Actor) (*lineage, error) {
	l := &lineage{keys: map[string][]store.Key{}}
	if !actor.IsAdmin() {
		l.addKeys(s.Keys(actor.ID))
		own, err := grants.Read(ctx, s.store, actor.ID)
		if err != nil {
			return nil, fmt.Errorf("read what the keys made: %w", err)
		}
		l.signIns = map[store.Account]grants.SignIn{actor.ID: *own}
		l.shares, err = store.Shares.List(ctx, s.store)
		return l, err
	}
	s.mu.RLock()
	for _, keys := range s.keys {
		l.addKeys(keys)
	}
	s.mu.RUnlock()
	var err error
	l.Leftovers, err = ReadLeftovers(ctx, s.store)
	if err != nil {
		return nil, fmt.Errorf("read what the keys made: %w", err)
	}
	return l, nil
}

func (l *lineage) addKeys(keys []store.Key) {
	for _, key := range keys {
		l.keys[key.MadeBy] = append(l.keys[key.MadeBy], key)
	}
}

// descendants are what still works of all that some keys made, directly or by way of others.
type descendants struct {
	// makers has the IDs of those keys, and of every key under them.
	makers   map[string]bool
	keys     []store.Key
	signIns  []store.Account
	webhooks []string
	shares   []store.Share
}

// descendants leaves out the actor's own key or session, so that whoever rotates a key stays in.
func (s *Service) descendants(l *lineage, actor access.Actor, roots ...store.Key) descendants {
	d := descendants{makers: map[string]bool{}}
	queue := slices.Clone(roots)
	for i := 0; i < len(queue); i++ {
		d.makers[queue[i].ID] = true
		for _, key := range l.keys[queue[i].ID] {
			if key.ID == actor.Key || d.makers[key.ID] {
				continue
			}
			queue = append(queue, key)
			if key.RevokedAt.IsZero() {
				d.keys = append(d.keys, key)
			}
		}
	}
	now := s.now()
	for account, record := range l.signIns {
		if record.MadeBy(d.makers, []byte(actor.Session), now).Any() {
			d.signIns = append(d.signIns, account)
		}
	}
	for webhook, maker := range l.webhooks {
		if d.makers[maker] {
			d.webhooks = append(d.webhooks, webhook)
		}
	}
	for _, share := range l.shares {
		if d.makers[share.MadeBy] {
			d.shares = append(d.shares, share)
		}
	}
	return d
}

// handOver has all that a key made count as made by its own maker, so that
// forgetting a revoked key breaks no chain. It returns the keys that it changed.
func (s *Service) handOver(tx store.Tx, l *lineage, from store.Key) (changed []store.Key, err error) {
	for _, key := range l.keys[from.ID] {
		key.MadeBy = from.MadeBy
		if err := store.Keys.Save(tx, key); err != nil {
			return nil, err
		}
		changed = append(changed, key)
	}
	for account, record := range l.signIns {
		record.Tickets = slices.Clone(record.Tickets) // as the transaction may be run again
		if !record.ReplaceMaker(from.ID, from.MadeBy) {
			continue
		}
		err := grants.Update(tx, account, s.now(), func(current *grants.SignIn) error {
			current.ReplaceMaker(from.ID, from.MadeBy)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for webhook, maker := range l.webhooks {
		if maker != from.ID {
			continue
		}
		if err := grants.SetWebhookMaker(tx, webhook, from.MadeBy); err != nil {
			return nil, err
		}
	}
	return changed, handOverShares(tx, from)
}

// handOverShares reads them in the transaction, so that it brings back none that was revoked meanwhile.
func handOverShares(tx store.Tx, from store.Key) error {
	shares, err := store.Shares.ListIn(tx)
	if err != nil {
		return err
	}
	for _, share := range shares {
		if share.MadeBy != from.ID {
			continue
		}
		share.MadeBy = from.MadeBy
		if err := store.Shares.Save(tx, share); err != nil {
			return err
		}
	}
	return nil
}

// Leftovers is the sessions, one-time links, invitations and webhooks that keys have made. The
// ledger has no entries for those, so it ends them when it revokes a key that a restore brought back.
type Leftovers struct {
	signIns map[store.Account]grants.SignIn
	// webhooks are makers, by webhook ID.
	webhooks map[string]string
	// shares are revoked through the ledger, so End leaves them.
	shares []store.Share
}

// ReadLeftovers reads them, as a transaction cannot.
func ReadLeftovers(ctx context.Context, db store.Documents) (Leftovers, error) {
	signIns, signInsErr := grants.All(ctx, db)
	webhooks, webhooksErr := grants.WebhookMakers(ctx, db)
	shares, sharesErr := store.Shares.List(ctx, db)
	return Leftovers{signIns: signIns, webhooks: webhooks, shares: shares}, errors.Join(signInsErr, webhooksErr, sharesErr)
}

// End ends those that one key made.
func (l Leftovers) End(tx store.Tx, actor access.Actor, keyID string, now time.Time) error {
	makers := map[string]bool{keyID: true}
	for account, record := range l.signIns {
		if !record.MadeBy(makers, nil, now).Any() {
			continue
		}
		err := grants.Update(tx, account, now, func(current *grants.SignIn) error {
			made := current.MadeBy(makers, nil, now)
			return current.End(tx, account, grants.Ended{Invitation: made.Invitation, Tickets: made.Tickets})
		})
		if err != nil {
			return err
		}
	}
	var made []string
	for webhook, maker := range l.webhooks {
		if maker == keyID {
			made = append(made, webhook)
		}
	}
	return disableWebhooks(tx, actor, made, now)
}

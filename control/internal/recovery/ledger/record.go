package ledger

import (
	"context"
	"errors"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Recording returns the store whose transactions enter their own closures in the ledger.
// They are read off the writes themselves, so that no use case can forget one.
func (l *Ledger) Recording() store.Store { return recordingStore{l.config.Store, l} }

type recordingStore struct {
	store.Store
	ledger *Ledger
}

func (s recordingStore) Write(ctx context.Context, fn func(store.Tx) error) error {
	var recorded bool
	err := s.Store.Write(ctx, func(tx store.Tx) error {
		recorder := &recordingTx{Tx: tx}
		err := fn(recorder)
		recorded = len(recorder.entries) > 0
		if err != nil || !recorded {
			return err
		}
		return s.ledger.record(tx, recorder.entries)
	})
	if err == nil && recorded {
		s.ledger.grew(ctx)
	}
	return err
}

type recordingTx struct {
	store.Tx
	entries []entry
}

func (t *recordingTx) add(e entry) { t.entries = append(t.entries, e) }

func (t *recordingTx) Update(l *link.Link) error {
	before, err := t.Link(l.ID)
	if err != nil {
		return err
	}
	if after := takedownOf(l); *after != *takedownOf(before) {
		t.add(entry{Takedown: after})
	}
	if hash := l.PasswordHash; hash != before.PasswordHash {
		t.add(entry{LinkPassword: &linkPassword{Link: l.ID, New: fingerprintOf(hash), Removed: hash == ""}})
	}
	return t.Tx.Update(l)
}

func (t *recordingTx) PutDocument(d store.Document) error {
	var err error
	switch d.Kind {
	case store.Blocks.Kind:
		err = notice(store.Blocks, d, t.noticeBlock)
	case store.Keys.Kind:
		err = notice(store.Keys, d, t.noticeKey)
	case store.Profiles.Kind:
		err = notice(store.Profiles, d, t.noticeProfile)
	case store.Domains.Kind:
		err = notice(store.Domains, d, t.noticeDomain)
	case store.Logins.Kind:
		err = notice(store.Logins, d, t.noticeLogin)
	}
	if err != nil {
		return err
	}
	if err := t.Tx.PutDocument(d); err != nil {
		return err
	}
	change, err := abuse.AliasChangeIn(t.Tx, d)
	if change != nil {
		t.add(entry{Reservation: (*reservation)(change)})
	}
	return err
}

func (t *recordingTx) DeleteDocuments(kind string, keys ...string) error {
	for _, key := range keys {
		switch kind {
		case store.Blocks.Kind:
			e, effect := store.ParseBlockKey(key)
			t.add(entry{Block: &block{Host: e.Host, Path: e.Path, Effect: effect, Removed: true}})
		case store.Webhooks.Kind:
			t.add(entry{Webhook: &webhook{ID: key}})
		case store.Shares.Kind:
			t.add(entry{Share: &share{ID: key}})
		case store.PoPs.Kind:
			if err := t.noticeRevokedPoP(key); err != nil {
				return err
			}
		}
	}
	return t.Tx.DeleteDocuments(kind, keys...)
}

// notice passes on the value that is about to be stored.
func notice[T any](c store.Collection[T], d store.Document, record func(T) error) error {
	value, err := c.Decode(d)
	if err != nil {
		return err
	}
	return record(value)
}

func (t *recordingTx) noticeBlock(b store.Block) error {
	t.add(entry{Block: blockOf(b)})
	return nil
}

func (t *recordingTx) noticeKey(k store.Key) error {
	if !k.RevokedAt.IsZero() {
		t.add(entry{Key: revokedKeyOf(k)})
	} else if k.IsLimited() {
		t.add(entry{LimitedKey: (*limitedKey)(revokedKeyOf(k))})
	}
	return nil
}

func (t *recordingTx) noticeRevokedPoP(name string) error {
	pop, err := store.PoPs.Get(t, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	revoked := &revokedPoP{Name: name, SecretHash: pop.SecretHash}
	t.add(entry{PoP: revoked})
	return revoked.remember(t.Tx)
}

func (t *recordingTx) noticeProfile(p store.Profile) error {
	before, err := store.Profiles.Get(t, store.NumberKey(p.ID))
	if errors.Is(err, store.ErrNotFound) {
		before = &store.Profile{Name: p.Name, Role: p.Role}
		err = nil
	}
	if err != nil {
		return err
	}
	name := firstName(&p)
	if p.Suspended != before.Suspended {
		t.add(entry{Suspension: &suspension{Account: name, Lifted: !p.Suspended}})
	}
	if p.Role != before.Role && !p.IsTeam() {
		t.add(entry{Role: &role{Account: name, Role: p.Role}})
	}
	if p.Name != before.Name {
		t.add(entry{Renaming: &renaming{Account: name, Name: p.Name, Role: p.Role}})
	}
	if p.Removed && !before.Removed && !p.IsTeam() {
		t.add(entry{Withdrawal: &withdrawal{Account: name, InvitedAt: p.CreatedAt.UnixMilli()}})
	}
	return t.noticeTeams(before, &p)
}

// firstName is what entries know an account or a team by, as no other can ever have it.
func firstName(p *store.Profile) string { return p.Names()[0] }

func (t *recordingTx) noticeLogin(login store.Login) error {
	before, err := store.Logins.Get(t, store.NumberKey(login.Account))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	profile, err := store.Profiles.Get(t, store.NumberKey(login.Account))
	if err != nil {
		return err
	}
	if before.PasswordHash != "" && login.PasswordHash != before.PasswordHash {
		t.add(entry{Password: &oldPassword{Account: firstName(profile), Old: fingerprintOf(before.PasswordHash)}})
	}
	if before.SSO.ID != "" && login.SSO != before.SSO {
		t.add(entry{Pin: &pin{Account: firstName(profile), Person: personOf(before.SSO), Removed: true}})
	}
	if login.SSO.ID != "" && login.SSO != before.SSO {
		t.add(entry{Pin: &pin{Account: firstName(profile), Person: personOf(login.SSO)}})
	}
	return nil
}

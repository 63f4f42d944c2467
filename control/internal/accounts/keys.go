package accounts

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	// maxKeys counts an account's revoked and expired keys too, the oldest of which make way.
	maxKeys    = 100
	maxKeyName = 100
)

type auditedKey struct {
	Account   string        `json:"account"`
	Name      string        `json:"name"`
	Scopes    []store.Scope `json:"scopes,omitempty"`
	ExpiresAt time.Time     `json:"expiresAt,omitzero"`
}

// Authenticate returns whose a key is, unless it is revoked, expired or of a suspended account, and
// notes its use. It looks the key up by its hash, so its timing tells nothing of any secret.
func (s *Service) Authenticate(secret string) (access.Actor, bool) {
	hash := secrets.DigestOf(secret)
	now := s.now()
	s.mu.RLock()
	defer s.mu.RUnlock()
	key, known := s.bySecret[string(hash)]
	p := s.profiles[key.Account]
	if !known || key.HasExpired(now) || p.Suspended || p.Removed {
		return access.Actor{}, false
	}
	s.uses.note(key.ID, now)
	return access.Actor{Profile: p, Key: key.ID, Maker: key.ID, Scopes: key.Scopes, KeyExpiresAt: key.ExpiresAt}, true
}

// Keys returns an account's keys, oldest first.
func (s *Service) Keys(account store.Account) []store.Key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.keys[account])
}

func (s *Service) rememberKeys(keys []store.Key) {
	s.update(func() {
		for _, key := range keys {
			s.rememberKey(key)
		}
	})
}

func (d *directory) rememberKey(k store.Key) {
	keys := d.keys[k.Account]
	if at := slices.IndexFunc(keys, func(old store.Key) bool { return old.ID == k.ID }); at >= 0 {
		keys[at] = k
	} else {
		keys = append(keys, k)
	}
	d.keys[k.Account] = keys
	d.bySecret[string(k.SecretHash)] = k
	if !k.RevokedAt.IsZero() {
		delete(d.bySecret, string(k.SecretHash))
	}
}

// KeyLimits narrow a key. With none it has its account's whole role, for good. They cannot be changed later.
type KeyLimits struct {
	Scopes    []store.Scope
	ExpiresAt time.Time
}

// checked returns the limits as they are stored.
func (l KeyLimits) checked(now time.Time) (KeyLimits, error) {
	for _, scope := range l.Scopes {
		if !slices.Contains(access.Scopes(), scope) {
			return l, problem.New(problem.InvalidRequest, "there is no scope %.40q: choose from %s", scope, access.JoinScopes(access.Scopes(), ", ")).In("scopes")
		}
	}
	checked := KeyLimits{ExpiresAt: link.Rounded(l.ExpiresAt)}
	if !l.ExpiresAt.IsZero() && (!checked.ExpiresAt.After(now) || checked.ExpiresAt.Year() > 9999) {
		return l, problem.New(problem.InvalidRequest, "a key's expiry must be in the future, and before the year 10000").In("expiresAt")
	}
	for _, scope := range access.Scopes() {
		if slices.Contains(l.Scopes, scope) {
			checked.Scopes = append(checked.Scopes, scope)
		}
	}
	return checked, nil
}

// within keeps a new key from outliving the key that makes it.
func (l KeyLimits) within(maker access.Actor) (KeyLimits, error) {
	switch {
	case !maker.KeyExpires():
	case l.ExpiresAt.IsZero():
		l.ExpiresAt = maker.KeyExpiresAt
	case l.ExpiresAt.After(maker.KeyExpiresAt):
		return l, problem.New(problem.Forbidden, "your key expires at %s, and cannot make one that lasts longer: use the dashboard, or a key that does not expire",
			maker.KeyExpiresAt.UTC().Format(time.RFC3339)).In("expiresAt")
	}
	return l, nil
}

// AddKey makes a key with no limits of its own.
func (s *Service) AddKey(ctx context.Context, actor access.Actor, account store.Account, name string) (key store.Key, secret string, err error) {
	return s.AddLimitedKey(ctx, actor, account, name, KeyLimits{})
}

// AddLimitedKey makes a key. Its secret cannot be had again.
func (s *Service) AddLimitedKey(ctx context.Context, actor access.Actor, account store.Account, name string, limits KeyLimits) (key store.Key, secret string, err error) {
	if !actor.ManagesKeys(account) {
		return key, "", problem.New(problem.Forbidden, "this account may not make that key")
	}
	name = strings.TrimSpace(plaintext.StripBidi(name))
	if name == "" {
		return key, "", problem.New(problem.InvalidRequest, "a key needs a name, which says what it is for").In("name")
	}
	if refusal := problem.CheckLine("a key's name", name, maxKeyName); refusal != nil {
		return key, "", refusal.In("name")
	}
	limits, err = limits.checked(s.now())
	if err != nil {
		return key, "", err
	}
	limits, err = limits.within(actor)
	if err != nil {
		return key, "", err
	}
	secret = secrets.NewKey()
	key = store.Key{
		ID: newKeyID(), Account: account, Name: name, SecretHash: secrets.DigestOf(secret), MadeBy: actor.Maker, CreatedAt: s.now(),
		Scopes: limits.Scopes, ExpiresAt: limits.ExpiresAt,
	}
	return key, secret, s.Section.Change(ctx, func() error { return s.addKey(ctx, actor, key) })
}

func newKeyID() string { return strings.ToLower(rand.Text()[:12]) }

func (s *Service) auditedKeyOf(key store.Key) *auditedKey {
	return &auditedKey{Account: s.Profile(key.Account).Name, Name: key.Name, Scopes: key.Scopes, ExpiresAt: key.ExpiresAt}
}

func (s *Service) addKey(ctx context.Context, actor access.Actor, key store.Key) error {
	if p := s.Profile(key.Account); p.Removed || p.IsTeam() {
		return problem.New(problem.NotFound, "there is no account named %q", p.Name)
	}
	if err := s.makeRoom(ctx, key); err != nil {
		return err
	}
	change := access.Change[auditedKey]{Action: "key.add", Target: key.ID, After: s.auditedKeyOf(key)}
	return s.amendAs(ctx, actor, func(tx store.Tx) error {
		return errors.Join(store.Keys.Save(tx, key), tx.Audit(change.By(actor, s.now())))
	}, func() { s.rememberKeys([]store.Key{key}) })
}

// makeRoom forgets the oldest revoked or expired key of an account that is at its limit.
func (s *Service) makeRoom(ctx context.Context, newKey store.Key) error {
	keys := s.Keys(newKey.Account)
	if len(keys) < maxKeys {
		return nil
	}
	// A revoked key that is still in the file is remembered, or the next start would adopt it anew.
	oldest := slices.IndexFunc(keys, func(k store.Key) bool {
		ended := !k.RevokedAt.IsZero() || k.HasExpired(s.now())
		return ended && !bytes.Equal(k.SecretHash, s.inFile) && k.ID != newKey.MadeBy
	})
	if oldest >= 0 {
		return s.forget(ctx, keys[oldest])
	}
	if IsFileKey(newKey.ID) {
		return nil
	}
	return problem.New(problem.InvalidRequest, "the account already has %d keys, which is the limit: revoke one", maxKeys)
}

func (s *Service) forget(ctx context.Context, key store.Key) error {
	l, err := s.readLineage(ctx, access.Job("keys"))
	if err != nil {
		return err
	}
	var changed []store.Key
	write := func(tx store.Tx) (err error) {
		changed, err = s.handOver(tx, l, key)
		if err != nil {
			return err
		}
		return errors.Join(store.Keys.Delete(tx, key.ID), store.KeyUses.Delete(tx, key.ID))
	}
	return s.Section.Amend(ctx, write, func() {
		s.rememberKeys(changed)
		s.update(func() {
			delete(s.bySecret, string(key.SecretHash))
			s.keys[key.Account] = slices.DeleteFunc(s.keys[key.Account], func(k store.Key) bool { return k.ID == key.ID })
		})
	})
}

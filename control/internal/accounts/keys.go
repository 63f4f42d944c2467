package accounts

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	// maxKeys counts an account's revoked keys too, the oldest of which make way.
	maxKeys    = 100
	maxKeyName = 100
)

type auditedKey struct {
	Account string `json:"account"`
	Name    string `json:"name"`
}

// Authenticate returns whose a key is, if it is neither revoked nor of a suspended
// account. It looks the key up by its hash, so its timing tells nothing of any secret.
func (s *Service) Authenticate(secret string) (access.Actor, bool) {
	hash := secrets.DigestOf(secret)
	s.mu.RLock()
	defer s.mu.RUnlock()
	key, ok := s.bySecret[string(hash)]
	if p := s.profiles[key.Account]; ok && !p.Suspended {
		return access.Actor{Profile: p, Key: key.ID, Maker: key.ID, Scopes: key.Scopes}, true
	}
	return access.Actor{}, false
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

// AddKey makes a key. Its secret cannot be had again.
func (s *Service) AddKey(ctx context.Context, actor access.Actor, account store.Account, name string) (key store.Key, secret string, err error) {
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
	secret = secrets.NewKey()
	key = store.Key{ID: newKeyID(), Account: account, Name: name, SecretHash: secrets.DigestOf(secret), MadeBy: actor.Maker, CreatedAt: s.now()}
	return key, secret, s.Section.Change(ctx, func() error { return s.addKey(ctx, actor, key) })
}

func newKeyID() string { return strings.ToLower(rand.Text()[:12]) }

func (s *Service) auditedKeyOf(key store.Key) *auditedKey {
	return &auditedKey{Account: s.Profile(key.Account).Name, Name: key.Name}
}

func (s *Service) addKey(ctx context.Context, actor access.Actor, key store.Key) error {
	if err := s.makeRoom(ctx, key); err != nil {
		return err
	}
	change := access.Change[auditedKey]{Action: "key.add", Target: key.ID, After: s.auditedKeyOf(key)}
	return s.amendAs(ctx, actor, func(tx store.Tx) error {
		return errors.Join(store.Keys.Save(tx, key), tx.Audit(change.By(actor, s.now())))
	}, func() { s.rememberKeys([]store.Key{key}) })
}

// makeRoom forgets the oldest revoked key of an account that is at its limit.
func (s *Service) makeRoom(ctx context.Context, newKey store.Key) error {
	keys := s.Keys(newKey.Account)
	if len(keys) < maxKeys {
		return nil
	}
	// A revoked key that is still in the file is remembered, or the next start would adopt it anew.
	oldest := slices.IndexFunc(keys, func(k store.Key) bool {
		return !k.RevokedAt.IsZero() && !bytes.Equal(k.SecretHash, s.inFile) && k.ID != newKey.MadeBy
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
		return store.Keys.Delete(tx, key.ID)
	}
	return s.Section.Amend(ctx, write, func() {
		s.rememberKeys(changed)
		s.update(func() {
			s.keys[key.Account] = slices.DeleteFunc(s.keys[key.Account], func(k store.Key) bool { return k.ID == key.ID })
		})
	})
}

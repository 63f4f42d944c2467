package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/edgehop/edgehop/control/internal/store"
)

// revokedKey is an API key. It is known by its hash, as a key in admin.key gets a new ID from a database that lacks it.
type revokedKey struct {
	ID         string        `cbor:"1,keyasint"`
	Account    store.Account `cbor:"2,keyasint"`
	Name       string        `cbor:"3,keyasint"`
	SecretHash []byte        `cbor:"4,keyasint"`
}

func revokedKeyOf(k store.Key) *revokedKey {
	return &revokedKey{ID: k.ID, Account: k.Account, Name: k.Name, SecretHash: k.SecretHash}
}

func (r *revokedKey) subject() string { return fmt.Sprintf("key %x", r.SecretHash) }

func (r *revokedKey) apply(a *applier) error {
	// An admin's key that the database lacks is stored too, or a start would adopt it from admin.key.
	key := store.Key{ID: r.ID, Account: r.Account, Name: r.Name, SecretHash: r.SecretHash, CreatedAt: a.at}
	index := slices.IndexFunc(a.keys, func(k store.Key) bool { return bytes.Equal(k.SecretHash, r.SecretHash) })
	if index >= 0 {
		key = a.keys[index]
	}
	if !key.RevokedAt.IsZero() || index < 0 && r.Account != store.Admin {
		return nil
	}
	key.RevokedAt = a.at
	if err := store.Keys.Save(a.tx, key); err != nil {
		return err
	}
	if err := a.leftovers.End(a.tx, restoreJob(), key.ID, a.now); err != nil {
		return err
	}
	a.revise(store.SectionAccounts)
	return a.did("revoked the key", key.ID, nil)
}

// limitedKey is a key that has scopes or an expiry. If it is put in admin.key,
// a database that has lost it would adopt it with neither, so there it is revoked.
type limitedKey revokedKey

func (k *limitedKey) subject() string { return fmt.Sprintf("limited key %x", k.SecretHash) }

func (k *limitedKey) apply(a *applier) error {
	if slices.ContainsFunc(a.keys, func(other store.Key) bool { return other.IsLimited() && bytes.Equal(other.SecretHash, k.SecretHash) }) {
		return nil
	}
	adoptable := revokedKey(*k)
	adoptable.Account = store.Admin
	return adoptable.apply(a)
}

// renaming is the name that an account or a team was given. A mail address lets its holder in, so the old one is closed.
type renaming struct {
	Account string `cbor:"1,keyasint"`
	Name    string `cbor:"2,keyasint"`
	// Role is for an account that the database has lost.
	Role store.Role `cbor:"3,keyasint"`
}

func (r *renaming) subject() string { return "name " + r.Account }

func (r *renaming) apply(a *applier) error {
	_, known := a.accounts[r.Account]
	profile, err := a.profile(r.Account)
	if err != nil {
		return err
	}
	if holder, taken := a.accounts[r.Name]; profile.Name == r.Name || taken && holder != profile.ID {
		return nil
	}
	if !known && (r.Role == store.RoleReadOnly || r.Role == store.RoleTeam) {
		profile.Role = r.Role
	}
	old := profile.Name
	profile.Rename(r.Name)
	if err := a.putProfile(profile); err != nil {
		return err
	}
	return a.did("renamed "+old+" to", r.Name, nil)
}

// withdrawal is that of an invitation. A later one of the same name has another time, and is not touched.
type withdrawal struct {
	Account   string `cbor:"1,keyasint"`
	InvitedAt int64  `cbor:"2,keyasint"`
}

func (w *withdrawal) subject() string { return fmt.Sprintf("invitation %d %s", w.InvitedAt, w.Account) }

// apply suspends an account that has links or a way in of its own here, as it cannot be removed.
func (w *withdrawal) apply(a *applier) error {
	profile, err := a.existing(w.Account)
	if profile == nil || profile.Removed || profile.CreatedAt.UnixMilli() != w.InvitedAt {
		return err
	}
	owns, err := store.OwnsLinks(a.tx, profile.ID)
	if err != nil {
		return err
	}
	_, err = store.Logins.Get(a.tx, store.NumberKey(profile.ID))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if owns || err == nil {
		return (&suspension{Account: w.Account}).apply(a)
	}
	profile.Removed = true
	profile.Teams = nil
	if err := errors.Join(a.putProfile(profile), store.SignOut(a.tx, profile.ID)); err != nil {
		return err
	}
	return a.did("withdrew the invitation of", profile.Name, nil)
}

// suspension is an account's, or its lifting. Accounts are known by their first name, as a restore gives lost IDs out again.
type suspension struct {
	Account string `cbor:"1,keyasint"`
	Lifted  bool   `cbor:"2,keyasint,omitempty"`
}

func (s *suspension) subject() string { return "suspension " + s.Account }

func (s *suspension) apply(a *applier) error {
	profile, err := a.profile(s.Account)
	if err != nil || profile.IsTeam() || profile.Suspended == !s.Lifted {
		return err
	}
	profile.Suspended = !s.Lifted
	profile.SuspendedAt = a.at
	if err := a.putProfile(profile); err != nil {
		return err
	}
	if s.Lifted {
		return a.did("lifted the suspension of", s.Account, nil)
	}
	if err := store.SignOut(a.tx, profile.ID); err != nil {
		return err
	}
	return a.did("suspended", s.Account, nil)
}

// role is the one that an account was given.
type role struct {
	Account string     `cbor:"1,keyasint"`
	Role    store.Role `cbor:"2,keyasint"`
}

func (r *role) subject() string { return "role " + r.Account }

// apply raises nobody to admin or editor: a restore may be meant to undo just that.
func (r *role) apply(a *applier) error {
	profile, err := a.profile(r.Account)
	if err != nil {
		return err
	}
	raises := r.Role == store.RoleAdmin || r.Role == store.RoleEditor && profile.Role != store.RoleAdmin
	if raises || profile.Role == r.Role || profile.IsTeam() {
		return nil
	}
	profile.Role = r.Role
	if err := a.putProfile(profile); err != nil {
		return err
	}
	return a.did("gave the role "+string(r.Role)+" to", r.Account, nil)
}

// oldPassword is one that an account has replaced.
type oldPassword struct {
	Account string      `cbor:"1,keyasint"`
	Old     fingerprint `cbor:"2,keyasint"`
}

func (p *oldPassword) subject() string { return fmt.Sprintf("password %x", p.Old) }

// apply leaves the account with no password, until a sign-in link sets one.
func (p *oldPassword) apply(a *applier) error {
	return a.changeLogin(p.Account, "removed the old password of", func(login *store.Login) {
		if fingerprintOf(login.PasswordHash) == p.Old {
			login.PasswordHash = ""
		}
	})
}

// pin says that an account was tied to a person at the sign-on provider, or freed of them.
type pin struct {
	Account string      `cbor:"1,keyasint"`
	Person  fingerprint `cbor:"2,keyasint"`
	Removed bool        `cbor:"3,keyasint,omitempty"`
}

func personOf(s store.Subject) fingerprint { return fingerprintOf(s.Issuer + "\x00" + s.ID) }

func (p *pin) subject() string { return fmt.Sprintf("pin %x %s", p.Person, p.Account) }

func (p *pin) apply(a *applier) error {
	return a.changeLogin(p.Account, "removed the old single sign-on identity of", func(login *store.Login) {
		if p.Removed && personOf(login.SSO) == p.Person {
			login.SSO = store.Subject{}
		}
	})
}

// profile returns an account or, if the database has lost it, the member that single sign-on would make anew.
func (a *applier) profile(name string) (*store.Profile, error) {
	if id, ok := a.accounts[name]; ok {
		return store.Profiles.Get(a.tx, store.NumberKey(id))
	}
	return &store.Profile{ID: a.lastAccount + 1, Name: name, Role: store.RoleMember, CreatedAt: a.now}, nil
}

// existing returns an account or a team, or nil if the database has lost it.
func (a *applier) existing(name string) (*store.Profile, error) {
	if _, known := a.accounts[name]; !known {
		return nil, nil
	}
	return a.profile(name)
}

func (a *applier) putProfile(p *store.Profile) error {
	for _, name := range p.Names() {
		a.accounts[name] = p.ID
	}
	a.lastAccount = max(a.lastAccount, p.ID)
	a.revise(store.SectionAccounts)
	return store.Profiles.Save(a.tx, *p)
}

// changeLogin signs the account out, if change changes anything.
func (a *applier) changeLogin(name, what string, change func(*store.Login)) error {
	id, ok := a.accounts[name]
	if !ok {
		return nil
	}
	login, err := store.Logins.Get(a.tx, store.NumberKey(id))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	before := *login
	change(login)
	if *login == before {
		return nil
	}
	if err := errors.Join(store.PutLogin(a.tx, *login), store.SignOut(a.tx, id)); err != nil {
		return err
	}
	return a.did(what, name, nil)
}

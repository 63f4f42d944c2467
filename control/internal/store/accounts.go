package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
)

// Account is the ID of one.
type Account = link.Owner

// Admin is the account that every installation starts with.
const Admin = link.Admin

// Role is what an account may do. The names are stored.
type Role string

// The roles.
const (
	RoleAdmin    Role = "admin"
	RoleEditor   Role = "editor"
	RoleMember   Role = "member"
	RoleReadOnly Role = "read-only"
	// RoleTeam marks the profile of a team, which owns links and never acts.
	RoleTeam Role = "team"
)

// Scope is a part of its account's role that a key is kept to. The names are stored.
type Scope string

// Profile describes an account or a team. Neither is ever erased, as their links never are.
type Profile struct {
	ID   Account
	Name string
	Role Role
	// CreateRate, if not 0, replaces the server's limit on links a second.
	CreateRate int
	Suspended  bool
	CreatedAt  time.Time
	// Teams are those that an account is a member of, in order.
	Teams []Account `cbor:",omitempty"`
	// Groups are a team's at the single sign-on provider, in order.
	Groups []string `cbor:",omitempty"`
	// FormerNames are those that it has had, first to last. They are never given to another.
	FormerNames []string `cbor:",omitempty"`
	// SuspendedAt tells one suspension from the next.
	SuspendedAt time.Time `cbor:",omitzero"`
	// Removed marks a team that was removed, or an invitation that was withdrawn. Adding its name again uses its ID again.
	Removed bool `cbor:",omitempty"`
}

// Names returns every name that p has had, the present one last. The first never changes.
func (p Profile) Names() []string { return append(slices.Clone(p.FormerNames), p.Name) }

// Rename gives p a name, and keeps its old one among the former ones.
func (p *Profile) Rename(name string) {
	if name != p.Name && !slices.Contains(p.FormerNames, p.Name) {
		p.FormerNames = p.Names()
	}
	p.Name = name
}

// IsTeam reports whether p is a team's.
func (p Profile) IsTeam() bool { return p.Role == RoleTeam }

// Key is an API key, less its secret.
type Key struct {
	ID         string
	Account    Account
	Name       string
	SecretHash []byte
	CreatedAt  time.Time
	RevokedAt  time.Time
	// MadeBy is the ID of the key that made this one, if any did.
	MadeBy string
	// Scopes are empty for a key that has its account's whole role.
	Scopes []Scope `cbor:",omitempty"`
	// ExpiresAt is zero for a key that lasts.
	ExpiresAt time.Time `cbor:",omitzero"`
}

// IsLimited reports whether k has scopes or an expiry.
func (k Key) IsLimited() bool { return len(k.Scopes) > 0 || !k.ExpiresAt.IsZero() }

// HasExpired reports whether k has by some time.
func (k Key) HasExpired(now time.Time) bool { return !k.ExpiresAt.IsZero() && !now.Before(k.ExpiresAt) }

// KeyUses has when each key was last used, by its ID. It is apart from Keys, so that no node need load it.
var KeyUses = Collection[time.Time]{Kind: "api-key-use"}

// Profiles are kept by ID. A new store has that of the built-in Admin.
var Profiles = Collection[Profile]{
	Kind:  "account",
	KeyOf: func(p Profile) string { return NumberKey(p.ID) },
	Order: func(a, b Profile) int { return cmp.Compare(a.ID, b.ID) },
}

// Keys are kept by ID, and listed oldest first.
var Keys = Collection[Key]{
	Kind:  "api-key",
	KeyOf: func(k Key) string { return k.ID },
	Order: func(a, b Key) int { return a.CreatedAt.Compare(b.CreatedAt) },
}

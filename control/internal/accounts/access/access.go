// Package access says who is acting, what they may touch, and what they did.
package access

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
)

// Actor is an account, as it stood when its key was checked.
type Actor struct {
	store.Profile
	// Key is the ID of the key that it used, or DashboardKey.
	Key string
	// Session is the hash of a dashboard session's secret.
	Session string
	// Maker is the ID of the key that will count as the maker of what the actor makes: the key
	// that it used, or the one that its session stems from. It is empty if there is none.
	Maker string
	// Scopes are those of its key. With none, it has its whole role.
	Scopes []store.Scope
	// KeyExpiresAt is when its key stops working. It is zero if that is never, and for a session.
	KeyExpiresAt time.Time
}

// DashboardKey stands for a session where the audit log has the ID of a key.
const DashboardKey = "dashboard"

// Job is the actor for work that the server does by itself. No account can have its name.
func Job(name string) Actor {
	return Actor{Profile: store.Profile{Name: "(" + name + ")", Role: store.RoleAdmin}}
}

// IsAdmin reports whether a may do anything. An admin's scoped key administers nothing.
func (a Actor) IsAdmin() bool { return a.Role == store.RoleAdmin && !a.IsScoped() }

// Watches reports whether a may look at the installation itself: its PoPs, modules, certificates and metrics.
func (a Actor) Watches() bool {
	return a.IsAdmin() || a.Role == store.RoleReadOnly && !a.IsScoped()
}

// ChangesAll reports whether a's role reaches every link.
func (a Actor) ChangesAll() bool { return a.Role == store.RoleAdmin || a.Role == store.RoleEditor }

// SeesAll reports whether a may read every owner's links and analytics.
func (a Actor) SeesAll() bool { return a.ChangesAll() || a.Role == store.RoleReadOnly }

// Owners selects the links that a sees: its own and its teams', or else everyone's.
func (a Actor) Owners() store.Owners {
	if a.SeesAll() {
		return nil
	}
	return append(store.Owners{a.ID}, a.Teams...)
}

// Sees reports whether a may read what an account or a team owns.
func (a Actor) Sees(owner store.Account) bool { return a.SeesAll() || a.IsOrIsIn(owner) }

// IsOrIsIn reports whether an owner is a's own account, or one of its teams.
func (a Actor) IsOrIsIn(owner store.Account) bool {
	return a.ID == owner || slices.Contains(a.Teams, owner)
}

// Writes reports whether a's role may change anything.
func (a Actor) Writes() bool { return a.ChangesAll() || a.Role == store.RoleMember }

// ActsFor reports whether a's role may make, change and receive links as an account or a team.
func (a Actor) ActsFor(owner store.Account) bool {
	return a.ChangesAll() || a.Writes() && a.IsOrIsIn(owner)
}

// Changes reports whether a may change the links of an account or a team.
func (a Actor) Changes(owner store.Account) bool { return a.ActsFor(owner) && a.Has(LinksWrite) }

// ManagesKeys reports whether a may make, list and revoke an account's keys.
func (a Actor) ManagesKeys(account store.Account) bool {
	return a.IsAdmin() || a.Writes() && a.ID == account && !a.IsScoped()
}

// KeyExpires reports whether a's key does, and so must make no credential that would work for longer.
func (a Actor) KeyExpires() bool { return !a.KeyExpiresAt.IsZero() }

// MovesLinksOf reports whether a may give another owner to the links of an account or a team that it changes.
// A member cannot take one from a team, whose other members could then neither see it nor get it back.
func (a Actor) MovesLinksOf(owner store.Account) bool { return a.ChangesAll() || a.ID == owner }

// Change is something done to a target. State is the target's JSON form for the
// audit log, which must hold no secret.
type Change[State any] struct {
	Action, Target string
	Before, After  *State
}

// By returns the audit entry for the change.
func (c Change[State]) By(a Actor, now time.Time) store.AuditEntry {
	return store.AuditEntry{At: now, Actor: a.Name, Key: a.Key, Action: c.Action, Target: c.Target, Before: encode(c.Before), After: encode(c.After)}
}

func encode[State any](state *State) json.RawMessage {
	if state == nil {
		return nil
	}
	data, err := json.Marshal(state)
	if err != nil {
		panic(err) // states are plain fields, and their times are checked
	}
	return data
}

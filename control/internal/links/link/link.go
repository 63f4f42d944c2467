package link

import (
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/shared/poplink"
)

// Kind says where a link's code came from. The numbers are stored.
type Kind uint8

// The kinds of code.
const (
	Generated Kind = 0 // the link's ID, permuted
	Alias     Kind = 1
	Random    Kind = 2
)

// Owner is the ID of the account that a link belongs to.
type Owner int64

// Admin is the account that every installation starts with.
const Admin Owner = 1

// Link is a link's whole state. Times are Rounded, and are zero when unset. The CBOR keys are stored.
type Link struct {
	// ID is from the allocator, whatever the kind.
	ID   uint64 `cbor:"1,keyasint"`
	Code string `cbor:"2,keyasint"`
	Kind Kind   `cbor:"3,keyasint,omitzero"`
	// Domain is empty for the default one.
	Domain string `cbor:"17,keyasint,omitzero"`
	Owner  Owner  `cbor:"4,keyasint"`

	CreatedAt time.Time `cbor:"8,keyasint,omitzero"`
	UpdatedAt time.Time `cbor:"9,keyasint,omitzero"`
	DeletedAt time.Time `cbor:"11,keyasint,omitzero"`
	// Version is the number of the link's latest change.
	Version  uint64   `cbor:"12,keyasint,omitzero"`
	Takedown Takedown `cbor:"13,keyasint,omitzero"`
	// Visits counts those that were claimed while there was a limit.
	Visits int `cbor:"16,keyasint,omitzero"`
	// ImportedClicks are those that the link had before it came here. They never change.
	ImportedClicks uint64 `cbor:"19,keyasint,omitzero"`
	// Set is the one that made the link, and may prune it.
	Set Set `cbor:"30,keyasint,omitzero"`
	// OwnerMayRestore is set on a deleted link, unless an admin deleted it over its owner's head.
	OwnerMayRestore bool `cbor:"0,keyasint,omitzero"`

	Settings
}

// Key names the link among those of all domains.
func (l *Link) Key() string { return poplink.Key(l.Domain, l.Code) }

// Label is the same for people: "code" or "domain/code".
func (l *Link) Label() string { return strings.TrimPrefix(l.Key(), "/") }

// Takedown is zero unless an admin has ended the link.
type Takedown struct {
	At     time.Time `cbor:"1,keyasint"`
	Reason string    `cbor:"2,keyasint"`
	Legal  bool      `cbor:"3,keyasint,omitempty"`
}

// HoldPrefix begins the reason of a takedown that a restore has made, to keep a link closed until an admin has seen it.
const HoldPrefix = "Held after a restore: "

// IsHold reports whether a restore made the takedown.
func (t Takedown) IsHold() bool { return strings.HasPrefix(t.Reason, HoldPrefix) }

// State is how a link stands at some time.
type State string

// The states.
const (
	Live      State = "active"
	Expired   State = "expired"
	Deleted   State = "deleted"
	TakenDown State = "taken-down"
	UsedUp    State = "used-up"
)

// State judges the link at a time.
func (l *Link) State(now time.Time) State {
	switch {
	case !l.Takedown.At.IsZero():
		return TakenDown
	case !l.DeletedAt.IsZero():
		return Deleted
	case l.usedUp():
		return UsedUp
	case l.Destination == "", !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt):
		return Expired
	default:
		return Live
	}
}

// Started is false for a link that is waiting for its start, though that is Live.
func (l *Link) Started(now time.Time) bool { return !now.Before(l.StartsAt) }

// Redirects reports whether the link leads anywhere, or will: it is live, or has a fallback.
func (l *Link) Redirects(now time.Time) bool {
	return l.State(now) == Live || l.State(now) == Expired && l.Fallback != ""
}

func (l *Link) usedUp() bool { return l.MaxVisits > 0 && l.Visits >= l.MaxVisits }

// Reusable reports whether Tx.LinksTo finds the link.
func (l *Link) Reusable() bool {
	return l.Destination != "" && l.Takedown.At.IsZero() && l.DeletedAt.IsZero()
}

// DeadAt is when the link died or will, for Links.Sweep. It is zero if a sweep must leave the link alone.
func (l *Link) DeadAt() time.Time {
	switch {
	case l.Destination == "", !l.Takedown.At.IsZero():
		return time.Time{}
	case !l.DeletedAt.IsZero():
		return l.DeletedAt
	case l.Fallback != "":
		return time.Time{}
	default:
		return l.ExpiresAt
	}
}

// Sweep erases what a dead link led to. Its code stays taken, with all that lies beneath it if it owned that.
func (l *Link) Sweep() {
	l.Set = Set{}
	l.Settings = Settings{Tags: l.Tags, RedirectStatus: l.RedirectStatus, ExpiresAt: l.ExpiresAt, ForwardPath: l.ForwardPath, Template: l.Template}
}

// Destinations returns each place that the link can lead to once, its own first.
func (l *Link) Destinations() []string {
	var all []string
	seen := map[string]bool{"": true}
	add := func(destination string) {
		if !seen[destination] {
			seen[destination] = true
			all = append(all, destination)
		}
	}
	add(l.Destination)
	add(l.Fallback)
	for _, rule := range l.Rules {
		for _, variant := range rule.Variants() {
			add(variant.LongURL)
		}
	}
	return all
}

// HasTag ignores letter case.
func (l *Link) HasTag(tag string) bool {
	folded := alias.Fold(tag)
	return slices.ContainsFunc(l.Tags, func(own string) bool { return alias.Fold(own) == folded })
}

// Size is about the bytes of a link's text.
func (l *Link) Size() int {
	size := len(l.Code) + len(l.Destination) + len(l.Title) + len(l.Takedown.Reason) + len(l.Fallback)
	size += len(l.ExternalID) + len(l.Metadata)
	size += len(l.CardTitle) + len(l.CardDescription) + len(l.CardImage)
	for _, tag := range l.Tags {
		size += len(tag)
	}
	for i := range l.Rules {
		size += l.Rules[i].Size()
	}
	return size
}

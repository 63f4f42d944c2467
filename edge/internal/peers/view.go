package peers

import (
	"slices"
	"time"

	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/wire"
)

// Condition is how fit a PoP is for visitors. A lower one is better.
type Condition uint8

// The conditions.
const (
	Healthy Condition = iota
	Draining
	// Behind is a PoP that has lacked for a while what a live peer has.
	Behind
	// Unknown is a PoP that has yet to be asked, or whose release cannot be.
	Unknown
	Loading
	Dead
	Revoked
)

func (c Condition) String() string {
	return [...]string{"healthy", "draining", "behind", "unknown", "loading", "dead", "revoked"}[c]
}

// PoP is one that has public addresses, and how it stands.
type PoP struct {
	wire.Member
	Condition Condition
	Certified keyring.Names
}

// View is the fleet as one PoP sees it. It is never changed, only replaced.
type View struct {
	// PoPs are in order of name, and may include this one.
	PoPs []PoP
	// Isolated says that this PoP hears neither the control plane nor any peer, and cannot tell whose fault that is.
	Isolated bool
	// Revoked says that this PoP has been. Its peers no longer answer it, and its roster will never change.
	Revoked bool
}

// same is for two views of one roster.
func (v *View) same(other *View) bool {
	return v.Isolated == other.Isolated && v.Revoked == other.Revoked && slices.EqualFunc(v.PoPs, other.PoPs, func(a, b PoP) bool {
		return a.Condition == b.Condition && a.Contact == b.Contact && slices.Equal(a.Certified, b.Certified)
	})
}

// record is what is known of one PoP.
type record struct {
	// health is nil until it has answered, which it last did at heardAt.
	health  *wire.Health
	heardAt time.Time
	witness witness
	// asked says that a round of asking has ended, and refused how the last did.
	asked, refused bool
	// behind is judged only when health is fresh, as an old answer would always seem so.
	fresh, behind bool
}

func (r *record) take(result outcome, now time.Time) {
	r.asked = true
	r.refused = result.refused
	if result.health != nil {
		r.health = result.health
		r.heardAt = now
		r.fresh = true
		r.witness = witness{latest: result.milestone, earlier: r.witness.latest}
	}
}

func (r *record) alive(now time.Time) bool {
	return r.health != nil && !r.refused && now.Sub(r.heardAt) < deadAfter
}

func (r *record) condition(placement wire.Placement, now time.Time) Condition {
	switch {
	case !r.asked:
		return Unknown
	case r.health != nil && r.health.Progress.Revoked:
		return Revoked
	case !r.alive(now):
		return Dead
	case !r.health.Progress.Loaded:
		return Loading
	case r.behind:
		return Behind
	case placement.Draining || r.health.Draining:
		return Draining
	default:
		return Healthy
	}
}

func (r *record) describe(member wire.Member, now time.Time) PoP {
	pop := PoP{Member: member, Condition: r.condition(member.Placement, now)}
	if r.health != nil {
		pop.Contact = r.health.Contact
		pop.Certified = r.health.Certified
	}
	return pop
}

// judge decides which of the PoPs that have just answered are behind. Only live PoPs bear witness:
// otherwise the death of the one that was furthest would leave all the others unfit.
func judge(records []*record, now time.Time) {
	all := witnesses{}
	for _, r := range records {
		if r.alive(now) && r.health.Progress.Loaded && !r.health.Progress.Revoked {
			all.add(r.witness, r.health.Progress)
		}
	}
	for _, r := range records {
		if r.fresh {
			r.behind = all.ahead(r.health.Progress)
			r.fresh = false
		}
	}
}

package link

import (
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/wasm/abi"
)

// Record is the part of the link that PoPs hold. That of a link with a password or a
// limit on visits has no card, and no destination but its fallback.
func (l *Link) Record() *poplink.Record {
	guarded := l.PasswordHash != "" || l.MaxVisits > 0
	r := l.record(!guarded)
	if r.State != abi.Live {
		return r
	}
	if !guarded {
		r.Card = l.Card().Bytes()
	}
	if l.HiddenFromOldPoPs() {
		r.Wrap()
	}
	return r
}

// WholeRecord is for one visit that has been admitted.
func (l *Link) WholeRecord() *poplink.Record { return l.record(true) }

func (l *Link) record(whole bool) *poplink.Record {
	r := &poplink.Record{Key: l.Key(), Version: l.Version, ID: l.ID, State: l.deadState(), Flags: flag(l.OwnsPath(), poplink.ForwardsPath)}
	if r.State != abi.Live {
		return r
	}
	r.Flags |= flag(l.HasPassword(), poplink.Password) | flag(l.MaxVisits > 0, poplink.Limited)
	if !l.StartsAt.IsZero() {
		r.StartsAt = l.StartsAt.UnixMilli()
	}
	if l.Owner != Admin {
		r.Owner = uint64(l.Owner)
	}
	if !l.ExpiresAt.IsZero() {
		r.ExpiresAt = l.ExpiresAt.UnixMilli()
	}
	if l.RedirectStatus != DefaultRedirectStatus {
		r.Status = uint16(l.RedirectStatus)
	}
	b := abi.Behaviour{Fallback: []byte(l.Fallback), Template: l.Template}
	if whole {
		r.Destination = []byte(l.Destination)
		r.Flags |= flag(len(l.Rules) > 0, poplink.HasRules)
		b.ForwardQuery = l.ForwardQuery
		b.ForwardPath = l.ForwardPath
		b.MaxAge = uint32(l.CacheSeconds)
		b.Rules = rules.Encode(l.Rules)
	}
	r.Behaviour = b.Bytes()
	return r
}

func (l *Link) deadState() abi.State {
	switch {
	case l.Takedown.Legal:
		return abi.Withheld
	case !l.Takedown.At.IsZero():
		return abi.TakenDown
	case !l.DeletedAt.IsZero():
		return abi.Deleted
	case l.usedUp():
		return abi.UsedUp
	default:
		return abi.Live
	}
}

func flag(set bool, f poplink.Flags) poplink.Flags {
	if set {
		return f
	}
	return 0
}

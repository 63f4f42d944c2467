// Package poplink holds what the control plane and the PoPs both know of a link.
package poplink

import "github.com/edgehop/edgehop/wasm/abi"

// Limits, in bytes.
const (
	MaxDestination = 32 << 10
	MaxCode        = 255
)

// MaxCacheSeconds is the longest that a browser may cache a redirect.
const MaxCacheSeconds = 24 * 60 * 60

// Flags are what a PoP must know of a link before any module does.
type Flags uint8

// The flags.
const (
	// ForwardsPath is set for a template too. It stays on a tombstone, which goes on owning what is beneath it.
	ForwardsPath Flags = 1 << iota
	// Password and Limited links are replicated without their destinations.
	Password
	Limited
	// HasRules has visitors described for the module, and clicks counted by destination.
	HasRules
	// limitedByWrap says that Limited is only Wrap's doing.
	limitedByWrap
)

// Record is a link as it is replicated: all that a redirect needs and no more.
// A deleted link's record is a tombstone, with no destination.
type Record struct {
	// Key is what PoPs find the link by: see the function Key.
	Key string `cbor:"1,keyasint"`
	// Version is the number of the change that gave the link this state.
	Version     uint64    `cbor:"2,keyasint"`
	ID          uint64    `cbor:"3,keyasint"`
	State       abi.State `cbor:"4,keyasint,omitempty"`
	Destination []byte    `cbor:"5,keyasint,omitempty"`
	ExpiresAt   int64     `cbor:"6,keyasint,omitempty"` // Unix milliseconds; 0 is never
	Status      uint16    `cbor:"7,keyasint,omitempty"` // 0 is 302
	// Owner is passed back with each click. It is 0 for the built-in admin.
	Owner     uint64 `cbor:"8,keyasint,omitempty"`
	Flags     Flags  `cbor:"9,keyasint,omitempty"`
	StartsAt  int64  `cbor:"10,keyasint,omitempty"` // Unix milliseconds
	Behaviour []byte `cbor:"11,keyasint,omitempty"` // an abi.Behaviour
	// Card is a Card's bytes. A link with a password or a limit on visits has none.
	Card []byte `cbor:"12,keyasint,omitempty"`
	// Wrapped, if not empty, stands in for the destination and the behaviour: see Wrap.
	Wrapped []byte `cbor:"13,keyasint,omitempty"`
}

// StateAt is the State for a module, at a time in Unix milliseconds.
func (r *Record) StateAt(now int64) abi.State {
	if r.State == abi.Live && now < r.StartsAt {
		return abi.Scheduled
	}
	return r.State
}

// Guarded reports whether a visit at that time needs the control plane's permission.
func (r *Record) Guarded(now int64) bool {
	return r.Flags&(Password|Limited) != 0 && len(r.Destination) == 0 && r.StateAt(now) == abi.Live && (r.ExpiresAt == 0 || now < r.ExpiresAt)
}

// CopyFrom makes r a copy of src that shares no bytes with it. It reuses r's
// buffers, so a long-lived r allocates nothing.
func (r *Record) CopyFrom(src *Record) {
	destination := r.Destination[:0]
	behaviour := r.Behaviour[:0]
	card := r.Card[:0]
	wrapped := r.Wrapped[:0]
	*r = *src
	r.Destination = append(destination, src.Destination...) //nolint:gocritic // the buffers are r's own
	r.Behaviour = append(behaviour, src.Behaviour...)       //nolint:gocritic // the buffers are r's own
	r.Card = append(card, src.Card...)                      //nolint:gocritic // the buffers are r's own
	r.Wrapped = append(wrapped, src.Wrapped...)             //nolint:gocritic // the buffers are r's own
}

// Weight estimates the bytes of memory that holding r in a map costs.
func (r *Record) Weight() int {
	const overhead = 208
	return overhead + len(r.Key) + len(r.Destination) + len(r.Behaviour) + len(r.Card) + len(r.Wrapped)
}

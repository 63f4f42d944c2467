package poplink

import (
	"encoding/binary"

	"github.com/edgehop/edgehop/wasm/abi"
)

// wrappedHead is the size of what Record.Wrapped begins with: an i64 expiry, and the u32 length of
// the destination. The destination follows, and then the behaviour.
const wrappedHead = 12

// Wrap hides a live link from PoPs that would serve it wrongly. To them it is a link with a limit on
// visits, so they ask the control plane at each visit. So does any PoP whose copy has lost Wrapped.
func (r *Record) Wrap() {
	r.Wrapped = binary.LittleEndian.AppendUint64(nil, uint64(r.ExpiresAt))
	r.Wrapped = binary.LittleEndian.AppendUint32(r.Wrapped, uint32(len(r.Destination)))
	r.Wrapped = append(r.Wrapped, r.Destination...)
	r.Wrapped = append(r.Wrapped, r.Behaviour...)
	if len(abi.ReadBehaviour(r.Behaviour).Fallback) > 0 {
		r.ExpiresAt = 0 // or they would say 410 in place of the fallback
	}
	r.Destination = nil
	r.Behaviour = nil
	if r.Flags&Limited == 0 {
		r.Flags |= Limited | limitedByWrap
	}
}

// Unwrap undoes Wrap, and does nothing to any other record. It reuses r's buffers.
func (r *Record) Unwrap() {
	if len(r.Wrapped) >= wrappedHead {
		r.unwrap()
	}
}

func (r *Record) unwrap() {
	body := r.Wrapped[wrappedHead:]
	length := uint64(binary.LittleEndian.Uint32(r.Wrapped[8:]))
	if length > uint64(len(body)) {
		return
	}
	r.ExpiresAt = int64(binary.LittleEndian.Uint64(r.Wrapped))
	r.Destination = append(r.Destination[:0], body[:length]...)
	r.Behaviour = append(r.Behaviour[:0], body[length:]...)
	r.Flags = r.Flags.Unwrapped()
	r.Wrapped = r.Wrapped[:0]
}

// Unwrapped returns the flags as they were before any Wrap.
func (f Flags) Unwrapped() Flags {
	if f&limitedByWrap != 0 {
		return f &^ (Limited | limitedByWrap)
	}
	return f
}

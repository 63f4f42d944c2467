package snapshot

import (
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/wasm/abi"
)

// CBOR major types.
const (
	majorUint     = 0
	majorNegative = 1
	majorBytes    = 2
	majorText     = 3
	majorMap      = 5
)

// The keys of poplink.Record.
const (
	fieldKey = iota + 1
	fieldVersion
	fieldID
	fieldState
	fieldDestination
	fieldExpiresAt
	fieldStatus
	fieldOwner
	fieldFlags
	fieldStartsAt
	fieldBehaviour
	fieldCard
	fieldWrapped
)

// readEntry reads the poplink.Record at the start of data, in place: key and
// r.Destination point into data, and r.Key is left empty. It stands in for the
// CBOR library because it runs on every redirect, where nothing may allocate.
func readEntry(data []byte, r *poplink.Record) (key, rest []byte, ok bool) {
	*r = poplink.Record{}
	c := cursor{data: data}
	for fields := c.head(majorMap, math.MaxUint8); fields > 0 && !c.failed; fields-- {
		switch c.key() {
		case fieldKey:
			key = c.bytes(majorText)
		case fieldVersion:
			r.Version = c.head(majorUint, math.MaxUint64)
		case fieldID:
			r.ID = c.head(majorUint, math.MaxUint64)
		case fieldState:
			r.State = abi.State(c.head(majorUint, math.MaxUint8))
		case fieldDestination:
			r.Destination = c.bytes(majorBytes)
		case fieldExpiresAt:
			r.ExpiresAt = c.signed()
		case fieldStatus:
			r.Status = uint16(c.head(majorUint, math.MaxUint16))
		case fieldOwner:
			r.Owner = c.head(majorUint, math.MaxUint64)
		case fieldFlags:
			r.Flags = poplink.Flags(c.head(majorUint, math.MaxUint8))
		case fieldStartsAt:
			r.StartsAt = c.signed()
		case fieldBehaviour:
			r.Behaviour = c.bytes(majorBytes)
		case fieldCard:
			r.Card = c.bytes(majorBytes)
		case fieldWrapped:
			r.Wrapped = c.bytes(majorBytes)
		default:
			c.skip()
		}
	}
	return key, c.data, !c.failed
}

// cursor reads CBOR items. What it returns after a failure means nothing.
type cursor struct {
	data   []byte
	failed bool
}

// key reads a field's number, which is nearly always one byte.
func (c *cursor) key() uint64 {
	if len(c.data) == 0 || c.data[0] >= 24 {
		return c.head(majorUint, math.MaxUint8)
	}
	key := c.data[0]
	c.data = c.data[1:]
	return uint64(key)
}

// head reads the number that opens an item: its value, or its length.
func (c *cursor) head(major byte, limit uint64) uint64 {
	if len(c.data) == 0 || c.data[0]>>5 != major {
		c.failed = true
		return 0
	}
	n := uint64(c.data[0] & 31)
	size := 1
	if n >= 24 {
		size += 1 << (n - 24)
		if n > 27 || len(c.data) < size {
			c.failed = true
			return 0
		}
		n = 0
		for _, b := range c.data[1:size] {
			n = n<<8 | uint64(b)
		}
	}
	c.data = c.data[size:]
	c.failed = c.failed || n > limit
	return n
}

func (c *cursor) signed() int64 {
	if len(c.data) > 0 && c.data[0]>>5 == majorNegative {
		return -1 - int64(c.head(majorNegative, math.MaxInt64))
	}
	return int64(c.head(majorUint, math.MaxInt64))
}

func (c *cursor) bytes(major byte) []byte {
	n := c.head(major, math.MaxUint32)
	if n > uint64(len(c.data)) {
		c.failed = true
		return nil
	}
	value := c.data[:n]
	c.data = c.data[n:]
	return value
}

// skip passes over a field that a later release added.
func (c *cursor) skip() {
	rest, err := cbor.UnmarshalFirst(c.data, new(cbor.RawMessage))
	c.data = rest
	c.failed = c.failed || err != nil
}

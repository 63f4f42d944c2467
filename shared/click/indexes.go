package click

import "math"

// indexes is a column of places in a table of values.
type indexes []uint16

// The first bytes of CBOR's numbers. An array's length has the same, with arrayType added.
const (
	largestInline = 23
	oneByte       = 0x18
	twoBytes      = 0x19
	arrayType     = 0x80
)

// IsZero has an empty column left out.
func (column indexes) IsZero() bool { return len(column) == 0 }

// MarshalCBOR gives the array that the library would, without its reflection on each element. A column has at most MaxClicks.
func (column indexes) MarshalCBOR() ([]byte, error) {
	data := appendNumber(make([]byte, 0, indexBytes+len(column)), uint16(len(column)))
	data[0] |= arrayType
	for _, index := range column {
		data = appendNumber(data, index)
	}
	return data, nil
}

func appendNumber(data []byte, n uint16) []byte {
	switch {
	case n <= largestInline:
		return append(data, byte(n))
	case n <= math.MaxUint8:
		return append(data, oneByte, byte(n))
	default:
		return append(data, twoBytes, byte(n>>8), byte(n))
	}
}

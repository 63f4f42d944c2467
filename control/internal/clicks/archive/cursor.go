package archive

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/shared/click"
)

const cursorVersion = 1

// cursor is before the clicks from its place on, less the first few in that very place.
type cursor struct {
	scan.Place
	passed int64
}

// String is a version, four varints, and a checksum that tells a cursor that was cut short from an earlier one.
func (c cursor) String() string {
	data := []byte{cursorVersion}
	for _, number := range []int64{c.Delivery, c.Time, c.Link, c.passed} {
		data = binary.AppendUvarint(data, uint64(number))
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

func parseCursor(text string) (cursor, error) {
	var c cursor
	if text == "" {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(data) == 0 {
		return c, ErrCursor
	}
	data = data[1:]
	for _, field := range []*int64{&c.Delivery, &c.Time, &c.Link, &c.passed} {
		number, size := binary.Uvarint(data)
		if size <= 0 || number >= 1<<62 {
			return cursor{}, ErrCursor
		}
		*field = int64(number)
		data = data[size:]
	}
	if c.String() != text || c.passed > click.MaxClicks {
		return cursor{}, ErrCursor
	}
	return c, nil
}

// after returns the cursor that follows the next click, which is in a place.
func (c cursor) after(p scan.Place) cursor {
	if p == c.Place {
		return cursor{p, c.passed + 1}
	}
	return cursor{p, 1}
}

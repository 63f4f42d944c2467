// Package geoiptest makes small mmdb files for tests.
package geoiptest

import (
	"encoding/binary"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

// Value is an encoded value of the format.
type Value string

// Text encodes a string of under 29 bytes.
func Text(text string) Value { return Value([]byte{0x40 | byte(len(text))}) + Value(text) }

// Number encodes a double.
func Number(n float64) Value {
	return Value(binary.BigEndian.AppendUint64([]byte{0x68}, math.Float64bits(n)))
}

// List encodes an array of one.
func List(item Value) Value { return "\x01\x04" + item }

// Fields is a map, before it is encoded.
type Fields map[string]Value

// Map encodes fields.
func Map(fields Fields) Value {
	out := Value([]byte{0xe0 | byte(len(fields))})
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		out += Text(name) + fields[name]
	}
	return out
}

// City is a record in MaxMind's layout.
func City(country, region, city string) Fields {
	named := func(name string) Value { return Map(Fields{"names": Map(Fields{"en": Text(name)})}) }
	return Fields{"country": Map(Fields{"iso_code": Text(country)}), "subdivisions": List(named(region)), "city": named(city)}
}

// Database returns an IPv4 file in which 0.0.0.0/1, and so loopback, has one record.
func Database(record Fields) []byte {
	const oneNode = "\x00\x00\x11\x00\x00\x01"
	metadata := Map(Fields{
		"node_count": "\xc1\x01", "record_size": "\xa1\x18", "ip_version": "\xa1\x04", "binary_format_major_version": "\xa1\x02", "database_type": Text("Tiny"),
	})
	return []byte(oneNode + strings.Repeat("\x00", 16) + string(Map(record)) + "\xab\xcd\xefMaxMind.com" + string(metadata))
}

// File writes data to a temporary file, and returns its path.
func File(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "places.mmdb")
	testkit.OK(t, os.WriteFile(path, data, 0o600))
	return path
}

package placeholder_test

import (
	"bytes"
	"testing"

	"github.com/edgehop/edgehop/wasm/placeholder"
)

// delimiters change the meaning of what follows them, or cannot be in a header.
const delimiters = "?#\\ \t\r\n\x00"

func FuzzFillingAddsNoDelimiterAndKeepsToItsLimit(f *testing.F) {
	f.Add([]byte("https://t.example/{path}?q={1}#{2}"), []byte("/a?b/#c\\\r\n"))
	f.Add([]byte("tel:{1}{path"), []byte("//%2"))
	f.Add([]byte("{{9}}"), []byte(""))
	f.Fuzz(func(t *testing.T, destination, path []byte) {
		const limit = 200
		filled, err := placeholder.Fill(nil, destination, path, limit)
		if err != nil {
			return
		}
		if len(filled) > limit || !bytes.HasPrefix(filled, destination[:placeholder.Fixed(destination)]) {
			t.Fatalf("%q with %q gave %q, which is too long or has another start", destination, path, filled)
		}
		if !placeholder.In(destination) && !bytes.Equal(filled, destination) {
			t.Fatalf("%q has no placeholder, and became %q", destination, filled)
		}
		for _, c := range []byte(delimiters) {
			if bytes.Count(filled, []byte{c}) != bytes.Count(destination, []byte{c}) {
				t.Fatalf("%q with %q gave %q, which has gained or lost a %q", destination, path, filled, c)
			}
		}
	})
}

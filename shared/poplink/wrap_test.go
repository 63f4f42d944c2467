package poplink_test

import (
	"bytes"
	"testing"

	"github.com/edgehop/edgehop/shared/poplink"
)

func FuzzUnwrapUndoesWrapAndTakesAnyBytes(f *testing.F) {
	f.Add([]byte("myapp://open"), []byte("\x04\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00x"), int64(7), true)
	f.Add([]byte{}, []byte("12345678\xff\xff\xff\xff"), int64(0), false)
	f.Fuzz(func(t *testing.T, destination, behaviour []byte, expiry int64, limited bool) {
		damaged := poplink.Record{Wrapped: bytes.Clone(behaviour)}
		damaged.Unwrap()

		flags := poplink.ForwardsPath
		if limited {
			flags |= poplink.Limited
		}
		r := poplink.Record{Destination: destination, Behaviour: behaviour, ExpiresAt: expiry, Flags: flags}
		r.Wrap()
		if len(r.Destination) > 0 || r.Flags&poplink.Limited == 0 {
			t.Fatalf("an older PoP could serve %+v", r)
		}
		r.Unwrap()
		if !bytes.Equal(r.Destination, destination) || !bytes.Equal(r.Behaviour, behaviour) || r.ExpiresAt != expiry || r.Flags != flags {
			t.Fatalf("it came back as %+v", r)
		}
	})
}

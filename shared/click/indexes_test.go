package click

import (
	"bytes"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAColumnIsEncodedAsTheLibraryWould(t *testing.T) {
	for _, length := range []int{0, 23, 24, 255, 256, MaxClicks} {
		column := make([]uint16, length)
		for i := range column {
			column[i] = uint16(i)
		}
		if !bytes.Equal(testkit.Must(cbor.Marshal(indexes(column))), testkit.Must(cbor.Marshal(column))) {
			t.Errorf("a column of %d differs", length)
		}
	}
}

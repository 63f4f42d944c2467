package link_test

import (
	"encoding/hex"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/testkit"
)

func plainLink() link.Link {
	l := link.Link{ID: 7, Code: "menu", Owner: link.Admin, Version: 9, Settings: link.Defaults()}
	l.Destination = "https://e.example/"
	return l
}

func TestAPlainLinksSnapshotEntryIsAsTheFirstReleaseWroteIt(t *testing.T) {
	const released = "a4" + "01646d656e75" + "0209" + "0307" + "055268747470733a2f2f652e6578616d706c652f"
	l := plainLink()
	testkit.Equal(t, hex.EncodeToString(testkit.Must(cbor.Marshal(l.Record()))), released)
}

func TestAWrappedRecordIsReadAsItWasStored(t *testing.T) {
	const stored = "a6" + "01646d656e75" + "0209" + "0307" + "0915" + "0c43540a0a" +
		"0d582a" + "0000000000000000" + "12000000" + "68747470733a2f2f652e6578616d706c652f" + "040000000000000000000000"
	var record poplink.Record
	testkit.OK(t, cbor.Unmarshal(testkit.Must(hex.DecodeString(stored)), &record))
	l := plainLink()
	l.Template = true
	l.CardTitle = "T"
	testkit.Equal(t, &record, l.Record())

	if !record.Guarded(0) {
		t.Error("a PoP that cannot unwrap it would not ask")
	}
	record.Unwrap()
	whole := l.WholeRecord()
	testkit.Equal(t, record.Flags, whole.Flags)
	testkit.Equal(t, record.Destination, whole.Destination)
	testkit.Equal(t, record.Behaviour, whole.Behaviour)
	testkit.Equal(t, poplink.ReadCard(record.Card), poplink.Card{Title: "T"})
}

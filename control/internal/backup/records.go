package backup

import (
	"cmp"
	"crypto/sha256"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// kind numbers the records whose body is a T, in CBOR. The numbers are stored, and so are
// the names of T's fields where it has no CBOR keys: the file in testdata holds both still.
type kind[T any] uint8

const (
	openingKind  kind[opening]          = 1
	closingKind  kind[closing]          = 2
	counterKind  kind[store.Counter]    = 4
	linkKind     kind[link.Link]        = 5 // less its Version
	auditKind    kind[store.AuditEntry] = 8 // less its ID
	rollupKind   kind[linkRollup]       = 21
	totalKind    kind[linkTotal]        = 22
	deliveryKind kind[store.Delivery]   = 23 // with its ID from format 3 on, by which the archive knows its clicks
	intakeKind   kind[intake]           = 24
	documentKind kind[store.Document]   = 25
	pieceKind    kind[piece]            = 26

	kinds = 27
)

// noun names a kind's records for people.
func noun(k uint8) string {
	return cmp.Or([kinds]string{
		counterKind: "counter", linkKind: "links", auditKind: "audit entries", rollupKind: "rollups of clicks",
		totalKind: "totals of clicks", deliveryKind: "batches of clicks", intakeKind: "PoPs' last batches",
		pieceKind: "archive of clicks",
	}[k], "settings")
}

type opening struct {
	BeganAt time.Time `cbor:"1,keyasint"`
	Release string    `cbor:"2,keyasint"`
}

type closing struct {
	// Sum is the SHA-256 of every record before this one.
	Sum [sha256.Size]byte `cbor:"1,keyasint"`
}

type linkRollup struct {
	Link   uint64 `cbor:"1,keyasint"`
	Day    int64  `cbor:"2,keyasint"`
	Slot   int    `cbor:"3,keyasint"`
	People uint64 `cbor:"4,keyasint,omitempty"`
	Bots   uint64 `cbor:"5,keyasint,omitempty"`
	Detail []byte `cbor:"6,keyasint"`
}

type linkTotal struct {
	Link   uint64         `cbor:"1,keyasint"`
	People uint64         `cbor:"2,keyasint,omitempty"`
	Bots   uint64         `cbor:"3,keyasint,omitempty"`
	First  rollup.Quarter `cbor:"4,keyasint"`
	Heat   rollup.Heat    `cbor:"5,keyasint"`
}

// intake is what the inbox remembers of the batches that it has taken.
type intake struct {
	Boots   []store.Boot      `cbor:"1,keyasint"`
	Dropped map[string]uint64 `cbor:"2,keyasint"`
}

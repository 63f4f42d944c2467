package store

import "time"

// UnknownCode is a code that visitors have asked for, and that no link had.
type UnknownCode struct {
	// Key is as a link's would be.
	Key         string    `cbor:"1,keyasint"`
	Requests    uint64    `cbor:"2,keyasint"`
	LastAskedAt time.Time `cbor:"3,keyasint"`
	// Weight is Requests with the older ones counting for less, as it stood at LastAskedAt.
	Weight float64 `cbor:"4,keyasint"`
}

// UnknownCodes has one value, the whole list. It is what strangers typed, and so is in no backup.
var UnknownCodes = Collection[[]UnknownCode]{Kind: Transient + "unknown-codes"}

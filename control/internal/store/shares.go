package store

import "time"

// Share lets whoever has its secret read one report, as its account would see it.
type Share struct {
	// ID is the beginning of SecretHash, in hexadecimal.
	ID         string
	SecretHash []byte
	Name       string
	Account    Account
	// MadeBy is the ID of the key that it is revoked with, if any.
	MadeBy    string
	CreatedAt time.Time

	// Domain and Code name the link, in a report on one.
	Domain, Code string
	// Filters are the parameters of a URL's query.
	Filters string
	// Range is a period that moves with the clock, or empty for the dates From and To.
	Range, From, To string
	Zone            string
}

// Shares are kept by their IDs.
var Shares = Collection[Share]{Kind: "share", KeyOf: func(s Share) string { return s.ID }}

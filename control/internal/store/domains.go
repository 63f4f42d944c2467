package store

import "time"

// Domain is a host with links of its own.
type Domain struct {
	// Name is the host, in lower-case ASCII. It is empty for the default domain,
	// which is stored only once it has settings.
	Name string
	// Origin begins its short URLs. The default domain's is not stored.
	Origin string
	// RootURL and NotFoundURL, if not empty, are where "/" and unknown codes lead.
	RootURL, NotFoundURL string
	CreatedAt            time.Time
	// AliasOf, if not empty, says whose links this host answers.
	AliasOf string
	// Teams, if there are any, are those whose members may make links on it.
	Teams []Account `cbor:",omitempty"`
}

// Domains are kept by name.
var Domains = Collection[Domain]{Kind: "domain", KeyOf: func(d Domain) string { return d.Name }}

package store

import (
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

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
	// RootStatus and NotFoundStatus are 301, or 0 for 302.
	RootStatus, NotFoundStatus int
	// BrandName and BrandColor, which is "#rrggbb", are for the pages that visitors see.
	BrandName, BrandColor string
}

// Domains are kept by name.
var Domains = Collection[Domain]{Kind: "domain", KeyOf: func(d Domain) string { return d.Name }}

// DomainFile is a file that PoPs serve for a domain.
type DomainFile struct {
	// Domain is the Name of a domain or an alias.
	Domain    string
	Name      wire.DomainFileName
	MediaType string
	Data      []byte
	UpdatedAt time.Time
}

// Key is the file's in DomainFiles.
func (f DomainFile) Key() string { return f.Domain + "/" + string(f.Name) }

// DomainFiles are listed by domain, and then by name.
var DomainFiles = Collection[DomainFile]{Kind: "domain-file", KeyOf: DomainFile.Key}

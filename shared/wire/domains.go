package wire

import (
	"hash/fnv"

	"github.com/edgehop/edgehop/shared/scheme"
)

// Domains is the file of AssetDomains.
type Domains struct {
	// DefaultHost is the base URL's.
	DefaultHost string `cbor:"1,keyasint"`
	// Zones are for PoPs that answer DNS.
	Zones Zones `cbor:"20,keyasint,omitzero"`
	// List is in order of name, and so begins with the default domain.
	List []Domain `cbor:"2,keyasint"`
	// Schemes are those that redirects may have beside http and https.
	Schemes scheme.Set `cbor:"3,keyasint,omitempty"`
	// HasFiles says that AssetDomainFiles is not empty, so a PoP that lacks it cannot say 404 for a file.
	HasFiles bool `cbor:"4,keyasint,omitempty"`
}

// Domain is a host with links of its own, or an alias of one.
type Domain struct {
	// Name is empty for the default domain.
	Name string `cbor:"1,keyasint,omitempty"`
	// Root and NotFound, if not empty, are where "/" and unknown codes lead.
	Root     string `cbor:"2,keyasint,omitempty"`
	NotFound string `cbor:"3,keyasint,omitempty"`
	// AliasOf, if not nil, is the Name of the domain whose links this host answers. A PoP that does
	// not read it holds no link under this Name, asks, and is told that the key is Respelled.
	AliasOf *string `cbor:"4,keyasint,omitempty"`
	// NotFoundTemplate takes the place of a NotFound that has placeholders. A PoP that does not read it says 404.
	NotFoundTemplate string `cbor:"5,keyasint,omitempty"`
	// RootStatus and NotFoundStatus are 0 for 302.
	RootStatus     uint16 `cbor:"6,keyasint,omitempty"`
	NotFoundStatus uint16 `cbor:"7,keyasint,omitempty"`
	// BrandName and BrandColor, which is "#rrggbb", are for the pages that visitors see.
	BrandName  string `cbor:"8,keyasint,omitempty"`
	BrandColor string `cbor:"9,keyasint,omitempty"`
}

// Digest stands for the set of names. It is 0 if there is only the default domain.
func (d *Domains) Digest() (digest uint64) {
	for _, domain := range d.List {
		if domain.Name != "" {
			hash := fnv.New64a()
			hash.Write([]byte(domain.Name))
			digest += hash.Sum64()
		}
	}
	return digest
}

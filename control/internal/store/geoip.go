package store

import (
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

// GeoIP is the fleet's database of places, and where it comes from.
type GeoIP struct {
	// File is nil if there is none.
	File *GeoIPFile
	// Subscription is nil unless the file is fetched.
	Subscription *GeoIPSubscription
	// Retired is the ID of the file before, whose pieces are kept a while for a backup that is reading them.
	Retired   uint64
	ChangedAt time.Time
}

// GeoIPFile describes an mmdb file.
type GeoIPFile struct {
	// ID is when its storing began, in Unix microseconds.
	ID      uint64
	Hash    wire.Hash
	Size    int64
	Type    string
	BuiltAt time.Time
	Cities  bool
}

// GeoIPSubscription is where and how often the file is fetched, and how that has gone.
type GeoIPSubscription struct {
	// URL may hold a secret.
	URL     string
	Refresh time.Duration
	// ETag and LastModified came with the file that is in use.
	ETag, LastModified string
	CheckedAt          time.Time
	// Failure is why the last try failed, and Failures counts those in a row.
	Failure  string
	Failures int
}

// GeoIPs has at most one value.
var GeoIPs = Collection[GeoIP]{Kind: "geoip"}

// GeoIPPiece is PartBytes of a file, compressed with zstd, as its only part. Each is a document
// of its own, so that neither a transaction nor a backup ever holds the whole file.
type GeoIPPiece struct {
	File  uint64
	Place int
}

// GeoIPPieces are kept by file and place.
var GeoIPPieces = Collection[GeoIPPiece]{
	Kind:  Large + "geoip-piece",
	KeyOf: func(p GeoIPPiece) string { return NumberKey(p.File) + "." + NumberKey(int64(p.Place)) },
}

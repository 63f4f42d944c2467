package wire

// AssetGeoIP is an mmdb file. Only a PoP with FleetGeoIP fetches it.
const AssetGeoIP AssetName = "geoip"

// GeoIPUse says which database a PoP looks addresses up in.
type GeoIPUse uint8

// The uses.
const (
	// UnknownGeoIP is from a release that takes no database from the control plane.
	UnknownGeoIP GeoIPUse = iota
	FleetGeoIP
	OwnGeoIP
)

// Locating is how a PoP learns where visitors are.
type Locating struct {
	GeoIP GeoIPUse `cbor:"1,keyasint,omitempty"`
	// Header says that a proxy names the country.
	Header bool `cbor:"2,keyasint,omitempty"`
}

// TopicVisitorKeys carries the VisitorKeys that a PoP has. The reply is those that it is to use.
const TopicVisitorKeys Topic = "visitorkeys"

// VisitorKeys is the state of package visitorkey. It is a secret, and is never in the feed or an asset.
type VisitorKeys struct {
	Today    VisitorKey `cbor:"1,keyasint,omitzero"`
	NextWeek VisitorKey `cbor:"2,keyasint,omitzero"`
	// Now is the leader's clock in a reply, in Unix milliseconds.
	Now int64 `cbor:"3,keyasint,omitempty"`
}

// VisitorKey is the key of one day. The zero VisitorKey is none.
type VisitorKey struct {
	// Day counts UTC days from 1970.
	Day    uint16   `cbor:"1,keyasint"`
	Secret [32]byte `cbor:"2,keyasint"`
	// Drawn is when the week's first key was made, in Unix milliseconds. It is 0 if that was derived from an earlier week's.
	Drawn int64 `cbor:"3,keyasint,omitempty"`
}

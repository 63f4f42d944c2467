package wire

import (
	"net/netip"
	"strings"

	"github.com/edgehop/edgehop/shared/earth"
)

// AssetRoster is an encoded Roster. There is none until some PoP has a Placement.
const AssetRoster AssetName = "roster"

// Roster is the file of AssetRoster: every PoP that has joined and is not revoked, by name.
type Roster struct {
	Members []Member `cbor:"1,keyasint,omitempty"`
}

// Member is a PoP, as its peers know it.
type Member struct {
	Name      string    `cbor:"1,keyasint"`
	Placement Placement `cbor:"2,keyasint,omitzero"`
	// Contact is zero for a PoP of a release that answers no questions about its health.
	Contact Contact `cbor:"3,keyasint,omitzero"`
}

// Placement is what an admin says of a PoP. The keys are stored.
type Placement struct {
	// Addresses are the IP addresses at which visitors reach it. With none it is never named in DNS.
	Addresses []string     `cbor:"1,keyasint,omitempty"`
	Location  *earth.Point `cbor:"2,keyasint,omitempty"`
	Draining  bool         `cbor:"3,keyasint,omitempty"`
}

// IPs returns the Addresses, parsed.
func (p Placement) IPs() (ips []netip.Addr) {
	for _, text := range p.Addresses {
		if ip, err := netip.ParseAddr(text); err == nil {
			ips = append(ips, ip)
		}
	}
	return ips
}

// Contact is what a PoP says of how to reach it. A port is 0 if nothing listens. The keys are stored.
type Contact struct {
	// Key is an X25519 public key, from which each pair of PoPs derives a secret.
	Key [32]byte `cbor:"1,keyasint"`
	// Host is the address that HTTPPort is bound to, or empty for all of the machine's.
	Host      string `cbor:"2,keyasint,omitempty"`
	HTTPPort  uint16 `cbor:"3,keyasint,omitempty"`
	TLSPort   uint16 `cbor:"4,keyasint,omitempty"`
	HTTP3Port uint16 `cbor:"5,keyasint,omitempty"`
	DNSPort   uint16 `cbor:"6,keyasint,omitempty"`
}

// MaxListed bounds each list in a Steering.
const MaxListed = 10

// Steering is the part of a Status that is about serving the public.
type Steering struct {
	Contact Contact `cbor:"1,keyasint"`
	// Clock is the PoP's time, in Unix milliseconds.
	Clock int64 `cbor:"2,keyasint"`
	// GeoIP says that it has such a file, its own or the fleet's.
	GeoIP bool `cbor:"3,keyasint,omitempty"`
	// Unheard are peers that do not answer it.
	Unheard []string `cbor:"4,keyasint,omitempty"`
	// Uncertified are short domains that it has no valid certificate for.
	Uncertified []string `cbor:"5,keyasint,omitempty"`
}

// Zones is what PoPs answer DNS for.
type Zones struct {
	// Steering, if not empty, is the name that short domains point at by CNAME.
	Steering string `cbor:"1,keyasint,omitempty"`
	// Domains are the short domains and their aliases, but for those that are IP addresses.
	Domains []Zone `cbor:"2,keyasint,omitempty"`
}

// Zone is a short domain, in case it is delegated to the PoPs.
type Zone struct {
	Name string `cbor:"1,keyasint"`
	// HTTPS says that its short links begin with https.
	HTTPS bool `cbor:"2,keyasint,omitempty"`
	// Records are for package zonefile.
	Records string `cbor:"3,keyasint,omitempty"`
}

// MaxNameServers bounds the NS records of a zone. They name the first PoPs that answer DNS, by name.
const MaxNameServers = 13

// PoPHost is the name of one PoP within a zone. NS records lead to it.
func PoPHost(pop, zone string) string {
	return strings.TrimRight(strings.ReplaceAll(strings.ToLower(pop), "_", "-"), "-") + ".pop." + zone
}

// HealthQuestion is what one PoP asks another each second. The reply is a Health.
type HealthQuestion struct {
	// Certified is the CertifiedDigest of the last reply.
	Certified uint64 `cbor:"1,keyasint,omitempty"`
}

// Health is how a PoP stands.
type Health struct {
	Progress Progress `cbor:"1,keyasint"`
	// Proof shows how far the PoP had come a little while ago, so that a peer that lacks it has more than a brief lag.
	Proof    Proof   `cbor:"2,keyasint,omitzero"`
	Draining bool    `cbor:"3,keyasint,omitempty"`
	Contact  Contact `cbor:"4,keyasint"`
	// Certified are the names in its valid certificates. They are left out if the question had their digest.
	Certified       []string `cbor:"5,keyasint,omitempty"`
	CertifiedDigest uint64   `cbor:"6,keyasint,omitempty"`
}

// Progress is what a PoP serves.
type Progress struct {
	Position Position `cbor:"1,keyasint"`
	// At is the time of its checkpoint, which is all that orders positions of different terms.
	At     int64   `cbor:"2,keyasint,omitempty"`
	Assets []Asset `cbor:"3,keyasint,omitempty"`
	// Loaded says that it has a snapshot and the blocklist, and Following that it hears the feed.
	Loaded    bool `cbor:"4,keyasint,omitempty"`
	Following bool `cbor:"5,keyasint,omitempty"`
	Revoked   bool `cbor:"6,keyasint,omitempty"`
}

// Proof is what the control plane has signed, so that no PoP can claim a lead that it does not have.
type Proof struct {
	Checkpoint *Checkpoint `cbor:"1,keyasint,omitempty"`
	// Heartbeat is a sealed Batch with no events, for its assets.
	Heartbeat []byte `cbor:"2,keyasint,omitempty"`
}

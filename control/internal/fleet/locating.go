package fleet

import (
	"maps"
	"slices"

	"github.com/edgehop/edgehop/shared/wire"
)

// LocatesItself reports whether some PoP has a GeoIP database of its own, or a proxy that names countries.
// One of a release that does not say is taken to have, so that nobody is told to add what may be there.
func (f *Fleet) LocatesItself() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.pops {
		if !p.latest.at.IsZero() && (p.latest.Locating.Header || p.latest.Locating.GeoIP != wire.FleetGeoIP) {
			return true
		}
	}
	return false
}

// passesOver reports whether a PoP has said that it does not take an asset.
func (p *pop) passesOver(asset wire.AssetName) bool {
	return asset == wire.AssetGeoIP && !p.latest.at.IsZero() && p.latest.Locating.GeoIP != wire.FleetGeoIP
}

// GeoIPStanding is how a PoP stands to the fleet's GeoIP database.
type GeoIPStanding string

// The standings.
const (
	GeoIPCurrent GeoIPStanding = "current"
	GeoIPPending GeoIPStanding = "pending"
	GeoIPNone    GeoIPStanding = "none"
	GeoIPOwn     GeoIPStanding = "own"
	// GeoIPUnsupported is a PoP of a release that takes no database from the control plane.
	GeoIPUnsupported GeoIPStanding = "unsupported"
)

// PoPGeoIP is where one PoP's places come from.
type PoPGeoIP struct {
	Name      string
	Connected bool
	Database  GeoIPStanding
	// Header says that a proxy names the country.
	Header bool
}

// GeoIP says how each PoP that has joined stands to the asset that is on offer, by name.
func (f *Fleet) GeoIP(offered wire.Asset) (pops []PoPGeoIP) {
	now := f.config.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(f.pops)) {
		if p := f.pops[name]; p.joined() {
			pops = append(pops, PoPGeoIP{Name: name, Connected: p.connected(now), Database: p.geoIPStanding(offered), Header: p.latest.Locating.Header})
		}
	}
	return pops
}

func (p *pop) geoIPStanding(offered wire.Asset) GeoIPStanding {
	holds := slices.ContainsFunc(p.latest.Assets, func(held wire.Asset) bool { return held.Name == wire.AssetGeoIP && held.Hash == offered.Hash })
	switch {
	case p.latest.Locating.GeoIP == wire.OwnGeoIP:
		return GeoIPOwn
	case p.passesOver(wire.AssetGeoIP):
		return GeoIPUnsupported
	case !holds:
		return GeoIPPending
	case offered.Size == 0:
		return GeoIPNone
	default:
		return GeoIPCurrent
	}
}

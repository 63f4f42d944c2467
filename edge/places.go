package edge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/edgehop/edgehop/edge/internal/replica/assets"
	"github.com/edgehop/edgehop/edge/internal/replica/download"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/wire"
)

// openPlaces returns the PoP's GeoIP database: its own, or none until the fleet's arrives.
func (f *Flags) openPlaces() (*geoip.Source, error) {
	places := new(geoip.Source)
	if f.GeoIP == "" {
		return places, nil
	}
	own, err := geoip.Load(f.GeoIP)
	if errors.Is(err, geoip.ErrNotMMDB) {
		return nil, fmt.Errorf("--geoip: %s is not an mmdb database; if it is an archive, unpack it (%w)", f.GeoIP, err)
	}
	if err != nil {
		return nil, fmt.Errorf("--geoip: cannot use %s: %w", f.GeoIP, err)
	}
	places.Set(own)
	return places, nil
}

// fleetPlaces returns the asset that brings the fleet's database. A PoP with its own fetches none, and removes any that it had.
func (f *Flags) fleetPlaces(places *geoip.Source, assetsDir string, source download.Source) ([]assets.Spec, error) {
	if f.GeoIP != "" {
		return nil, os.RemoveAll(filepath.Join(assetsDir, string(wire.AssetGeoIP)))
	}
	return []assets.Spec{{Name: wire.AssetGeoIP, Source: source, Use: places.Use, Optional: true}}, nil
}

func (f *Flags) locating() wire.Locating {
	l := wire.Locating{GeoIP: wire.FleetGeoIP, Header: f.CountryHeader != ""}
	if f.GeoIP != "" {
		l.GeoIP = wire.OwnGeoIP
	}
	return l
}

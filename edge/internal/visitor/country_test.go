package visitor

import (
	"net/netip"
	"testing"

	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestMaxMindsDatabasesGiveTheExpectedPlaces(t *testing.T) {
	sources := map[string]*geoip.Source{"Country": {}, "City": {}}
	for name, source := range sources {
		testkit.OK(t, source.Use(testData(t, "geoip/GeoLite2-"+name+"-Test.mmdb")))
	}
	for _, row := range table(t, "geoip/expected.tsv") {
		testkit.Alike(t, NewProfiler(sources[row[0]]).Profile(&Headers{Address: netip.MustParseAddr(row[1])}).Country, row[3])
	}
	london := netip.MustParseAddr("81.2.69.142")
	testkit.Alike(t, geoip.NewLocator(sources["City"]).Place(london, [2]byte{}), geoip.Place{Country: "GB", Region: "England", City: "London"})
	testkit.Alike(t, sources["City"].Position(london), geoip.Position{Country: "GB", Continent: "EU", Located: true, Latitude: 51.5142, Longitude: -0.0931})
}

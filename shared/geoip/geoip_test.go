package geoip

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/oschwald/maxminddb-golang/v2"

	mmdb "github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
)

var (
	inside = netip.MustParseAddr("10.0.0.1")
	porto  = Place{Country: "PT", Region: "Norte", City: "Porto"}
)

func sourceOf(t *testing.T, record mmdb.Fields) *Source {
	t.Helper()
	source := new(Source)
	testkit.OK(t, source.Use(mmdb.File(t, mmdb.Database(record))))
	return source
}

func TestEveryMakersLayoutIsRead(t *testing.T) {
	text := mmdb.Text
	maxMind := mmdb.City("PT", "Norte", "Porto")
	maxMind["continent"] = mmdb.Map(mmdb.Fields{"code": text("EU")})
	maxMind["location"] = mmdb.Map(mmdb.Fields{"latitude": mmdb.Number(41.25), "longitude": mmdb.Number(-8.5)})
	located := Position{Country: "PT", Located: true, Latitude: 41.25, Longitude: -8.5}
	inEurope := located
	inEurope.Continent = "EU"
	for name, c := range map[string]struct {
		record   mmdb.Fields
		place    Place
		position Position
	}{
		"MaxMind and DB-IP": {maxMind, porto, inEurope},
		"IPinfo Lite": {
			mmdb.Fields{"country": text("Portugal"), "country_code": text("PT"), "continent": text("Europe"), "continent_code": text("EU")},
			Place{Country: "PT"}, Position{Country: "PT", Continent: "EU"},
		},
		"IPinfo's cities": {
			mmdb.Fields{"country": text("PT"), "region": text("Norte"), "city": text("Porto"), "lat": text("41.25"), "lng": text("-8.5")}, porto, located,
		},
		"ip-location-db": {
			mmdb.Fields{"country_code": text("pt"), "state1": text("Norte"), "city": text("Porto\n"), "latitude": mmdb.Number(41.25), "longitude": mmdb.Number(-8.5)}, porto, located,
		},
	} {
		t.Run(name, func(t *testing.T) {
			source := sourceOf(t, c.record)
			testkit.Alike(t, NewLocator(source).Place(inside, [2]byte{}), c.place)
			testkit.Alike(t, source.Position(inside), c.position)
			for _, outside := range []string{"203.0.113.9", "2001:db8::1"} {
				testkit.Alike(t, NewLocator(source).Place(netip.MustParseAddr(outside), [2]byte{}), Place{})
				testkit.Alike(t, source.Position(netip.MustParseAddr(outside)), Position{})
			}
		})
	}
}

func TestAProxysCountryComesFirstAndKeepsNoCityOfAnother(t *testing.T) {
	l := NewLocator(sourceOf(t, mmdb.City("PT", "Norte", "Porto")))
	for claimed, want := range map[[2]byte]Place{{'j', 'p'}: {Country: "JP"}, {'P', 'T'}: porto, {'X', 'X'}: porto, {'T', '1'}: porto} {
		testkit.Alike(t, l.Place(inside, claimed), want)
		testkit.Alike(t, testing.AllocsPerRun(10, func() { l.Place(inside, claimed) }), 0)
	}
}

func TestALocatorFollowsASwapAndABadFileChangesNothing(t *testing.T) {
	source := sourceOf(t, mmdb.City("JP", "Kanto", "Tokyo"))
	l := NewLocator(source)
	testkit.Alike(t, l.Place(inside, [2]byte{}).City, "Tokyo")
	testkit.OK(t, source.Use(mmdb.File(t, mmdb.Database(mmdb.City("PT", "Norte", "Porto")))))
	for says, data := range map[string][]byte{"not a whole mmdb": []byte("junk"), "no country": mmdb.Database(mmdb.Fields{"asn": mmdb.Text("AS1")})} {
		if err := source.Use(mmdb.File(t, data)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got error %v, want %q", err, says)
		}
	}
	testkit.Alike(t, l.Place(inside, [2]byte{}), porto)
	testkit.OK(t, source.Use(""))
	testkit.Alike(t, l.Place(inside, [2]byte{}), Place{})
}

func TestAFileThatIsCutShortWhileMappedIsPutOutOfUse(t *testing.T) {
	damaged := 0
	source := &Source{Damaged: func() { damaged++ }}
	path := mmdb.File(t, mmdb.Database(mmdb.City("PT", "Norte", "Porto")))
	testkit.OK(t, source.Use(path))
	testkit.OK(t, os.Truncate(path, 0))
	testkit.Alike(t, NewLocator(source).Place(inside, [2]byte{}), Place{})
	testkit.Alike(t, source.Loaded(), false)
	testkit.Alike(t, damaged, 1)
}

func FuzzAnyFileGivesCodesOfTwoLetters(f *testing.F) {
	f.Add(mmdb.Database(mmdb.City("PT", "Norte", "Porto")))
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := describe(maxminddb.OpenBytes(data))
		if err != nil {
			return
		}
		source := new(Source)
		source.Set(d)
		if country := NewLocator(source).Place(inside, [2]byte{}).Country; country != "" && len(country) != 2 {
			t.Errorf("got %q", country)
		}
	})
}

func TestANetworkIsPlacedByThePartOfItThatIsKnown(t *testing.T) {
	source := new(Source)
	testkit.OK(t, source.Use(mmdb.File(t, mmdb.Networks(map[string]mmdb.Fields{"198.51.100.160/27": mmdb.At("PT", 41, -8)}))))
	for network, country := range map[string]string{"198.51.100.0/24": "PT", "198.51.100.176/28": "PT", "198.51.100.0/25": "", "2001:db8::/56": ""} {
		testkit.Equal(t, source.PositionWithin(netip.MustParsePrefix(network)).Country, country)
	}
}

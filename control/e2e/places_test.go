package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func databaseOf(country string) []byte {
	return geoiptest.Database(geoiptest.City(country, "North", "Old Town"))
}

func TestEveryPoPWithNoGeoIPFileOfItsOwnGetsTheFleetsAndKeepsIt(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	own := c.addPoP("own")
	own.config.GeoIP = geoiptest.File(t, databaseOf("JP"))
	own.start()
	var inPortugal link.Patch
	testkit.OK(t, json.Unmarshal([]byte(`{"rules": [{"when": {"countries": ["PT"]}, "longUrl": "`+dinner+`"}]}`), &inPortugal))
	code := c.shortenWith(lunch, inPortugal)
	c.awaitSynced()
	lis.clickWith(code).wantRedirect(lunch)
	c.wantClicks(code, 1, 0)

	for _, country := range []string{"FR", "PT"} {
		changed := testkit.Get(c.api.UploadGeoIP(t.Context(), bytes.NewReader(databaseOf(country)), patience))(t)
		testkit.Equal(t, changed.Purge, api.Receipt{Confirmed: []string{"lis"}, Pending: []string{}})
		testkit.Equal(t, []fleet.GeoIPStanding{changed.PoPs[0].Database, changed.PoPs[1].Database}, []fleet.GeoIPStanding{fleet.GeoIPCurrent, fleet.GeoIPOwn})
	}
	own.clickWith(code).wantRedirect(lunch)
	c.stopControl()
	lis.restart()
	lis.clickWith(code).wantRedirect(dinner)
	c.startControl()
	c.wantShares(c.wantClicks(code, 3, 0).TopCountries, shares{"(unknown)": 1, "JP": 1, "PT": 1})

	c.restoreBackup(c.saveBackup())
	gru := c.join("gru")
	await(t, "the restored file at a new PoP", func() bool { return gru.visit(code).header.Get("Location") == dinner })
	c.awaitSynced()

	c.wantPending(testkit.Get(c.api.RemoveGeoIP(t.Context(), patience))(t).Purge)
	lis.wantRedirect(code, lunch)
	testkit.Equal(t, len(lis.filesWith("Old Town")), 0)
}

func TestAQRCodesMarkIsNeverForwarded(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	open := c.shortenWith(lunch, link.Patch{ForwardQuery: new(true)})
	locked := c.shortenWith(lunch, link.Patch{ForwardQuery: new(true), Password: new("open sesame")})
	c.awaitSynced()
	lis.wantRedirect(open+"?_qr", lunch)
	lis.wantRedirect(open+".?a=1&_qr&qr=2", lunch+"?a=1&qr=2")
	lis.wantStatus(open+"+?_qr", http.StatusOK).wantNotInBody("_qr")
	lis.post(locked+"?_qr&a=1", firefox, "open sesame").wantAdmitted(lunch + "?a=1")
}

func TestAMisprintIsListedUntilItHasALink(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	for _, path := range []string{"sprng", "sprng.", "sprng", "once", "wp-login.php", ".git/config", "a%20b"} {
		c.pop("lis").wantStatus(path, http.StatusNotFound)
	}
	listed := func() (codes shares) {
		codes = shares{}
		for _, code := range testkit.Get(c.api.UnknownCodes(t.Context(), 10))(t).Codes {
			codes[code.ShortURL] = code.Requests
		}
		return codes
	}
	c.restartControl()
	testkit.Equal(t, listed(), shares{"https://hop.example/sprng": 3, "https://hop.example/once": 1})
	c.alias("sprng", lunch)
	testkit.Equal(t, listed(), shares{"https://hop.example/once": 1})
}

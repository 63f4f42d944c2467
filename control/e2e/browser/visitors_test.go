package browser

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/geoip/geoiptest"
)

func (w formWalk) geoIP() {
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(geoiptest.Database(geoiptest.City("PT", "Norte", "Porto")))
	}))
	w.t.Cleanup(source.Close)
	w.open("/overview")
	w.want(http.StatusOK, "until the fleet has a GeoIP database")
	w.open("/settings/geoip")
	w.drop("places.mmdb", "junk")
	w.relay.sendTwice(w.tab, sends("/geoip/upload"), http.StatusUnprocessableEntity, "not a whole mmdb database")
	w.fill("[name=url]", source.URL)
	w.send("/geoip/subscribe", "The PoPs are getting Tiny.")
	w.send("/geoip/refresh", "The database is up to date.")
	w.open("/overview")
	if strings.Contains(w.text("main"), "GeoIP") {
		w.t.Error("the overview still says how to get countries")
	}
	w.open("/settings/geoip")
	w.send("/geoip/remove", "The database is removed.")
}

func TestAMisprintIsGivenALinkFromTheListOfUnknownCodes(t *testing.T) {
	b := start(t).setUp()
	b.visit(http.MethodGet, b.pop+"/sprng", "", nil, http.StatusNotFound)
	b.open("/unknown-codes")
	b.follow("td.actions a")
	b.enter(destinationField, b.destination+"/spring")
	b.visit(http.MethodGet, b.pop+"/sprng", "", nil, http.StatusFound)
	b.open("/unknown-codes")
	b.want(http.StatusOK, "No unknown codes")
}

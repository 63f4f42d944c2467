package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/testkit"
)

const phone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"

// crowd has some people each click once. They come by way of a proxy that the PoP trusts.
func (s *system) crowd(people int, shortURL, country, agent string) {
	s.t.Helper()
	for person := range people {
		request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, shortURL, nil)
		testkit.OK(s.t, err)
		request.Header = http.Header{"User-Agent": {agent}, "Country": {country}, "X-Forwarded-For": {fmt.Sprintf("203.0.113.%d", person+1)}}
		response, err := s.api.HTTP.Transport.RoundTrip(request)
		testkit.OK(s.t, err)
		testkit.OK(s.t, response.Body.Close())
		testkit.Equal(s.t, response.StatusCode, http.StatusFound)
	}
}

// leader is the first row of a ranking: its name and its clicks.
func (b *tab) leader(dimension string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(b.text("#top-" + dimension + " tbody tr"))[:2], " ")
}

func TestAMarketerFindsByClickingWhichChannelWonOnPhonesInGermany(t *testing.T) {
	s := start(t)
	// Each narrowing has another winner, so that a filter which did nothing would show.
	for _, channel := range []struct {
		name                                      string
		germanPhones, germanDesktops, otherPhones int
	}{{"newsletter", 1, 1, 12}, {"partners", 2, 7, 0}, {"instagram", 4, 0, 1}} {
		made := s.create(api.NewLink{
			Destination: s.destination + "/sale?utm_source=" + channel.name, CustomAlias: channel.name, Patch: link.Patch{Tags: &[]string{channel.name}},
		})
		s.crowd(channel.germanPhones, made.ShortURL, "DE", phone)
		s.crowd(channel.germanDesktops, made.ShortURL, "DE", userAgent)
		s.crowd(channel.otherPhones, made.ShortURL, "BR", phone)
		s.awaitClicks(channel.name, uint64(channel.germanPhones+channel.germanDesktops+channel.otherPhones))
	}

	b := s.setUp()
	b.follow(`nav a[href="/overview"]`)
	testkit.Equal(t, b.leader("tag"), "newsletter 14")
	b.follow(`#top-country table a[href*="country=DE"]`)
	testkit.Equal(t, b.leader("tag"), "partners 9")
	b.follow(`#top-device a[href*="device=mobile"]`)
	b.wantAt("/overview?country=DE&device=mobile")
	b.want(http.StatusOK, "Country: Germany", "Device: Mobile")
	testkit.Equal(t, b.leader("tag"), "instagram 4")
	testkit.Equal(t, b.leader("utmSource"), "instagram 4")

	b.follow(`a[href^="/overview/share?"]`)
	b.enter("[name=name]", "Phones in Germany")
	stranger := s.newTab()
	stranger.open(b.copied("main"))
	stranger.want(http.StatusOK, "Phones in Germany")
	testkit.Equal(t, stranger.leader("tag"), "instagram 4")

	b.open("/overview?country=DE&device=mobile&range=live")
	testkit.Equal(t, b.text(".stats dd"), "7")
	s.crowd(1, s.pop+"/partners", "DE", phone)
	b.awaitText(".stats dd", "8")
	b.follow(`.chip[href*="device=mobile"]`)
	b.wantAt("/overview?device=mobile&range=live")
	b.follow(`.world [data-country=BR]`)
	testkit.Equal(t, b.leader("tag"), "newsletter 12")
}

package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestALinkWithEveryOptionComesBackUnderTheContractsNames(t *testing.T) {
	s := start(t, links.Config{})
	const shown = `{"shortCode":"menu","shortUrl":"https://go.example/menu","longUrl":"https://e.example/lunch","redirectStatus":308,"title":"Menu","tags":[],` +
		`"expiresAt":"2030-01-02T00:00:00.123Z","domain":"go.example","state":"active","owner":"admin",` +
		`"createdAt":"2030-01-01T00:00:00Z","updatedAt":"2030-01-01T00:00:00Z","etag":%q}` + "\n"
	created := s.post(`"customAlias": "menu", "title": "Menu", "redirectStatus": 308, "expiresAt": "2030-01-02T09:00:00.123456+09:00", "reuse": true, "random": false`)
	created.want(http.StatusCreated)
	want := fmt.Sprintf(shown, created.header.Get("ETag"))
	testkit.Equal(t, created.body, want)
	testkit.Equal(t, s.call(http.MethodGet, "/v1/urls/menu", "").body, strings.Replace(want, "}", `,"totalClicks":0,"botClicks":0}`, 1))
}

func TestAPlainLinkGetsANewCodeOnEitherRoute(t *testing.T) {
	s := start(t, links.Config{})
	for _, c := range []struct{ path, fields, shape string }{
		{"/v1/urls", "", `^[0-9a-zA-Z]{7}$`},
		{"/api/v1/shorten", "", `^[0-9a-zA-Z]{7}$`},
		{"/v1/urls", `"random": true`, `^[0-9a-zA-Z]{12,}$`},
	} {
		l := decode[api.Link](s.call(http.MethodPost, c.path, lunchWith(c.fields)), http.StatusCreated)
		if !regexp.MustCompile(c.shape).MatchString(l.ShortCode) {
			t.Errorf("%+v gave the code %q", c, l.ShortCode)
		}
		testkit.Equal(t, l, api.Link{
			ShortCode: l.ShortCode, ShortURL: baseURL + "/" + l.ShortCode, Domain: "go.example", Tags: []string{}, State: "active", Owner: "admin", CreatedAt: hour(0), UpdatedAt: hour(0),
			Settings: link.Settings{Destination: lunch, RedirectStatus: http.StatusFound},
		}, butForETags())
		testkit.Equal(t, s.get(l.ShortCode), l)
	}
	s.wantLinks(3)
}

func TestTheLongestDestinationFitsWithEveryByteEscaped(t *testing.T) {
	s, n := start(t, links.Config{}), 32<<10-len(lunch)
	l := decode[api.Link](s.call(http.MethodPost, "/v1/urls", `{"longUrl": "`+lunch+strings.Repeat(`\u0026`, n)+`"}`), http.StatusCreated)
	testkit.Equal(t, s.get(l.ShortCode).Destination, lunch+strings.Repeat("&", n))
}

func TestAliasesInAnyScriptOrWithSlashesAreAddressedPercentEncoded(t *testing.T) {
	s := start(t, links.Config{})
	for alias, path := range map[string]string{"구글": "/%EA%B5%AC%EA%B8%80", "store": "/store", "store/": "/store/", "store/donut": "/store/donut"} {
		l := s.create(aliased(alias))
		testkit.Equal(t, l.ShortURL, baseURL+path)
		testkit.Equal(t, s.get(alias), l)
	}
	s.delete("store/donut")
	testkit.Equal(t, s.get("store/donut").State, "deleted")
	testkit.Equal(t, s.get("store").State, "active")
}

func TestAnAliasAndAGeneratedCodeNeverShareASpelling(t *testing.T) {
	s := start(t, links.Config{})
	code := s.codec.Encode

	first := s.create("")
	testkit.Equal(t, first.ShortCode, code(0))
	s.post(aliased(code(0))).wantProblem(http.StatusConflict, "alias-taken", "is taken")
	testkit.Equal(t, s.get(code(0)), first)

	// Each request draws one counter, so this alias is what the next one would get.
	alias := s.create(aliased(code(3)))
	testkit.Equal(t, s.create("").ShortCode, code(4))
	testkit.Equal(t, s.get(code(3)), alias)

	testkit.Equal(t, s.get(s.create(aliased(code(5))).ShortCode).ShortCode, code(5)) // its own counter
	s.wantLinks(4)
}

func TestOfSeveralCreatesOfOneAliasAtOnceExactlyOneWins(t *testing.T) {
	s := start(t, links.Config{})
	for _, alias := range []string{"promo", "pricing", "sale", "launch"} {
		responses := atOnce(4, func() response { return s.post(aliased(alias)) })
		slices.SortFunc(responses, func(a, b response) int { return a.status - b.status })
		responses[0].want(http.StatusCreated)
		for _, r := range responses[1:] {
			r.wantProblem(http.StatusConflict, "alias-taken", alias)
		}
	}
}

func TestReuseReturnsOnlyALiveLinkThatBehavesAsAsked(t *testing.T) {
	s := start(t, links.Config{})
	s.delete(s.create("").ShortCode)
	options := []string{`"title": ""`, `"redirectStatus": 301`, `"expiresAt": "2030-01-02T00:00:00Z"`, `"random": true`, aliased("menu")}
	for _, option := range options {
		want := s.create(`"reuse": true, ` + option)
		if want.Reused {
			t.Errorf("%s was met by the unlike link %+v", option, want)
		}
		want.Reused = true
		testkit.Equal(t, s.create(`"reuse": true, `+option), want)
	}
	s.post(`"reuse": true, "redirectStatus": 307, `+aliased("menu")).wantProblem(http.StatusConflict, "alias-taken", "menu")
	s.wantLinks(1 + len(options))
}

func TestOverTheCreateRateRetryAfterSaysWhenToComeBack(t *testing.T) {
	s := start(t, links.Config{CreateRate: 2})
	for _, c := range []struct{ batch, seconds int }{{2, 1}, {21, 10}} {
		s.postBulk(slices.Repeat([]string{lunchBody}, c.batch)).want(http.StatusOK)
		refused := s.post("")
		refused.wantProblem(http.StatusTooManyRequests, "rate-limited", "2 links a second")
		testkit.Equal(t, refused.header.Get("Retry-After"), fmt.Sprint(c.seconds))
		s.advance(time.Duration(c.seconds) * time.Second)
		s.create("")
		s.advance(time.Minute)
	}
	s.wantLinks(25)
}

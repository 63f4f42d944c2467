package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// startCampaign has the links "mail" and "poster". The poster was scanned once in hour 1, and both were clicked in hour 2.
func startCampaign(t *testing.T) *server {
	s := start(t, links.Config{})
	s.create(aliased("mail") + `, "tags": ["spring", "mail"]`)
	s.create(aliased("poster") + `, "tags": ["spring", "a,b"]`)
	s.advance(3 * time.Hour)
	scan := click.Click{
		Time: hour(1).UnixMilli(), Visitor: 1, QR: true, Country: "DE", City: "Köln", Referrer: "news.example",
		UTMSource: "print", UTMMedium: "a,b", UTMCampaign: "spring", Agent: click.Agent{Device: "mobile", OS: "iOS", Browser: "Safari"},
	}
	again := scan
	again.Time = hour(2).UnixMilli()
	s.click("poster", scan, again)
	s.click("mail", click.Click{Time: again.Time, Visitor: 2, Country: "PT"})
	return s
}

func TestEveryFilterNarrowsReportsAndTheListOfClicks(t *testing.T) {
	s := startCampaign(t)
	for query, want := range map[string]int{
		"tag=spring": 3, "tag=spring&tag=mail": 1, "tag=&tag=mail": 1, "tag=a,b": 2, "tag=mail&tag=a,b": 0, "owner=admin": 3, "q=poster": 2,
		"country=DE": 2, "country=DE&country=PT": 3, "country=PT&device=mobile": 0, "city=K%C3%B6ln": 2, "referrer=news.example": 2, "referrer=(direct)": 1,
		"device=mobile": 2, "os=iOS": 2, "browser=safari": 2, "pop=lis": 3, "pop=nrt": 0, "utmSource=print": 2, "utmMedium=a,b": 2, "utmCampaign=(none)": 1,
		"trigger=qr": 2, "trigger=link": 1, "from=1h&trigger=qr": 1,
	} {
		counted := fetch[api.Overview](s, "/v1/analytics?"+query).TotalClicks
		byLink := fetch[api.Analytics](s, "/v1/urls/mail/analytics?"+query).TotalClicks + fetch[api.Analytics](s, "/v1/urls/poster/analytics?"+query).TotalClicks
		if listed := len(fetch[api.ClickPage](s, "/v1/clicks?"+query).Clicks); listed != want || counted != uint64(want) || byLink != counted {
			t.Errorf("%s: %d clicks are listed, %d counted and %d counted by link, want %d", query, listed, counted, byLink, want)
		}
	}
	codes, _ := s.list("tag=spring&tag=mail")
	testkit.Equal(t, codes, []string{"mail"})
	s.wantRefusals([]refusal{
		{"GET /v1/urls?owner=admin&owner=other", "", 422, "invalid-request", "only tag and state may be repeated"},
		{"GET /v1/export?q=mail&q=poster", "", 422, "invalid-request", "only tag and state may be repeated"},
	})
	for _, path := range []string{"/v1/analytics", "/v1/urls/mail/analytics", "/v1/clicks"} {
		s.wantRefusals([]refusal{
			{"GET " + path + "?colour=red", "", 422, "invalid-request", "colour"},
			{"GET " + path + "?trigger=scan", "", 422, "invalid-request", "link or qr"},
			{"GET " + path + "?utmSource=50%", "", 422, "invalid-request", "percent-encode"},
		})
	}
}

func TestAReportHasVisitorsEveryListAndTheChangeInJSONAndCSV(t *testing.T) {
	s := startCampaign(t)
	got := fetch[api.Overview](s, "/v1/analytics?trigger=qr")
	testkit.Equal(t, got.UniqueVisitors, new(uint64(1)))
	testkit.Equal(t, slices.Concat(got.TopTags, got.TopCities, got.TopUTMSources, got.TopUTMMediums, got.TopUTMCampaigns, got.TopTriggers), []api.Share{
		{Name: "a,b", Clicks: 2}, {Name: "spring", Clicks: 2}, {Name: "Köln", Clicks: 2}, {Name: "print", Clicks: 2},
		{Name: "a,b", Clicks: 2}, {Name: "spring", Clicks: 2}, {Name: "qr", Clicks: 2},
	})
	testkit.Equal(t, fetch[api.Overview](s, "/v1/analytics?from=1h&to=2030-01-01T03:00:00Z").Previous, &api.Previous{
		From: hour(1), To: hour(2), TotalClicks: 1, UniqueVisitors: new(uint64(1)), ClicksChange: new(100.0), VisitorsChange: new(100.0),
	})
	for _, path := range []string{"/v1/analytics", "/v1/urls/poster/analytics"} {
		file := s.do("GET "+path+"?format=csv&country=DE", "")
		file.want(http.StatusOK)
		if !strings.HasPrefix(file.header.Get("Content-Type"), "text/csv") || !strings.Contains(file.body, "\nutmMedium,\"a,b\",2,,\n") {
			t.Errorf("%s gave %v\n%s", path, file.header, file.body)
		}
	}
}

func TestTheLastPageOfClicksIsEmptyAndHasACursorToPollWith(t *testing.T) {
	s := startCampaign(t)
	page := fetch[api.ClickPage](s, "/v1/clicks?limit=2")
	next := func() int {
		page = fetch[api.ClickPage](s, "/v1/clicks?limit=2&cursor="+page.NextCursor)
		return len(page.Clicks)
	}
	testkit.Equal(t, []string{page.Clicks[0].ShortURL, page.Clicks[0].Country, page.Clicks[0].Trigger}, []string{baseURL + "/poster", "DE", "qr"})
	testkit.Equal(t, []int{next(), next(), next()}, []int{1, 0, 0})
	s.click("mail", click.Click{Time: hour(0).UnixMilli()})
	testkit.Equal(t, []int{next(), next()}, []int{1, 0})
	testkit.Equal(t, len(fetch[api.ClickPage](s, "/v1/clicks", s.join("ana", "member")).Clicks), 0)
	s.do("GET /v1/clicks?cursor=12", "").wantProblem(http.StatusUnprocessableEntity, "invalid-request", "cursor")
}

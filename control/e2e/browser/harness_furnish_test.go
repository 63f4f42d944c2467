package browser

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/shared/testkit"
)

// markupAlias has what an alias may hold of markup: it leaves a single-quoted attribute, and is a tag once unescaped.
const markupAlias = `sale'data-planted='&lt;b&gt;now`

// markup leaves an attribute, a title or a text area, and makes an element that a test can look for.
func markup(field string) string {
	return `"'></title></textarea><b data-planted>` + field + `</b>`
}

// furnish gives every page something to show, with markup in all that a stranger can write.
func (s *system) furnish() {
	s.t.Helper()
	ctx := s.t.Context()
	wanted := api.NewLink{Destination: s.destination + "/sale?q=" + markup("destination"), CustomAlias: markupAlias, Patch: link.Patch{Title: new(markup("title")), Tags: new([]string{markup("tag"), "spring"})}}
	wanted.Rules = &[]rules.Rule{
		{When: rules.When{Countries: []string{"DE"}, Query: map[string]string{"from": markup("rule")}}, LongURL: s.destination + "/de"},
		{Split: []rules.Variant{{LongURL: s.destination + "/a", Weight: 70}, {LongURL: s.destination + "/b", Weight: 30}}},
	}
	short := s.create(wanted).ShortURL
	for _, title := range []string{markup("history"), *wanted.Title} {
		_, err := s.api.Edit(ctx, markupAlias, link.Patch{Title: &title}, 0)
		testkit.OK(s.t, err)
	}
	s.create(api.NewLink{Destination: s.destination + "/long", CustomAlias: strings.Repeat("W", 64)})
	for _, referrer := range []string{"https://news.example/" + markup("referrer"), "https://" + markup("referrer"), markup("referrer")} {
		s.visit(http.MethodGet, short, referrer, nil, http.StatusFound)
	}
	s.visit(http.MethodPost, s.pop+"/-/report", "", url.Values{"link": {short}, "reason": {"phishing"}, "details": {markup("report")}}, http.StatusOK)

	_, err := s.api.TakeDown(ctx, s.create(api.NewLink{Destination: s.destination + "/prize"}).ShortCode, api.Grounds{Reason: markup("reason")}, 0)
	testkit.OK(s.t, err)
	_, err = s.api.AddBlock(ctx, api.NewBlock{Entry: "phish.example", Note: markup("note")}, 0)
	testkit.OK(s.t, err)
	_, err = s.api.UploadList(ctx, "malware", false, false, strings.NewReader("malware.example\n"), 0)
	testkit.OK(s.t, err)
	_, err = s.api.AddAccount(ctx, api.NewAccount{Name: "ana@example.com"})
	testkit.OK(s.t, err)
	_, err = s.api.AddKey(ctx, "ana@example.com", markup("key"))
	testkit.OK(s.t, err)
	_, err = s.api.AddPoP(ctx, "lis")
	testkit.OK(s.t, err)
	_, err = s.api.AddDomain(ctx, api.NewDomain{Name: "go.example"}, 0)
	testkit.OK(s.t, err)
	_, err = s.api.AddWebhook(ctx, api.NewWebhook{URL: s.destination + "/hook"})
	testkit.OK(s.t, err)
	_, err = s.api.Share(ctx, api.NewSharedReport{SharedQuery: api.SharedQuery{Name: markup("share")}})
	testkit.OK(s.t, err)
	s.furnishTeam()
	s.awaitClicks(markupAlias, 3)
}

// visit asks the PoP as a visitor who can choose their headers. It follows no redirect.
func (s *system) visit(method, address, referrer string, form url.Values, want int) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, address, strings.NewReader(form.Encode()))
	testkit.OK(s.t, err)
	request.Header = http.Header{"User-Agent": {userAgent}, "Referer": {referrer}, "Country": {"PT"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := s.api.HTTP.Transport.RoundTrip(request)
	testkit.OK(s.t, err)
	defer response.Body.Close()
	if response.StatusCode != want {
		s.t.Fatalf("%s answered %d, want %d", address, response.StatusCode, want)
	}
}

func (s *system) awaitClicks(code string, want uint64) {
	s.t.Helper()
	await(s.t, "the clicks to be counted", func() bool {
		link, err := s.api.Link(s.t.Context(), code)
		testkit.OK(s.t, err)
		return *link.TotalClicks == want
	})
}

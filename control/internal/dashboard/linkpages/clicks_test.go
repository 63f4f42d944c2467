package linkpages_test

import (
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/dashboard/sitetest"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// clickOn has each of some visitors make a click like one that is given, now.
func (p *plane) clickOn(l *link.Link, like click.Click, visitors ...uint64) {
	like.Time = p.Now().UnixMilli()
	like.Link = l.ID
	like.Owner = uint64(l.Owner)
	var clicks []click.Click
	for _, visitor := range visitors {
		like.Visitor = visitor
		clicks = append(clicks, like)
	}
	p.count(clicks...)
}

func total(n string) string { return "Clicks by people</dt><dd>" + n + "</dd>" }

func (p *plane) share(b *sitetest.Browser, query string) (path string) {
	p.t.Helper()
	page := b.Post("/overview/share?"+query, fields("name", "Spring "+markup)).Want(http.StatusOK)
	return matches(page, `data-copy="http://[^/]*([^"]*)"`)[0]
}

func TestAReportIsNarrowedByItsRowsAndKeepsItsFiltersInEveryControl(t *testing.T) {
	p := start(t)
	sale, other := p.shorten(p.member, "sale", "tags", "spring"), p.shorten(p.member, "other")
	p.clickOn(sale, click.Click{Country: "DE"}, 1)
	p.Advance(7 * 24 * time.Hour)
	p.clickOn(sale, click.Click{Country: "DE", UTMCampaign: "=" + markup}, 1, 1, 2)
	p.clickOn(sale, click.Click{Country: "PT"}, 3)
	p.clickOn(other, click.Click{Country: "DE"}, 4)

	p.member.Get("/overview?range=7d").Want(http.StatusOK, total("5"), `href="/overview?country=DE&amp;range=7d"`, `href="/overview?range=7d&amp;tag=spring"`, escaped).Lacks(markup)
	p.member.Get("/overview?range=7d&tag=spring&country=DE").Want(http.StatusOK,
		total("3"), "Unique visitors</dt><dd>2</dd>", "Up 200.0% from 1", "<title>spring", `href="/links?tag=spring"`,
		`href="/link/sale?country=DE&amp;range=7d"`, `<input type="hidden" name="country" value="DE">`, `href="/overview?country=DE&amp;range=90d&amp;tag=spring"`)
	p.member.Get("/links?tag=spring").Want(http.StatusOK, "<b>1 link</b>, with <b>5 clicks</b>", `href="/overview?tag=spring"`)
	p.member.Get("/link/sale?range=7d&country=DE&country=PT").Want(http.StatusOK, total("4"))
	p.member.Get("/link/sale?range=7d&by=country&is=+pt+").Follow().Want(http.StatusOK, total("1"), "Portugal")
	p.member.Get("/overview?range=7d&country=DE&format=csv").Want(http.StatusOK, "\ufeffdimension,", "country,DE,4", "'="+markup).Lacks("country,PT")
	for typed, want := range map[string]string{
		"country&is=germany": "country=DE", "country&is=United+Kingdom": "country=GB", "country&is=Serbia": "country=RS",
		"referrer&is=Direct": "referrer=%28direct%29", "trigger&is=QR+code": "trigger=qr", "utmSource&is=None": "utmSource=None",
	} {
		p.member.Get("/overview?by="+typed).Follow().Want(http.StatusOK, want)
	}
	p.member.Get("/link/sale?country=Germany").Want(http.StatusUnprocessableEntity, "two letters", `class="chip" href="/link/sale"`, "QR code")
	p.member.Get("/overview?country=Germany&format=csv").Want(http.StatusUnprocessableEntity, "two letters")
}

func TestALiveReportHasTheLastHalfHourByTheMinute(t *testing.T) {
	p := start(t)
	sale := p.shorten(p.member, "sale")
	p.clickOn(sale, click.Click{}, 1)
	p.Advance(time.Minute)
	p.clickOn(sale, click.Click{}, 2, 3)
	p.Advance(29 * time.Minute)
	p.clickOn(sale, click.Click{}, 4)
	page := p.member.Get("/overview?range=live").Want(http.StatusOK, total("3"), `data-live="/overview?range=live"`)
	minutes := matches(page, `<th scope="row">\d\d:\d\d</th><td>(\d+)`)
	testkit.Equal(t, minutes, slices.Concat([]string{"2"}, slices.Repeat([]string{"0"}, 28), []string{"1"}))
}

func TestTheSidesOfASplitAreComparedAndHiddenFromStrangersIfTheLinkIsGuarded(t *testing.T) {
	p := start(t)
	sale := p.shorten(p.member, "sale")
	long := "https://example.com/b?" + strings.Repeat("x", 400)
	split := []rules.Rule{{Split: []rules.Variant{{LongURL: "https://example.com/a", Weight: 1}, {LongURL: long, Weight: 3}}}}
	testkit.Must(p.Links.Edit(t.Context(), p.Member, links.RefOf(sale), link.Patch{Rules: &split}))
	p.clickOn(sale, click.Click{Destination: "https://example.com/a", Country: "DE"}, 1, 1)
	p.clickOn(sale, click.Click{Destination: string(click.AppendLabel(nil, []byte(long))), Country: "PT"}, 2, 3, 4)
	cells := matches(p.member.Get("/link/sale").Want(http.StatusOK), `<td data-label="(?:Set to|Got|Clicks|Visitors|Top country)"[^>]*>([^<]*)`)
	testkit.Equal(t, cells, []string{"25.0%", "40.0%", "2", "1", "Germany", "75.0%", "60.0%", "3", "3", "Portugal"})

	path := p.share(p.member, "link=/sale")
	stranger := p.As(access.Actor{})
	stranger.Get(path).Want(http.StatusOK, "example.com/a")
	testkit.Must(p.Links.Edit(t.Context(), p.Member, links.RefOf(sale), link.Patch{Password: new("open sesame")}))
	stranger.Get(path).Want(http.StatusOK, total("5")).Lacks("example.com/")
	stranger.Get(path+"?format=csv").Want(http.StatusOK, "country,PT,3").Lacks("example.com/")
}

func TestASharedReportShowsOneSliceUntilItIsRevokedOrItsSharerLosesSightOfIt(t *testing.T) {
	p := start(t)
	sale, private := p.shorten(p.member, "sale", "tags", "spring"), p.shorten(p.member, "private")
	p.clickOn(sale, click.Click{Country: "DE"}, 1, 2)
	p.clickOn(private, click.Click{Country: "PT"}, 3)
	p.clickOn(p.shorten(p.admin, "admins", "tags", "spring"), click.Click{Country: "FR"}, 4)
	tagged, single := p.share(p.member, "tag=spring&range=7d"), p.share(p.member, "link=/private")
	stranger := p.As(access.Actor{})

	for _, query := range []string{"", "?tag=&range=all&owner=admin&by=q&is=private"} {
		page := stranger.Get(tagged+query).Want(http.StatusOK, total("2"), "Spring "+escaped, "Last 7 days").Lacks("private", "admins", "example.com/page", "<form")
		testkit.Equal(t, matches(page, `<a [^>]*href="([^"]*)"`), []string{tagged + "?format=csv"})
	}
	stranger.Get(tagged + "A").Want(http.StatusNotFound)
	p.As(p.Reader).Post("/overview/share", fields("name", "All")).Want(http.StatusForbidden)
	p.member.Post("/overview/share?link=/admins", fields("name", "Theirs")).Want(http.StatusNotFound)

	stranger.Get(single).Want(http.StatusOK, total("1"))
	testkit.Must(p.Links.Edit(t.Context(), p.Admin, links.RefOf(private), link.Patch{Owner: &p.Admin.Name}))
	stranger.Get(single).Want(http.StatusNotFound)
	for _, suspended := range []bool{true, false} {
		testkit.Must(p.Accounts.Edit(t.Context(), p.Admin, p.Member.Name, accounts.Settings{Suspended: &suspended}))
		testkit.Equal(t, stranger.Get(tagged).Status == http.StatusNotFound, suspended)
	}

	buttons := matches(p.member.Get("/overview/shares").Lacks(strings.TrimPrefix(tagged, "/shared/")), `action="([^"]*/revoke)"`)
	testkit.Equal(t, len(buttons), 2)
	for _, action := range buttons {
		p.As(p.Reader).Post(html.UnescapeString(action), nil)
	}
	stranger.Get(tagged).Want(http.StatusOK)
	for _, action := range buttons {
		p.member.Post(action, nil).Follow().Want(http.StatusOK, "Revoked")
	}
	stranger.Get(tagged).Want(http.StatusNotFound, "may have been revoked")
}

func TestALongListsTotalsFollowItsPage(t *testing.T) {
	p := start(t)
	var file strings.Builder
	file.WriteString("url,tags,clicks\n")
	for i := range 1001 {
		fmt.Fprintf(&file, "https://example.com/%d,spring,2\n", i)
	}
	planetest.Upload(p.member, "/links/import/confirm", nil, []byte(file.String())).Want(http.StatusOK)
	page := p.member.Get("/links?tag=spring").Want(http.StatusOK, "The newest <b>1,000 links</b>")
	rest := matches(page, `data-live="(/links/totals[^"]*)"`)[0]
	p.member.Get(rest).Want(http.StatusOK, "<b>1,001 links</b>, with <b>2,002 clicks</b>").Lacks("data-live", "newest")
}

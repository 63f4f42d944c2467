package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/testkit"
)

// session signs an account in to the dashboard, and returns the headers of its browser.
func (c *cluster) session(account string) http.Header {
	c.t.Helper()
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"same-origin"}}
	invitation := testkit.Get(c.api.AddLoginLink(c.t.Context(), account))(c.t)
	signedIn := testkit.Get(fetch(c.t, http.MethodPost, invitation.URL, header, "password=correct+horse+battery"))(c.t).wantStatus(http.StatusSeeOther)
	for _, line := range signedIn.header.Values("Set-Cookie") {
		cookie := testkit.Get(http.ParseSetCookie(line))(c.t)
		header.Add("Cookie", cookie.Name+"="+cookie.Value)
	}
	return header
}

// The routes are the dashboard's own list, so a new page is tried with no change here.
func TestNoPageShowsAnOutsiderATeamsLinkAndNoFormChangesIt(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx := t.Context()
	c.member("ann")
	c.member("eve")
	testkit.Get(c.api.AddTeam(ctx, api.NewTeam{Name: "deals"}))(t)
	testkit.OK(t, c.api.AddMember(ctx, "deals", "ann"))
	// A page may repeat what it was asked, so no request has the whole secret.
	const secret = "merger-with-acme"
	c.create(api.NewLink{
		Destination: "https://" + secret + ".example/", CustomAlias: "plan",
		Patch: link.Patch{Owner: new("deals"), Title: new(secret), Tags: &[]string{secret, "spring"}},
	})
	c.pop("lis").clickWith("plan", "Referer", "https://"+secret+".example/")
	c.wantClicks("plan", 1, 0)
	before := c.link("plan")

	aim := strings.NewReplacer("{code}", "plan", "{name}", "deals", "{$}", "")
	queries := []string{"", "?q=merger", "?q=plan", "?tag=spring", "?owner=deals", "?code=plan", "?link=plan", "?sort=clicks", "?format=csv", "?format=jsonl"}
	shownBy := func(header http.Header) (routes []string) {
		for _, route := range c.dashboardRoutes {
			path, isPage := strings.CutPrefix(aim.Replace(route), "GET ")
			shows := func(query string) bool {
				return strings.Contains(testkit.Get(fetch(t, http.MethodGet, c.api.URL+path+query, header, ""))(t).body, secret)
			}
			if isPage && slices.ContainsFunc(queries, shows) {
				routes = append(routes, route)
			}
		}
		return routes
	}
	mates := shownBy(c.session("ann"))
	for _, route := range []string{"GET /links", "GET /links/export", "GET /link/{code}", "GET /link/{code}/edit", "GET /overview"} {
		if !slices.Contains(mates, route) {
			t.Errorf("%s does not show the link to a team-mate, so its absence proves nothing", route)
		}
	}
	outsider := c.session("eve")
	testkit.Equal(t, shownBy(outsider), nil)

	for _, route := range c.dashboardRoutes {
		path, isForm := strings.CutPrefix(aim.Replace(route), "POST ")
		// These are about the session, and hashing a password is slow.
		if !isForm || slices.Contains([]string{"/signin", "/signout", "/settings/account"}, path) {
			continue
		}
		for _, action := range []string{"move", "tag", "delete"} {
			form := url.Values{"link": {"/plan"}, "code": {"plan"}, "do": {action}, "tag": {"spring"}, "owner": {"eve"}, "from": {"deals"}, "to": {"eve"}, "account": {"eve"}}
			testkit.Get(fetch(t, http.MethodPost, c.api.URL+path, outsider, form.Encode()))(t).wantNotInBody(secret)
		}
	}
	testkit.Equal(t, c.link("plan"), before)
	testkit.Get(fetch(t, http.MethodGet, c.api.URL+"/links", outsider, ""))(t).wantStatus(http.StatusOK).wantNotInBody(secret)
}

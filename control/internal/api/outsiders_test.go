package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

// linkRoutes has the routes that are not administration, each with the scope that opens it.
// There an editor, a team-mate and a key with that scope must be answered as an admin is.
// On every other route, the first two must be answered as a stranger is, and a scoped key with 403.
func linkRoutes() map[string]store.Scope {
	return map[string]store.Scope{
		"GET /v1/me":      anyScope,
		"GET /v1/domains": anyScope,

		"GET /v1/urls":                access.LinksRead,
		"GET /v1/urls/{code}":         access.LinksRead,
		"GET /v1/urls/{code}/explain": access.LinksRead,
		"GET /v1/urls/{code}/qr":      access.LinksRead,
		"GET /v1/tags":                access.LinksRead,
		"GET /v1/export":              access.LinksRead,

		"POST /v1/urls":        access.LinksCreate,
		"POST /api/v1/shorten": access.LinksCreate,
		"POST /v1/bulk/urls":   access.LinksCreate,
		"POST /v1/import":      access.LinksCreate,

		"PATCH /v1/urls/{code}":        access.LinksWrite,
		"DELETE /v1/urls/{code}":       access.LinksWrite,
		"PUT /v1/urls/{code}":          access.LinksWrite,
		"POST /v1/urls/{code}/restore": access.LinksWrite,
		"PATCH /v1/bulk/urls":          access.LinksWrite,
		"POST /v1/bulk/delete":         access.LinksWrite,
		"POST /v1/apply":               access.LinksWrite,
		"PATCH /v1/tags/{tag}":         access.LinksWrite,
		"DELETE /v1/tags/{tag}":        access.LinksWrite,

		"GET /v1/analytics":             access.ClicksRead,
		"GET /v1/urls/{code}/analytics": access.ClicksRead,
		"GET /api/v1/analytics/{code}":  access.ClicksRead,
		"GET /v1/clicks":                access.ClicksRead,
		unknownCodes:                    access.ClicksRead,
		"POST /v1/shares":               "no scope",
	}
}

const (
	anyScope store.Scope = "any"
	// unknownCodes belong to no owner, so being in a team does not open them.
	unknownCodes = "GET /v1/unknown-codes"
)

// revealing has the routes whose answers must show the team's link to those who may see it.
// Without that, its absence from an outsider's answers would prove nothing.
func revealing() []string {
	return []string{"GET /v1/urls", "GET /v1/urls/{code}", "GET /v1/tags", "GET /v1/export", "GET /v1/analytics", "GET /v1/urls/{code}/analytics", "GET /v1/clicks"}
}

// caller is someone who tries every route on the link "plan", which belongs to the team "deals".
type caller struct {
	role   string
	inTeam bool
	scope  store.Scope
}

func (c caller) isOutsider() bool { return c.role == "member" && !c.inTeam }

// expects returns the status that an attempt must get, and whether it may touch the team's link.
func (c caller) expects(a attempt) (status int, reaches bool) {
	needed, aboutLinks := linkRoutes()[a.route]
	opened := needed == anyScope || needed == c.scope || needed == access.LinksCreate && c.scope == access.LinksWrite
	switch {
	case c.scope != "" && !opened:
		return http.StatusForbidden, false
	case a.route == unknownCodes && c.role == "member":
		return a.stranger, false
	case aboutLinks && !c.isOutsider():
		return a.admin, true
	default:
		return a.stranger, false
	}
}

// arrive furnishes the server, gives ana's link to her team, and returns the caller's header.
func (c caller) arrive(s *server) (aim *strings.Replacer, header string) {
	aim = s.furnish()
	s.do("POST /v1/teams", `{"name": "deals"}`).want(http.StatusCreated)
	s.do("POST /v1/teams", `{"name": "others"}`).want(http.StatusCreated)
	s.do("PUT /v1/teams/deals/members/ana", "").want(http.StatusNoContent)
	s.edit("plan", `{"owner": "deals"}`)

	header = s.join("bob", c.role)
	s.do("PUT /v1/teams/others/members/bob", "").want(http.StatusNoContent)
	if c.inTeam {
		s.do("PUT /v1/teams/deals/members/bob", "").want(http.StatusNoContent)
	}
	if c.scope != "" {
		made := s.do("POST /v1/accounts/bob/keys", `{"name": "scoped", "scopes": ["`+string(c.scope)+`"]}`)
		header = bearer(decode[api.Key](made, http.StatusCreated).Key)
	}
	return aim, header
}

func (c caller) walk(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	aim, header := c.arrive(s)
	table := attempts(serveList(t, "fetched.example"))
	// What only reads comes first, while the link is as it was furnished.
	reads := slices.DeleteFunc(slices.Clone(table), func(a attempt) bool { return !strings.HasPrefix(a.route, "GET ") })
	writes := slices.DeleteFunc(table, func(a attempt) bool { return strings.HasPrefix(a.route, "GET ") })
	plan := s.do("GET /v1/urls/plan", "").body
	var shownBy []string
	for _, a := range slices.Concat(reads, writes) {
		want, reaches := c.expects(a)
		r := s.do(aim.Replace(a.route)+strings.ReplaceAll(a.query, "owner=ana", "owner=deals"), a.body, header)
		shown := slices.ContainsFunc([]string{private, `"owner":"deals"`, `"shortCode":"plan"`, `"totalClicks":1`}, func(word string) bool {
			return strings.Contains(r.body, word)
		})
		if r.status != want || shown && !reaches {
			t.Errorf("%s: got %d %s, want %d (is the route in linkRoutes, with its scope?)", r.request, r.status, r.body, want)
		}
		if shown {
			shownBy = append(shownBy, a.route)
		}
	}
	for _, route := range revealing() {
		if _, reaches := c.expects(attempt{route: route}); reaches && !slices.Contains(shownBy, route) {
			t.Errorf("%s does not show the team's link", route)
		}
	}
	_, changes := c.expects(attempt{route: "PATCH /v1/urls/{code}"})
	testkit.Equal(t, s.do("GET /v1/urls/plan", "").body != plan, changes)
}

// TestEveryRouteKeepsEachRoleToWhatIsItsOwn fails if the table of attempts lacks a route.
func TestEveryRouteKeepsATeamsLinkFromOutsidersAndEachKeyToItsScope(t *testing.T) {
	t.Parallel()
	t.Run("an editor", caller{role: "editor"}.walk)
	t.Run("a team-mate", caller{role: "member", inTeam: true}.walk)
	t.Run("an outsider", caller{role: "member"}.walk)
	t.Run("an outsider's key that writes", caller{role: "member", scope: access.LinksWrite}.walk)
	for _, scope := range access.Scopes() {
		t.Run("an admin's key for "+string(scope), caller{role: "admin", scope: scope}.walk)
	}
}

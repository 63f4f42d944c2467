package api_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// private is in all that ana has told the server, but for her link's code.
const private = "confidential"

// attempt is a request that is aimed at what ana owns, and the status that each role gets.
type attempt struct {
	route, query, body        string
	readOnly, stranger, admin int
}

// attempts has every route, in an order in which an admin gets past each one's guard.
// The 422s spare it from loading a module.
func attempts(listURL string) []attempt {
	const grounds = `{"reason": "Fraud"}`
	return slices.Concat([]attempt{
		{"GET /v1/me", "", "", 200, 200, 200},
		{"GET /v1/urls", "?includeDeleted=true", "", 200, 200, 200},
		{"GET /v1/urls", "?owner=ana", "", 200, 404, 200},
		{"GET /v1/urls", "?q=" + private + "&sort=clicks", "", 200, 200, 200},
		{"GET /v1/urls", "?tag=" + private, "", 200, 200, 200},
		{"GET /v1/tags", "", "", 200, 200, 200},
		{"GET /v1/urls/{code}", "", "", 200, 404, 200},
		{"GET /v1/urls/{code}/analytics", "", "", 200, 404, 200},
		{"GET /api/v1/analytics/{code}", "", "", 200, 404, 200},
		{"GET /v1/urls/{code}/explain", "?country=nowhere", "", 422, 404, 422},
		{"GET /v1/analytics", "", "", 200, 200, 200},
		{"GET /v1/clicks", "", "", 200, 200, 200},
		{"POST /v1/shares", "", `{"name": "Plan", "code": "plan"}`, 403, 404, 201},
		{"GET /v1/shares", "", "", 200, 200, 200},
		{"DELETE /v1/shares/{share}", "", "", 404, 404, 404},
		{"POST /v1/urls", "", lunchBody, 403, 201, 201},
		{"POST /api/v1/shorten", "", lunchBody, 403, 201, 201},
		{"POST /v1/bulk/urls", "", `{"urls": [` + lunchBody + `]}`, 403, 200, 200},
		{"PATCH /v1/urls/{code}", "", lunchBody, 403, 404, 200},
		{"PUT /v1/urls/{code}", "", lunchWith(`"tags": ["` + private + `"]`), 403, 409, 200},
		{"PATCH /v1/bulk/urls", "?match=spelling", `{"urls": [{"shortCode": "PLAN"}], "addTags": ["spare"]}`, 403, 200, 200},
		{"PATCH /v1/tags/{tag}", "", `{"name": "SPARE"}`, 403, 404, 200},
		{"DELETE /v1/tags/{tag}", "", "", 403, 404, 200},
		{"POST /v1/apply", "?name=site&prune=true&adopt=true", "url,alias\nhttps://example.com/,plan\n", 403, 200, 200},
		{"DELETE /v1/urls/{code}", "", "", 403, 404, 200},
		{"POST /v1/urls/{code}/restore", "", "", 403, 404, 200},
		{"POST /v1/bulk/delete", "?match=spelling", `{"urls": [{"shortCode": "PLAN"}]}`, 403, 200, 200},

		{"GET /v1/reports", "", "", 403, 403, 200},
		{"DELETE /v1/reports/{code}", "", "", 403, 403, 204},
		{"GET /v1/reserved", "", "", 403, 403, 200},
		{"DELETE /v1/reserved", "?all=true", "", 403, 403, 200},
		{"POST /v1/urls/{code}/takedown", "", grounds, 403, 403, 200},
		{"POST /v1/accounts/{name}/takedown", "", grounds, 403, 403, 200},

		{"GET /v1/accounts", "", "", 403, 403, 200},
		{"POST /v1/accounts", "", `{"name": "eve", "role": "admin"}`, 403, 403, 201},
		{"PATCH /v1/accounts/{name}", "", `{"role": "admin"}`, 403, 403, 200},
		{"GET /v1/accounts/{name}/keys", "", "", 403, 404, 200},
		{"POST /v1/accounts/{name}/keys", "", `{"name": "spare"}`, 403, 404, 201},
		{"DELETE /v1/accounts/{name}/keys/{id}", "", "", 403, 404, 204},
		{"GET /v1/audit", "?code=plan", "", 403, 403, 200},

		{"GET /v1/blocks", "", "", 403, 403, 200},
		{"GET /v1/blocks/check", "?url=bad.example", "", 403, 403, 200},
		{"POST /v1/blocks", "", `{"entry": "worse.example"}`, 403, 403, 200},
		{"DELETE /v1/blocks", "?entry=bad.example", "", 403, 403, 200},
		{"GET /v1/blocklists", "", "", 403, 403, 200},
		{"PUT /v1/blocklists/{name}", "", "worse.example", 403, 403, 200},
		{"PUT /v1/blocklists/{name}/subscription", "", `{"url": "` + listURL + `"}`, 403, 403, 200},
		{"POST /v1/blocklists/{name}/refresh", "", "", 403, 403, 200},
		{"DELETE /v1/blocklists/{name}", "", "", 403, 403, 200},

		{"GET /v1/domains", "", "", 200, 200, 200},
		{"POST /v1/domains", "", `{"name": "a.example"}`, 403, 403, 201},
		{"PUT /v1/domains/{domain}/records", "", `{"records": "@ MX 0 ."}`, 403, 403, 200},
		{"GET /v1/domains/{domain}/records", "", "", 404, 403, 200},
		{"PATCH /v1/domains/{domain}", "", `{"rootUrl": "https://e.example/"}`, 403, 403, 200},
		{"PUT /v1/domains/{domain}/files/{name}", "", "{}", 403, 403, 422},
		{"GET /v1/domains/{domain}/files/{name}", "", "", 403, 403, 422},
		{"DELETE /v1/domains/{domain}/files/{name}", "", "", 403, 403, 422},
		{"DELETE /v1/domains/{domain}", "", "", 403, 403, 200},

		{"GET /v1/pops", "", "", 200, 403, 200},
		{"POST /v1/pops", "", `{"name": "nrt"}`, 403, 403, 201},
		{"PATCH /v1/pops/{name}", "", `{"draining": true}`, 403, 403, 200},
		{"DELETE /v1/pops/{name}", "", "", 403, 403, 204},
		{"GET /v1/doctor", "", "", 403, 403, 200},
		{"POST /v1/doctor", "?resolver=nonsense", "", 403, 403, 422},
		{"POST /v1/hotset/publish", "", "", 403, 403, 200},

		{"GET /v1/module", "", "", 200, 403, 200},
		{"PUT /v1/module", "", "not wasm", 403, 403, 422},
		{"POST /v1/module/rollback", "", "", 403, 403, 422},
		{"DELETE /v1/module", "", "", 403, 403, 200},
	}, transferAttempts(), qrAttempts(), webhooksAttempts(), signInAttempts(), certificatesAttempts(), visitorsAttempts(), teamsAttempts())
}

// serveList returns the address of a blocklist on loopback.
func serveList(t *testing.T, text string) string {
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
	t.Cleanup(source.Close)
	return source.URL
}

// furnish gives each attempt something to hit: the account, the list and the PoP
// are all named "ana". It returns what fills in a route's parameters.
func (s *server) furnish() *strings.Replacer {
	s.join("ana", "member")
	key := s.addKey("ana", private)
	s.do("POST /v1/urls", `{"longUrl": "https://`+private+`.example/", "title": "`+private+`", "tags": ["`+private+`"], "customAlias": "plan"}`, bearer(key.Key)).want(http.StatusCreated)
	s.click("plan", click.Click{Time: s.now().UnixMilli(), Referrer: private + ".example"})
	s.report("plan", private)
	s.do("POST /v1/blocks", `{"entry": "bad.example"}`).want(http.StatusOK)
	s.do("PUT /v1/blocklists/ana", "listed.example").want(http.StatusOK)
	s.do("POST /v1/pops", `{"name": "ana"}`).want(http.StatusCreated)
	return strings.NewReplacer("{code}", "plan", "{tag}", "spare", "{domain}", "a.example", "{name}", "ana", "{id}", key.ID)
}

// state is all that an admin can see.
func (s *server) state() (bodies []string) {
	s.t.Helper()
	for _, path := range []string{"urls?includeDeleted=true", "reports", "accounts", "accounts/ana/keys", "blocks", "blocklists", "domains", "pops", "module", "audit"} {
		r := s.do("GET /v1/"+path, "")
		r.want(http.StatusOK)
		bodies = append(bodies, r.body)
	}
	return bodies
}

func (s *server) runHotSet() {
	ctx, stop := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { testkit.Equal(s.t, s.hotSet.Run(ctx), nil) })
	s.t.Cleanup(func() { stop(); running.Wait() })
}

func TestEveryRouteKeepsEachRoleToWhatIsItsOwn(t *testing.T) {
	s, table := start(t, links.Config{}), attempts(serveList(t, "fetched.example"))
	var routes []string
	for _, a := range table {
		routes = append(routes, a.route)
	}
	slices.Sort(routes)
	testkit.Equal(t, slices.Compact(routes), s.routes())

	s.runHotSet()
	aim, reader, stranger := s.furnish(), s.join("auditor", "read-only"), s.join("bob", "member")
	try := func(a attempt, header string, status int, hidden ...string) {
		t.Helper()
		r := s.do(aim.Replace(a.route)+a.query, a.body, header)
		if r.status != status || slices.ContainsFunc(hidden, func(word string) bool { return strings.Contains(r.body, word) }) {
			t.Errorf("%s: got %d %s, want %d and none of %q", r.request, r.status, r.body, status, hidden)
		}
	}
	anas := []string{private, `"owner":"ana"`, `"shortCode":"plan"`, `"totalClicks":1`}
	// The stranger's own links come first, so that the rest must change nothing at all.
	creates := func(a attempt) bool { return a.stranger < 300 && !strings.HasPrefix(a.route, "GET") }
	for _, a := range table {
		if creates(a) {
			try(a, stranger, a.stranger, anas...)
		}
	}
	before := s.state()
	for _, a := range table {
		try(a, "Authorization: ", http.StatusUnauthorized, anas...)
		try(a, reader, a.readOnly, "ehk_")
		if !creates(a) {
			try(a, stranger, a.stranger, anas...)
		}
	}
	testkit.Equal(t, s.state(), before)
	for _, word := range anas {
		if !strings.Contains(before[0], word) {
			t.Errorf("not even an admin is shown %s, so its absence proves nothing", word)
		}
	}
	for _, a := range table {
		try(a, bearer(adminKey), a.admin)
	}
}

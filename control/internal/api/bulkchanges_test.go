package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/testkit"
)

func (s *server) wantListed(query string, want ...string) {
	s.t.Helper()
	codes, _ := s.list(query)
	testkit.Alike(s.t, codes, want)
}

func (s *server) changeMany(route, body string, headers ...string) (statuses []int) {
	s.t.Helper()
	for _, result := range decode[api.BulkOutcomes](s.do(route, body, headers...), http.StatusOK).Results {
		statuses = append(statuses, result.Status)
	}
	return statuses
}

func TestABulkChangeGoesOnPastTheLinksThatRefuse(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	ana := s.team("sales", "ana")[0]
	for _, code := range []string{"one", "two", "down", "stale"} {
		s.create(aliased(code)+`, "tags": ["old", "kept"]`, ana)
	}
	s.create(aliased("admins"))
	s.takeDown("down", fraud)
	const selection = `"urls": [{"shortCode": "one"}, {"shortCode": "down"}, {"shortCode": "admins"}, {"shortCode": "stale", "etag": "x"}, {"shortCode": "two"}]`
	want := []int{200, 403, 404, 412, 200}

	const edit = `"changes": {"redirectStatus": 301, "owner": "sales"}, "addTags": ["new", "KEPT"], "removeTags": ["OLD"]`
	testkit.Equal(t, s.changeMany("PATCH /v1/bulk/urls", "{"+selection+", "+edit+"}", ana), want)
	two := s.get("two")
	testkit.Equal(t, fmt.Sprintln(two.RedirectStatus, two.Owner, two.Tags), "301 sales [kept new]\n")
	s.wantListed("tag=old", "stale", "down")

	testkit.Equal(t, s.changeMany("POST /v1/bulk/delete", "{"+selection+"}", ana), want)
	s.wantListed("state=deleted", "two", "one")
	s.wantRefusals([]refusal{
		{"PATCH /v1/bulk/urls", "{" + selection + "}", 422, "invalid-request", "nothing to change"},
		{"PATCH /v1/bulk/urls", "{" + selection + `, "changes": {"longUrl": "ftp://e.example/"}}`, 422, "invalid-destination", ""},
		{"POST /v1/bulk/delete", `{"urls": [` + strings.Repeat(`{"shortCode": "a"},`, 1000) + `{"shortCode": "a"}]}`, 422, "invalid-request", "1000"},
	})
}

func TestTagsArePagedRenamedMergedAndRemoved(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	ana := s.join("ana", "member")
	s.create(aliased("both")+`, "tags": ["a/b", "Print"]`, ana)
	s.create(aliased("down")+`, "tags": ["a/b"]`, ana)
	s.takeDown("down", fraud)
	var items []string
	for range 260 {
		items = append(items, lunchWith(`"tags": ["a/b", "web"]`))
	}
	s.postBulk(items).want(http.StatusOK)
	counts := func(headers ...string) (all []api.TagCount) {
		for cursor := new(""); cursor != nil; {
			page := fetch[api.TagList](s, "/v1/tags?limit=1&cursor="+*cursor, headers...)
			all = append(all, page.Counts...)
			cursor = page.NextCursor
		}
		return all
	}
	testkit.Equal(t, counts(), []api.TagCount{{Name: "a/b", Links: 262}, {Name: "Print", Links: 1}, {Name: "web", Links: 260}})

	merged := decode[api.Retagged](s.do("PATCH /v1/tags/A%2FB", `{"name": "Print"}`, ana), http.StatusOK)
	testkit.Equal(t, []int{merged.Links, merged.Skipped}, []int{1, 1})
	testkit.Equal(t, s.get("both").Tags, []string{"Print"})
	testkit.Equal(t, counts(ana), []api.TagCount{{Name: "a/b", Links: 1}, {Name: "Print", Links: 1}})

	testkit.Equal(t, decode[api.Retagged](s.do("PATCH /v1/tags/web", `{"name": "WEB"}`), http.StatusOK).Links, 260)
	testkit.Equal(t, decode[api.Retagged](s.do("DELETE /v1/tags/a%2Fb", ""), http.StatusOK).Links, 261)
	testkit.Equal(t, counts(), []api.TagCount{{Name: "Print", Links: 1}, {Name: "WEB", Links: 260}})
	s.wantRefusals([]refusal{
		{"DELETE /v1/tags/web", "", 404, "not-found", "web"},
		{"PATCH /v1/tags/print", `{"name": " "}`, 422, "invalid-request", "blank"},
	}, ana)
}

func TestAListAndAnExportTakeTheSameFilters(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	s.create(aliased("expired") + ", " + forAnHour)
	s.create(aliased("deleted") + `, "tags": ["print"]`)
	s.delete("deleted")
	s.advance(23 * time.Hour)
	s.create(aliased("late") + `, "tags": ["print"], "externalId": "x"`)
	s.advance(time.Hour)
	s.create(aliased("down"))
	s.takeDown("down", fraud)
	s.create(aliased("soon") + `, "startsAt": "2031-01-01T00:00:00Z"`)

	for query, want := range map[string][]string{
		"state=active":                                  {"late"},
		"state=expired&state=scheduled":                 {"expired", "soon"},
		"state=deleted&state=taken-down":                {"deleted", "down"},
		"createdTo=2030-01-01":                          {"expired", "late"},
		"createdTo=2030-01-01&tz=Asia/Tokyo":            {"expired"},
		"createdFrom=2030-01-01T23:00:00Z&tag=print":    {"late"},
		"createdTo=2030-01-01T23:00:00Z":                {"expired"},
		"tag=print&includeDeleted=true":                 {"deleted", "late"},
		"externalId=x&q=lunch&tag=print&state=active":   {"late"},
		"externalId=x&tag=web":                          nil,
		"createdFrom=2030-01-02&owner=admin&q=e.exampl": {"down", "soon"},
	} {
		var listed, exported []string
		for cursor, more := "", true; more; more = cursor != "" {
			var page []string
			page, cursor = s.list(query + "&sort=oldest&limit=1&cursor=" + cursor)
			listed = append(listed, page...)
		}
		for line := range strings.Lines(s.export("jsonl&" + query)) {
			_, rest, _ := strings.Cut(line, `"shortCode":"`)
			code, _, _ := strings.Cut(rest, `"`)
			exported = append(exported, code)
		}
		testkit.Equal(t, map[string][2][]string{query: {listed, exported}}, map[string][2][]string{query: {want, want}})
	}
	for _, route := range []string{"GET /v1/urls", "GET /v1/export"} {
		s.wantRefusals([]refusal{
			{route + "?state=gone", "", 422, "invalid-request", "state"},
			{route + "?createdFrom=yesterday", "", 422, "invalid-request", "createdFrom"},
			{route + "?createdFrom=2030-02-01&createdTo=2030-01-01", "", 422, "invalid-request", "end before"},
		})
	}
}

package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/testkit"
)

const dinnerBody = `{"longUrl": "https://e.example/dinner"}`

func (s *server) put(code, body string, status int, headers ...string) api.Link {
	s.t.Helper()
	r := s.do("PUT "+linkPath(code), body, headers...)
	l := decode[api.Link](r, status)
	testkit.Equal(s.t, r.header.Get("ETag"), l.ETag)
	return l
}

// team makes one with some new members, and returns their headers.
func (s *server) team(name string, members ...string) (headers []string) {
	s.t.Helper()
	s.do("POST /v1/teams", `{"name": "`+name+`"}`).want(http.StatusCreated)
	for _, member := range members {
		headers = append(headers, s.join(member, "member"))
		s.do("PUT /v1/teams/"+name+"/members/"+member, "").want(http.StatusNoContent)
	}
	return headers
}

func (s *server) actionsOn(code string) (actions []string) {
	s.t.Helper()
	for _, entry := range fetch[struct{ Entries []struct{ Action string } }](s, "/v1/audit?code="+code).Entries {
		actions = append([]string{entry.Action}, actions...)
	}
	return actions
}

func TestPutMakesALinkOrReplacesAllItsSettings(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	full := lunchWith(`"title": "Menu", "tags": ["food"], "redirectStatus": 308, "password": "sesame", "externalId": "m-1", "metadata": {"b": 1, "a": 2}, ` + forAnHour)
	made := s.put("docs/menu", full, http.StatusCreated)
	s.advance(2 * time.Hour)
	testkit.Equal(t, s.put("docs/menu", full, http.StatusOK).ETag, made.ETag) // though its expiry has passed
	testkit.Equal(t, s.put("docs/menu", s.do("GET "+linkPath("docs/menu"), "").body, http.StatusOK).ETag, made.ETag)

	replaced := s.put("docs/menu", dinnerBody, http.StatusOK)
	testkit.Equal(t, replaced.Settings, s.put("plain", dinnerBody, http.StatusCreated).Settings)
	testkit.Equal(t, fmt.Sprint(replaced.Title, replaced.Tags, replaced.ExpiresAt, replaced.HasPassword), "[] <nil> false")
	testkit.Equal(t, s.actionsOn("docs/menu"), []string{"link.create", "link.edit"})

	s.wantRefusals([]refusal{
		{"PUT /v1/urls/plain", `{"title": "No destination"}`, 422, "invalid-request", "longUrl"},
		{"PUT /v1/urls/plain", lunchWith(aliased("other")), 422, "invalid-request", "cannot change"},
		{"PUT /v1/urls/plain", lunchWith(`"hasPassword": true`), 422, "invalid-request", "none to keep"},
		{"PUT /v1/urls/a%20b", lunchBody, 422, "invalid-alias", ""},
		{"PUT /v1/urls/plain?domain=nowhere.example", lunchBody, 422, "unknown-domain", ""},
	})
	s.do("PUT /v1/urls/plain", lunchBody, s.join("bob", "member")).wantProblem(http.StatusConflict, "alias-taken", "taken")
}

func TestOfManyPutsAtOnceOneMakesTheLink(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	var n atomic.Int32
	statuses := map[int]int{}
	for _, r := range atOnce(12, func() response { return s.do("PUT /v1/urls/race", lunchWith(fmt.Sprintf(`"title": "%d"`, n.Add(1)))) }) {
		statuses[r.status]++
	}
	testkit.Equal(t, statuses, map[int]int{http.StatusCreated: 1, http.StatusOK: 11})
}

func TestAStaleETagStopsEveryKindOfChange(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	stale := "If-Match: " + s.put("menu", lunchBody, http.StatusCreated, "If-None-Match: *").ETag
	current := s.put("menu", dinnerBody, http.StatusOK, stale)
	s.wantRefusals([]refusal{
		{"PUT /v1/urls/menu", lunchBody, 412, "precondition-failed", "has changed"},
		{"PATCH /v1/urls/menu", lunchBody, 412, "precondition-failed", "has changed"},
		{"DELETE /v1/urls/menu", "", 412, "precondition-failed", "has changed"},
		{"POST /v1/urls/menu/takedown", fraud, 412, "precondition-failed", "has changed"},
		{"POST /v1/urls/menu/restore", "", 412, "precondition-failed", "has changed"},
		{"PUT /v1/urls/absent", lunchBody, 412, "precondition-failed", "no such link"},
	}, stale)
	s.do("PUT /v1/urls/menu", lunchBody, "If-None-Match: *").wantProblem(http.StatusPreconditionFailed, "precondition-failed", "exists")
	testkit.Equal(t, s.do("GET /v1/urls/menu", "").header.Get("ETag"), current.ETag)

	var n atomic.Int32
	statuses := map[int]int{}
	for _, r := range atOnce(12, func() response {
		return s.do("PATCH /v1/urls/menu", fmt.Sprintf(`{"title": "%d"}`, n.Add(1)), `If-Match: "other", W/`+current.ETag)
	}) {
		statuses[r.status]++
	}
	testkit.Equal(t, statuses, map[int]int{http.StatusOK: 1, http.StatusPreconditionFailed: 11})
}

func TestOnlyItsOwnerGetsADeletedAliasBack(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	ana, bob, editor := s.join("ana", "member"), s.join("bob", "member"), s.join("ed", "editor")
	s.create(aliased("sale")+`, "title": "Old"`, ana)
	s.do("DELETE /v1/urls/sale", "", ana).want(http.StatusOK)
	for _, other := range []string{bob, editor, bearer(adminKey)} {
		s.wantRefusals([]refusal{
			{"POST /v1/urls", lunchWith(aliased("sale")), 409, "alias-taken", "never reused"},
			{"PUT /v1/urls/sale", lunchBody, 409, "alias-taken", "never reused"},
		}, other)
	}
	s.do("POST /v1/urls/sale/restore", "", bob).want(http.StatusNotFound)

	testkit.Equal(t, decode[api.Link](s.do("POST /v1/urls/sale/restore", "", ana), http.StatusOK).Title, "Old")
	s.do("DELETE /v1/urls/sale", "", ana).want(http.StatusOK)
	s.advance(2 * time.Hour)
	testkit.OK(t, s.links.Tidy(t.Context(), time.Hour))
	remade := s.put("sale", dinnerBody, http.StatusCreated, ana)
	testkit.Equal(t, []string{remade.State, remade.Title, remade.Owner}, []string{"active", "", "ana"})
	testkit.Equal(t, s.actionsOn("sale"), []string{"link.create", "link.delete", "link.undelete", "link.delete", "link.remake"})

	sales := s.team("sales", "cy", "di")
	s.create(aliased("deck")+`, "owner": "sales"`, sales[0])
	s.do("DELETE /v1/urls/deck", "", sales[0]).want(http.StatusOK)
	s.post(aliased("deck")+`, "owner": "di"`, sales[1]).want(http.StatusConflict)
	testkit.Equal(t, s.create(aliased("deck"), sales[1]).Owner, "sales")
}

func TestAnOwnerReopensNothingThatAnAdminClosed(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	ana := s.join("ana", "member")
	codes := []string{"deleted-by-admin", "down", "deleted-then-down", "deleted-then-all-down"}
	for _, code := range codes {
		s.create(aliased(code), ana)
	}
	s.do("POST /v1/urls", `{"longUrl": "https://bad.example/", "customAlias": "blocked"}`, ana).want(http.StatusCreated)
	for _, code := range []string{"deleted-then-down", "deleted-then-all-down", "blocked"} {
		s.do("DELETE /v1/urls/"+code, "", ana).want(http.StatusOK)
	}
	s.do("POST /v1/blocks", `{"entry": "bad.example"}`).want(http.StatusOK)
	s.do("POST /v1/urls/blocked/restore", "", ana).wantProblem(http.StatusUnprocessableEntity, "unsafe-destination", "")

	s.delete("deleted-by-admin")
	s.takeDown("down", fraud)
	s.takeDown("deleted-then-down", fraud)
	s.do("POST /v1/accounts/ana/takedown", fraud).want(http.StatusOK)
	s.do("PATCH /v1/accounts/ana", `{"suspended": false}`).want(http.StatusOK)
	ana = bearer(s.addKey("ana", "new").Key)
	for _, code := range codes {
		before := s.get(code)
		s.do("POST /v1/urls/"+code+"/restore", "", ana).want(http.StatusForbidden)
		s.post(aliased(code), ana).want(http.StatusConflict)
		s.do("PUT /v1/urls/"+code, dinnerBody, ana)
		testkit.Equal(t, s.apply("", "alias,url\n"+code+",https://e.example/new\n", ana).Refused, 1)
		testkit.Equal(t, s.get(code), before)
	}
}

func TestAnExternalIDIsUniqueForItsOwnerAndMetadataIsBounded(t *testing.T) {
	t.Parallel()
	s := start(t, links.Config{})
	ana := s.join("ana", "member")
	const order = `"externalId": "order-17"`
	made := s.create(aliased("first") + ", " + order + `, "metadata": {"z": 12345678901234567890, "a": {"b": [1.50]}}`)
	testkit.Equal(t, made.Metadata, `{"a":{"b":[1.50]},"z":12345678901234567890}`)
	s.create(aliased("hers")+", "+order, ana)
	s.create(aliased("second"))
	s.wantRefusals([]refusal{
		{"POST /v1/urls", lunchWith(order), 409, "external-id-taken", "order-17"},
		{"PATCH /v1/urls/second", "{" + order + "}", 409, "external-id-taken", "order-17"},
		{"PATCH /v1/urls/hers", `{"owner": "admin"}`, 409, "external-id-taken", "order-17"},
		{"POST /v1/urls", lunchWith(`"externalId": "` + strings.Repeat("x", 256) + `"`), 422, "invalid-request", "255"},
		{"POST /v1/urls", lunchWith(`"metadata": [1]`), 422, "invalid-request", "object"},
		{"POST /v1/urls", lunchWith(`"metadata": {"a": "` + strings.Repeat("x", 8192) + `"}`), 422, "invalid-request", "8192"},
		{"POST /v1/urls", lunchWith(`"metadata": {"a": ` + strings.Repeat("[", 10) + strings.Repeat("]", 10) + `}`), 422, "invalid-request", "nested"},
	})
	s.wantListed("externalId=order-17", "hers", "first")
	s.wantListed("externalId=order")
	own, _ := s.list("externalId=order-17", ana)
	testkit.Equal(t, own, []string{"hers"})

	s.delete("first")
	s.edit("second", "{"+order+"}")
	s.do("POST /v1/urls/first/restore", "").wantProblem(http.StatusConflict, "external-id-taken", "order-17")

	statuses := map[int]int{}
	for _, r := range atOnce(8, func() response { return s.post(`"externalId": "order-18"`) }) {
		statuses[r.status]++
	}
	testkit.Equal(t, statuses, map[int]int{http.StatusCreated: 1, http.StatusConflict: 7})
}

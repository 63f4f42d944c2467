package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

func teamsAttempts() []attempt {
	return []attempt{
		{"POST /v1/teams", "", `{"name": "sales"}`, 403, 403, 201},
		{"GET /v1/teams", "", "", 200, 200, 200},
		{"GET /v1/teams/{name}", "", "", 404, 404, 404},
		{"PATCH /v1/teams/{name}", "", `{}`, 403, 403, 404},
		{"DELETE /v1/teams/{name}", "", "", 403, 403, 404},
		{"PUT /v1/teams/{name}/members/{account}", "", "", 403, 403, 404},
		{"DELETE /v1/teams/{name}/members/{account}", "", "", 403, 403, 404},
		{"PUT /v1/domains/{domain}/teams", "", `{"teams": []}`, 403, 403, 404},
		{"POST /v1/accounts/{name}/transfer", "", `{"to": "sales"}`, 403, 403, 200},
		{"DELETE /v1/accounts/{name}/invitation", "", "", 403, 403, 409},
	}
}

// company has ana and bob in the team sales, and eve in none. The fields are their headers.
type company struct {
	*server
	ana, bob, eve string
}

func startCompany(t *testing.T, c links.Config) company {
	t.Parallel()
	s := start(t, c)
	co := company{server: s, ana: s.join("ana", "member"), bob: s.join("bob", "member"), eve: s.join("eve", "member")}
	s.do("POST /v1/teams", `{"name": "Sales"}`).want(http.StatusCreated)
	s.do("PUT /v1/teams/sales/members/ana", "").want(http.StatusNoContent)
	s.do("PUT /v1/teams/sales/members/bob", "").want(http.StatusNoContent)
	return co
}

const ofSales = `"owner": "sales"`

func (s *server) codes(query string, headers ...string) []string {
	s.t.Helper()
	codes, _ := s.list(query, headers...)
	return codes
}

// audited lists the entries that a query selects, as "action target".
func (s *server) audited(query string) (found []string) {
	s.t.Helper()
	for _, e := range fetch[api.AuditPage](s, "/v1/audit?"+query).Entries {
		found = append(found, e.Action+" "+e.Target)
	}
	return found
}

func TestATeamsLinksAreItsMembersUntilTheyLeave(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.create(aliased("own")+`, "tags": ["Mine", "both"]`, c.ana)
	testkit.Equal(t, c.create(aliased("shared")+`, "tags": ["both"], `+ofSales, c.ana).Owner, "sales")
	c.create(aliased("bobs"), c.bob)
	c.click("shared", click.Click{Time: c.now().UnixMilli()})

	testkit.Equal(t, c.codes("", c.bob), []string{"bobs", "shared"})
	testkit.Equal(t, c.codes("q=lunch", c.bob), []string{"bobs", "shared"})
	testkit.Equal(t, c.codes("sort=clicks", c.bob), []string{"shared", "bobs"})
	testkit.Equal(t, c.codes("owner=sales", c.ana), []string{"shared"})
	first, cursor := c.list("limit=1&sort=oldest", c.ana)
	testkit.Equal(t, append(first, c.codes("sort=oldest&cursor="+cursor, c.ana)...), []string{"own", "shared"})
	testkit.Equal(t, fetch[api.TagList](c.server, "/v1/tags", c.ana).Tags, []string{"both", "Mine"})
	testkit.Equal(t, fetch[api.Overview](c.server, "/v1/analytics", c.bob).TotalClicks, 1)
	c.do("PATCH /v1/urls/shared", `{"title": "Ours"}`, c.bob).want(http.StatusOK)

	c.do("DELETE /v1/teams/sales/members/ana", "").want(http.StatusNoContent)
	testkit.Equal(t, c.codes("q=lunch", c.ana), []string{"own"})
	testkit.Equal(t, fetch[api.Overview](c.server, "/v1/analytics", c.ana).TotalClicks, 0)
	c.do("PATCH /v1/urls/shared", `{"title": "Mine"}`, c.ana).want(http.StatusNotFound)
}

func TestAMemberGivesLinksOnlyToThemselvesAndTheirTeams(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.create(aliased("mine"), c.eve)
	for _, owner := range []string{"sales", "ana", "nobody"} {
		c.post(`"owner": "`+owner+`"`, c.eve).wantProblem(http.StatusForbidden, "forbidden", "one of your teams")
		c.do("PATCH /v1/urls/mine", `{"owner": "`+owner+`"}`, c.eve).wantProblem(http.StatusForbidden, "forbidden", "one of your teams")
	}
	editor := c.join("ed", "editor")
	c.do("PATCH /v1/urls/mine", `{"owner": "nobody"}`, editor).wantProblem(http.StatusUnprocessableEntity, "invalid-request", "no account or team")
	c.do("PATCH /v1/accounts/bob", `{"suspended": true}`).want(http.StatusOK)
	c.do("PATCH /v1/urls/mine", `{"owner": "bob"}`, editor).wantProblem(http.StatusUnprocessableEntity, "invalid-request", "suspended")
	c.post(`"owner": "bob"`, editor).wantProblem(http.StatusUnprocessableEntity, "invalid-request", "suspended")

	c.do("PATCH /v1/urls/mine", `{"owner": "sales", "title": "Moved"}`, editor).want(http.StatusOK)
	testkit.Equal(t, c.codes("", c.eve), nil)
	testkit.Equal(t, c.codes("q=moved", c.ana), []string{"mine"})
	testkit.Equal(t, c.audited("code=mine"), []string{"link.edit mine", "link.transfer mine", "link.create mine"})
}

func TestOnlyAnEditorOrAnAdminTakesALinkOutOfATeam(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.do("POST /v1/teams", `{"name": "side"}`).want(http.StatusCreated)
	c.do("PUT /v1/teams/side/members/ana", "").want(http.StatusNoContent)
	c.create(aliased("shared"), c.ana)
	for range 2 {
		c.do("PATCH /v1/urls/shared", "{"+ofSales+"}", c.ana).want(http.StatusOK)
	}
	c.wantRefusals([]refusal{
		{"PATCH /v1/urls/shared", `{"owner": "ana"}`, 403, "forbidden", "move it out"},
		{"PATCH /v1/urls/shared", `{"owner": "side"}`, 403, "forbidden", "move it out"},
		{"PUT /v1/urls/shared", lunchWith(`"owner": "ana"`), 403, "forbidden", "move it out"},
	}, c.ana)
	c.do("PATCH /v1/bulk/urls", `{"urls": [{"shortCode": "shared"}], "changes": {"owner": "ana"}}`, c.ana).want(http.StatusOK)
	c.do("POST /v1/apply?name=mine&adopt=true", "url,alias,owner\n"+lunch+",shared,ana\n", c.ana).want(http.StatusOK)
	c.do("DELETE /v1/urls/shared", "", c.ana)
	c.post(aliased("shared")+`, "owner": "ana"`, c.ana).want(http.StatusConflict)
	testkit.Equal(t, c.create(aliased("shared"), c.ana).Owner, "sales")

	c.do("PATCH /v1/urls/shared", `{"owner": "ana"}`, c.join("ed", "editor")).want(http.StatusOK)
}

func TestAKeyThatOnlyCreatesDoesNotRemakeADeletedAlias(t *testing.T) {
	c := startCompany(t, links.Config{})
	scoped := func(scope string) string {
		return bearer(decode[api.Key](c.do("POST /v1/accounts/ana/keys", `{"name": "k", "scopes": ["`+scope+`"]}`), http.StatusCreated).Key)
	}
	c.create(aliased("poster")+", "+ofSales, c.bob)
	c.do("DELETE /v1/urls/poster", "", c.bob)
	c.post(aliased("poster"), scoped("links:create")).wantProblem(http.StatusConflict, "alias-taken", "links:write")
	c.create(aliased("poster"), scoped("links:write"))
}

func TestAKeyThatExpiresMakesNoCredentialThatOutlivesIt(t *testing.T) {
	c := startCompany(t, links.Config{})
	const addKey = "POST /v1/accounts/ana/keys"
	for _, account := range []string{"ana", "admin"} {
		brief := bearer(decode[api.Key](c.do("POST /v1/accounts/"+account+"/keys", `{"name": "k", "expiresAt": "2030-01-01T02:00:00Z"}`), http.StatusCreated).Key)
		c.wantRefusals([]refusal{
			{addKey, `{"name": "k", "expiresAt": "2030-01-01T02:00:01Z"}`, 403, "forbidden", "lasts longer"},
			{"POST /v1/accounts/ana/login-link", "", 403, "forbidden", "outlive"},
			{"POST /v1/shares", `{"name": "All"}`, 403, "forbidden", "an expiry"},
		}, brief)
		for body, want := range map[string]time.Time{`{"name": "k"}`: hour(2), `{"name": "k", "expiresAt": "2030-01-01T01:00:00Z"}`: hour(1)} {
			testkit.Equal(t, decode[api.Key](c.do(addKey, body, brief), http.StatusCreated).ExpiresAt, &want)
		}
	}
}

func TestAnImportKeepsASetOnlyWithItsOwner(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.do("POST /v1/apply?name=web&owner=sales", "url,alias,owner\n"+lunch+",code-1,\n"+lunch+",code-2,ana\n", c.ana).want(http.StatusOK)
	file := c.do("GET /v1/export?format=csv", "").body
	c.do("POST /v1/import", strings.ReplaceAll(file, "code-", "kept-")).want(http.StatusOK)
	c.do("POST /v1/import?owner=bob", strings.ReplaceAll(file, "code-", "given-")).want(http.StatusOK)
	c.do("POST /v1/import", strings.ReplaceAll(file, "code-", "taken-"), c.eve).want(http.StatusOK)
	testkit.Equal(t, c.codes("set=web&sort=oldest&q=kept"), []string{"kept-1"})
	testkit.Equal(t, []string{c.get("given-1").Set, c.get("taken-1").Set}, []string{"", ""})

	c.do("POST /v1/apply?name=web&owner=sales&prune=true", "url,alias\n"+lunch+",code-1\n", c.bob).want(http.StatusOK)
	testkit.Equal(t, c.codes("q=kept"), []string{"kept-2"})
}

func TestReuseIsByOwnerAndQuotasAndIdempotencyKeysAreByAccount(t *testing.T) {
	c := startCompany(t, links.Config{})
	const reuse, key = `"reuse": true`, "Idempotency-Key: once"
	shared := c.create(ofSales, c.ana, key)
	testkit.Equal(t, c.create(reuse+", "+ofSales, c.bob).ShortCode, shared.ShortCode)
	testkit.Equal(t, c.create(reuse, c.bob).Owner, "bob")
	testkit.Equal(t, c.create(ofSales, c.bob, key).ShortCode == shared.ShortCode, false)
	c.post("", c.ana, key).wantProblem(http.StatusUnprocessableEntity, "idempotency-mismatch", "")

	c.do("PATCH /v1/accounts/ana", `{"createRate": 1}`).want(http.StatusOK)
	c.create("", c.ana)
	c.post(ofSales, c.ana).want(http.StatusTooManyRequests)
	c.create(ofSales, c.bob)
}

func TestARefusalDoesNotNameAnotherOwnersLink(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.create(aliased("Deals/merger")+", "+ofSales, c.ana)
	for _, alias := range []string{"Deals", "deals"} {
		refusal := c.post(aliased(alias)+`, "forwardPath": true`, c.eve)
		refusal.want(http.StatusConflict)
		testkit.Equal(t, strings.Contains(refusal.body, "merger"), false)
	}
}

func TestAnAccountIsHandedOverWithItsClicksTagsAndDeadLinks(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.postBulk(slices.Repeat([]string{lunchBody}, 600), c.eve).want(http.StatusOK)
	c.create(aliased("loved")+`, "tags": ["spring"]`, c.eve)
	c.create(aliased("gone"), c.eve)
	c.create(aliased("twin")+`, "externalId": "7"`, c.eve)
	c.create(`"externalId": "7", `+ofSales, c.ana)
	c.delete("gone")
	c.click("loved", click.Click{Time: c.now().UnixMilli()})
	c.wantRefusals([]refusal{
		{"POST /v1/accounts/eve/transfer", `{"to": "eve"}`, 422, "invalid-request", "already belong"},
		{"POST /v1/accounts/eve/transfer", `{"to": "nobody"}`, 422, "invalid-request", "no account or team"},
		{"POST /v1/accounts/nobody/transfer", `{"to": "eve"}`, 404, "not-found", "no account or team"},
	})

	done := decode[api.Transferred](c.do("POST /v1/accounts/eve/transfer", `{"to": "sales"}`), http.StatusOK)
	testkit.Equal(t, []int{done.Links, done.Left}, []int{602, 1})
	testkit.Equal(t, strings.HasPrefix(done.Reason, "twin: "), true)
	testkit.Equal(t, c.codes("includeDeleted=true", c.eve), []string{"twin"})
	testkit.Equal(t, c.codes("tag=spring", c.bob), []string{"loved"})
	testkit.Equal(t, c.get("gone").Owner, "sales")
	testkit.Equal(t, c.create(`"reuse": true, `+ofSales, c.bob).Reused, true)
	c.click("loved", click.Click{Time: c.now().UnixMilli()})
	testkit.Equal(t, fetch[api.Overview](c.server, "/v1/analytics", c.bob).TotalClicks, 2)
	testkit.Equal(t, fetch[api.Overview](c.server, "/v1/analytics", c.eve).TotalClicks, 0)
	for reader, want := range map[string]int{c.bob: 2, c.eve: 0} {
		testkit.Equal(t, strings.Count(c.do("GET /v1/clicks", "", reader).body, `"shortCode":"loved"`), want)
	}

	c.edit("twin", `{"externalId": "8"}`)
	for _, want := range []int{1, 0} {
		testkit.Equal(t, decode[api.Transferred](c.do("POST /v1/accounts/eve/transfer", `{"to": "sales"}`), http.StatusOK), api.Transferred{Links: want})
	}
	testkit.Equal(t, c.audited("account=sales&action=account"), []string{"account.transfer eve", "account.transfer eve"})
}

func TestATeamIsRemovedOnlyOnceNothingNeedsIt(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.delete(c.create(ofSales, c.ana).ShortCode)
	c.do("PUT /v1/domains/go.example/teams", `{"teams": ["sales"]}`).want(http.StatusOK)
	c.wantRefusals([]refusal{
		{"POST /v1/teams", `{"name": "ANA"}`, 409, "name-taken", "an account"},
		{"POST /v1/accounts", `{"name": "sales"}`, 409, "name-taken", "a team"},
		{"POST /v1/teams", `{"name": "a@example.com"}`, 422, "invalid-request", "a team's name"},
		{"POST /v1/accounts/sales/keys", `{"name": "shared"}`, 404, "not-found", "no account"},
		{"POST /v1/accounts/sales/login-link", "", 404, "not-found", "no account"},
		{"PUT /v1/teams/sales/members/sales", "", 404, "not-found", "no account"},
		{"DELETE /v1/teams/sales", "", 409, "in-use", "still owns links"},
	})
	c.do("POST /v1/accounts/sales/transfer", `{"to": "bob"}`).want(http.StatusOK)
	c.do("DELETE /v1/teams/sales", "").wantProblem(http.StatusConflict, "in-use", "the default domain")
	c.do("PUT /v1/domains/go.example/teams", `{"teams": []}`).want(http.StatusOK)
	c.do("DELETE /v1/teams/sales", "").want(http.StatusNoContent)
	c.post(ofSales).want(http.StatusUnprocessableEntity)

	testkit.Equal(t, decode[api.Team](c.do("POST /v1/teams", `{"name": "sales"}`), http.StatusCreated).Members, []string{})
	testkit.Equal(t, fetch[api.Account](c.server, "/v1/me", c.ana).Teams, []string{})
}

func TestADomainIsKeptToItsTeams(t *testing.T) {
	c := startCompany(t, links.Config{})
	const there = `"domain": "sales.example"`
	c.do("POST /v1/domains", `{"name": "sales.example"}`).want(http.StatusCreated)
	c.do("POST /v1/domains", `{"name": "old.example", "aliasOf": "sales.example"}`).want(http.StatusCreated)
	c.create(there+", "+aliased("early"), c.eve)
	c.do("PUT /v1/domains/sales.example/teams", `{"teams": ["ana"]}`).wantProblem(http.StatusUnprocessableEntity, "invalid-request", "no team")
	c.do("PUT /v1/domains/old.example/teams", `{"teams": ["sales"]}`).wantProblem(http.StatusUnprocessableEntity, "invalid-request", "alias")
	c.do("PUT /v1/domains/sales.example/teams", `{"teams": ["sales"]}`).want(http.StatusOK)
	c.do("PATCH /v1/domains/sales.example", `{"rootUrl": "https://e.example/"}`).want(http.StatusOK)

	c.create(there, c.ana)
	c.create(there, c.join("ed", "editor"))
	c.post(there, c.eve).wantProblem(http.StatusForbidden, "forbidden", "kept to some teams")
	c.post(`"domain": "old.example"`, c.eve).want(http.StatusForbidden)
	imported := decode[transfer.Summary](c.do("POST /v1/import?domain=sales.example", "url,alias\n"+lunch+",late\n", c.eve), http.StatusOK)
	testkit.Equal(t, []int{imported.Imported, imported.Refused}, []int{0, 1})
	c.do("PUT /v1/urls/late?domain=sales.example", lunchBody, c.eve).want(http.StatusForbidden)
	applied := decode[transfer.Plan](c.do("POST /v1/apply?domain=sales.example", "url,alias\n"+lunch+",late\n", c.eve), http.StatusOK)
	testkit.Equal(t, applied.Refused, 1)
	c.do("GET /v1/urls/late?domain=sales.example", "").want(http.StatusNotFound)
	c.do("PATCH /v1/urls/early?domain=sales.example", `{"title": "Still hers"}`, c.eve).want(http.StatusOK)
	c.do("POST /v1/apply?domain=sales.example", "url,alias,title\n"+lunch+",early,From a file\n", c.eve).want(http.StatusOK)
	testkit.Equal(t, fetch[api.Link](c.server, "/v1/urls/early?domain=sales.example").Title, "From a file")
}

func TestAnImportKeepsTheOwnersThatItsSenderActsFor(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.create(aliased("shared")+", "+ofSales, c.ana)
	file := c.do("GET /v1/export?format=jsonl", "", c.bob).body
	for code, sender := range map[string]string{"by-bob": c.bob, "by-eve": c.eve} {
		c.do("POST /v1/import", strings.ReplaceAll(file, "shared", code), sender).want(http.StatusOK)
	}
	c.do("POST /v1/import?owner=sales", "url,alias\n"+lunch+",named\n", c.eve).want(http.StatusForbidden)
	c.do("POST /v1/import?owner=sales", "url,alias\n"+lunch+",named\n", c.ana).want(http.StatusOK)
	testkit.Equal(t, []string{c.get("by-bob").Owner, c.get("by-eve").Owner, c.get("named").Owner}, []string{"sales", "eve", "sales"})
}

func TestARenamedAccountKeepsAllThatItHadAndItsOldName(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.create(aliased("before"), c.ana)
	renamed := decode[api.Account](c.do("PATCH /v1/accounts/ana", `{"name": "Anna"}`), http.StatusOK)
	testkit.Equal(t, [][]string{{renamed.Name}, renamed.FormerNames, renamed.Teams}, [][]string{{"anna"}, {"ana"}, {"sales"}})
	testkit.Equal(t, c.create(aliased("after")+`, "owner": "ana"`, c.ana).Owner, "anna")
	testkit.Equal(t, c.get("before").Owner, "anna")
	testkit.Equal(t, c.audited("actor=anna"), []string{"link.create after", "link.create before"})
	c.wantRefusals([]refusal{
		{"POST /v1/accounts", `{"name": "ana"}`, 409, "name-taken", "kept for it"},
		{"PATCH /v1/accounts/bob", `{"name": "ana"}`, 409, "name-taken", "kept for it"},
		{"PATCH /v1/accounts/bob", `{"name": "sales"}`, 409, "name-taken", "a team"},
		{"PATCH /v1/accounts/admin", `{"name": "root"}`, 422, "invalid-request", "keeps its name"},
		{"PATCH /v1/accounts/ana", `{"role": "admin"}`, 404, "not-found", "no account"},
	})
	c.do("PATCH /v1/accounts/anna", `{"name": "ana"}`).want(http.StatusOK)
}

func TestOnlyAnUnusedInvitationIsWithdrawn(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.do("POST /v1/accounts", `{"name": "typo@example.com", "role": "admin"}`).want(http.StatusCreated)
	c.do("PUT /v1/teams/sales/members/typo@example.com", "").want(http.StatusNoContent)
	c.do("POST /v1/accounts", `{"name": "heir"}`).want(http.StatusCreated)
	c.create(`"owner": "heir"`)
	c.do("DELETE /v1/accounts/typo@example.com/invitation", "").want(http.StatusNoContent)
	c.wantRefusals([]refusal{
		{"DELETE /v1/accounts/typo@example.com/invitation", "", 404, "not-found", "no account"},
		{"DELETE /v1/accounts/heir/invitation", "", 409, "in-use", "owns links"},
		{"DELETE /v1/accounts/ana/invitation", "", 409, "in-use", "has an API key"},
		{"DELETE /v1/accounts/admin/invitation", "", 409, "in-use", "built-in"},
	})
	testkit.Equal(t, strings.Contains(c.do("GET /v1/accounts", "").body, "typo"), false)
	again := decode[api.Account](c.do("POST /v1/accounts", `{"name": "typo@example.com"}`), http.StatusCreated)
	testkit.Equal(t, append(again.Teams, again.Role), []string{"member"})
}

func TestAKeyExpiresAndShowsItsLastUse(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.wantRefusals([]refusal{
		{"POST /v1/accounts/ana/keys", `{"name": "k", "expiresAt": "2029-01-01T00:00:00Z"}`, 422, "invalid-request", "future"},
		{"POST /v1/accounts/ana/keys", `{"name": "k", "scopes": ["links:all"]}`, 422, "invalid-request", "links:read"},
	})
	key := decode[api.Key](c.do("POST /v1/accounts/ana/keys", `{"name": "k", "expiresAt": "2030-01-01T02:00:00Z", "scopes": ["links:create", "links:create"]}`), http.StatusCreated)
	listed := func() api.Key { return fetch[api.KeyList](c.server, "/v1/accounts/ana/keys").Keys[1] }
	testkit.Equal(t, listed().Scopes, []store.Scope{"links:create"})
	testkit.Equal(t, listed().LastUsedAt, nil)
	c.advance(time.Hour)
	c.create(ofSales, bearer(key.Key))
	c.advance(time.Hour)
	c.post("", bearer(key.Key)).wantProblem(http.StatusUnauthorized, "unauthorized", "expired")
	testkit.Equal(t, []time.Time{*listed().LastUsedAt, *listed().ExpiresAt}, []time.Time{hour(1), hour(2)})
}

func TestTheAuditLogIsFilteredByKeyActionTimeAndAccount(t *testing.T) {
	c := startCompany(t, links.Config{})
	c.advance(time.Hour)
	key := c.addKey("ana", "script")
	c.create(aliased("ana"), bearer(key.Key))
	c.do("POST /v1/pops", `{"name": "ana"}`).want(http.StatusCreated)
	c.advance(time.Hour)
	c.delete("ana")
	testkit.Equal(t, c.audited("key="+key.ID), []string{"link.create ana"})
	testkit.Equal(t, c.audited("action=link"), []string{"link.delete ana", "link.create ana"})
	testkit.Equal(t, c.audited("action=link.delete"), []string{"link.delete ana"})
	testkit.Equal(t, c.audited("from=2030-01-01T01:00:00Z&to=2030-01-01T02:00:00Z"), []string{"pop.add ana", "link.create ana", "key.add " + key.ID})
	testkit.Equal(t, c.audited("account=sales"), []string{"team.join sales", "team.join sales", "team.add sales"})
	first := fetch[api.AuditPage](c.server, "/v1/audit?account=ana&limit=2")
	testkit.Equal(t, []string{first.Entries[0].Target, first.Entries[1].Action}, []string{key.ID, "team.join"})
	testkit.Equal(t, c.audited("account=ana&cursor=" + *first.NextCursor)[1:], []string{"account.add ana"})
	c.do("GET /v1/audit?from=2030-01-02T00:00:00Z&to=2030-01-01T00:00:00Z", "").want(http.StatusUnprocessableEntity)
}

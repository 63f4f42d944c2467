package api_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

// stored reports whether any file of the database has these bytes.
func (s *server) stored(text []byte) bool {
	s.t.Helper()
	paths, err := filepath.Glob(filepath.Join(s.dir, "edgehop.db*"))
	testkit.OK(s.t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		testkit.OK(s.t, err)
		if bytes.Contains(data, text) {
			return true
		}
	}
	return false
}

func TestAKeyIsShownOnceStoredHashedAndRevokedAtOnce(t *testing.T) {
	s := start(t, links.Config{})
	ana := s.join("ana", "member")
	s.advance(time.Hour)
	key := s.addKey("ana", " newsletter ", ana)
	s.create("", bearer(key.Key), once)

	// A key's ID does not reach it through another account's name.
	s.do("DELETE /v1/accounts/bob/keys/"+key.ID, "", s.join("bob", "member")).wantProblem(http.StatusNotFound, "not-found", key.ID)
	testkit.Equal(t, fetch[api.Account](s, "/v1/me", bearer(key.Key)), api.Account{Name: "ana", Role: "member", CreatedAt: hour(0), Teams: []string{}})

	for range 2 {
		s.advance(time.Hour)
		s.do("DELETE /v1/accounts/ana/keys/"+key.ID, "", ana).want(http.StatusNoContent)
		s.do("GET /v1/me", "", bearer(key.Key)).wantProblem(http.StatusUnauthorized, "unauthorized", "revoked")
		keys := fetch[api.KeyList](s, "/v1/accounts/ana/keys", ana).Keys
		testkit.Equal(t, keys[1:], []api.Key{{ID: key.ID, Name: "newsletter", CreatedAt: hour(1), RevokedAt: new(hour(2)), MadeBy: keys[0].ID, Scopes: []store.Scope{}, LastUsedAt: new(hour(1))}})
	}
	for _, secret := range []string{key.Key, adminKey} {
		testkit.Equal(t, s.stored(secrets.DigestOf(secret)), true)
		testkit.Equal(t, s.stored([]byte(strings.TrimPrefix(secret, "ehk_"))), false)
	}
}

func TestASuspensionOrANewRoleHoldsFromTheNextRequest(t *testing.T) {
	s := start(t, links.Config{})
	ana := s.join("ana", "member")
	own, others := s.create("", ana).ShortCode, s.create("").ShortCode
	for _, c := range []struct {
		settings string
		// Reading another's link, editing her own, and listing accounts.
		want [3]int
	}{
		{`{"role": "read-only"}`, [3]int{200, 403, 403}},
		{`{"role": "admin"}`, [3]int{200, 200, 200}},
		{`{"suspended": true}`, [3]int{401, 401, 401}},
		{`{"role": "member"}`, [3]int{401, 401, 401}},
		{`{"suspended": false}`, [3]int{404, 200, 403}},
	} {
		s.do("PATCH /v1/accounts/ana", c.settings).want(http.StatusOK)
		testkit.Equal(t, [3]int{
			s.do("GET "+linkPath(others), "", ana).status, s.do("PATCH "+linkPath(own), "{}", ana).status, s.do("GET /v1/accounts", "", ana).status,
		}, c.want)
		testkit.Equal(t, s.get(own).State, "active")
	}
}

func TestABadAccountOrKeyIsRefusedWithItsCause(t *testing.T) {
	s := start(t, links.Config{})
	s.do("POST /v1/accounts", `{"name": " Ana@E.example "}`).want(http.StatusCreated)
	before := fetch[api.AccountList](s, "/v1/accounts")
	testkit.Equal(t, before.Accounts[1:], []api.Account{{Name: "ana@e.example", Role: "member", CreatedAt: hour(0), Teams: []string{}}})
	s.wantRefusals([]refusal{
		{"POST /v1/accounts", `{"name": "ANA@e.example"}`, 409, "name-taken", "ana@e.example"},
		{"POST /v1/accounts", `{"name": "(start)"}`, 422, "invalid-request", "starts with a letter"},
		{"POST /v1/accounts", `{"name": "bob", "role": "owner"}`, 422, "invalid-request", "role"},
		{"POST /v1/accounts", `{"name": "bob", "createRate": -1}`, 422, "invalid-request", "create rate"},
		{"PATCH /v1/accounts/bob", `{}`, 404, "not-found", "bob"},
		{"PATCH /v1/accounts/admin", `{"suspended": true}`, 422, "invalid-request", "always a way in"},
		{"PATCH /v1/accounts/admin", `{"role": "member"}`, 422, "invalid-request", "always a way in"},
		{"POST /v1/accounts/admin/keys", `{"name": " "}`, 422, "invalid-request", "needs a name"},
		{"POST /v1/accounts/admin/keys", `{"name": "a\nb"}`, 422, "invalid-request", "one line"},
	})
	s.do("POST /v1/accounts/admin/takedown", fraud).want(http.StatusOK) // which suspends any other account
	testkit.Equal(t, fetch[api.AccountList](s, "/v1/accounts"), before)
}

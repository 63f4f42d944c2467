package people_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestReinstateDoesNotLiftALaterSuspension(t *testing.T) {
	s := startPlain(t)
	admin := s.stranger()
	admin.Post(s.setupPath(), url.Values{"password": {password}})
	job := access.Job("test")
	const path = "/settings/people/ana"
	testkit.Get(s.accounts.Add(t.Context(), job, "ana", accounts.Settings{Suspended: new(true)}))(t)
	old := admin.Get(path)
	for first := time.Now(); time.Since(first) < 2*time.Millisecond; { // suspensions are told apart by their times
		testkit.Get(s.accounts.Edit(t.Context(), job, "ana", accounts.Settings{Suspended: new(false)}))(t)
	}
	testkit.Get(s.accounts.Edit(t.Context(), job, "ana", accounts.Settings{Suspended: new(true)}))(t)

	current := old.Fill(path+"/reinstate").Send().Follow().Want(http.StatusOK, "Nothing was changed", "Reinstate")
	current.Fill(path+"/reinstate").Send().Follow().Want(http.StatusOK, "can sign in again")
}

func TestAKeyIsMadeWithTheScopesAndTheLastDayThatWereChosen(t *testing.T) {
	s := startPlain(t)
	admin := s.stranger()
	admin.Post(s.setupPath(), url.Values{"password": {password}})
	form := url.Values{"name": {"sender"}, "scope": {"links:create", "clicks:read"}, "expiresAt": {"2001-01-31"}}
	admin.Post("/settings/keys", form).Want(http.StatusUnprocessableEntity, "in the future", `value="clicks:read" checked`)
	form.Set("expiresAt", "2999-01-31")
	admin.Post("/settings/keys", form).Want(http.StatusOK, "<code>links:create</code>")
	key := s.accounts.Keys(store.Admin)[0]
	testkit.Equal(t, key.Scopes, []store.Scope{access.LinksCreate, access.ClicksRead})
	testkit.Equal(t, key.ExpiresAt, time.Date(2999, time.February, 1, 0, 0, 0, 0, time.UTC))
}

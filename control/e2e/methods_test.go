package e2e

import (
	"net/http"
	"testing"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestA307PassesOnEveryMethodButNeverAGatesForm(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	temporary := new(http.StatusTemporaryRedirect)
	pressContinue := func(code string) *answer {
		header := browser("Content-Type", "application/x-www-form-urlencoded")
		return testkit.Get(fetch(t, http.MethodPost, lis.url+"/"+code, header, "edgehop-gate=&password=typed"))(t)
	}

	open := c.shortenWith(lunch, link.Patch{RedirectStatus: temporary})
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions} {
		lis.request(method, open, nil).wantStatus(*temporary).wantHeader("Location", lunch).wantHit()
	}
	pressContinue(open).wantStatus(http.StatusMethodNotAllowed) // as if its password had just been removed

	locked := c.shortenWith(secret, link.Patch{RedirectStatus: temporary, Password: new(password)})
	lis.request(http.MethodPut, locked, nil).wantSecretKept(http.StatusMethodNotAllowed)
	lis.request(http.MethodPost, locked, nil).wantSecretKept(http.StatusOK).wantBody(`name="edgehop-gate"`)
	lis.post(locked, previewBot, password).wantAdmitted(secret)

	twice := c.shortenWith(secret, link.Patch{RedirectStatus: temporary, MaxVisits: new(2)})
	lis.request(http.MethodPut, twice, nil).wantStatus(*temporary).wantHeader("Location", secret).wantHeader("Cache-Control", "no-store")
	pressContinue(twice).wantAdmitted(secret)
	lis.request(http.MethodPost, twice, nil).wantSecretKept(http.StatusGone)

	once := c.shortenWith(secret, link.Patch{MaxVisits: new(1)})
	lis.request(http.MethodPut, once, nil).wantSecretKept(http.StatusMethodNotAllowed)
	pressContinue(once).wantAdmitted(secret)
}

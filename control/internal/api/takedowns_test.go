package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/testkit"
)

const fraud = `{"reason": "Fraud"}`

func (s *server) takeDown(code, grounds string) api.Link {
	s.t.Helper()
	return decode[api.Link](s.do("POST "+linkPath(code)+"/takedown", grounds), http.StatusOK)
}

func (s *server) restore(code string) api.Link {
	s.t.Helper()
	return decode[api.Link](s.do("POST "+linkPath(code)+"/restore", ""), http.StatusOK)
}

func TestATakedownNeedsAReasonAndItsOwnerCannotUndoIt(t *testing.T) {
	s := start(t, links.Config{})
	ana := s.join("ana", "member")
	want := s.create(aliased("promo"), ana)
	s.wantRefusals([]refusal{
		{"POST /v1/urls/promo/takedown", `{"legal": true}`, 422, "invalid-request", "reason"},
		{"POST /v1/urls/promo/takedown", `{"reason": " "}`, 422, "invalid-request", "needs a reason"},
		{"POST /v1/urls/promo/takedown", `{"reason": "` + strings.Repeat("x", 1001) + `"}`, 422, "invalid-request", "1000 characters"},
		{"POST /v1/urls/promo/takedown?wait=soon", fraud, 422, "invalid-request", "wait"},
		{"POST /v1/urls/absent/takedown", fraud, 404, "not-found", "absent"},
		{"POST /v1/accounts/ana/takedown", `{"reason": ""}`, 422, "invalid-request", "needs a reason"},
	})
	testkit.Equal(t, s.get("promo"), want, butForETags())

	want.State, want.Takedown = "taken-down", &api.Takedown{At: hour(0), Grounds: api.Grounds{Reason: "Fraud"}}
	testkit.Equal(t, s.takeDown("promo", fraud), want, butForETags())
	s.advance(time.Hour)
	want.UpdatedAt, want.Takedown.Grounds = hour(1), api.Grounds{Reason: "Court order", Legal: true}
	testkit.Equal(t, s.takeDown("promo", `{"reason": "Court order", "legal": true}`), want, butForETags())

	s.wantRefusals([]refusal{
		{"PATCH /v1/urls/promo", `{"longUrl": "https://b.example/", "expiresAt": null}`, 403, "forbidden", "taken down"},
		{"DELETE /v1/urls/promo", ``, 403, "forbidden", "taken down"},
		{"POST /v1/urls/promo/restore", ``, 403, "forbidden", "taken down"},
		{"POST /v1/urls/promo/takedown", fraud, 403, "forbidden", "admins"},
		{"POST /v1/urls", lunchWith(aliased("promo")), 409, "alias-taken", "taken-down"},
		{"POST /v1/urls", lunchWith(aliased("promo") + `, "reuse": true`), 409, "alias-taken", "taken-down"},
	}, ana)
	s.do("PATCH /v1/urls/promo", `{"title": "T"}`).wantProblem(http.StatusConflict, "link-dead", "taken-down")
	testkit.Equal(t, s.create(`"reuse": true`, ana).Reused, false)
	testkit.Equal(t, s.get("promo"), want, butForETags())
	testkit.Equal(t, fetch[api.Link](s, linkPath("promo"), ana).Takedown, want.Takedown)
}

func TestARestoreBringsBackAnyLinkButASweptOneAndTakenDownOnesAreNotSwept(t *testing.T) {
	s := start(t, links.Config{})
	want := map[string]api.Link{}
	for _, code := range []string{"swept", "deleted", "down", "both"} {
		want[code] = s.create(aliased(code))
	}
	s.create(aliased("expired") + ", " + forAnHour)
	s.delete("swept")
	s.delete("both")
	for _, code := range []string{"down", "both", "expired"} {
		s.takeDown(code, fraud)
	}
	s.advance(3 * time.Hour)
	s.delete("deleted")
	testkit.OK(t, s.links.Tidy(t.Context(), time.Hour))

	s.do("POST /v1/urls/swept/restore", "").wantProblem(http.StatusConflict, "link-dead", "swept")
	delete(want, "swept")
	for code, l := range want {
		l.UpdatedAt = hour(3)
		testkit.Equal(t, s.restore(code), l, butForETags())
		testkit.Equal(t, s.get(code), l, butForETags())
	}
	expired := s.restore("expired")
	testkit.Equal(t, []string{expired.State, expired.Destination}, []string{"expired", lunch})
}

func TestAnAccountsTakedownEndsAllItsLinksAndACreateThatIsUnderWay(t *testing.T) {
	const many = 502 // more than share a transaction
	s := start(t, links.Config{})
	ana := s.join("ana", "member")
	s.postBulk(slices.Repeat([]string{lunchBody}, many), ana).want(http.StatusOK)
	earlier := s.takeDown(s.create("", ana).ShortCode, `{"reason": "Spam"}`)
	innocent := s.create("")

	// A create screens its destination after its key has passed, and before it writes.
	takedown := make(chan response, 1)
	s.screening = func() { takedown <- s.do("POST /v1/accounts/ana/takedown", fraud) }
	s.post("", ana).wantProblem(http.StatusForbidden, "forbidden", "suspended")
	done := decode[api.AccountTakedown](<-takedown, http.StatusOK)
	testkit.Equal(t, done.Links, many)
	testkit.Equal(t, done.Account.Suspended, true)

	states := map[string]int{}
	for _, l := range fetch[api.LinkPage](s, "/v1/urls?owner=ana&limit=1000").URLs {
		states[l.State]++
	}
	testkit.Equal(t, states, map[string]int{"taken-down": many + 1})
	testkit.Equal(t, s.get(earlier.ShortCode), earlier)
	testkit.Equal(t, s.get(innocent.ShortCode), innocent)
}

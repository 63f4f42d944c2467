package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/testkit"
)

const forAnHour = `"expiresAt": "2030-01-01T01:00:00Z"`

func TestALinkExpiresOnTheMillisecondAndAnEditRevivesIt(t *testing.T) {
	s := start(t, links.Config{})
	code := s.create(forAnHour).ShortCode
	s.advance(time.Hour - time.Millisecond)
	testkit.Equal(t, s.get(code).State, "active")
	s.advance(time.Millisecond)
	testkit.Equal(t, s.get(code).State, "expired")
	testkit.Equal(t, s.edit(code, `{"title": "Over"}`).State, "expired")
	testkit.Equal(t, s.edit(code, `{"expiresAt": null}`).State, "active")
}

func TestTheDefaultTTLAppliesOnlyToLinksWithNoExpiry(t *testing.T) {
	s := start(t, links.Config{DefaultTTL: 5 * time.Hour})
	testkit.Equal(t, s.create(forAnHour).ExpiresAt, new(hour(1)))
	l := s.create("")
	testkit.Equal(t, l.ExpiresAt, new(hour(5)))
	s.advance(4 * time.Hour)
	testkit.Equal(t, s.create(`"reuse": true`).ShortCode, l.ShortCode)
	s.advance(time.Hour)
	testkit.Equal(t, s.get(l.ShortCode).State, "expired")
	testkit.Equal(t, s.create(`"reuse": true`).ExpiresAt, new(hour(10)))
}

func TestASweptLinkIsBlankAndItsCodeStaysTaken(t *testing.T) {
	s := start(t, links.Config{})
	live := s.create("")
	bob := s.join("bob", "member")
	s.create(aliased("expired") + ", " + forAnHour)
	s.delete(s.create(aliased("deleted")).ShortCode)
	s.advance(3 * time.Hour)
	for _, sweepAfter := range []time.Duration{0, 4 * time.Hour} {
		testkit.OK(t, s.links.Tidy(t.Context(), sweepAfter))
		testkit.Equal(t, s.get("deleted").Destination, lunch)
	}
	testkit.OK(t, s.links.Tidy(t.Context(), time.Hour))
	for _, state := range []string{"expired", "deleted"} {
		l := s.get(state)
		testkit.Equal(t, l.State, state)
		testkit.Equal(t, l.Destination, "")
		s.post(aliased(state), bob).wantProblem(http.StatusConflict, "alias-taken", "never reused")
		s.call(http.MethodPatch, linkPath(state), lunchWith(`"expiresAt": null`)).wantProblem(http.StatusConflict, "link-dead", state)
	}
	testkit.Equal(t, s.get(live.ShortCode), live)
}

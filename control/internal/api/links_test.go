package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestPagesRunNewestFirstAndAreNotShiftedByNewLinks(t *testing.T) {
	s := start(t, links.Config{})
	testkit.Equal(t, s.call(http.MethodGet, "/v1/urls", "").body, `{"urls":[],"nextCursor":null}`+"\n")
	for _, alias := range []string{"e", "d", "c", "b", "a"} {
		s.create(aliased(alias))
	}
	s.delete("c")
	page, cursor := s.list("limit=2")
	testkit.Equal(t, page, []string{"a", "b"})
	s.create("")
	page, next := s.list("limit=2&cursor=" + cursor)
	testkit.Equal(t, page, []string{"d", "e"})
	testkit.Equal(t, next, "")
	page, _ = s.list("includeDeleted=true&cursor=" + cursor)
	testkit.Equal(t, page, []string{"c", "d", "e"})
}

func TestAnEditChangesOnlyTheFieldsThatItNames(t *testing.T) {
	s := start(t, links.Config{})
	want := s.create(`"title": "Lunch", ` + forAnHour)
	for body, change := range map[string]func(){
		`{"longUrl": " https://bücher.example/"}`: func() { want.Destination = "https://xn--bcher-kva.example/" },
		`{"title": ""}`:                         func() { want.Title = "" },
		`{"redirectStatus": 307}`:               func() { want.RedirectStatus = 307 },
		`{"expiresAt": "2030-01-01T09:00:00Z"}`: func() { want.ExpiresAt = new(hour(9)) },
		`{"expiresAt": null}`:                   func() { want.ExpiresAt = nil },
	} {
		s.advance(time.Minute)
		change()
		want.UpdatedAt = s.now()
		testkit.Equal(t, s.edit(want.ShortCode, body), want, butForETags())
		s.advance(time.Minute)
		testkit.Equal(t, s.edit(want.ShortCode, body), want, butForETags()) // nothing changes, so neither does updatedAt
	}
	testkit.Equal(t, s.get(want.ShortCode), want, butForETags())
}

func TestADeleteGivesAReceiptAndCanBeRepeated(t *testing.T) {
	s := start(t, links.Config{})
	want := s.create("")
	want.State, want.UpdatedAt, want.DeletedAt = "deleted", hour(1), new(hour(1))
	for range 2 {
		s.advance(time.Hour)
		r := s.call(http.MethodDelete, linkPath(want.ShortCode)+"?wait=5s", "")
		r.want(http.StatusOK)
		testkit.Equal(t, r.body, `{"purge":{"confirmed":[],"pending":[]}}`+"\n")
		testkit.Equal(t, s.get(want.ShortCode), want, butForETags())
	}
}

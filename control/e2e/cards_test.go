package e2e

import (
	"html"
	"net/http"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestPreviewBotsGetTheCardOfALinkThatAnyoneMayOpen(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	const title = "Quarterly plans"
	withCard := func(destination string, p link.Patch) string {
		p.CardTitle = new(title)
		p.CardDescription = new(markup)
		p.CardImage = new("https://img.example/a.png?x=1&y=2")
		code := c.shorten(destination)
		testkit.Get(c.api.Edit(t.Context(), code, p, patience))(t)
		return code
	}
	asBot := func(code string) *answer { return lis.request(http.MethodGet, code, browser("User-Agent", previewBot)) }

	open := withCard(lunch, link.Patch{})
	asBot(open).wantStatus(http.StatusOK).wantHit().wantNotInBody("<b>").wantBody(
		`<meta property="og:title" content="`+title+`">`, html.EscapeString(markup), `content="https://img.example/a.png?x=1&amp;y=2"`)
	lis.clickWith(open).wantRedirect(lunch)
	lis.clickWith(open, "User-Agent", "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)").wantRedirect(lunch)
	c.wantClicks(open, 1, 2)
	asBot(c.shortenHeld(lunch)).wantRedirect(lunch)

	expired := withCard(secret, link.Patch{ExpiresAt: link.SetTime(time.Now().Add(time.Second)), Fallback: new(dinner)})
	blocked := withCard(phish, link.Patch{})
	c.addBlock(api.NewBlock{Entry: phishHost})
	takenDown := withCard(secret, link.Patch{})
	c.takeDown(takenDown, api.Grounds{Reason: "Fraud"})
	for code, status := range map[string]int{
		withCard(secret, link.Patch{Password: new(password)}):                           http.StatusOK,
		withCard(secret, link.Patch{MaxVisits: new(100)}):                               http.StatusOK,
		withCard(secret, link.Patch{StartsAt: link.SetTime(time.Now().Add(time.Hour))}): http.StatusNotFound,
		blocked:   http.StatusGone,
		takenDown: http.StatusGone,
	} {
		asBot(code).wantSecretKept(status).wantNotInBody(title).wantNotInBody("img.example")
	}
	await(t, "the fallback, with no card", func() bool { return asBot(expired).header.Get("Location") == dinner })
}

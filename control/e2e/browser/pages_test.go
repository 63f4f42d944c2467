package browser

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
)

// wantNothingPlanted fails if any markup has become an element or an attribute.
func (b *tab) wantNothingPlanted() {
	b.t.Helper()
	if planted := eval[string](b, `document.querySelector("[data-planted]")?.outerHTML ?? ""`); planted != "" {
		b.t.Errorf("%s has markup that did not stay text: %s", b.location(), planted)
	}
}

func TestMarkupStaysTextOnEveryPage(t *testing.T) {
	skipUnlessWalking(t)
	s := start(t)
	s.furnish()
	b := s.setUp()
	var read strings.Builder
	seen := b.walk(func(string) {
		b.want(http.StatusOK)
		b.wantNothingPlanted()
		read.WriteString(b.text("main"))
	})
	for _, path := range []string{
		"/overview", "/links/import", "/link/sale", "/fleet/add", "/safety/takedown?code=", "/safety/takedown/account", "/safety/blocklists/entries",
		"/safety/blocklists/check", "/safety/audit", "/settings/people/ana", "/settings/domains/go.example", "/settings/module", "/reference/links",
	} {
		if !slices.ContainsFunc(seen, func(address string) bool { return strings.HasPrefix(address, path) }) {
			t.Errorf("the walk did not reach %s", path)
		}
	}
	// A PoP keeps only a referrer's host, and only if it is one.
	for _, text := range []string{markupAlias, markup("title"), markup("history"), markup("tag"), markup("report"), markup("reason"), markup("note"), markup("key"), markup("share"), "news.example"} {
		if !strings.Contains(read.String(), text) {
			t.Errorf("no page shows %s, so nothing is proved of it", text)
		}
	}
	b.open("/links")
	b.enter("[name=q]", markup("search"))
	b.wantNothingPlanted()
	b.enter(destinationField, markup("mistake"))
	b.wantNothingPlanted()
	b.open(s.pop + "/" + url.PathEscape(markupAlias) + "+")
	b.want(http.StatusOK, "This link leads to")
	b.wantNothingPlanted()
}

func TestAnInvitedMemberSeesNeitherAdminPagesNorOthersLinks(t *testing.T) {
	skipUnlessWalking(t)
	const private = "confidential"
	admin := start(t).setUp()
	link := admin.create(api.NewLink{Destination: admin.destination + "/" + private, CustomAlias: private + "-plan", Patch: link.Patch{Title: new(private), Tags: new([]string{private})}})
	admin.visit(http.MethodGet, link.ShortURL, "https://"+private+".example/", nil, http.StatusFound)
	admin.awaitClicks(link.ShortCode, 1)
	admin.open("/overview")
	admin.want(http.StatusOK, link.ShortCode)
	admin.open("/settings/people")
	admin.enter("[name=name]", "bob")

	bob := admin.accept(admin.copied("main"))
	bob.enter(destinationField, admin.destination+"/lunch")
	his := bob.walk(func(address string) {
		bob.want(http.StatusOK)
		if eval[bool](bob, "document.documentElement.outerHTML.includes(%q)", private) {
			t.Errorf("%s shows a member another's link", address)
		}
	})
	var closed []string
	for _, path := range eval[[]string](admin, `[...document.querySelectorAll("nav[aria-label=Main] a")].map((a) => a.pathname)`) {
		if !slices.Contains(his, path) {
			closed = append(closed, path)
			bob.open(path)
			bob.want(http.StatusForbidden)
		}
	}
	for _, path := range []string{"/fleet", "/safety/reports", "/safety/takedown", "/safety/blocklists", "/safety/audit", "/settings/people", "/settings/domains", "/settings/webhooks", "/settings/module", "/settings/geoip", "/unknown-codes"} {
		if !slices.Contains(closed, path) {
			t.Errorf("%s is not for admins alone", path)
		}
	}
	for _, beneath := range []string{"", "/edit"} {
		admin.open("/link/" + link.ShortCode + beneath)
		admin.want(http.StatusOK)
		bob.open("/link/" + link.ShortCode + beneath)
		bob.want(http.StatusNotFound)
	}

	admin.open("/settings/people/bob")
	admin.click("[popovertarget=suspend]")
	admin.follow("dialog[open] .primary")
	bob.open("/links")
	bob.wantAt("/signin?next=%2Flinks")
}

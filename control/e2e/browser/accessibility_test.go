package browser

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestEveryPageIsAccessibleAndFitsAPhone(t *testing.T) {
	skipUnlessWalking(t)
	s := start(t)
	axe := s.loadAxe()
	s.furnish()
	b := s.setUp()
	var audited []string
	b.walk(func(address string) {
		// The reference's pages are long and have one template, so two of them stand for all.
		if group, found := strings.CutPrefix(address, "/reference/"); found && group != "domains" && group != "modules" {
			return
		}
		if path, _, _ := strings.Cut(address, "?"); !slices.Contains(audited, path) || strings.HasPrefix(address, "/safety/takedown?") {
			audited = append(audited, path)
			b.audit(axe)
		}
	})
}

func TestWhatNoLinkLeadsToIsAccessibleToo(t *testing.T) {
	skipUnlessWalking(t)
	s := start(t)
	axe := s.loadAxe()
	b := s.newTab()
	visit := func(addresses ...string) {
		for _, address := range addresses {
			b.open(address)
			b.audit(axe)
		}
	}
	send := func(selector, text string) {
		b.enter(selector, text)
		b.audit(axe)
	}
	visit("/signin", "/setup/spent", s.setupPath)
	send("[name=password]", "short")
	send("[name=password]", password)
	visit("/overview", "/safety/reports", "/link/nothing", "/receipts/1")

	b.open("/links")
	send(destinationField, "ftp://example.com")
	send(destinationField, s.destination)
	b.click("[name=link]")
	b.audit(axe)
	b.click("[popovertarget=bulk-delete]")
	b.audit(axe)
	b.follow("dialog[open] .primary")
	b.audit(axe)

	b.open("/links/import")
	b.drop("links.csv", "alias,url\nmenu,https://example.com/menu\nbroken,ftp://example.com\n")
	b.awaitText("h1", "Preview")
	b.audit(axe)
	b.follow("[data-confirm]")
	b.audit(axe)

	for _, form := range []string{"/settings/people", "/settings/keys", "/fleet/add"} {
		b.open(form)
		send("[name=name]", "bob")
		b.want(http.StatusOK, "not shown again")
	}
}

// tabTo presses Tab until an element has the focus.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	for range 60 {
		if eval[bool](b, "document.activeElement.matches(%q)", selector) {
			return
		}
		b.press(kb.Tab)
	}
	b.t.Fatalf("on %s the Tab key does not reach %s", b.location(), selector)
}

func TestTheKeyboardAloneMakesASplitCampaignLinkAndDeletesIt(t *testing.T) {
	b := start(t).setUp()
	operate := func(selector, keys string) {
		b.tabTo(selector)
		b.press(keys)
	}
	b.awaitTrue(`document.activeElement.name === "url"`)
	b.press("example.com/sale#top")
	operate(".options > summary", kb.Enter)
	operate("[name=alias]", "sale")
	operate(".fold:nth-child(2) > summary", kb.Enter)
	operate("[name=utm_source]", "a b")
	b.awaitTrue(`document.querySelector("[name=url]").value === "example.com/sale?utm_source=a%%20b#top"`)
	operate(".fold:nth-child(3) > summary", kb.Enter)
	operate("[value=add-split]", kb.Enter)
	b.awaitTrue(`document.activeElement.name === "rule.0.url"`)
	b.press("example.com/b")
	b.load(chromedp.KeyEvent(kb.Enter))
	b.awaitTrue(`document.activeElement.dataset.copy === %q`, b.pop+"/sale")

	b.tabTo(".links .short a")
	b.load(chromedp.KeyEvent(kb.Enter))
	b.want(http.StatusOK, "50% https://example.com/sale?utm_source=a%20b#top", "50% https://example.com/b")
	operate("[data-chart]", kb.Home)
	b.awaitTrue(`document.querySelector(".reading .tip b").textContent === document.querySelector(".values tbody th").textContent`)

	b.open("/link/sale")
	operate("[popovertarget=delete]", kb.Enter)
	b.tabTo("dialog[open] .primary")
	b.load(chromedp.KeyEvent(kb.Enter))
	b.want(http.StatusOK, "Deleted.")
}

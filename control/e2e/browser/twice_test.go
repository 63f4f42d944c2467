package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates/pebbletest"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/sandbox/sandboxtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

// formWalk is an admin who double-clicks.
type formWalk struct {
	*tab
	relay *relay
}

// sends is the selector of the last button of a form, by a part of the path that it posts to.
func sends(action string) string {
	return fmt.Sprintf(`form[method=post][action*=%q] button:not([type=button], [formaction], [name], .unseen)`, action)
}

func (w formWalk) send(action, text string) {
	w.t.Helper()
	w.relay.sendTwice(w.tab, sends(action), http.StatusOK, text)
}

// sendBare posts to a route whose button no page has here, from the form that signs out.
func (w formWalk) sendBare(action string, status int64, text string) {
	w.t.Helper()
	eval[string](w.tab, `document.querySelector("[action='/signout']").action = %q`, action)
	w.relay.sendTwice(w.tab, signOut, status, text)
}

func TestEveryFormActsOnceWhenItIsSentTwice(t *testing.T) {
	s := startWithCountriesIn(t, "")
	relay := s.relay()
	w := formWalk{s.newTab(), relay}
	w.signIn()
	w.links()
	w.imports()
	w.linksAsCode()
	w.shares()
	w.people()
	w.teams()
	w.takedowns()
	w.blocklists()
	w.domains()
	w.webhooks()
	w.fleet()
	w.geoIP()
	for _, pattern := range s.routes {
		if !strings.HasPrefix(pattern, "GET ") && relay.arrivalsAt(pattern) < 2 {
			t.Errorf("%s was not sent twice: add its form to this test", pattern)
		}
	}
}

func (w formWalk) signIn() {
	w.open(w.setupPath)
	w.fill("[name=password]", password)
	w.relay.sendTwice(w.tab, "form button", http.StatusOK, "No links yet")
	w.open("/settings/account")
	w.fill("[name=current]", password)
	w.fill("[name=password]", password+" staple")
	w.send("/settings/account", "Your password is changed")
	w.send("/signout", "You are signed out.")
	w.fill("[name=name]", "admin")
	w.fill("[name=password]", password+" staple")
	w.send("/signin", "No links yet")
}

func (w formWalk) links() {
	w.fill(destinationField, w.destination+"/lunch")
	w.relay.sendTwice(w.tab, ".shorten .primary", http.StatusOK, "Copy link")
	path := "/link/" + strings.TrimPrefix(w.copied(".created"), w.pop+"/")
	w.click("[name=link]")
	w.fill(".bulk [name=tag]", "spring")
	w.relay.sendTwice(w.tab, "[name=do][value=tag]", http.StatusOK, "Tagged 1 link.")
	w.open(path + "/edit")
	w.fill("[name=title]", "Lunch")
	w.send("/edit", "Saved.")
	w.send("/delete", "Deleted.")
	w.send("/restore", "Restored.")
}

func (w formWalk) shares() {
	w.open("/overview/share")
	w.fill("[name=name]", "Everything")
	w.send("/overview/share", "Copy the link now")
	w.open("/overview/shares")
	w.send("/revoke", "Revoked")
}

func (w formWalk) imports() {
	file := "alias,url\nmenu," + w.destination + "/menu\nbroken,ftp://example.com\n"
	w.open("/links/import")
	w.drop("links.csv", file)
	w.awaitText("h1", "Preview")
	// A download leaves the page as it is, and is simply made again.
	for range 2 {
		list := eval[string](w.tab, `fetch("/links/import/refusals", {method: "POST", body: new FormData(document.querySelector(".importer"))}).then((r) => r.text())`)
		if !strings.Contains(list, "broken") {
			w.t.Errorf("the refusals are %q", list)
		}
	}
	w.relay.sendTwice(w.tab, ".importer button.unscripted", http.StatusOK, "Nothing has changed yet")
	w.drop("links.csv", file)
	w.awaitTrue(`document.activeElement.matches("h1")`)
	w.relay.sendTwice(w.tab, "[data-confirm]", http.StatusOK, "Imported 1 link")
}

func (w formWalk) linksAsCode() {
	file := "alias,url\nmenu," + w.destination + "/dinner\n"
	w.open("/links/apply")
	w.drop("links.csv", file)
	w.awaitText("h1", "The plan")
	w.relay.sendTwice(w.tab, ".importer button.unscripted", http.StatusOK, "Nothing has changed yet")
	w.drop("links.csv", file)
	w.awaitTrue(`document.activeElement.matches("h1")`)
	w.relay.sendTwice(w.tab, "[data-confirm]", http.StatusOK, "Changed 1 link")

	w.open("/links/tags")
	w.click("[popovertarget=rename-0]")
	w.fill("#name-0", "summer")
	w.relay.sendTwice(w.tab, "#rename-0 .primary", http.StatusOK, "Renamed the tag on 1 link.")
	w.click("[popovertarget=remove-0]")
	w.relay.sendTwice(w.tab, "#remove-0 .primary", http.StatusOK, "Took the tag off 1 link.")
}

func (w formWalk) people() {
	const name = "ana@example.com"
	w.open("/settings/keys")
	w.fill("[name=name]", "deploys")
	w.send("/settings/keys", "Copy the new key now.")
	key := w.copied(".secret")
	w.load(chromedp.Reload())
	testkit.Equal(w.t, w.copied(".secret"), key)
	w.send("/revoke", "The key is revoked.")

	w.open("/settings/people")
	w.fill("#field-name", name)
	w.send("/settings/people", "Copy this link now.")
	w.provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: name})
	ana := w.newTab()
	ana.open(w.copied(".secret"))
	ana.follow(singleSignOn)
	ana.wantAt("/links")

	w.open("/settings/people/" + name)
	w.fill("[name=rate]", "5")
	w.relay.sendTwice(w.tab, "form.footed button", http.StatusOK, "Saved.")
	w.fill("[name=name]", "shop")
	w.send("/keys", "Copy the new key now.")
	w.send("/revoke", "The key is revoked.")
	w.send("/link", "Copy this link now.")
	w.send("/unpin", "Whoever next signs in")
	w.send("/suspend", "is suspended")
	w.send("/reinstate", "can sign in again")
	w.open("/safety/takedown/account?name=" + name)
	w.fill("[name=reason]", "Spam")
	w.fill("[name=confirm]", name)
	w.send("/takedown/account", "Took down 0 links")
}

func (w formWalk) takedowns() {
	link := w.create(api.NewLink{Destination: "https://phish.example/prize"})
	w.report(link, "")
	w.open("/safety/reports")
	w.send("/block", "phish.example is blocked.")
	w.send("/dismiss", "Dismissed the reports")
	w.sendBare("/safety/reports/reserved/release?all=1", http.StatusOK, "Released 0 aliases.")
	w.open("/safety/takedown?code=" + link.ShortCode)
	w.fill("[name=reason]", "Phishing")
	w.relay.sendTwice(w.tab, "[form=grounds]", http.StatusOK, "The link is taken down.")
	w.send("/restore", "The link is restored.")
}

func (w formWalk) blocklists() {
	var fetches atomic.Int32
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "copy%d.example\n", fetches.Add(1))
	}))
	w.t.Cleanup(feed.Close)
	w.open("/safety/blocklists/entries")
	w.fill("[name=entry]", "spam.example")
	w.send("/entries", "spam.example is blocked.")
	w.send("/entries/remove", "spam.example is not blocked.")

	w.open("/safety/blocklists")
	w.fill("#field-name", "feed")
	w.fill("[name=url]", feed.URL)
	w.send("/subscribe", "The list feed has 1 entry.")
	w.send("/refresh", "The list feed has 1 entry.")
	testkit.Equal(w.t, fetches.Load(), 2)
	w.fill("#upload-name", "ours")
	w.drop("ours.txt", "malware.example\n")
	w.send("/upload", "The list ours has 1 entry.")
	w.send("/ours/delete", "The list ours is removed.")
}

func (w formWalk) domains() {
	const path = "/settings/domains/go.example"
	w.open("/settings/domains")
	w.fill("[name=name]", "go.example")
	w.send("/settings/domains", "Added go.example.")
	w.open(path)
	w.fill("[name=root]", w.destination)
	w.relay.sendTwice(w.tab, ".card-foot button", http.StatusOK, "Saved the settings")
	w.open(path)
	w.choose("[name=name]", "robots.txt")
	w.drop("robots.txt", "Disallow: /")
	w.send("/files", "Saved the robots.txt")
	w.send("/robots.txt/remove", "Removed the robots.txt")
	w.open("/fleet/records/go.example")
	w.fill("[name=records]", "@ MX 0 .")
	w.send("/fleet/records/", "Saved the records")
	w.open(path)
	w.sendBare("/settings/certificates/renew", http.StatusUnprocessableEntity, "only with --acme")
	w.sendBare(path+"/renew", http.StatusUnprocessableEntity, "only with --acme")
	w.send("/remove", "Removed go.example.")
}

func (w formWalk) webhooks() {
	receiver := webhookstest.New(w.t)
	w.open("/settings/webhooks")
	w.fill("[name=url]", receiver.URL)
	w.send("/settings/webhooks", "Copy the signing secret")
	receiver.Trust(w.copied(".secret"))
	w.send("/test", "The test was delivered")
	testkit.Equal(w.t, len(receiver.Seen()), 1)
	id := testkit.Must(w.api.Webhooks(w.t.Context())).Webhooks[0].ID
	w.sendBare("/settings/webhooks/"+id+"/enable", http.StatusOK, "The webhook is enabled")
	w.send("/remove", "The webhook is removed.")
}

func (w formWalk) fleet() {
	w.open("/fleet/add")
	w.fill("[name=name]", "lis")
	w.send("/fleet/add", "Copy the command now.")
	w.open("/fleet/pops/lis")
	w.fill("[name=location]", "38.72,-9.14")
	w.send("/fleet/pops/lis", "Saved lis.")
	w.open("/fleet")
	w.fill("[name=resolver]", pebbletest.StartEmptyDNS(w.t))
	w.send("/fleet/check", "Check DNS and ports again")
	w.open("/fleet")
	w.send("/revoke", "Revoked lis.")

	first := w.pushModule("first", "")
	w.open("/settings/module")
	w.drop("second.wasm", string(sandboxtest.Guest("https://second.example/", sandboxtest.None)))
	w.send("/settings/module?", "The module passed its trial.")
	w.send("/rollback", "Every PoP gets "+first)
	w.send("/reset", "The uploads are forgotten.")
}

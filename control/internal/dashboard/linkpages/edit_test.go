package linkpages_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAPastedURLComesBackShortAndReadyToCopy(t *testing.T) {
	p := start(t)
	p.member.Get("/links").Want(http.StatusOK, "No links yet")
	page := p.member.Post("/links", fields("url", "example.com/lunch")).Follow().Want(http.StatusOK, "Your new link", "https://example.com/lunch")
	if copied := matches(page, `data-copy="https://sho.example/(\w{7})" autofocus`); len(copied) != 1 || p.stored(copied[0]).Owner != p.Member.ID {
		t.Errorf("the button in focus copies %v", copied)
	}
}

func TestAMistakeIsShownBesideItsFieldWithTheInputKept(t *testing.T) {
	p := start(t)
	p.shorten(p.admin, "taken")
	long := strings.Repeat("x", 5000)
	for _, mistake := range [][]string{
		{"url", "ftp://example.com"}, {"url", "https://sho.example/taken"}, {"alias", "taken"}, {"alias", "a b"}, {"title", long}, {"tags", long},
		{"expires", "2020-01-01T00:00"}, {"expires", "soon"}, {"expires", "2030-01-01T00:00", "starts", "2031-01-01T00:00"}, {"starts", "soon"},
		{"fallback", "ftp://example.com", "expires", "2030-01-01T00:00"}, {"password", long}, {"visits", "-1"}, {"visits", "many"}, {"cache", "999999999"},
	} {
		page := p.member.Post("/links", fields(append(mistake, "url", "https://example.com/", "title", markup)...))
		marked := matches(page, `name="([^"]*)"[^>]* aria-invalid`)
		if page.Status/100 != 4 || len(marked) != 1 || marked[0] != mistake[0] || untouched(page).Get(mistake[0]) != mistake[1] {
			t.Errorf("%.40q gave status %d, marked %v, and said %q", mistake, page.Status, marked, matches(page, `role="alert">(.*)`))
		}
		page.Lacks(markup)
	}
	p.member.Post("/links", fields("url", "https://example.com/", "rule.0.url", "https://example.com/de", "rule.0.countries", "Germany")).
		Want(http.StatusUnprocessableEntity, `tabindex="-1" autofocus>Rule 1`, `value="Germany"`)
	p.wantListed(p.member.Get("/links"))
}

func TestAnEditChangesOnlyWhatWasTouched(t *testing.T) {
	p := start(t)
	want := p.shorten(p.member, "sale", "title", markup, "tags", `"a, b", spring`, "status", "307", "password", "open sesame", "visits", "9",
		"starts", "2026-04-01T08:00", "expires", "2030-01-01T00:00", "fallback", "https://example.com/over", "forward-query", "on",
		"rule.0.countries", "DE", "rule.0.devices", "ios", "rule.0.query", "a=b+c&d=*", "rule.0.until", "2029-01-01T00:00", "rule.0.url", "https://example.com/de",
		"rule.1.languages", "de", "rule.1.url", "https://example.com/a", "rule.1.weight", "7", "rule.1.url", "https://example.com/b", "rule.1.weight", "3")
	p.member.Cookies["edgehop_zone"] = "Asia/Kolkata"
	form := untouched(p.member.Get("/link/sale/edit").Want(http.StatusOK, `value="2030-01-01T05:30"`).Lacks(markup, "open sesame", want.PasswordHash))
	form.Set("url", "https://example.com/new")
	p.member.Post("/link/sale/edit", form).Follow().
		Want(http.StatusOK, "Saved.", "<del>https://example.com/page</del>", "Visits from Germany, on iOS", "70%").Lacks(markup, want.PasswordHash)

	got := p.stored("sale")
	want.Destination, want.Version, want.UpdatedAt = "https://example.com/new", got.Version, got.UpdatedAt
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnEditDoesNotOverwriteAnotherUnawares(t *testing.T) {
	p := start(t)
	p.shorten(p.member, "sale")
	first, second := untouched(p.admin.Get("/link/sale/edit")), untouched(p.member.Get("/link/sale/edit"))
	first.Set("title", "First")
	first.Set("visits", "5")
	second.Set("title", "Second")
	p.admin.Post("/link/sale/edit", first).Follow()
	warned := p.member.Post("/link/sale/edit", second).Want(http.StatusUnprocessableEntity, "changed since you opened it", "<b>Theirs:</b> First", "<b>Yours:</b> Second")
	p.member.Post("/link/sale/edit", untouched(warned)).Follow().Want(http.StatusOK, "<del>First</del>", "<ins>Second</ins>")
	testkit.Alike(t, p.stored("sale").MaxVisits, 5)
}

func TestEditsFromOnePageThatRaceAreAllKept(t *testing.T) {
	p := start(t)
	p.shorten(p.member, "sale")
	var editors sync.WaitGroup
	page := p.member.Get("/link/sale/edit")
	for _, tag := range []string{"a", "b", "c"} {
		form := untouched(page)
		form.Set("tags", tag)
		editors.Go(func() { p.As(p.Member).Post("/link/sale/edit", form) })
	}
	editors.Wait()
	testkit.Alike(t, slices.Sorted(slices.Values(p.stored("sale").Tags)), []string{"a", "b", "c"})
}

func TestThePagesSayWhereASplitsVisitorsGo(t *testing.T) {
	p := start(t)
	p.shorten(p.member, "sale", "rule.0.url", "example.com/a", "rule.0.weight", "1", "rule.0.url", "example.com/b", "rule.0.weight", "1")
	p.member.Get("/links").Want(http.StatusOK, "example.com/a or example.com/b").Lacks("example.com/page")
	p.member.Get("/link/sale").Want(http.StatusOK, "No visitor goes here: rule 1")
	form := untouched(p.member.Get("/link/sale/edit").Want(http.StatusOK, "data-route>", "<li>https://example.com/b</li>"))
	form.Set("url", "example.com/new")
	p.member.Post("/link/sale/edit", form).Want(http.StatusUnprocessableEntity, "No visitor would go there")
	form["rule.0.weight"] = []string{"1", "2"}
	p.member.Post("/link/sale/edit", form).Follow().Want(http.StatusOK, "Saved. No visitor goes to the destination")
}

func TestASectionThatHoldsAValueIsOpen(t *testing.T) {
	p := start(t)
	p.shorten(p.member, "plain")
	p.shorten(p.member, "full", "utm_medium", "print", "status", "301", "visits", "3", "rule.0.devices", "ios", "rule.0.url", "example.com/app")
	const open = `<details class="(fold)" open>`
	testkit.Alike(t, len(matches(p.member.Get("/link/plain/edit"), open)), 0)
	testkit.Alike(t, len(matches(p.member.Get("/link/full/edit").Want(http.StatusOK, `value="print"`), open)), 4)
}

func TestTheRuleEditorWorksWithoutScriptsAndMakesNoLink(t *testing.T) {
	p := start(t)
	p.member.Post("/links", fields("url", "https://example.com/", "rearrange", "add-split")).Want(http.StatusOK, "Destination 2 of rule 1")
	p.wantListed(p.member.Get("/links"))
}

func TestAnOwnerRestoresWhatTheyDeletedButNotWhatAnAdminDid(t *testing.T) {
	p := start(t)
	p.Join("lis")
	p.shorten(p.member, "docs/start")
	const path = "/link/docs%2Fstart"
	p.member.Post(path+"/delete", nil).Follow().Want(http.StatusOK, "Deleted.", "Confirmed by 0 of 1 PoP", path+"/restore").Lacks(path + "/edit")
	p.member.Post(path+"/restore", nil).Follow().Want(http.StatusOK, "Restored.", "deleted it", "restored it")

	p.admin.Post(path+"/delete", nil).Follow().Want(http.StatusOK, "Deleted.")
	p.member.Get(path).Want(http.StatusOK).Lacks(path + "/restore")
	p.member.Post(path+"/restore", nil).Want(http.StatusForbidden, "can restore")
	p.admin.Post(path+"/restore", nil).Follow().Want(http.StatusOK, "Restored.")
}

func TestATakenDownLinkSaysWhyAndDoesNotLeadToItsDestination(t *testing.T) {
	p := start(t)
	p.shorten(p.member, "prize")
	const anchor = `href="https://example.com/page"`
	p.member.Get("/link/prize").Want(http.StatusOK, anchor)
	testkit.Must(p.Links.TakeDown(t.Context(), p.Admin, links.Ref{Code: "prize"}, testkit.Must(p.Links.NewTakedown(p.Admin, markup, false))))
	p.member.Get("/link/prize/edit").Follow().Want(http.StatusOK, "Taken down", escaped).Lacks(anchor, markup, "/delete")
}

func TestNobodyReachesALinkThatIsNotTheirsToSeeOrChange(t *testing.T) {
	p := start(t)
	version := p.shorten(p.admin, "secret", "tags", "confidential").Version
	for _, beneath := range []string{"", "/edit", "/qr.png", "/qr.svg"} {
		p.admin.Get("/link/secret" + beneath).Want(http.StatusOK)
		p.member.Get("/link/secret" + beneath).Want(http.StatusNotFound)
	}
	for _, beneath := range []string{"/edit", "/delete"} {
		p.member.Post("/link/secret"+beneath, nil).Want(http.StatusNotFound)
	}
	p.member.Post("/links/bulk", fields("do", "delete", "link", "/secret")).Follow().Want(http.StatusOK, "Deleted 0 links")
	for _, path := range []string{"/links", "/links?new=/secret", "/links?q=example", "/links?sort=clicks", "/links/export"} {
		p.member.Get(path).Want(http.StatusOK).Lacks("secret", "confidential")
	}

	p.As(p.Reader).Get("/link/secret").Want(http.StatusOK).Lacks("/edit", "/delete")
	p.WantClosed([]string{
		"GET /links/apply", "POST /links/apply", "POST /links/apply/confirm", "POST /links/tags/rename", "POST /links/tags/remove",
		"POST /links", "POST /links/bulk", "GET /links/import", "POST /links/import", "POST /links/import/confirm", "POST /links/import/refusals",
		"GET /link/secret/edit", "POST /link/secret/edit", "POST /link/secret/delete",
	}, p.Reader)
	if p.stored("secret").Version != version {
		t.Error("the link was changed")
	}
}

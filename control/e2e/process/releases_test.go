package process

import (
	"archive/zip"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

const frozenPassword = "throwaway"

// countryFlags adds those that let a visitor say where they are.
func countryFlags(more ...string) []string {
	return append(more, "--trusted-proxies", "127.0.0.1/32", "--country-header", "Country")
}

// release is a folder of what an earlier release wrote. freeze_test.go says what is in it.
type release string

func releases(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("testdata/releases")
	testkit.OK(t, err)
	return dir
}

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Helper()
	t.Parallel()
	found, err := filepath.Glob(filepath.Join(releases(t), "*", "data.zip"))
	if testkit.OK(t, err); len(found) == 0 {
		t.Fatal("there are no releases")
	}
	for _, file := range found {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) { test(t, release(filepath.Dir(file))) })
	}
}

func (r release) file(name string) string { return filepath.Join(string(r), name) }

func (r release) word(t *testing.T, name string) string {
	t.Helper()
	return soleWord(t, readText(t, r.file(name)))
}

// folders returns copies of the data folders.
func (r release) folders(t *testing.T) (control, lis string) {
	t.Helper()
	archive, err := zip.OpenReader(r.file("data.zip"))
	testkit.OK(t, err)
	dir := t.TempDir()
	testkit.OK(t, os.CopyFS(dir, archive))
	testkit.OK(t, archive.Close())
	for _, pop := range []string{"control/pop", "lis"} {
		testkit.OK(t, os.Symlink(binaries.Path("cache"), filepath.Join(dir, pop, "cache")))
	}
	return filepath.Join(dir, "control"), filepath.Join(dir, "lis")
}

func TestAnEarlierPoPFolderServesWithoutTheControlPlane(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		_, data := r.folders(t)
		lis := joinPoP(t, r.word(t, "lis.token"), countryFlags("--data", data, "--nats", reservePort(t))...)

		r.wantLinks(lis.site)
		wantBlocks(lis.site)
		wantFrozenModule(lis.site)
		lis.wantStatus("twice", http.StatusServiceUnavailable)
	})
}

func TestAnEarlierInstallationCarriesOnWithItsPoPs(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		data, lisData := r.folders(t)
		key, local := soleWord(t, readText(t, data, "admin.key")), newSite(t)
		c := startControlIn(t, data, countryFlags("--edge-listen", local.address)...)
		if c.api.Key != key {
			t.Error("the admin key was replaced")
		}
		lis := joinPoP(t, r.word(t, "lis.token"), "--data", lisData, "--nats", c.nats)
		c.awaitConnected("local", "lis")
		c.awaitClicks("lunch", 2) // one was counted, and one waited in the spool

		r.wantInstallation(c, local)
		wantRules(local)
		lis.wantRedirect(c.shorten("https://example.com/later"), "https://example.com/later")
		wantContains(t, c.cli("link", "delete", "lunch", "--wait", "1m").succeed(t), "Confirmed by lis, local.")
		wantContains(t, lis.admin.get("metrics").body, "\nedgehop_pop_reloads_total 0\n")
	})
}

func TestAnEarlierBackupIsRestoredAndItsTokenJoins(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		data := t.TempDir()
		command{path: edgehop, args: []string{"restore", r.file("backup"), "--data", data}}.succeed(t)
		c := startControlIn(t, data)
		c.awaitClicks("lunch", 1)
		lis := joinPoP(t, r.word(t, "lis.token"), countryFlags("--nats", c.nats)...)

		r.wantInstallation(c, lis.site)
		await(t, "the module", func() bool { return strings.Contains(lis.get("app?q").header.Get("Location"), "#") })
		wantFrozenModule(lis.site)
	})
}

func TestEarlierExportsAreImported(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		c := startControl(t)
		c.cli("import", r.file("export.jsonl")).succeed(t)
		lis := c.startPoP("lis", countryFlags()...)
		r.wantLinks(lis.site)
		wantRules(lis.site)
		wantGuardedLinks(lis.site)

		c = startControl(t)
		c.cli("import", r.file("export.csv"), "--report", filepath.Join(t.TempDir(), "refused")).wantFailure(t, "1 row refused") // CSV has no place for a password
		lis = c.startPoP("lis", countryFlags()...)
		r.wantLinks(lis.site)
		wantRules(lis.site)
	})
}

func TestAnEarlierModuleIsAcceptedAndAskedAsBefore(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		c := startControl(t)
		c.cli("import", r.file("export.jsonl")).succeed(t)
		lis := c.startPoP("lis", countryFlags()...)
		c.awaitConnected("lis")

		wantContains(t, c.cli("module", "push", r.file("module.wasm")).succeed(t), "Confirmed by lis.")
		wantFrozenModule(lis.site)
	})
}

// wantInstallation checks what a data folder and a backup both hold.
func (r release) wantInstallation(c *controlPlane, pop site) {
	t := c.t
	t.Helper()
	r.wantLinks(pop)
	wantBlocks(pop)
	wantGuardedLinks(pop)
	// A PoP holds the code as text. Only the control plane has to decrypt it.
	wantContains(t, c.link(r.word(t, "generated.code")).Destination, "https://example.com/generated")
	wantContains(t, c.cli("account", "me", "--key", r.word(t, "member.key")).succeed(t), "ana", "member")
	wantContains(t, c.cli("link", "show", "lunch").succeed(t), "Café", "food", "team")
	wantContains(t, c.cli("audit", "--link", "withheld").succeed(t), "link.takedown")
	if filepath.Base(string(r)) == "v1" { // which had no teams, scopes, templates or cards
		return
	}
	pop.wantRedirect("bug/7", "https://example.com/browse/7")
	scoped := r.word(t, "scoped.key")
	wantContains(t, c.cli("link", "show", "bug", "--key", scoped).succeed(t), "ops", "b1", "north")
	c.cli("link", "delete", "bug", "--key", scoped).wantFailure(t, "links:write")
	wantContains(t, c.cli("link", "show", "card").succeed(t), "Menu")
}

func (r release) wantLinks(pop site) {
	pop.t.Helper()
	pop.wantRedirect(r.word(pop.t, "generated.code"), "https://example.com/generated")
	pop.wantRedirect("lunch", "https://example.com/lunch")
	pop.with(http.Header{"Host": {"go.example.org"}}).wantRedirect("lunch", "https://example.org/lunch")
	pop.wantRedirect("sale", "https://example.com/sale-over")
	pop.wantRedirect("new", "https://example.com/new")
	pop.wantRedirect("edited", "https://example.com/edited")
	pop.wantStatus("deleted", http.StatusGone)
	pop.wantStatus("withheld", http.StatusUnavailableForLegalReasons)
}

func wantBlocks(pop site) {
	pop.t.Helper()
	pop.wantStatus("blocked", http.StatusGone)
	pop.wantStatus("listed", http.StatusGone)
}

func wantGuardedLinks(pop site) {
	pop.t.Helper()
	pop.wantContinue("twice", "https://example.com/twice")
	pop.wantStatus("twice", http.StatusGone)
	pop.wantStatus("secret", http.StatusOK)
	admitted := pop.send(http.MethodPost, "secret", url.Values{"password": {frozenPassword}})
	wantContains(pop.t, admitted.header.Get("Location"), "https://example.com/secret")
}

func fromGermany(pop site) site {
	return pop.with(http.Header{"Country": {"DE"}, "Accept-Language": {"de-AT"}})
}

func wantRules(pop site) {
	pop.t.Helper()
	got := fromGermany(pop).wantStatus("app/help?q=1", http.StatusTemporaryRedirect)
	wantContains(pop.t, got.header.Get("Location"), "https://example.com/de/help?q=1")
}

// wantFrozenModule wants the request that docs/modules.md describes, as testdata/module.wat shows it.
func wantFrozenModule(pop site) {
	pop.t.Helper()
	const (
		code      = "617070"
		link      = "00b49b82881d0000" + "3301" + "00" + "00" // until 2999, 307, live, GET
		traits    = "9000"                                    // Linux, desktop
		options   = "03000000" + "00000000" + "00000000"
		always    = "00000000" + "0000000000000000" + "0000000000000000"
		inGermany = "02000000" + "4445" + "00000000" + "00000000"
		target    = "1e000000" + "01000000" + "16000000" + "68747470733a2f2f6578616d706c652e636f6d2f6465"
	)
	fromGermany(pop).wantRedirect("app/help?q=1",
		"https://example.com/app#q=1;/help;DE;de-at;"+code+";"+link+";"+traits+";"+options+always+inGermany+target)
}

package fleetpages_test

import (
	"context"
	"html"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard/fleetpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/dashboard/sitetest"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const markup, escaped = planetest.Markup, planetest.Escaped

func start(t *testing.T) (*planetest.Plane, *sitetest.Browser) {
	t.Helper()
	t.Parallel()
	p := planetest.New(t)
	mount(p, func() storage.Status { return storage.Status{} })
	return p, p.As(p.Admin)
}

// mount gives the doctor a network on which nothing listens.
func mount(p *planetest.Plane, disk func() storage.Status) {
	fleetpages.Mount(p.Site.Site, fleetpages.Config{Fleet: p.Fleet, Domains: p.Domains, Storage: disk, Doctor: doctor.New(doctor.Config{
		PoPs: p.Fleet.List, Zones: p.Domains.Zones, Certificates: func() []certificates.Status { return nil }, Storage: disk, Now: p.Now,
		Dial: func(context.Context, string, string) (net.Conn, error) { return nil, syscall.ECONNREFUSED },
	})})
}

func add(b *sitetest.Browser, name, listen string) *sitetest.Page {
	return b.Post("/fleet/add", url.Values{"name": {name}, "listen": {listen}})
}

func TestAReadOnlyAccountWatchesTheFleetAndAMemberDoesNot(t *testing.T) {
	p, _ := start(t)
	p.Join("lis")
	p.WantClosed([]string{"GET /fleet"}, p.Member)
	p.WantClosed([]string{"GET /fleet/add", "POST /fleet/add", "GET /fleet/arrival?name=lis", "POST /fleet/pops/lis/revoke"}, p.Member, p.Reader)
	p.As(p.Reader).Get("/fleet").Want(http.StatusOK, ">lis<").Lacks("Revoke", "Add a PoP")
}

func TestTheFleetShowsWhatEachPoPLastReported(t *testing.T) {
	p, admin := start(t)
	admin.Get("/fleet").Want(http.StatusOK, "No PoPs yet", `data-live="/fleet"`)
	p.Join("lis")
	status := p.Synced()
	status.Entries, status.Release, status.Module.Hash = 1200, markup, wire.Hash{0xab, 0xcd}
	p.Fleet.TakeStatus("lis", status)
	p.Advance(2 * time.Second)
	status.Traffic = wire.Traffic{Hits: 90, Misses: 10}
	p.Fleet.TakeStatus("lis", status)

	admin.Header.Set("Edgehop-Live", "1")
	admin.Get("/fleet").Want(http.StatusOK, `data-live="/fleet"`, "1 of 1", "In sync", ">1,200<", ">90.0%<", ">50/s<", "abcd0000", escaped).Lacks(markup, "<html")
	status.Module = wire.ModuleStatus{Failure: markup}
	p.Fleet.TakeStatus("lis", status)
	admin.Get("/fleet").Want(http.StatusOK, "Fell back").Lacks(markup)
	p.Advance(5 * time.Minute)
	admin.Get("/fleet").Want(http.StatusOK, "0 of 1", "1 disconnected", "No recent visits", "Disconnected", "5 min ago").Lacks(">50/s<")
}

func TestTheFleetNamesAProxyThatAPoPDoesNotTrust(t *testing.T) {
	p, admin := start(t)
	p.Join("lis")
	status := p.Synced()
	p.Fleet.TakeStatus("lis", status)
	admin.Get("/fleet").Lacks("--trusted-proxies")
	status.UntrustedProxy = markup
	p.Fleet.TakeStatus("lis", status)
	admin.Get("/fleet").Want(http.StatusOK, "from "+escaped, "--trusted-proxies").Lacks(markup)
}

func TestTheFleetsHitRateWeighsEachPoPByItsRequests(t *testing.T) {
	p, admin := start(t)
	p.Join("lis", "nrt")
	status := p.Synced()
	p.Fleet.TakeStatus("lis", status)
	p.Fleet.TakeStatus("nrt", status)
	p.Advance(2 * time.Second)
	status.Traffic = wire.Traffic{Hits: 180}
	p.Fleet.TakeStatus("lis", status)
	status.Traffic = wire.Traffic{Hits: 10, Misses: 10}
	p.Fleet.TakeStatus("nrt", status)
	admin.Get("/fleet").Want(http.StatusOK, "<dd>100/s</dd>", "<dd>95.0%</dd>")
}

func TestAShellHandsThePoPWhatWasTyped(t *testing.T) {
	_, admin := start(t)
	dir := t.TempDir()
	// An unquoted [::1]:8090 would be a pattern that matches this file.
	if err := os.WriteFile(filepath.Join(dir, "1:8090"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, listen := range map[string]string{"a": ":80", "b_2": "[::1]:8090", "c-3": "edge.example:80"} {
		page := add(admin, name, listen).Want(http.StatusOK)
		command := html.UnescapeString(regexp.MustCompile(`data-copy="([^"]+)"`).FindStringSubmatch(page.Body)[1])
		shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(command, "edgehop-edge ", `sh -c 'printf "%s\n" "$EDGEHOP_JOIN" "$@"' - `, 1))
		shell.Dir = dir
		words := strings.Fields(string(testkit.Must(shell.Output())))
		if token := testkit.Must(wire.ParseToken(words[0])); token.PoP != name || !slices.Equal(words[1:], []string{"--data", "./edge-" + name, "--listen", listen}) {
			t.Errorf("%s listening on %s is started as %s with %q", name, listen, token.PoP, words[1:])
		}
	}
}

func TestTheCommandHasATokenThatWorksUntilItIsRevoked(t *testing.T) {
	p, admin := start(t)
	page := add(admin, " lis ", ":80").Want(http.StatusOK, "edgehop-edge --data ./edge-lis --listen :80", "nats.example:4222").Lacks("only on the control plane")
	p.WantAudited("pop.add", "lis")
	text := regexp.MustCompile(`EDGEHOP_JOIN=(\S+)`).FindStringSubmatch(page.Body)[1]
	token := testkit.Must(wire.ParseToken(text))
	admin.Get("/fleet").Want(http.StatusOK, "Not started").Lacks(text)

	arrival := p.Path(page, "/fleet/arrival")
	admin.Get(arrival).Want(http.StatusOK, "has not connected yet", "data-live")
	if !testkit.Must(p.Fleet.Authenticate(t.Context(), token.PoP, token.Secret)) {
		t.Fatal("the token is refused")
	}
	p.Fleet.TakeStatus("lis", p.Synced())
	admin.Get(arrival).Want(http.StatusOK, "lis has joined").Lacks("data-live")

	admin.Post(p.Path(admin.Get("/fleet"), "/fleet/pops/lis/"), nil).Follow().Want(http.StatusOK, "Revoked lis.", "No PoPs yet")
	if testkit.Must(p.Fleet.Authenticate(t.Context(), token.PoP, token.Secret)) {
		t.Error("the revoked token is still taken")
	}
	admin.Get(arrival).Want(http.StatusNotFound)
}

func TestATokenForLoopbackSaysThatItWorksNowhereElse(t *testing.T) {
	p, admin := start(t)
	p.Address = "127.0.0.1:4222"
	admin.Get("/fleet/add").Want(http.StatusOK, `value="127.0.0.1:8090"`, "only on the control plane")
	add(admin, "lis", "[::1]:8090").Want(http.StatusOK, "only on the control plane", "--listen &#39;[::1]:8090&#39;")
}

func TestABadNameOrAddressIsRefusedBesideItsField(t *testing.T) {
	p, admin := start(t)
	p.Join("lis")
	const nameError, listenError = `class="error" id="field-name-note"`, `class="error" id="field-listen-note"`
	add(admin, "lis", ":81").Want(http.StatusConflict, nameError, `value="lis"`, `value=":81"`)
	add(admin, markup, ":80").Want(http.StatusUnprocessableEntity, nameError, escaped).Lacks(markup)
	for _, listen := range []string{"", "80", ":65536", ":80; id", "$(id):80", "['']:80", ":80\nid"} {
		add(admin, "nrt", listen).Want(http.StatusUnprocessableEntity, listenError, `value="nrt"`)
	}
	if p.Fleet.Has("nrt") {
		t.Error("a refused form added a PoP")
	}
}

//go:build linux

package regions

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestVisitorsGetTheNearestHealthyPoP(t *testing.T) {
	inPrivateNetwork(t, func(binaries processtest.Binaries) {
		w := startWorld(t, binaries)
		link := w.cli("shorten", "https://example.com/lunch")
		w.awaitOwnPoPs()
		w.wantStatus(link, http.StatusFound)
		w.wantHTTP3Announced()
		t.Log(w.cli("doctor", "--resolver", sharedAt))

		w.wantLeftOut(w.nrt, "kill -9", w.nrt.pop.Kill)
		w.wantStatus(link, http.StatusFound)
		w.nrt.pop.Start()

		w.takeDownPast(w.sfo, "a partition from the control plane", http.StatusServiceUnavailable, controlAt)
		// Resolvers still reach it, and it cannot know that it is behind.
		w.takeDownPast(w.lis, "a partition from the whole fleet", http.StatusOK, controlAt, w.nrt.site.address(), w.sfo.site.address())

		w.awaitOwnPoPs()
		w.control.Kill()
		w.wantLeftOut(w.nrt, "kill -9 with the control plane down", w.nrt.pop.Kill)
		w.wantStatus(link, http.StatusFound)
	})
}

func (w *world) wantHTTP3Announced() {
	w.t.Helper()
	for _, l := range w.lookups() {
		if reply := testkit.Get(l.ask(dns.TypeHTTPS))(w.t); !strings.Contains(reply.String(), `alpn="h3`) {
			w.t.Errorf("%s has no HTTP/3:\n%s", l, reply)
		}
	}
}

// takeDownPast takes a link down while a PoP is cut off, whose /readyz then has a status.
func (w *world) takeDownPast(r *region, fault string, readiness int, cutFrom ...string) {
	w.t.Helper()
	link := w.cli("shorten", "https://example.com/phish")
	processtest.Await(w.t, "every PoP to hold the link", func() bool {
		return !slices.ContainsFunc(testkit.Get(w.api.PoPs(w.t.Context()))(w.t).PoPs, func(p api.PoP) bool { return !p.Connected || p.Lag > 0 })
	})
	w.awaitOwnPoPs()
	w.wantStatus(link, http.StatusFound)
	heal := r.site.partition(cutFrom...)
	w.wantLeftOut(r, fault, func() {
		testkit.Get(w.api.TakeDown(w.t.Context(), path.Base(link), api.Grounds{Reason: "phishing"}, 0))(w.t)
	})
	w.wantStatus(link, http.StatusGone)
	testkit.Alike(w.t, w.get(r, r.site.address()+":443", link), http.StatusFound)
	testkit.Alike(w.t, w.get(r, r.site.address()+":9090", "http://pop/readyz"), readiness)
	heal()
}

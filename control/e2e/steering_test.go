package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/testkit"
)

// popAddresses are only given out. Peers find each other at 127.0.0.1, where they listen.
var popAddresses = map[string]string{"lis": "127.0.0.11", "nrt": "127.0.0.12", "sfo": "127.0.0.13"}

func (c *cluster) editPoP(name string, changes api.PoPChanges) {
	c.t.Helper()
	c.wantPending(testkit.Get(c.api.EditPoP(c.t.Context(), name, changes, patience))(c.t).Purge)
}

func (p *pop) lookUp(name string, qtype uint16) (values []string) {
	p.t.Helper()
	reply, _, err := (&dns.Client{Timeout: patience}).ExchangeContext(p.t.Context(), new(dns.Msg).SetQuestion(name, qtype), p.dnsAddress)
	testkit.OK(p.t, err)
	for _, record := range reply.Answer {
		values = append(values, strings.TrimPrefix(record.String(), record.Header().String()))
	}
	slices.Sort(values)
	return values
}

// awaitNamed waits until the steering zone leads to just these PoPs.
func (p *pop) awaitNamed(names ...string) {
	p.t.Helper()
	var want []string
	for _, name := range names {
		want = append(want, popAddresses[name])
	}
	await(p.t, p.name+" to name "+strings.Join(names, " and "), func() bool { return slices.Equal(p.lookUp("edge.example.", dns.TypeA), want) })
}

func TestDNSAndReadinessFollowThePoPsHealth(t *testing.T) {
	t.Parallel()
	c := startClusterWith(t, func(config *control.Config) { config.DNSZone = "edge.example" })
	for name := range popAddresses {
		p := c.addPoP(name)
		p.dns = true
		p.start()
	}
	c.awaitSynced()
	for name, address := range popAddresses {
		c.editPoP(name, api.PoPChanges{PublicAddresses: &[]string{address}})
	}
	lis := c.pop("lis")
	nrt := c.pop("nrt")
	lis.awaitNamed("lis", "nrt", "sfo")

	_, err := c.api.SetDNSRecords(t.Context(), "hop.example", "@ A 192.0.2.1", 0)
	wantProblem(t, err, problem.InvalidRequest)
	c.wantPending(testkit.Get(c.api.SetDNSRecords(t.Context(), "hop.example", "@ MX 0 .", patience))(t).Purge)
	testkit.Equal(t, lis.lookUp("hop.example.", dns.TypeMX), []string{"0 ."})

	c.editPoP("nrt", api.PoPChanges{Draining: new(true)})
	nrt.admin("/readyz").wantStatus(http.StatusServiceUnavailable).wantBody("draining")
	lis.awaitNamed("lis", "sfo")
	c.editPoP("nrt", api.PoPChanges{Draining: new(false)})
	lis.awaitNamed("lis", "nrt", "sfo")

	nrt.cutOff()
	testkit.Equal(t, nrt.ready(), true)
	c.shorten("https://example.com/news")
	lis.awaitNamed("lis", "sfo")
	nrt.awaitNamed("lis", "sfo")
	nrt.admin("/readyz").wantStatus(http.StatusServiceUnavailable).wantBody("behind")
	nrt.relay.Open()
	lis.awaitNamed("lis", "nrt", "sfo")

	testkit.OK(t, c.api.RevokePoP(t.Context(), "sfo"))
	lis.awaitNamed("lis", "nrt")
	c.pop("sfo").awaitNamed() // it could only guess at who is alive
	c.pop("sfo").stop()

	c.stopControl()
	nrt.stop()
	lis.restart()
	lis.awaitNamed("lis")
	testkit.Equal(t, lis.lookUp("hop.example.", dns.TypeMX), []string{"0 ."})
}

package nameserver

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/edge/internal/peers"
	"github.com/edgehop/edgehop/shared/earth"
	"github.com/edgehop/edgehop/shared/geoip"
	mmdb "github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

// The PoPs' addresses, and some visitors'.
const (
	lis, nrt, sfo             = "192.0.2.1", "192.0.2.2", "192.0.2.3"
	inMadrid, inSeoul, inReno = "10.1.0.9", "10.2.0.9", "10.3.0.9"
	nowhere                   = "10.99.0.9"
)

var cities = map[string]mmdb.Fields{
	"10.1.0.0/16": mmdb.At("ES", 40.4, -3.7), "10.2.0.0/16": mmdb.At("KR", 37.6, 127), "10.3.0.0/16": mmdb.At("US", 39.5, -119.8),
	"2001:db8:2::/48": mmdb.At("KR", 37.6, 127), nrt + "/32": mmdb.At("JP", 35.7, 139.7),
}

// world is a name server at lis, in a fleet of three.
type world struct {
	*Server
	t    testing.TB
	view atomic.Pointer[peers.View]
	now  time.Time
}

func newWorld(t testing.TB) *world {
	t.Helper()
	w := &world{t: t, now: time.Now()}
	pop := func(name, address string, latitude, longitude float64) peers.PoP {
		return peers.PoP{Certified: []string{"go.example", "sho.example"}, Member: wire.Member{
			Name:      name,
			Placement: wire.Placement{Addresses: []string{address}, Location: &earth.Point{Latitude: latitude, Longitude: longitude}},
			Contact:   wire.Contact{HTTPPort: 80, TLSPort: 443, HTTP3Port: 443, DNSPort: 53},
		}}
	}
	w.view.Store(&peers.View{PoPs: []peers.PoP{pop("lis", lis, 38.7, -9.1), pop("nrt", nrt, 35.7, 139.7), pop("sfo", sfo, 37.8, -122.4)}})
	w.Server = New(Config{Name: "lis", View: w.view.Load, Places: new(geoip.Source), Metrics: prometheus.NewRegistry()})
	w.locateBy(cities)
	testkit.OK(t, w.SetZones(wire.Zones{Steering: "edge.example", Domains: []wire.Zone{
		{Name: "go.example", HTTPS: true, Records: fmt.Sprintf("@ TXT %q\n@ TXT %q", strings.Repeat("a", 400), strings.Repeat("b", 400))},
		{Name: "sho.example", HTTPS: true, Records: "@ MX 0 .\n@ CAA 0 issue \"ca.example\"\nkey._domainkey TXT \"p=\""},
	}}))
	return w
}

func (w *world) locateBy(networks map[string]mmdb.Fields) {
	testkit.OK(w.t, w.config.Places.Use(mmdb.File(w.t, mmdb.Networks(networks))))
}

// change edits the named PoPs.
func (w *world) change(edit func(*peers.PoP), names ...string) {
	pops := slices.Clone(w.view.Load().PoPs)
	for i := range pops {
		if slices.Contains(names, pops[i].Name) {
			edit(&pops[i])
		}
	}
	w.view.Store(&peers.View{PoPs: pops})
}

func (w *world) set(condition peers.Condition, names ...string) {
	w.change(func(p *peers.PoP) { p.Condition = condition }, names...)
}

func question(name string, qtype uint16) *dns.Msg { return new(dns.Msg).SetQuestion(name, qtype) }

func withSubnet(query *dns.Msg, subnet string) *dns.Msg {
	prefix := netip.MustParsePrefix(subnet)
	option := &dns.EDNS0_SUBNET{Code: dns.EDNS0SUBNET, Family: 1, SourceNetmask: uint8(prefix.Bits()), Address: prefix.Addr().AsSlice()}
	if prefix.Addr().Is6() {
		option.Family = 2
	}
	opt := query.SetEdns0(4096, false).IsEdns0()
	opt.Option = append(opt.Option, option)
	return query
}

func (w *world) exchange(query *dns.Msg, from origin) *dns.Msg {
	w.t.Helper()
	from.at = w.now
	reply := new(dns.Msg)
	testkit.OK(w.t, reply.Unpack(w.respond(testkit.Must(query.Pack()), from, nil)))
	return reply
}

func (w *world) ask(resolver string, query *dns.Msg) *dns.Msg {
	w.t.Helper()
	return w.exchange(query, origin{address: netip.MustParseAddr(resolver)})
}

// values returns the records without their headers, in order.
func values(records []dns.RR) (all []string) {
	for _, record := range records {
		all = append(all, strings.TrimPrefix(record.String(), record.Header().String()))
	}
	slices.Sort(all)
	return all
}

func (w *world) want(resolver, name string, qtype uint16, want ...string) {
	w.t.Helper()
	reply := w.ask(resolver, question(name, qtype))
	if got := values(reply.Answer); !slices.Equal(got, want) || reply.Rcode != dns.RcodeSuccess || !reply.Authoritative || reply.RecursionAvailable {
		w.t.Errorf("%s asked for %s, and wanted %q of\n%s", resolver, name, want, reply)
	}
}

func (w *world) wantNamed(resolver string, addresses ...string) {
	w.t.Helper()
	for _, name := range []string{"edge.example.", "sho.example."} {
		w.want(resolver, name, dns.TypeA, addresses...)
	}
}

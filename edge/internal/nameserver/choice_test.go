package nameserver

import (
	"testing"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/edge/internal/peers"
	"github.com/edgehop/edgehop/shared/earth"
	mmdb "github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestEachVisitorGetsTheNearestPoPAsFarAsTheGeoIPFileTells(t *testing.T) {
	w := newWorld(t)
	countries := map[string]mmdb.Fields{}
	for network, code := range map[string]string{"10.1.0.0/16": "ES", "10.2.0.0/16": "KR", "10.3.0.0/16": "US"} {
		countries[network] = mmdb.Fields{"country_code": mmdb.Text(code)}
	}
	for _, file := range []map[string]mmdb.Fields{cities, countries} {
		w.locateBy(file)
		w.wantNamed(inMadrid, lis)
		w.wantNamed(inSeoul, nrt)
		w.wantNamed(inReno, sfo)
		w.wantNamed(nowhere, lis, nrt, sfo)
	}
	w.config.Places.Set(nil)
	w.set(peers.Dead, "sfo")
	w.wantNamed(inMadrid, lis, nrt)
}

func TestAPoPWithNoLocationIsPlacedByItsAddressAndNeighboursShare(t *testing.T) {
	w := newWorld(t)
	w.change(func(p *peers.PoP) { p.Placement.Location = nil }, "nrt")
	w.wantNamed(inSeoul, nrt)
	w.change(func(p *peers.PoP) { p.Placement.Location = &earth.Point{Latitude: 38.8, Longitude: -9.2} }, "sfo")
	w.wantNamed(inMadrid, lis, sfo)
}

func TestAnUnfitPoPIsNamedOnlyWhenNoneIsBetter(t *testing.T) {
	for _, condition := range []peers.Condition{peers.Draining, peers.Behind, peers.Unknown, peers.Loading, peers.Dead, peers.Revoked} {
		w := newWorld(t)
		w.set(condition, "nrt")
		w.wantNamed(inSeoul, sfo)
		w.wantNamed(nowhere, lis, sfo)
		w.set(condition, "lis", "sfo")
		w.wantNamed(inSeoul, nrt)
	}
	w := newWorld(t)
	w.set(peers.Dead, "nrt")
	w.set(peers.Behind, "sfo")
	w.set(peers.Draining, "lis")
	w.wantNamed(inSeoul, lis)
}

func TestAPoPThatLacksADomainsCertificateIsLeftOutOnceAnotherHasIt(t *testing.T) {
	w := newWorld(t)
	w.change(func(p *peers.PoP) { p.Certified = []string{"go.example"} }, "nrt")
	w.wantNamed(inSeoul, sfo)
	w.want(inSeoul, "go.example.", dns.TypeA, nrt)
	w.change(func(p *peers.PoP) { p.Certified = nil }, "lis", "nrt", "sfo")
	w.wantNamed(inSeoul, nrt)
}

func TestIPv6NeverLeadsToAWorsePoPThanIPv4(t *testing.T) {
	w := newWorld(t)
	w.change(func(p *peers.PoP) { p.Placement.Addresses = []string{nrt, "2001:db8::2"} }, "nrt")
	w.want("2001:db8:2::9", "sho.example.", dns.TypeAAAA, "2001:db8::2")
	w.set(peers.Dead, "nrt")
	w.want("2001:db8:2::9", "sho.example.", dns.TypeAAAA)
}

func TestTheHTTPSRecordAnnouncesHTTP3OnlyWhereItIsTrue(t *testing.T) {
	w := newWorld(t)
	w.change(func(p *peers.PoP) { p.Contact.HTTP3Port = 0 }, "nrt")
	w.change(func(p *peers.PoP) { p.Contact.HTTP3Port = 8443 }, "sfo")
	w.want(inMadrid, "sho.example.", dns.TypeHTTPS, `1 . alpn="h3,h2"`)
	w.want(inSeoul, "sho.example.", dns.TypeHTTPS)
	w.want(inReno, "sho.example.", dns.TypeHTTPS, `1 . alpn="h3,h2" port="8443"`)
	w.want(inReno, "_8443._https.sho.example.", dns.TypeHTTPS, `1 sho.example. alpn="h3,h2" port="8443"`)
	w.want(inMadrid, "_8443._https.sho.example.", dns.TypeHTTPS)
	w.want(nowhere, "edge.example.", dns.TypeHTTPS, `1 lis.pop.edge.example. alpn="h3,h2"`, `1 sfo.pop.edge.example. alpn="h3,h2" port="8443"`)

	w.change(func(p *peers.PoP) { p.Certified = nil }, "lis", "nrt", "sfo")
	w.want(inMadrid, "sho.example.", dns.TypeHTTPS)
}

func TestTheClientSubnetComesBeforeTheResolverAndSetsTheScope(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		subnet string
		qtype  uint16
		want   string
		scope  uint8
	}{
		{"10.2.0.0/24", dns.TypeA, nrt, 24}, {"2001:db8:2::/56", dns.TypeA, nrt, 56},
		{"10.99.0.0/24", dns.TypeA, lis, 24}, {"0.0.0.0/0", dns.TypeA, lis, 0}, {"10.2.0.0/24", dns.TypeMX, "0 .", 0},
	} {
		query := withSubnet(question("sho.example.", c.qtype), c.subnet)
		reply := w.ask(inMadrid, query)
		testkit.Alike(t, values(reply.Answer), []string{c.want})
		echo := reply.IsEdns0().Option[0].(*dns.EDNS0_SUBNET)
		testkit.Alike(t, echo.SourceScope, c.scope)
		echo.SourceScope = 0
		testkit.Alike(t, echo.String(), query.IsEdns0().Option[0].String())
	}
}

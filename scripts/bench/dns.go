package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/miekg/dns"

	mmdb "github.com/edgehop/edgehop/shared/geoip/geoiptest"
)

const (
	steeringZone = "edge.bench.example"
	// dnsNetworks is how many /24s the GeoIP file has, and the queries come for.
	dnsNetworks = 1 << 16
	// dnsWindow is how many queries are in flight at saturation.
	dnsWindow = 64
)

var dnsSites = []struct {
	name, country, address string
	latitude, longitude    float64
}{{"lis", "PT", "127.0.0.11", 38.7, -9.1}, {"nrt", "JP", "127.0.0.12", 35.8, 140.4}, {"sfo", "US", "127.0.0.13", 37.6, -122.4}}

// dnsQuery is packed, with the address that must be its answer.
type dnsQuery struct {
	packet []byte
	want   string
}

// steering measures a name server among three PoPs that watch each other. Each query has a client subnet to look up.
func (b *bench) steering(ctx context.Context, s *system) {
	check(loadCore.confine(ctx))
	defer func() { check(bothCores.confine(ctx)) }()
	places := filepath.Join(s.dir, "places.mmdb")
	queries := writeNetworks(places)
	s.shareModule = true
	s.startControl(ctx, loadCore, "--dns-zone", steeringZone)
	var address string
	freeAddresses(&address)
	measured := s.addPoP(ctx, serverCore, dnsSites[0].name, "--dns-listen", address, "--dns-rate", "1000000", "--geoip", places)
	for i, site := range dnsSites {
		if i > 0 {
			s.addPoP(ctx, loadCore, site.name)
		}
		call[struct{}](ctx, s, http.MethodPatch, "/v1/pops/"+site.name+"?wait=1m",
			fmt.Sprintf(`{"publicAddresses": [%q], "location": {"latitude": %g, "longitude": %g}}`, site.address, site.latitude, site.longitude))
	}
	conn := must(new(net.Dialer).DialContext(ctx, "udp", address))
	defer conn.Close()
	measured.await(ctx, func() { askDNS(conn, queries[:100], 1, 0) })

	for range b.Rounds {
		for _, load := range []struct {
			name   string
			window int
			target target
		}{{"64 queries in flight", dnsWindow, atLeast(50_000)}, {"one query at a time", 1, target{}}} {
			before, _ := measured.usage()
			answers := askDNS(conn, queries, load.window, b.Duration)
			after, _ := measured.usage()
			b.report.add("DNS answers per CPU-second, "+load.name, float64(answers)/(after-before), load.target)
			b.report.add("DNS answers a second, "+load.name, float64(answers)/b.Duration.Seconds(), target{})
		}
	}
	_, resident := measured.usage()
	b.report.add("PoP that answers DNS, with its GeoIP file: MB", resident, target{})
}

// writeNetworks writes a GeoIP file of cities near the sites, and returns a query for each network, shuffled.
func writeNetworks(path string) []dnsQuery {
	chance := rand.New(rand.NewPCG(1, 1))
	records := map[string]mmdb.Fields{}
	var queries []dnsQuery
	for _, i := range chance.Perm(dnsNetworks) {
		site := dnsSites[chance.IntN(len(dnsSites))]
		network := net.IPv4(10, byte(i>>8), byte(i), 0)
		record := mmdb.City(site.country, "Region", "City")
		record["location"] = mmdb.At(site.country, site.latitude+chance.Float64()*5, site.longitude+chance.Float64()*5)["location"]
		records[network.String()+"/24"] = record

		query := new(dns.Msg).SetQuestion("eDgE.BenCh.exAmple.", dns.TypeA).SetEdns0(1232, true)
		query.Id = uint16(len(queries))
		query.IsEdns0().Option = []dns.EDNS0{&dns.EDNS0_SUBNET{Code: dns.EDNS0SUBNET, Family: 1, SourceNetmask: 24, Address: network}}
		queries = append(queries, dnsQuery{must(query.Pack()), site.address})
	}
	check(os.WriteFile(path, mmdb.Networks(records), 0o600))
	return queries
}

// askDNS keeps window queries in flight, for a time or else until each has been asked once. It checks every answer.
func askDNS(conn net.Conn, queries []dnsQuery, window int, length time.Duration) (answers int) {
	end := time.Now().Add(length)
	check(conn.SetDeadline(end.Add(10 * time.Second)))
	buffer := make([]byte, dns.MinMsgSize)
	for sent := 0; ; answers++ {
		for sent-answers < window && (time.Now().Before(end) || length == 0 && sent < len(queries)) {
			must(conn.Write(queries[sent%len(queries)].packet))
			sent++
		}
		if answers == sent {
			return answers
		}
		packet := buffer[:must(conn.Read(buffer))]
		var reply dns.Msg
		check(reply.Unpack(packet))
		if want := queries[binary.BigEndian.Uint16(packet)].want; len(reply.Answer) != 1 || dns.Field(reply.Answer[0], 1) != want {
			failf("wanted %s of\n%s", want, &reply)
		}
	}
}

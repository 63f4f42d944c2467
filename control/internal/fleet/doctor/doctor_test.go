package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
	"github.com/edgehop/edgehop/shared/earth"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const resolverAt = "192.0.2.53"

// patient is an installation with nothing left to do.
type patient struct {
	lis, nrt     fleet.View
	zones        wire.Zones
	certificates []certificates.Status
	storage      storage.Status
	// routes lead from "tcp ADDRESS" or "udp ADDRESS" to a server of the test's. Nothing else is dialled.
	routes map[string]string
}

func newPatient() *patient {
	pop := func(name, address string) fleet.View {
		return fleet.View{
			Name: name, Joined: true, Connected: true, Release: "v2", Steering: &wire.Steering{GeoIP: true},
			Placement: wire.Placement{Addresses: []string{address}, Location: new(earth.Point)},
			Contact:   wire.Contact{HTTPPort: 80, TLSPort: 443, DNSPort: 53},
		}
	}
	p := &patient{lis: pop("lis", "192.0.2.1"), nrt: pop("nrt", "192.0.2.2"), routes: map[string]string{}}
	p.zones = wire.Zones{Steering: "edge.example.com", Domains: []wire.Zone{{Name: "go.example.com", HTTPS: true}}}
	p.storage.Replica = new(storage.ReplicaStatus)
	p.storage.Replica.Whole = true
	p.storage.Replica.Through = time.Now().Add(time.Hour)
	return p
}

func (p *patient) doctor() *Doctor {
	return New(Config{
		PoPs:  func(context.Context) ([]fleet.View, error) { return []fleet.View{p.lis, p.nrt}, nil },
		Zones: func() wire.Zones { return p.zones }, Certificates: func() []certificates.Status { return p.certificates },
		Storage: func() storage.Status { return p.storage }, BaseURL: "https://go.example.com", Release: "v2", Now: time.Now,
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if route, ok := p.routes[network+" "+address]; ok {
				return new(net.Dialer).DialContext(ctx, network, route)
			}
			return nil, syscall.ECONNREFUSED
		},
	})
}

func wantFinding(t *testing.T, d *Diagnosis, want string) {
	t.Helper()
	var lines []string
	for _, f := range d.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", f.Verdict, f.Topic, f.Detail))
	}
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, want) }) {
		t.Errorf("want %q among\n%s", want, strings.Join(lines, "\n"))
	}
}

func TestEachFaultIsNamed(t *testing.T) {
	well := testkit.Get(newPatient().doctor().Review(t.Context()))(t)
	testkit.Equal(t, well.Count(Done), len(well.Findings))
	for want, harm := range map[string]func(*patient){
		"todo domains: Short links begin with":          func(p *patient) { p.zones.Domains = nil },
		"todo pops: Disconnected: nrt":                  func(p *patient) { p.nrt.Connected = false },
		"advice pops: No public address":                func(p *patient) { p.nrt.Placement.Addresses = nil },
		"advice pops: The internet cannot reach":        func(p *patient) { p.nrt.Placement.Addresses = []string{"10.0.0.1"} },
		"todo pops: lis gets no answer from nrt":        func(p *patient) { p.lis.Steering.Unheard = []string{"nrt"} },
		"advice dns: Only lis answers DNS":              func(p *patient) { p.nrt.Contact.DNSPort = 0 },
		"advice ports: Something must forward ports to": func(p *patient) { p.nrt.Contact.TLSPort = 8443 },
		"todo certificates: nrt has no valid":           func(p *patient) { p.nrt.Steering.Uncertified = []string{"go.example.com"} },
		"todo certificates: The certificate for a.b": func(p *patient) {
			p.certificates = []certificates.Status{{Names: []string{"a.b"}, State: certificates.Failed}}
		},
		"todo clocks: The clock of nrt is 1m0s off":   func(p *patient) { p.nrt.Skew = -time.Minute },
		"advice versions: nrt runs another release":   func(p *patient) { p.nrt.Release = "v3" },
		"todo versions: nrt runs v2, which cannot":    func(p *patient) { p.nrt.Steering = nil },
		"todo geoip: No GeoIP file at nrt":            func(p *patient) { p.nrt.Steering.GeoIP = false },
		"advice geoip: No location":                   func(p *patient) { p.nrt.Placement.Location = nil },
		"advice replica: There is no replica":         func(p *patient) { p.storage.Replica = nil },
		"todo replica: The replica cannot be written": func(p *patient) { p.storage.Replica.Failure = errors.New("no room") },
	} {
		p := newPatient()
		harm(p)
		wantFinding(t, testkit.Get(p.doctor().Review(t.Context()))(t), want)
	}
}

func TestTheRecordsFitHowThePoPsAreReached(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*patient)
		want    string
	}{
		"a CNAME, and an apex": {
			func(p *patient) {
				p.zones.Domains = append(p.zones.Domains, wire.Zone{Name: "sho.co.uk"}, wire.Zone{Name: "www.sho.co.uk"})
			},
			"edge.example.com. NS lis.pop.edge.example.com.; lis.pop.edge.example.com. A 192.0.2.1; go.example.com. CNAME edge.example.com.; sho.co.uk. NS lis.pop.edge.example.com.",
		},
		"no zone": {func(p *patient) { p.zones.Steering = "" }, "go.example.com. NS lis.pop.go.example.com.; lis.pop.go.example.com. A 192.0.2.1"},
		"a zone beneath an apex": {
			func(p *patient) { p.zones.Domains[0].Name = "example.com" }, "example.com. NS lis.pop.edge.example.com.; lis.pop.edge.example.com. A 192.0.2.1",
		},
		"one's own DNS": {func(p *patient) { p.lis.Contact.DNSPort = 0 }, "go.example.com. A 192.0.2.1; go.example.com. A 192.0.2.2"},
	} {
		p := newPatient()
		p.nrt.Contact.DNSPort = 0
		c.arrange(p)
		var got []string
		for _, set := range testkit.Get(p.doctor().Review(t.Context()))(t).Records {
			for _, r := range set.Records {
				got = append(got, r.Name+" "+r.Type+" "+r.Value)
			}
		}
		if text := strings.Join(got, "; "); text != c.want {
			t.Errorf("%s: got %s", name, text)
		}
	}
}

// startDNS returns the address of a server that has some records. It gives the addresses of name servers with them.
func startDNS(t *testing.T, lines ...string) string {
	t.Helper()
	conn := testkit.Get(new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"))(t)
	server := &dns.Server{PacketConn: conn, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		for _, line := range lines {
			record := testkit.Must(dns.NewRR(line))
			if q := query.Question[0]; record.Header().Name == q.Name && record.Header().Rrtype == q.Qtype {
				reply.Answer = append(reply.Answer, record)
			} else if q.Qtype == dns.TypeNS {
				reply.Extra = append(reply.Extra, record)
			}
		}
		_ = w.WriteMsg(reply) // the doctor reports a lost reply
	})}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.ActivateAndServe() }) // until conn is closed
	t.Cleanup(func() {
		_ = conn.Close()
		serving.Wait()
	})
	return conn.LocalAddr().String()
}

func TestADelegationIsJudgedByWhatTheZoneAboveSays(t *testing.T) {
	lis := []string{"edge.example.com. NS lis.pop.edge.example.com.", "lis.pop.edge.example.com. A 192.0.2.1"}
	nrtAt := func(address string) []string {
		return slices.Concat(lis, []string{"edge.example.com. NS nrt.pop.edge.example.com.", "nrt.pop.edge.example.com. A " + address})
	}
	for want, above := range map[string][]string{
		"done delegation: edge.example.com is delegated to lis, nrt":      nrtAt("192.0.2.2"),
		"todo delegation: edge.example.com is also delegated to nrt.pop.": nrtAt("192.0.2.9"),
		"advice delegation: The NS records of edge.example.com leave out": lis,
		"todo delegation: edge.example.com is not delegated to any PoP":   nil,
	} {
		p := newPatient()
		p.routes["udp "+resolverAt+":53"] = startDNS(t, "example.com. NS ns.example.com.", "ns.example.com. A 192.0.2.54", "go.example.com. A 198.51.100.7")
		p.routes["udp 192.0.2.54:53"] = startDNS(t, above...)
		d := testkit.Get(p.doctor().Probe(t.Context(), resolverAt))(t)
		wantFinding(t, d, want)
		wantFinding(t, d, "todo delegation: edge.example.com has no address in DNS")
		wantFinding(t, d, "todo delegation: go.example.com leads to 198.51.100.7")
	}
}

func TestEachPortIsTriedForWhatItShouldServe(t *testing.T) {
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	p := newPatient()
	p.routes["tcp 192.0.2.1:80"] = plain.Listener.Addr().String()
	p.routes["tcp 192.0.2.1:443"] = plain.Listener.Addr().String()
	p.routes["udp 192.0.2.1:53"] = startDNS(t)
	d := testkit.Get(p.doctor().Probe(t.Context(), resolverAt))(t)
	wantFinding(t, d, "done ports: lis at 192.0.2.1 serves HTTP on TCP 80.")
	wantFinding(t, d, "todo ports: lis at 192.0.2.1 does not serve HTTPS on TCP 443: tls:")
	wantFinding(t, d, "todo ports: lis at 192.0.2.1 does not serve DNS on UDP 53: what listens there does not answer for edge.example.com")
	wantFinding(t, d, "todo ports: nrt at 192.0.2.2 does not serve HTTP on TCP 80: nothing listens there")
	wantFinding(t, d, "todo delegation: go.example.com cannot be looked up through 192.0.2.53:53")

	_, err := p.doctor().Probe(t.Context(), "dns.example")
	testkit.Equal(t, problem.FieldOf(err), "resolver")
}

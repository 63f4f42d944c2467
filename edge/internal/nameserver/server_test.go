package nameserver

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/edge/internal/peers"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAZoneHasItsServersAndStaticRecords(t *testing.T) {
	w := newWorld(t)
	w.change(func(p *peers.PoP) { p.Contact.DNSPort = 0 }, "sfo")
	w.set(peers.Dead, "nrt")
	for _, zone := range []string{"edge.example.", "sho.example."} {
		w.want(inReno, zone, dns.TypeNS, "lis.pop.edge.example.", "nrt.pop.edge.example.")
		w.want(inReno, zone, dns.TypeSOA, "lis.pop.edge.example. hostmaster."+zone+" 1 7200 1800 1209600 4")
	}
	testkit.Alike(t, values(w.ask(inReno, question("edge.example.", dns.TypeNS)).Extra), []string{lis, nrt})
	w.want(inReno, "nrt.pop.edge.example.", dns.TypeA, nrt)
	w.want(inReno, "www.sho.example.", dns.TypeA, sfo)
	w.want(inReno, "sho.example.", dns.TypeCAA, `0 issue "ca.example"`)
	w.want(inReno, "key._domainkey.sho.example.", dns.TypeTXT, `"p="`)
	w.want(inReno, "sho.example.", dns.TypeANY, `"RFC8482" ""`)
}

func TestANegativeAnswerHasTheSOAAndDeniesOnlyWhatIsNotThere(t *testing.T) {
	w := newWorld(t)
	for name, rcode := range map[string]int{
		"sho.example.": dns.RcodeSuccess, "_domainkey.sho.example.": dns.RcodeSuccess, "pop.sho.example.": dns.RcodeSuccess,
		"none.sho.example.": dns.RcodeNameError, "ams.pop.sho.example.": dns.RcodeNameError, `www\.x.sho.example.`: dns.RcodeNameError,
	} {
		reply := w.ask(inReno, question(name, dns.TypeSRV))
		if reply.Rcode != rcode || !reply.Authoritative || len(reply.Answer) > 0 || len(reply.Ns) != 1 || reply.Ns[0].(*dns.SOA).Hdr.Name != "sho.example." {
			t.Errorf("want %s, got\n%s", dns.RcodeToString[rcode], reply)
		}
	}
}

func TestAnAnswerKeepsTheLetterCaseOfItsQuestion(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"sHo.ExAmPlE.", "ShO.eXaMpLe."} {
		for _, qtype := range []uint16{dns.TypeA, dns.TypeMX, dns.TypeNS, dns.TypeSOA, dns.TypeHTTPS} {
			reply := w.ask(inReno, question(name, qtype))
			testkit.Alike(t, []string{reply.Question[0].Name, reply.Answer[0].Header().Name}, []string{name, name})
		}
	}
}

func TestWhatIsNotOursToAnswerIsRefusedInNoMoreBytes(t *testing.T) {
	w := newWorld(t)
	for name, c := range map[string]struct {
		edit  func(*dns.Msg)
		rcode int
	}{
		"another zone":  {func(m *dns.Msg) { m.Question[0].Name = "other.example." }, dns.RcodeRefused},
		"the root":      {func(m *dns.Msg) { m.Question[0].Name = "." }, dns.RcodeRefused},
		"a like name":   {func(m *dns.Msg) { m.Question[0].Name = `x\.sho.example.` }, dns.RcodeRefused},
		"a transfer":    {func(m *dns.Msg) { m.Question[0].Qtype = dns.TypeAXFR }, dns.RcodeRefused},
		"another class": {func(m *dns.Msg) { m.Question[0].Qclass = dns.ClassCHAOS }, dns.RcodeRefused},
		"an update":     {func(m *dns.Msg) { m.Opcode = dns.OpcodeUpdate }, dns.RcodeNotImplemented},
		"no question":   {func(m *dns.Msg) { m.Question = nil }, dns.RcodeFormatError},
		"two OPTs":      {func(m *dns.Msg) { m.SetEdns0(512, false).SetEdns0(512, false) }, dns.RcodeFormatError},
		"EDNS 1":        {func(m *dns.Msg) { m.SetEdns0(512, false).IsEdns0().SetVersion(1) }, dns.RcodeBadVers},
	} {
		query := question("sho.example.", dns.TypeA)
		c.edit(query)
		if reply := w.ask(inReno, query); reply.Rcode != c.rcode || reply.Authoritative || reply.RecursionAvailable || reply.Len() > query.Len() {
			t.Errorf("%s got\n%s", name, reply)
		}
	}
}

func TestALargeAnswerNeedsEDNSOrTCP(t *testing.T) {
	w := newWorld(t)
	plain := w.ask(inReno, question("go.example.", dns.TypeTXT))
	testkit.Alike(t, plain.Truncated && len(plain.Answer) == 0 && plain.IsEdns0() == nil, true)
	extended := w.ask(inReno, question("go.example.", dns.TypeTXT).SetEdns0(4096, true))
	testkit.Alike(t, len(extended.Answer), 2)
	testkit.Alike(t, extended.IsEdns0().UDPSize(), maxPacket)
	testkit.Alike(t, extended.IsEdns0().Do() && !extended.AuthenticatedData, true)
	testkit.Alike(t, len(w.exchange(question("go.example.", dns.TypeTXT), origin{tcp: true}).Answer), 2)
}

func TestANetworkOverItsLimitIsSentToTCP(t *testing.T) {
	w := newWorld(t)
	w.config.Limiter = visitor.NewLimiter(2, w.now)
	query := question("sho.example.", dns.TypeA)
	whole := 0
	for host := range byte(50) {
		reply := w.exchange(query, origin{address: netip.AddrFrom4([4]byte{10, 1, 0, host})})
		if !reply.Truncated {
			whole++
		} else if reply.Len() > query.Len() {
			t.Fatalf("a limited reply is larger than its query:\n%s", reply)
		}
	}
	testkit.Alike(t, whole, 10)
	testkit.Alike(t, values(w.exchange(query, origin{address: netip.MustParseAddr(inMadrid), tcp: true}).Answer), []string{lis})
	w.wantNamed(inSeoul, nrt)
	w.now = w.now.Add(time.Second)
	w.wantNamed(inMadrid, lis)
}

// serve returns the server's address, on loopback.
func (w *world) serve() string {
	l, conn, err := program.ListenBoth(w.t.Context(), "--dns-listen", "127.0.0.1:0")
	testkit.OK(w.t, err)
	var serving sync.WaitGroup
	w.t.Cleanup(serving.Wait)
	serving.Go(func() { testkit.Alike(w.t, w.ServeUDP(w.t.Context(), conn), nil) })
	serving.Go(func() { testkit.Alike(w.t, w.ServeTCP(w.t.Context(), l), nil) })
	return l.Addr().String()
}

func timedExchange(ctx context.Context, network, address string) (*dns.Msg, time.Duration, error) {
	return (&dns.Client{Net: network, Timeout: time.Minute}).ExchangeContext(ctx, withSubnet(question("sho.example.", dns.TypeA), "10.2.0.0/24"), address)
}

func TestIdleConnectionsShutNobodyOut(t *testing.T) {
	t.Parallel()
	address := newWorld(t).serve()
	for range maxConnections + 5 {
		idle := testkit.Get(new(net.Dialer).DialContext(t.Context(), "tcp", address))(t)
		t.Cleanup(func() { _ = idle.Close() })
	}
	for _, network := range []string{"udp", "tcp"} {
		reply, _, err := timedExchange(t.Context(), network, address)
		testkit.OK(t, err)
		testkit.Alike(t, values(reply.Answer), []string{nrt})
	}
}

func TestAnIsolatedPoPLetsOtherNameServersAnswerFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.view.Store(&peers.View{PoPs: w.view.Load().PoPs, Isolated: true})
	reply, took, err := timedExchange(t.Context(), "udp", w.serve())
	testkit.OK(t, err)
	if len(reply.Answer) == 0 || took < hesitation/2 {
		t.Errorf("after %s it said\n%s", took, reply)
	}
}

func FuzzAnyPacketGetsASoundReplyOrNone(f *testing.F) {
	f.Add(testkit.Must(withSubnet(question("sho.example.", dns.TypeHTTPS), "10.2.0.0/24").Pack()))
	f.Add(testkit.Must(question("_443._https.Go.example.", dns.TypeTXT).Pack()))
	f.Add(testkit.Must(new(dns.Msg).SetReply(question("sho.example.", dns.TypeA)).Pack()))
	w := newWorld(f)
	f.Fuzz(func(t *testing.T, packet []byte) {
		packed := w.respond(packet, origin{address: netip.MustParseAddr(inReno), at: w.now}, nil)
		if packed == nil {
			return
		}
		var reply dns.Msg
		if err := reply.Unpack(packed); err != nil || len(packed) > maxPacket || !reply.Response || packet[2]&0x80 != 0 {
			t.Errorf("got %d bytes and error %v:\n%s", len(packed), err, &reply)
		}
	})
}

func BenchmarkASteeredAnswer(b *testing.B) {
	w := newWorld(b)
	packet := testkit.Must(withSubnet(question("sHo.eXample.", dns.TypeA), "10.2.0.0/24").Pack())
	from := origin{address: netip.MustParseAddr(inReno), at: w.now}
	buffer := make([]byte, maxPacket)
	b.ReportAllocs()
	for b.Loop() {
		w.respond(packet, from, buffer)
	}
}

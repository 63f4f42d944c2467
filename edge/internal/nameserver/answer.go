package nameserver

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/shared/earth"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// steeredTTL and the time that peers take to notice a failure add up to under 10 s. It is also that of negative
	// answers, since a name has no AAAA or HTTPS record only until a fitter PoP has one.
	steeredTTL = 4
	// serverTTL is for the records that say who the name servers are.
	serverTTL = 300
	// maxAddresses keeps an answer within a UDP packet.
	maxAddresses = 16
	// maxServices bounds the HTTPS records of one answer.
	maxServices = 6
)

// lookup is one question on its way to an answer.
type lookup struct {
	*fleet
	locate locator
	// self is the PoP's name.
	self string
	zone *zone
	// name is in lower case, and asked as the resolver spelled it.
	name, asked string
	qtype       uint16
	// from is the client subnet if there is one, and then the resolver.
	from  [2]netip.Prefix
	reply *dns.Msg
	// tailored says that the answer may depend on where the visitor is.
	tailored bool
}

func (l *lookup) header(rrtype uint16, ttl uint32) dns.RR_Header {
	return dns.RR_Header{Name: l.asked, Rrtype: rrtype, Class: dns.ClassINET, Ttl: ttl}
}

func (l *lookup) add(record dns.RR) { l.reply.Answer = append(l.reply.Answer, record) }

// answer fills in the reply.
func (l *lookup) answer() {
	l.reply.Authoritative = true
	exists := l.answerStatic()
	exists = l.answerApex() || exists
	if l.zone.steered(l.name) {
		l.answerSteered()
		exists = true
	} else {
		exists = l.answerPoPHost() || l.answerPortPrefix() || exists
	}
	switch {
	case l.reply.Rcode == dns.RcodeServerFailure:
		l.reply.Authoritative = false
	case !exists:
		l.reply.Rcode = dns.RcodeNameError
		l.reply.Ns = []dns.RR{l.soa(l.apexAsAsked())}
	case l.qtype == dns.TypeANY: // RFC 8482: one small record, so that it amplifies nothing
		l.add(&dns.HINFO{Hdr: l.header(dns.TypeHINFO, serverTTL), Cpu: "RFC8482"})
	case len(l.reply.Answer) == 0:
		l.reply.Ns = []dns.RR{l.soa(l.apexAsAsked())}
	}
}

func (l *lookup) apexAsAsked() string { return l.asked[len(l.asked)-len(l.zone.apex):] }

// answerStatic, like the three after it, reports whether the name exists.
func (l *lookup) answerStatic() bool {
	records := l.zone.records[l.name]
	for _, record := range records {
		if record.Header().Rrtype == l.qtype {
			copied := dns.Copy(record)
			copied.Header().Name = l.asked
			l.add(copied)
		}
	}
	return len(records) > 0 || l.zone.parents[l.name]
}

func (l *lookup) answerApex() bool {
	if l.name != l.zone.apex {
		return false
	}
	switch l.qtype {
	case dns.TypeSOA:
		l.add(l.soa(l.asked))
	case dns.TypeNS:
		for _, server := range l.servers() {
			l.add(&dns.NS{Hdr: l.header(dns.TypeNS, serverTTL), Ns: server})
			l.addGlue(server)
		}
	}
	return true
}

// answerPoPHost is for the name of one PoP. That stands whatever its health, as NS records lead to it.
func (l *lookup) answerPoPHost() bool {
	if l.name == "pop."+l.zone.apex {
		return true
	}
	if parent(l.name) != "pop."+l.zone.apex {
		return false
	}
	pops := l.popsAt(l.name, l.zone)
	if l.qtype == dns.TypeA || l.qtype == dns.TypeAAAA {
		l.reply.Answer = addressRecords(l.header(l.qtype, serverTTL), pops, 0)
	}
	return len(pops) > 0
}

// answerPortPrefix is for _8443._https.NAME, which a browser asks for when a link has a port (RFC 9460).
func (l *lookup) answerPortPrefix() bool {
	if name, ok := strings.CutPrefix(l.name, "_https."); ok {
		return l.zone.steered(name)
	}
	label, name, ok := strings.Cut(l.name, "._https.")
	digits, prefixed := strings.CutPrefix(label, "_")
	port, err := strconv.ParseUint(digits, 10, 16)
	if !ok || !prefixed || err != nil || !l.zone.steered(name) {
		return false
	}
	if l.qtype == dns.TypeHTTPS {
		l.addServices(name, uint16(port))
	}
	return true
}

func (l *lookup) answerSteered() {
	switch l.qtype {
	case dns.TypeA, dns.TypeAAAA:
		if len(l.targets) == 0 {
			l.reply.Rcode = dns.RcodeServerFailure // another name server may know of a PoP
			return
		}
		c := l.choice(l.zone, l.name)
		pops := c.ipv4
		if l.qtype == dns.TypeAAAA {
			pops = c.ipv6
		}
		l.reply.Answer = addressRecords(l.header(l.qtype, steeredTTL), nearest(pops, l.visitor()), int(l.reply.Id))
	case dns.TypeHTTPS:
		l.addServices(l.name, 0)
	}
}

// visitor returns nil if there is no telling where the visitor is.
func (l *lookup) visitor() *earth.Vector {
	l.tailored = l.locate.Loaded()
	for _, network := range l.from {
		if at, ok := l.locate.vector(network); ok {
			return &at
		}
	}
	return nil
}

// addressRecords starts with a different PoP for each turn, so that they share the visitors.
func addressRecords(header dns.RR_Header, pops []*target, turn int) (records []dns.RR) {
	var seen []netip.Addr
	for i := range pops {
		pop := pops[(turn+i)%len(pops)]
		addresses := pop.ipv4
		if header.Rrtype == dns.TypeAAAA {
			addresses = pop.ipv6
		}
		for _, ip := range addresses {
			switch {
			case len(records) == maxAddresses:
				return records
			case slices.Contains(seen, ip):
			case ip.Is4():
				records = append(records, &dns.A{Hdr: header, A: ip.AsSlice()})
			default:
				records = append(records, &dns.AAAA{Hdr: header, AAAA: ip.AsSlice()})
			}
			seen = append(seen, ip)
		}
	}
	return records
}

// addServices announces HTTP/3 at the PoPs that A and AAAA name, or at those of them that are on one port.
func (l *lookup) addServices(name string, onlyPort uint16) {
	c := l.choice(l.zone, name)
	visitor := l.visitor()
	named := slices.Concat(nearest(c.ipv4, visitor), nearest(c.ipv6, visitor))
	var serving []*target
	alike := true
	for _, pop := range named {
		port := pop.Contact.HTTP3Port
		if port == 0 || !c.secure[pop] || onlyPort != 0 && port != onlyPort {
			alike = false
		} else if !slices.Contains(serving, pop) {
			serving = append(serving, pop)
			alike = alike && port == serving[0].Contact.HTTP3Port
		}
	}
	switch {
	case len(serving) == 0:
	case alike && onlyPort == 0:
		l.addService(".", serving[0])
	case alike:
		l.addService(name, serving[0])
	default:
		for _, pop := range serving[:min(len(serving), maxServices)] {
			l.addService(wire.PoPHost(pop.Name, l.zones.home(l.zone).apex), pop)
		}
	}
}

func (l *lookup) addService(host string, pop *target) {
	values := []dns.SVCBKeyValue{&dns.SVCBAlpn{Alpn: []string{"h3", "h2"}}}
	if port := pop.Contact.HTTP3Port; port != 443 {
		values = append(values, &dns.SVCBPort{Port: port})
	}
	l.add(&dns.HTTPS{SVCB: dns.SVCB{Hdr: l.header(dns.TypeHTTPS, steeredTTL), Priority: 1, Target: host, Value: values}})
}

// servers returns the names of the PoPs that answer DNS, or else this one's.
func (l *lookup) servers() (names []string) {
	home := l.zones.home(l.zone).apex
	for _, pop := range l.targets {
		if pop.Contact.DNSPort == 0 || len(names) == wire.MaxNameServers {
			continue
		}
		if name := wire.PoPHost(pop.Name, home); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return []string{wire.PoPHost(l.self, home)}
	}
	return names
}

func (l *lookup) popsAt(host string, z *zone) (pops []*target) {
	for _, pop := range l.targets {
		if wire.PoPHost(pop.Name, z.apex) == host {
			pops = append(pops, pop)
		}
	}
	return pops
}

func (l *lookup) addGlue(server string) {
	pops := l.popsAt(server, l.zone)
	for _, rrtype := range []uint16{dns.TypeA, dns.TypeAAAA} {
		header := dns.RR_Header{Name: server, Rrtype: rrtype, Class: dns.ClassINET, Ttl: serverTTL}
		l.reply.Extra = append(l.reply.Extra, addressRecords(header, pops, 0)...)
	}
}

// soa has a fixed serial, as the zone is never transferred, and all name servers must agree.
func (l *lookup) soa(owner string) dns.RR {
	return &dns.SOA{
		Hdr: dns.RR_Header{Name: owner, Rrtype: dns.TypeSOA, Class: dns.ClassINET, Ttl: steeredTTL},
		Ns:  l.servers()[0], Mbox: "hostmaster." + l.zone.apex,
		Serial: 1, Refresh: 7200, Retry: 1800, Expire: 1209600, Minttl: steeredTTL,
	}
}

package nameserver

import (
	"net/netip"

	"github.com/miekg/dns"
)

// edns is what a query's OPT record asks for (RFC 6891).
type edns struct {
	// opt is nil if there is none.
	opt  *dns.OPT
	size int
	// subnet is the client subnet option (RFC 7871), or nil. client is its network, unless it withholds that.
	subnet *dns.EDNS0_SUBNET
	client netip.Prefix
}

// readEDNS also returns the code to refuse the query with, if any.
func readEDNS(query *dns.Msg) (e edns, rcode int) {
	e.size = dns.MinMsgSize
	for _, record := range query.Extra {
		opt, ok := record.(*dns.OPT)
		if !ok {
			continue
		}
		if e.opt != nil || opt.Hdr.Name != "." {
			return e, dns.RcodeFormatError
		}
		e.opt = opt
	}
	if e.opt == nil {
		return e, dns.RcodeSuccess
	}
	e.size = min(max(int(e.opt.UDPSize()), dns.MinMsgSize), maxPacket)
	if e.opt.Version() != 0 {
		return e, dns.RcodeBadVers
	}
	for _, option := range e.opt.Option {
		if subnet, ok := option.(*dns.EDNS0_SUBNET); ok {
			return e, e.readSubnet(subnet)
		}
	}
	return e, dns.RcodeSuccess
}

func (e *edns) readSubnet(subnet *dns.EDNS0_SUBNET) (rcode int) {
	const familyIPv6 = 2
	address, _ := netip.AddrFromSlice(subnet.Address)
	if subnet.Family != familyIPv6 {
		address = address.Unmap()
	}
	prefix := netip.PrefixFrom(address, int(subnet.SourceNetmask))
	if !prefix.IsValid() || prefix.Masked() != prefix {
		return dns.RcodeFormatError
	}
	e.subnet = subnet
	if subnet.SourceNetmask > 0 {
		e.client = prefix
	}
	return dns.RcodeSuccess
}

// addTo gives a reply its OPT record. An answer that is tailored holds for the whole subnet that was sent, and any other for everyone.
func (e *edns) addTo(reply *dns.Msg, tailored bool) {
	if e.opt == nil {
		return
	}
	opt := &dns.OPT{Hdr: dns.RR_Header{Name: ".", Rrtype: dns.TypeOPT}}
	opt.SetUDPSize(maxPacket)
	opt.SetDo(e.opt.Do())
	if e.subnet != nil {
		e.subnet.SourceScope = 0
		if tailored {
			e.subnet.SourceScope = e.subnet.SourceNetmask
		}
		opt.Option = []dns.EDNS0{e.subnet}
	}
	reply.Extra = append(reply.Extra, opt)
}

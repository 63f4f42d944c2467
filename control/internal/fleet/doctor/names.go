package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/shared/wire"
)

// resolver asks one recursive DNS server. The names that it is given end in a dot.
type resolver struct {
	*installation
	address string
}

func (in *installation) nameChecks(server string) (checks []check) {
	r := resolver{in, server}
	names := in.names()
	for _, name := range names[:min(len(names), maxNames)] {
		checks = append(checks, func(ctx context.Context) []Finding { return r.probeName(ctx, name) })
	}
	if len(names) > maxNames {
		checks = append(checks, func(context.Context) []Finding {
			return []Finding{{Delegation, Advice, fmt.Sprintf("Only the first %d of %d names were looked up.", maxNames, len(names))}}
		})
	}
	return checks
}

func (r resolver) probeName(ctx context.Context, name string) []Finding {
	f := findings{topic: Delegation}
	ours := r.publicAddresses()
	found, err := r.addresses(ctx, name+".")
	foreign := slices.DeleteFunc(slices.Clone(found), func(ip netip.Addr) bool { return slices.Contains(ours, ip) })
	switch {
	case err != nil:
		f.add(ToDo, "%s cannot be looked up through %s: %s.", name, r.address, reason(err))
	case len(found) == 0:
		f.add(ToDo, "%s has no address in DNS. Enter its records, and give them time to spread.", name)
	case len(foreign) > 0 && r.steers():
		f.add(ToDo, "%s leads to %s, which is no PoP's public address. Enter its records in place of the old ones.", name, foreign[0])
	case len(foreign) > 0:
		f.add(Advice, "%s leads to %s, which is no PoP's public address. That is right only for a proxy of your own.", name, foreign[0])
	default:
		f.add(Done, "%s leads to your PoPs.", name)
	}
	// A short domain may lead to the PoPs in other ways, so only a delegation that has been begun is judged.
	if set := r.recordsFor(name); set.Delegated {
		r.judgeDelegation(ctx, &f, name, name == r.zones.Steering)
	}
	return f.list
}

func (in *installation) recordsFor(name string) RecordSet {
	for _, set := range in.records() {
		if set.Name == name {
			return set
		}
	}
	return RecordSet{}
}

// judgeDelegation asks the zone above. A resolver would give the PoPs' own NS records, which are always right.
func (r resolver) judgeDelegation(ctx context.Context, f *findings, name string, needed bool) {
	servers, err := r.delegatedTo(ctx, name+".")
	if err != nil {
		f.add(Advice, "The NS records of %s could not be read from the zone above it: %s.", name, reason(err))
		return
	}
	var reached, strangers []string
	for _, s := range servers {
		pops := r.where(func(p fleet.View) bool { return isNameServer(p) && s.isAt(p.Placement.IPs()) })
		reached = append(reached, pops...)
		if len(pops) == 0 {
			strangers = append(strangers, strings.TrimSuffix(s.host, "."))
		}
	}
	wanted := r.where(isNameServer)
	missing := slices.DeleteFunc(wanted[:min(len(wanted), wire.MaxNameServers)], func(pop string) bool { return slices.Contains(reached, pop) })
	switch {
	case len(reached) == 0 && needed:
		f.add(ToDo, "%s is not delegated to any PoP. Enter its NS records, with their addresses.", name)
	case len(reached) == 0:
	case len(strangers) > 0:
		f.add(ToDo, "%s is also delegated to %s, which is not at the address of a PoP that answers DNS. Correct or remove that.", name, listed(strangers))
	case len(missing) > 0:
		f.add(Advice, "The NS records of %s leave out %s.", name, listed(missing))
	default:
		f.add(Done, "%s is delegated to %s.", name, listed(slices.Compact(slices.Sorted(slices.Values(reached)))))
	}
}

type nameServer struct {
	host      string
	addresses []netip.Addr
}

// isAt reports whether it has addresses, and only such.
func (s nameServer) isAt(addresses []netip.Addr) bool {
	return len(s.addresses) > 0 && !slices.ContainsFunc(s.addresses, func(ip netip.Addr) bool { return !slices.Contains(addresses, ip) })
}

// delegatedTo returns the name servers that the zone above gives for a name.
func (r resolver) delegatedTo(ctx context.Context, name string) (servers []nameServer, err error) {
	above, err := r.serverAbove(ctx, name)
	if err != nil {
		return nil, err
	}
	referral, err := r.ask(ctx, netip.AddrPortFrom(above, dnsPort).String(), newQuery(name, dns.TypeNS, false))
	if err != nil {
		return nil, err
	}
	for _, host := range serversOf(name, slices.Concat(referral.Answer, referral.Ns)) {
		glue := slices.DeleteFunc(slices.Clone(referral.Extra), func(record dns.RR) bool { return !strings.EqualFold(record.Header().Name, host) })
		server := nameServer{host, addressesIn(glue)}
		if len(server.addresses) == 0 {
			server.addresses, _ = r.addresses(ctx, host) // one that cannot be looked up is no PoP
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// serverAbove returns the address of a name server of the closest zone above a name.
func (r resolver) serverAbove(ctx context.Context, name string) (netip.Addr, error) {
	for name != "." {
		_, name, _ = strings.Cut(name, ".")
		name = dns.Fqdn(name)
		reply, err := r.ask(ctx, r.address, newQuery(name, dns.TypeNS, true))
		if err != nil {
			return netip.Addr{}, err
		}
		for _, host := range serversOf(name, reply.Answer) {
			if found, _ := r.addresses(ctx, host); len(found) > 0 {
				return found[0], nil
			}
		}
	}
	return netip.Addr{}, errors.New("no name server of it was found")
}

func serversOf(name string, records []dns.RR) (hosts []string) {
	for _, record := range records {
		if ns, ok := record.(*dns.NS); ok && strings.EqualFold(ns.Hdr.Name, name) && len(hosts) < 2*wire.MaxNameServers {
			hosts = append(hosts, ns.Ns)
		}
	}
	return hosts
}

// addresses has those of IPv4 first.
func (r resolver) addresses(ctx context.Context, name string) (found []netip.Addr, err error) {
	for _, qtype := range []uint16{dns.TypeA, dns.TypeAAAA} {
		reply, err := r.ask(ctx, r.address, newQuery(name, qtype, true))
		if err != nil {
			return found, err
		}
		found = append(found, addressesIn(reply.Answer)...)
	}
	return found, nil
}

func addressesIn(records []dns.RR) (found []netip.Addr) {
	for _, record := range records {
		var raw net.IP
		switch record := record.(type) {
		case *dns.A:
			raw = record.A
		case *dns.AAAA:
			raw = record.AAAA
		}
		if ip, ok := netip.AddrFromSlice(raw); ok {
			found = append(found, ip.Unmap())
		}
	}
	return found
}

// ask fails unless the server knows whether the name exists.
func (in *installation) ask(ctx context.Context, server string, query *dns.Msg) (reply *dns.Msg, err error) {
	for _, network := range []string{"udp", "tcp"} {
		err = in.talk(ctx, network, server, func(ctx context.Context, conn net.Conn) (err error) {
			reply, err = exchange(ctx, conn, query)
			return err
		})
		if err != nil || !reply.Truncated {
			break
		}
	}
	if err == nil && reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
		return nil, errors.New("the answer was " + dns.RcodeToString[reply.Rcode])
	}
	return reply, err
}

func newQuery(name string, qtype uint16, recursive bool) *dns.Msg {
	const largest = 1232
	query := new(dns.Msg).SetQuestion(name, qtype).SetEdns0(largest, false)
	query.RecursionDesired = recursive
	return query
}

func exchange(ctx context.Context, conn net.Conn, query *dns.Msg) (*dns.Msg, error) {
	reply, _, err := (&dns.Client{Timeout: tryTimeout}).ExchangeWithConnContext(ctx, query, &dns.Conn{Conn: conn})
	return reply, err
}

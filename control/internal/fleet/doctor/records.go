package doctor

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/edgehop/edgehop/shared/wire"
)

const (
	delegationTTL = 3600
	addressTTL    = 300
)

// Record is one to enter in DNS. Names end in a dot.
type Record struct {
	Name  string `json:"name"`
	TTL   int    `json:"ttl"`
	Type  string `json:"type" enum:"NS,A,AAAA,CNAME"`
	Value string `json:"value"`
}

// RecordSet is what one name needs.
type RecordSet struct {
	Name      string   `json:"name"`
	Delegated bool     `json:"delegated" doc:"Whether the records hand the name to the PoPs."`
	Where     string   `json:"where" doc:"Where to enter them."`
	Records   []Record `json:"records" nullable:"false"`
}

// Text has the records as lines of a zone file.
func (s RecordSet) Text() string {
	width := 0
	for _, r := range s.Records {
		width = max(width, len(r.Name))
	}
	lines := make([]string, len(s.Records))
	for i, r := range s.Records {
		lines[i] = fmt.Sprintf("%-*s %d IN %-2s %s", width, r.Name, r.TTL, r.Type, r.Value)
	}
	return strings.Join(lines, "\n")
}

// records returns none until some PoP has a public address.
func (in *installation) records() []RecordSet {
	sets := []RecordSet{}
	if !slices.ContainsFunc(in.pops, isPublic) {
		return sets
	}
	names := in.names()
	delegated := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !in.delegates(name) })
	for _, name := range names {
		switch {
		case slices.ContainsFunc(delegated, func(outer string) bool { return strings.HasSuffix(name, "."+outer) }):
			// The PoPs answer for it as part of the outer one.
		case in.delegates(name):
			sets = append(sets, in.delegation(name))
		case in.steers():
			record := Record{Name: name + ".", TTL: addressTTL, Type: "CNAME", Value: in.zones.Steering + "."}
			sets = append(sets, RecordSet{Name: name, Where: hostOfDNS(name), Records: []Record{record}})
		case name != in.zones.Steering:
			sets = append(sets, RecordSet{Name: name, Where: hostOfDNS(name), Records: addressRecords(name, addressTTL, in.publicAddresses())})
		}
	}
	return sets
}

// names returns the steering zone, if there is one, and then the short domains.
func (in *installation) names() (names []string) {
	if in.zones.Steering != "" {
		names = append(names, in.zones.Steering)
	}
	for _, d := range in.zones.Domains {
		if d.Name != in.zones.Steering {
			names = append(names, d.Name)
		}
	}
	return names
}

// delegates reports whether a name needs NS records. An apex cannot have a CNAME.
func (in *installation) delegates(name string) bool {
	return in.steers() && (in.zones.Steering == "" || name == in.zones.Steering || name == registered(name))
}

// registered returns the part of a name that someone has registered.
func registered(name string) string {
	if apex, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		return apex
	}
	return name
}

func hostOfDNS(name string) string { return "In the DNS of " + registered(name) + "." }

func (in *installation) delegation(name string) RecordSet {
	set := RecordSet{Name: name, Delegated: true, Where: hostOfDNS(name)}
	if name == registered(name) {
		set.Where = "At its registrar, as its name servers. The PoPs then answer for the whole domain, so first give them its TXT, MX and CAA records."
	}
	home := in.zones.Steering
	if home == "" {
		home = name
	}
	var glue []Record
	for _, p := range in.pops {
		if !isNameServer(p) || len(set.Records) == wire.MaxNameServers {
			continue
		}
		host := wire.PoPHost(p.Name, home)
		set.Records = append(set.Records, Record{Name: name + ".", TTL: delegationTTL, Type: "NS", Value: host + "."})
		if strings.HasSuffix(host, "."+name) {
			glue = append(glue, addressRecords(host, delegationTTL, p.Placement.IPs())...)
		}
	}
	set.Records = append(set.Records, glue...)
	return set
}

func (in *installation) publicAddresses() (all []netip.Addr) {
	for _, p := range in.pops {
		for _, ip := range p.Placement.IPs() {
			if p.Joined && !slices.Contains(all, ip) {
				all = append(all, ip)
			}
		}
	}
	return all
}

func addressRecords(name string, ttl int, addresses []netip.Addr) (records []Record) {
	for _, ip := range addresses {
		record := Record{Name: name + ".", TTL: ttl, Type: "A", Value: ip.String()}
		if ip.Is6() {
			record.Type = "AAAA"
		}
		records = append(records, record)
	}
	return records
}

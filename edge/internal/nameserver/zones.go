package nameserver

import (
	"fmt"
	"strings"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/shared/zonefile"
)

// zone is the steering zone or a short domain. Here every name is in lower case, and ends in a dot.
type zone struct {
	apex string
	// short says that it is a short domain, and https that its links begin so.
	short, https bool
	records      map[string][]dns.RR
	// parents are the names that exist only because a record is beneath them.
	parents map[string]bool
}

// zones is one state of them all. It is never changed, only replaced.
type zones struct {
	byApex map[string]*zone
	// steering is nil without --dns-zone.
	steering *zone
}

func newZones(file wire.Zones) (*zones, error) {
	all := &zones{byApex: map[string]*zone{}}
	for _, d := range file.Domains {
		records, err := zonefile.Parse(d.Name, d.Records)
		if err != nil {
			return nil, fmt.Errorf("read the DNS records of %s: %w", d.Name, err)
		}
		z := &zone{apex: d.Name + ".", short: true, https: d.HTTPS}
		z.setRecords(records)
		all.byApex[z.apex] = z
	}
	if file.Steering != "" {
		apex := file.Steering + "."
		if all.byApex[apex] == nil {
			all.byApex[apex] = &zone{apex: apex}
		}
		all.steering = all.byApex[apex]
	}
	for apex := range all.byApex {
		if outer := all.find(parent(apex)); outer != nil {
			outer.addParents(apex)
		}
	}
	return all, nil
}

func (z *zone) setRecords(records []dns.RR) {
	for _, record := range records {
		if z.records == nil {
			z.records = map[string][]dns.RR{}
		}
		name := record.Header().Name
		z.records[name] = append(z.records[name], record)
		z.addParents(name)
	}
}

// addParents keeps the names above one from being NXDOMAIN, which would deny all that is beneath them (RFC 8020).
func (z *zone) addParents(name string) {
	for name = parent(name); len(name) > len(z.apex); name = parent(name) {
		if z.parents == nil {
			z.parents = map[string]bool{}
		}
		z.parents[name] = true
	}
}

// find returns the closest zone that holds a name, or nil.
func (all *zones) find(name string) *zone {
	for ; name != ""; name = parent(name) {
		if z := all.byApex[name]; z != nil {
			return z
		}
	}
	return nil
}

// parent drops a name's first label. That of a top-level name is empty.
func parent(name string) string {
	next, last := dns.NextLabel(name, 0)
	if last {
		return ""
	}
	return name[next:]
}

// steered reports whether visitors come to a name: the apex, or a short domain with "www." before it.
func (z *zone) steered(name string) bool {
	return name == z.apex || z.short && strings.TrimPrefix(name, "www.") == z.apex && !strings.HasPrefix(z.apex, "www.")
}

// home is the zone in which the name servers of z have their names.
func (all *zones) home(z *zone) *zone {
	if all.steering != nil {
		return all.steering
	}
	return z
}

func bare(name string) string { return strings.TrimSuffix(name, ".") }

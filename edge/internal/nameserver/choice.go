package nameserver

import (
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/edgehop/edgehop/edge/internal/peers"
	"github.com/edgehop/edgehop/shared/earth"
)

// sameSite is how close, in kilometres, PoPs must be to share the visitors that are nearest to one of them.
const sameSite = 50

// target is a PoP that can be named.
type target struct {
	peers.PoP
	ipv4, ipv6 []netip.Addr
	located    bool
	at         earth.Vector
}

// fleet is a view of the PoPs, in the form that answers need.
type fleet struct {
	view    *peers.View
	zones   *zones
	madeAt  time.Time
	targets []*target
	// choices has a *choice for each steered name that has been asked for.
	choices sync.Map
}

// choice is the PoPs that are fittest for one name, wherever the visitor is.
type choice struct {
	ipv4, ipv6 []*target
	// secure are those that a browser may be told to use HTTPS with.
	secure map[*target]bool
}

func newFleet(view *peers.View, all *zones, locate locator, now time.Time) *fleet {
	f := &fleet{view: view, zones: all, madeAt: now}
	for _, pop := range view.PoPs {
		t := &target{PoP: pop}
		if location := pop.Placement.Location; location != nil {
			t.at = location.Vector()
			t.located = true
		}
		for _, ip := range pop.Placement.IPs() {
			if ip.Is4() {
				t.ipv4 = append(t.ipv4, ip)
			} else {
				t.ipv6 = append(t.ipv6, ip)
			}
			if !t.located {
				t.at, t.located = locate.vector(alone(ip))
			}
		}
		f.targets = append(f.targets, t)
	}
	return f
}

func (f *fleet) choice(z *zone, name string) *choice {
	if known, ok := f.choices.Load(name); ok {
		return known.(*choice)
	}
	hosts := f.hostsBehind(z, name)
	penalties := make(map[*target]int, len(f.targets))
	c := &choice{secure: map[*target]bool{}}
	for _, t := range f.targets {
		penalties[t] = penalty(t, hosts)
		c.secure[t] = secure(t, hosts)
	}
	var best4, best6 int
	c.ipv4, best4 = fittest(f.targets, penalties, func(t *target) bool { return len(t.ipv4) > 0 })
	c.ipv6, best6 = fittest(f.targets, penalties, func(t *target) bool { return len(t.ipv6) > 0 })
	if best6 > best4 {
		c.ipv6 = nil // browsers would prefer it to the better PoP, and nearly all of them have IPv4
	}
	f.choices.Store(name, c)
	return c
}

// host is one that visitors ask a PoP for.
type host struct {
	name  string
	https bool
	// certified says that some live PoP has a certificate for it. Until then none is the worse for
	// lacking one, and the authority's challenge can reach them all.
	certified bool
}

// hostsBehind returns the hosts whose visitors look up a name. Any short domain may lead to the steering zone.
func (f *fleet) hostsBehind(z *zone, name string) (hosts []host) {
	add := func(name string, https bool) {
		h := host{name: bare(name), https: https}
		h.certified = slices.ContainsFunc(f.targets, func(t *target) bool { return t.Condition < peers.Unknown && t.Certified.Cover(h.name) })
		hosts = append(hosts, h)
	}
	if z != f.zones.steering || name != z.apex {
		add(name, z.https)
		return hosts
	}
	for _, other := range f.zones.byApex {
		if other.short {
			add(other.apex, other.https)
		}
	}
	return hosts
}

// What counts against a PoP. Each outweighs all those before it together.
const (
	// lacksSpareCertificate is on a PoP that serves HTTPS, for a domain whose links begin with http.
	lacksSpareCertificate = 1 << iota
	draining
	behind
	lacksCertificate
	unfit
)

func penalty(t *target, hosts []host) (sum int) {
	switch t.Condition {
	case peers.Healthy:
	case peers.Draining:
		sum = draining
	case peers.Behind:
		sum = behind
	default:
		return unfit * int(t.Condition)
	}
	for _, h := range hosts {
		switch {
		case !h.certified || t.Certified.Cover(h.name):
		case h.https:
			sum |= lacksCertificate
		case t.Contact.TLSPort != 0:
			sum |= lacksSpareCertificate
		}
	}
	return sum
}

// secure matters because an HTTPS record also has browsers turn http into https, which must break no link that works.
func secure(t *target, hosts []host) bool {
	covered := len(hosts) == 0 && len(t.Certified) > 0
	for _, h := range hosts {
		if t.Certified.Cover(h.name) {
			covered = true
		} else if h.certified || !h.https {
			return false
		}
	}
	return covered
}

// fittest returns the eligible PoPs with the least penalty, and that penalty.
func fittest(targets []*target, penalties map[*target]int, eligible func(*target) bool) (best []*target, least int) {
	least = math.MaxInt
	for _, t := range targets {
		if !eligible(t) || penalties[t] > least {
			continue
		}
		if penalties[t] < least {
			least = penalties[t]
			best = nil
		}
		best = append(best, t)
	}
	return best, least
}

// nearest returns the PoPs at the site that is nearest to a visitor, or all if it cannot tell.
func nearest(targets []*target, visitor *earth.Vector) []*target {
	if visitor == nil {
		return targets
	}
	var closest *target
	least := math.Inf(1)
	for _, t := range targets {
		if distance := visitor.Kilometres(t.at); t.located && distance < least {
			least = distance
			closest = t
		}
	}
	if closest == nil {
		return targets
	}
	var site []*target
	for _, t := range targets {
		if t == closest || t.located && t.at.Kilometres(closest.at) <= sameSite {
			site = append(site, t)
		}
	}
	return site
}

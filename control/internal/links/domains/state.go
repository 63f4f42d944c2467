package domains

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

// unnamed is stored as the AliasOf of an alias of the domain whose name is empty.
const unnamed = "@"

// state is the domains at one revision. It is never changed, only replaced.
type state struct {
	// rows has the domains and the aliases by name, with the former base hosts among the aliases.
	rows map[string]store.Domain
	// records is by host.
	records  map[string]staticRecords
	baseHost string
	// defaultName is empty, unless the base URL has been moved to a registered domain or to an alias of one.
	defaultName string
	// merged has the named domains that the base URL has led to. They answer the unnamed domain's links too.
	merged   map[string]bool
	files    []store.DomainFile
	digest   uint64
	replaced chan struct{}
}

func newState(stored []store.Domain, baseHosts map[string]baseURL, base Address) *state {
	st := &state{
		rows:     map[string]store.Domain{"": {}},
		baseHost: base.Host,
		merged:   map[string]bool{},
		replaced: make(chan struct{}),
	}
	for host, former := range baseHosts {
		st.rows[host] = store.Domain{Name: host, Origin: former.Origin, AliasOf: unnamed}
	}
	for _, d := range stored {
		st.rows[d.Name] = d
	}
	if st.rows[base.Host].AliasOf == unnamed {
		delete(st.rows, base.Host)
	}
	if d, ok := st.rows[base.Host]; ok {
		st.defaultName = linksOf(d)
	}
	for host := range baseHosts {
		if name := linksOf(st.rows[host]); name != "" {
			st.merged[name] = true
		}
	}
	return st
}

// without returns the state that lacks one row.
func (st *state) without(name string) *state {
	next := *st
	next.rows = maps.Clone(st.rows)
	next.replaced = make(chan struct{})
	delete(next.rows, name)
	return &next
}

// linksOf returns the name of the domain whose links a row's host answers.
func linksOf(d store.Domain) string {
	switch d.AliasOf {
	case "":
		return d.Name
	case unnamed:
		return ""
	default:
		return d.AliasOf
	}
}

// row returns the domain or alias that has exactly this host.
func (st *state) row(host string) (store.Domain, bool) {
	if host == st.baseHost {
		return st.rows[st.defaultName], true
	}
	d, ok := st.rows[host]
	return d, ok
}

// visited is row, but takes a known host with "www." added, or left off, for that host.
func (st *state) visited(host string) (store.Domain, bool) {
	if d, ok := st.row(host); ok {
		return d, true
	}
	other := otherForm(host)
	if other == "" {
		return store.Domain{}, false
	}
	return st.row(other)
}

// otherForm returns a host without its "www.", or with one, or "" if it has no such form.
func otherForm(host string) string {
	bare := strings.TrimPrefix(host, "www.")
	if wwwOf(bare) == host {
		return bare
	}
	return wwwOf(host)
}

// hosts returns every known host, in order.
func (st *state) hosts() []string {
	hosts := slices.Collect(maps.Keys(st.rows))
	hosts[slices.Index(hosts, "")] = st.baseHost
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// wwwOf returns a host with "www." before it, or "" if nobody would type that.
func wwwOf(host string) string {
	_, notAddress := netip.ParseAddr(strings.Trim(host, "[]"))
	www := "www." + host
	if host == "" || notAddress == nil || strings.HasPrefix(host, "www.") || len(www) > poplink.MaxDomain {
		return ""
	}
	return www
}

// file is the domains as PoPs need them.
func (st *state) file() *wire.Domains {
	hosts := []string{""}
	for _, host := range st.hosts() {
		hosts = append(hosts, host, otherForm(host))
	}
	slices.Sort(hosts)

	file := &wire.Domains{DefaultHost: cmp.Or(st.defaultName, st.baseHost)}
	for _, host := range slices.Compact(hosts) {
		d, _ := st.visited(host)
		name := linksOf(d)
		target := st.rows[name]
		entry := entryOf(d, target)
		// A PoP takes a host that is not listed for the default domain, so there is no need to list one that is.
		likeDefault := name == st.defaultName && entry == entryOf(target, target)
		entry.Name = host
		if host != name {
			entry.AliasOf = &name
		}
		if entry.AliasOf == nil || !likeDefault {
			file.List = append(file.List, entry)
		}
	}
	return file
}

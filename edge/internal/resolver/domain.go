package resolver

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/placeholder"
)

// domainsWait is how long a visit waits for a list of domains that is on its way.
const domainsWait = time.Second

// onDomain resolves a visit among the links of its host, and then tries the domain's own redirects.
func (r *Resolver) onDomain(v *Visit, a *Answer, mayAsk bool) bool {
	r.findDomain(v, a)
	if r.config.Revoked != nil && r.config.Revoked.Load() {
		a.reset(http.StatusServiceUnavailable)
		return true
	}
	if !r.resolve(v, a, mayAsk) {
		return false
	}
	// The host may be that of a domain which was added a moment ago.
	if a.newerDomains != nil && r.config.Domains.Await(*a.newerDomains, domainsWait) {
		r.findDomain(v, a)
		r.resolve(v, a, mayAsk)
	}
	if a.Status == http.StatusNotFound && !v.Sends && !r.useDomainRedirect(v, a, mayAsk) {
		return false
	}
	if len(a.Location) > 0 && !a.Preview && loops(v, a) {
		a.refuse(http.StatusLoopDetected)
	}
	return true
}

// useDomainRedirect puts the domain's own redirect, if it has one, in place of a 404. It reports whether it could tell.
func (r *Resolver) useDomainRedirect(v *Visit, a *Answer, mayAsk bool) bool {
	redirect := &a.domain.NotFound
	if len(v.Path) == 0 {
		redirect = &a.domain.Root
	} else if poplink.Reserved(v.Path) {
		return true
	}
	if len(redirect.Destination) == 0 {
		return true
	}
	location := a.Location[:0]
	location = append(location, redirect.Destination...)
	if redirect.Template {
		var err error
		location, err = placeholder.Fill(location[:0], redirect.Destination, slices.Concat(v.RawPath, v.PreviewMark), abi.MaxLocation)
		if err != nil {
			return true // and it stays a 404
		}
	}
	a.Decision = abi.Decision{Status: redirect.Status, Location: location}
	a.DomainRedirect = true
	return r.checkDestination(a, a.Location, mayAsk)
}

func (r *Resolver) findDomain(v *Visit, a *Answer) {
	a.table = r.config.Domains.Current()
	a.domain = a.table.Find(v.Host)
	a.newerDomains = nil
	a.DomainRedirect = false
	a.Preview = false
}

// keyOf returns the key of a code under one of the domain's prefixes. It lasts until the next call.
func (a *Answer) keyOf(prefix string, code []byte) []byte {
	if prefix == "" {
		return code
	}
	a.keyBuffer = append(append(a.keyBuffer[:0], prefix...), code...)
	return a.keyBuffer
}

// Key returns the key of a code on a host.
func (r *Resolver) Key(host []byte, code string) string {
	return r.config.Domains.Current().Find(host).Prefix + code
}

// loops reports whether a redirect would bring the visitor straight back to itself. The control
// plane refuses destinations on the hosts that it knows, but a PoP answers on any host.
// The scheme is not compared, as a proxy in front hides it.
func loops(v *Visit, a *Answer) bool {
	_, authority, _ := bytes.Cut(a.Location, []byte("://"))
	visited := bareHost(v.Host)
	if len(visited) == 0 || len(authority) < len(visited) || !bytes.EqualFold(authority[:len(visited)], visited) {
		return false // as for nearly every redirect, with no allocation
	}
	next, err := url.Parse(string(a.Location))
	if err != nil || !scheme.IsWeb(a.Location) || !bytes.EqualFold(bareHost([]byte(next.Host)), visited) {
		return false
	}
	path := strings.TrimPrefix(next.Path, "/")
	code := string(poplink.CodeOf(a.Key))
	if !a.DomainRedirect && a.record.Flags&(poplink.ForwardsPath|poplink.HasRules) == poplink.ForwardsPath && strings.HasPrefix(path, code+"/") {
		return true // with a longer path each time round
	}
	if a.DomainRedirect && len(v.Path) > 0 && a.domain.NotFound.Template && strings.Contains(path, string(v.Path)) {
		return true // the same, with the unknown path in it
	}
	return path == string(v.Path) && next.RawQuery == string(v.Query) && len(v.PreviewMark) == 0
}

// bareHost drops a default port, and the dot that may end a name.
func bareHost(host []byte) []byte {
	host = bytes.TrimSuffix(host, []byte(":80"))
	host = bytes.TrimSuffix(host, []byte(":443"))
	return bytes.TrimSuffix(host, []byte("."))
}

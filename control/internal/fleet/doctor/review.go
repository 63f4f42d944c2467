package doctor

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
)

const (
	// maxSkew allows for the time that a PoP's report is under way.
	maxSkew = 2 * time.Second
	// expiringSoon is for a certificate that nothing renews.
	expiringSoon = 14 * 24 * time.Hour
)

func (in *installation) reviewDomains() []Finding {
	f := findings{topic: Domains}
	if len(in.zones.Domains) == 0 {
		f.add(ToDo, "Short links begin with %s, which is no name in DNS. Start serve with --base-url https://YOUR-DOMAIN.", in.BaseURL)
	}
	f.about(in.domainsWith(false), Advice, "Short links begin with http, not https, on %s.")
	return f.orDone("Short links begin with https on %s.", listed(in.domainsWith(true)))
}

func (in *installation) reviewPoPs() []Finding {
	f := findings{topic: PoPs}
	public := in.where(isPublic)
	unplaced := in.where(func(p fleet.View) bool { return p.Joined && !isPublic(p) })
	switch {
	case len(public)+len(unplaced) == 0:
		f.add(ToDo, `No PoP has joined. Add one with "edgehop pop add NAME".`)
	case len(public) == 0:
		f.add(ToDo, `No PoP has a public address. Give one with "edgehop pop edit %s --public-address IP".`, unplaced[0])
	case len(unplaced) > 0:
		f.about(unplaced, Advice, `No public address, so DNS does not name it and its peers do not watch it: %s. See "edgehop pop edit --help".`)
	case len(public) == 1:
		f.add(Advice, "Links stop when %s does. Add a second PoP.", public[0])
	}
	f.about(in.where(func(p fleet.View) bool { return !p.Joined }), Advice, "Added, and never started: %s.")
	f.about(in.where(func(p fleet.View) bool { return p.Joined && !p.Connected }), ToDo, "Disconnected: %s. Start it again, or revoke it.")
	f.about(in.where(func(p fleet.View) bool { return p.Placement.Draining }), Advice, `Draining: %s. End that with "edgehop pop edit NAME --no-draining".`)
	f.about(in.where(hasAddress(isPrivate)), Advice, "The internet cannot reach the private or loopback address of %s.")
	if slices.ContainsFunc(in.pops, hasAddress(netip.Addr.Is6)) {
		f.about(in.where(func(p fleet.View) bool { return isPublic(p) && !hasAddress(netip.Addr.Is6)(p) }), Advice,
			"No IPv6 address, so visitors who prefer IPv6 go to a PoP that may be further away: %s.")
	}
	for _, p := range in.pops {
		if isReporting(p) && len(p.Steering.Unheard) > 0 {
			f.add(ToDo, "%s gets no answer from %s. PoPs must reach each other's HTTP port at their public addresses.", p.Name, listed(p.Steering.Unheard))
		}
	}
	return f.orDone("Connected, and watching each other: %s.", listed(public))
}

func isPrivate(ip netip.Addr) bool { return ip.IsPrivate() || ip.IsLoopback() }

func hasAddress(that func(netip.Addr) bool) func(fleet.View) bool {
	return func(p fleet.View) bool { return slices.ContainsFunc(p.Placement.IPs(), that) }
}

func (in *installation) reviewNameServers() []Finding {
	const how = "Give PoPs a public address and --dns-listen IP:53, or the built-in one --edge-dns-listen."
	f := findings{topic: NameServers}
	servers := in.where(isNameServer)
	switch {
	case len(servers) == 0 && in.zones.Steering != "":
		f.add(ToDo, "No PoP answers DNS for %s. %s", in.zones.Steering, how)
	case len(servers) == 0 && len(in.where(isPublic)) > 1:
		f.add(Advice, "No PoP answers DNS, so it is up to your own DNS to choose a near and healthy PoP. %s", how)
	case len(servers) == 0:
		return nil
	case len(servers) == 1:
		f.add(Advice, "Only %s answers DNS, so links stop when it does, and registrars ask for two. %s", servers[0], how)
	}
	return f.orDone("Answering DNS: %s.", listed(servers))
}

func (in *installation) reviewPorts() []Finding {
	f := findings{topic: Ports}
	for _, p := range in.pops {
		var unusual []string
		for _, s := range in.services(p) {
			if s.listening != 0 && s.listening != s.public {
				unusual = append(unusual, s.describeForwarding())
			}
		}
		if isPublic(p) && len(unusual) > 0 {
			f.add(Advice, "Something must forward ports to %s: %s.", p.Name, strings.Join(unusual, ", "))
		}
	}
	return f.list
}

func (in *installation) reviewCertificates() []Finding {
	f := findings{topic: Certificates}
	for _, c := range in.Certificates() {
		names := listed(c.Names)
		switch {
		case c.State != certificates.Valid:
			f.add(ToDo, "The certificate for %s is not ready (%s): %s.", names, c.State, cmp.Or(c.LastError, `see "edgehop certificate list"`))
		case c.LastError != "":
			f.add(Advice, "The certificate for %s is valid until %s, but %s.", names, c.ExpiresAt.Format(time.DateOnly), c.LastError)
		case c.Source == certificates.FromFile && c.ExpiresAt.Sub(in.Now()) < expiringSoon:
			f.add(Advice, "The certificate in %s runs out on %s.", c.File, c.ExpiresAt.Format(time.DateOnly))
		}
	}
	secure := in.domainsWith(true)
	if len(secure) == 0 || !slices.ContainsFunc(in.pops, isReporting) {
		return f.list
	}
	f.about(in.where(func(p fleet.View) bool { return isReporting(p) && p.Contact.TLSPort == 0 }), Advice,
		"No HTTPS at %s. Unless a proxy serves it, start serve with --acme, and PoPs with --tls-listen :443 or --edge-tls-listen :443.")
	for _, p := range in.pops {
		if isReporting(p) && p.Contact.TLSPort != 0 && len(p.Steering.Uncertified) > 0 {
			f.add(ToDo, "%s has no valid certificate for %s. It gets one from serve --acme, or from its own --tls-cert.", p.Name, listed(p.Steering.Uncertified))
		}
	}
	return f.orDone("Every connected PoP has a valid certificate for %s.", listed(secure))
}

func (in *installation) reviewClocks() []Finding {
	if !slices.ContainsFunc(in.pops, isReporting) {
		return nil
	}
	f := findings{topic: Clocks}
	for _, p := range in.pops {
		if p.Skew.Abs() > maxSkew {
			f.add(ToDo, "The clock of %s is %s off the control plane's, so links start and end at the wrong time. Run NTP on both.", p.Name, p.Skew.Abs().Round(time.Second))
		}
	}
	return f.orDone("Every connected PoP is within %s of the control plane.", maxSkew)
}

func (in *installation) reviewVersions() []Finding {
	if !slices.ContainsFunc(in.pops, func(p fleet.View) bool { return p.Connected }) {
		return nil
	}
	f := findings{topic: Versions}
	for _, p := range in.pops {
		switch {
		case !p.Connected:
		case !isReporting(p) && isPublic(p):
			f.add(ToDo, "%s runs %s, which cannot tell its peers how it is, so DNS leaves it out. Upgrade it.", p.Name, p.Release)
		case !isReporting(p) || p.Release != in.Release:
			f.add(Advice, "%s runs another release (%s) than the control plane (%s).", p.Name, p.Release, in.Release)
		}
	}
	return f.orDone("Every connected PoP runs the control plane's release, %s.", in.Release)
}

func (in *installation) reviewGeoIP() []Finding {
	if !slices.ContainsFunc(in.pops, isReporting) {
		return nil
	}
	f := findings{topic: GeoIP}
	lacking := in.where(func(p fleet.View) bool { return isReporting(p) && !p.Steering.GeoIP })
	if in.steers() && len(in.where(isPublic)) > 1 {
		f.about(lacking, ToDo, `No GeoIP file at %s, so DNS names every healthy PoP and not the nearest. See "edgehop geoip --help".`)
		f.about(in.where(func(p fleet.View) bool { return isPublic(p) && p.Placement.Location == nil }), Advice,
			`No location, so the GeoIP file must know its address: %s. Give one with "edgehop pop edit NAME --location LAT,LON".`)
	} else {
		f.about(lacking, Advice, `No GeoIP file at %s, so clicks have no country unless a proxy names it. See "edgehop geoip --help".`)
	}
	return f.orDone("Every connected PoP has a GeoIP file.")
}

func (in *installation) reviewReplica() []Finding {
	f := findings{topic: Replica}
	switch status := in.Storage(); {
	case status.Shared:
		f.add(Advice, "The store is a database server. Its own replication and backups are not checked here.")
	case status.Replica == nil:
		f.add(Advice, "There is no replica, so a lost disk loses every link since the last backup. Start serve with --replica.")
	case status.Replica.Failure != nil:
		f.add(ToDo, "The replica cannot be written: %s.", status.Replica.Failure)
	case !status.Replica.Whole:
		f.add(Advice, "The replica's first whole copy is still being made.")
	case status.Replica.Behind():
		f.add(ToDo, "The replica is %s behind.", status.Replica.Lag().Round(time.Second))
	}
	return f.orDone("The replica is up to date.")
}

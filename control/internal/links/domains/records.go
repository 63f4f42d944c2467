package domains

import (
	"context"
	"errors"
	"net/netip"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/shared/zonefile"
)

// staticRecords are a host's DNS records, as they were typed. The CBOR key is stored.
type staticRecords struct {
	Text string `cbor:"1,keyasint" json:"records"`
}

// dnsRecords is by host, so that the default domain's stay behind when the base URL moves.
var dnsRecords = store.Collection[staticRecords]{Kind: "dns-records"}

// HasName reports whether its host is a name in DNS, and not an IP address or localhost.
func (d Domain) HasName() bool {
	_, notAddress := netip.ParseAddr(strings.Trim(d.Host, "[]"))
	return notAddress != nil && d.Host != "localhost"
}

// Zones returns what PoPs answer DNS for.
func (s *Service) Zones() wire.Zones { return s.zonesOf(s.current.Load()) }

func (s *Service) zonesOf(st *state) wire.Zones {
	zones := wire.Zones{Steering: s.config.DNSZone}
	for _, host := range st.hosts() {
		origin := st.rows[host].Origin
		if host == st.baseHost {
			origin = s.base.Origin
		}
		if (Domain{Host: host}).HasName() {
			zones.Domains = append(zones.Domains, wire.Zone{Name: host, HTTPS: strings.HasPrefix(origin, "https:"), Records: st.records[host].Text})
		}
	}
	return zones
}

// recordsHost returns the known host that someone typed.
func (s *Service) recordsHost(typed string) (string, error) {
	address, refusal := s.Parse(typed)
	if refusal != nil {
		return "", problem.New(problem.NotFound, "%s", refusal.Detail)
	}
	if _, ok := s.current.Load().row(address.Host); !ok {
		return "", problem.New(problem.NotFound, "%s", errUnknown(address.Host).Detail)
	}
	return address.Host, nil
}

// Records returns a domain's static DNS records, in zone-file syntax.
func (s *Service) Records(typed string) (string, error) {
	host, err := s.recordsHost(typed)
	return s.current.Load().records[host].Text, err
}

// SetRecords replaces them, and returns the asset that PoPs must confirm. decide is given them
// as they stand. It may refuse, and may be called again.
func (s *Service) SetRecords(ctx context.Context, actor access.Actor, typed string, decide func(current string) (string, error)) (wire.Asset, error) {
	if !actor.IsAdmin() {
		return wire.Asset{}, errAdminsOnly()
	}
	return cache.Change(ctx, s.Section, func() (none wire.Asset, _ error) {
		host, err := s.recordsHost(typed)
		if err != nil {
			return none, err
		}
		before := s.current.Load().records[host]
		text, err := decide(before.Text)
		if err != nil {
			return none, err
		}
		after := staticRecords{Text: strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))}
		if err := checkRecords(host, after.Text); err != nil {
			return none, problem.New(problem.InvalidRequest, "%.400s", err.Error()).In("records")
		}
		if after != before {
			change := access.Change[staticRecords]{Action: "domain.records", Target: host, Before: &before, After: &after}
			err = s.Section.Commit(ctx, func(tx store.Tx) error {
				return errors.Join(dnsRecords.Put(tx, host, after), tx.Audit(change.By(actor, s.config.Now())))
			})
		}
		return s.config.Assets.Get(wire.AssetDomains), err
	})
}

func checkRecords(host, text string) error {
	if !(Domain{Host: host}).HasName() {
		return errors.New(host + " is not a name in DNS, so it has no records")
	}
	_, err := zonefile.Parse(host, text)
	return err
}

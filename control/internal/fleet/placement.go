package fleet

import (
	"context"
	"errors"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/earth"
	"github.com/edgehop/edgehop/shared/wire"
)

const maxAddresses = 8

// Changes are to a PoP's placement. What is nil stays as it is.
type Changes struct {
	Addresses *[]string
	Location  *earth.Point
	// NoLocation removes the location.
	NoLocation bool
	Draining   *bool
}

func (c Changes) applyTo(p wire.Placement) (_ wire.Placement, err error) {
	if c.Addresses != nil {
		if p.Addresses, err = checkAddresses(*c.Addresses); err != nil {
			return p, problem.InField("publicAddresses", err)
		}
	}
	if c.Location != nil && !c.Location.Valid() {
		return p, problem.New(problem.InvalidRequest, "a latitude is from -90 to 90, and a longitude from -180 to 180").In("location")
	}
	if c.Location != nil || c.NoLocation {
		p.Location = c.Location
	}
	if c.Draining != nil {
		p.Draining = *c.Draining
	}
	return p, nil
}

// checkAddresses returns them in their usual spelling, without repeats.
func checkAddresses(typed []string) (addresses []string, err error) {
	if len(typed) > maxAddresses {
		return nil, problem.New(problem.InvalidRequest, "a PoP has at most %d public addresses", maxAddresses)
	}
	for _, text := range typed {
		ip, err := netip.ParseAddr(strings.TrimSpace(text))
		if err != nil || ip.Zone() != "" {
			return nil, problem.New(problem.InvalidRequest, "%.60q is not an IP address: give one with no port, such as 192.0.2.10 or 2001:db8::10", text)
		}
		ip = ip.Unmap()
		if !ip.IsGlobalUnicast() && !ip.IsLoopback() {
			return nil, problem.New(problem.InvalidRequest, "visitors cannot be sent to %s: give the address at which they reach the PoP", ip)
		}
		if !slices.Contains(addresses, ip.String()) {
			addresses = append(addresses, ip.String())
		}
	}
	return addresses, nil
}

// ParseLocation reads a latitude and a longitude as maps show them. Empty text is no location, and gives nil.
func ParseLocation(text string) (*earth.Point, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	north, east, _ := strings.Cut(text, ",")
	latitude, northErr := strconv.ParseFloat(strings.TrimSpace(north), 64)
	longitude, eastErr := strconv.ParseFloat(strings.TrimSpace(east), 64)
	point := earth.Point{Latitude: latitude, Longitude: longitude}
	if northErr != nil || eastErr != nil || !point.Valid() {
		return nil, problem.New(problem.InvalidRequest, "%.60q is not a location: give degrees north and east, such as 38.72,-9.14", text).In("location")
	}
	return &point, nil
}

type audited struct {
	Name      string       `json:"name"`
	Addresses []string     `json:"publicAddresses,omitempty"`
	Location  *earth.Point `json:"location,omitempty"`
	Draining  bool         `json:"draining,omitempty"`
}

func auditedOf(name string, p wire.Placement) *audited {
	return &audited{Name: name, Addresses: p.Addresses, Location: p.Location, Draining: p.Draining}
}

// Edit changes a PoP's placement, and returns the roster that PoPs must confirm.
// decide is given the placement as it stands. It may refuse, and may be called again.
func (f *Fleet) Edit(ctx context.Context, actor access.Actor, name string, decide func(wire.Placement) (Changes, error)) (wire.Asset, error) {
	return cache.Change(ctx, f.Section, func() (none wire.Asset, err error) {
		p, ok := f.stored(name)
		if !ok {
			return none, errNoPoP(name)
		}
		before := p.Placement
		changes, err := decide(before)
		if err != nil {
			return none, err
		}
		if p.Placement, err = changes.applyTo(before); err != nil {
			return none, err
		}
		if !reflect.DeepEqual(p.Placement, before) {
			change := access.Change[audited]{Action: "pop.edit", Target: name, Before: auditedOf(name, before), After: auditedOf(name, p.Placement)}
			err = f.revise(ctx, []store.PoP{p}, new(change.By(actor, f.config.Now())))
		}
		return wire.Asset{Name: wire.AssetRoster, Revision: f.Section.Revision()}, err
	})
}

func errNoPoP(name string) error {
	return problem.New(problem.NotFound, "there is no PoP named %.63q", name)
}

// revise stores some PoPs, and with them any contact that is new, so that the roster is whole at once.
func (f *Fleet) revise(ctx context.Context, changed []store.PoP, entry *store.AuditEntry) error {
	for name, contact := range f.newContacts() {
		i := slices.IndexFunc(changed, func(p store.PoP) bool { return p.Name == name })
		if i < 0 {
			p, _ := f.stored(name)
			i = len(changed)
			changed = append(changed, p)
		}
		changed[i].Contact = contact
	}
	return f.Section.Commit(ctx, func(tx store.Tx) (err error) {
		for _, p := range changed {
			err = errors.Join(err, store.PoPs.Save(tx, p))
		}
		return errors.Join(err, audit(tx, entry))
	})
}

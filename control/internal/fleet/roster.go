package fleet

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/wire"
)

// contactRest is the least time between two writes of contacts, so that no PoP can keep the database busy.
const contactRest = 250 * time.Millisecond

// offerRoster comes after each change to the PoPs. A failure does not undo the change, and is repaired later.
func (f *Fleet) offerRoster() {
	var file []byte
	if roster := f.roster(); roster != nil {
		file = wire.Encode(roster)
	}
	if err := f.config.Assets.Offer(wire.AssetRoster, f.Section.Revision(), file); err != nil {
		f.config.Log.Error("cannot tell PoPs of their peers; will keep trying", "error", err)
		f.Section.Spoil()
	}
}

// roster is nil while no PoP has a placement that its peers need to know.
func (f *Fleet) roster() *wire.Roster {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.steers() {
		return nil
	}
	roster := new(wire.Roster)
	for _, name := range slices.Sorted(maps.Keys(f.pops)) {
		if p := f.pops[name]; p.joined() {
			roster.Members = append(roster.Members, wire.Member{Name: name, Placement: p.Placement, Contact: p.Contact})
		}
	}
	return roster
}

// steers is for a caller that holds mu.
func (f *Fleet) steers() bool {
	for _, p := range f.pops {
		if len(p.Placement.Addresses) > 0 || p.Placement.Draining {
			return true
		}
	}
	return false
}

// newContact returns what the PoP has reported, if that is not what is stored. With its token
// in use twice there is no telling which is right.
func (p *pop) newContact() (contact wire.Contact, isNew bool) {
	if p.latest.Steering != nil {
		contact = p.latest.Steering.Contact
	}
	return contact, len(p.processes) == 1 && contact != p.Contact
}

func (f *Fleet) newContacts() map[string]wire.Contact {
	f.mu.Lock()
	defer f.mu.Unlock()
	contacts := map[string]wire.Contact{}
	for name, p := range f.pops {
		if contact, isNew := p.newContact(); isNew {
			contacts[name] = contact
		}
	}
	return contacts
}

// KeepContacts stores each PoP's key and ports when they change, until ctx ends. So peers get them, and
// keep them when the control plane restarts while that PoP is away.
func (f *Fleet) KeepContacts(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-f.contactChanged:
		}
		err := f.Section.Change(ctx, func() error {
			if len(f.newContacts()) == 0 {
				return nil
			}
			return f.revise(ctx, nil, nil)
		})
		rest := contactRest
		if err != nil && ctx.Err() == nil {
			f.config.Log.Error("cannot store how to reach a PoP; will keep trying", "error", err)
			rest = 20 * contactRest
		}
		jobs.Pause(ctx, rest)
	}
}

// boundSteering cuts what a PoP says of itself to size. It may be given nil.
func boundSteering(s *wire.Steering) {
	if s == nil {
		return
	}
	if ip, err := netip.ParseAddr(s.Contact.Host); err != nil || ip.Zone() != "" || !ip.IsGlobalUnicast() && !ip.IsLoopback() {
		s.Contact.Host = ""
	}
	s.Unheard = boundNames(s.Unheard)
	s.Uncertified = boundNames(s.Uncertified)
}

func boundNames(names []string) (bounded []string) {
	const longestHost = 253
	for _, name := range names[:min(len(names), wire.MaxListed)] {
		bounded = append(bounded, plaintext.Line(name, longestHost))
	}
	return bounded
}

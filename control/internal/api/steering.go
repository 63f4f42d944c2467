package api

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/earth"
	"github.com/edgehop/edgehop/shared/wire"
)

// PoPChanges say where a PoP is, and whether it takes visitors. What is left out stays as it is.
type PoPChanges struct {
	PublicAddresses *[]string      `json:"publicAddresses,omitempty" doc:"Up to 8 IP addresses at which visitors and other PoPs reach it. With none, DNS never names it."`
	Location        LocationChange `json:"location,omitzero" required:"false" doc:"null removes it. A PoP with none is placed by its address."`
	Draining        *bool          `json:"draining,omitempty" doc:"DNS leaves a draining PoP out, and its /readyz fails. It still answers whoever comes."`
}

func (c PoPChanges) changes() fleet.Changes {
	return fleet.Changes{Addresses: c.PublicAddresses, Location: c.Location.To, NoLocation: c.Location.Set && c.Location.To == nil, Draining: c.Draining}
}

// LocationChange tells a location that is left out from one that is null.
type LocationChange struct {
	Set bool
	To  *earth.Point
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *LocationChange) UnmarshalJSON(data []byte) error {
	c.Set = true
	return json.Unmarshal(data, &c.To)
}

// MarshalJSON implements json.Marshaler.
func (c LocationChange) MarshalJSON() ([]byte, error) { return json.Marshal(c.To) }

// Schema implements huma.SchemaProvider.
func (LocationChange) Schema(registry huma.Registry) *huma.Schema {
	schema := huma.SchemaFromType(registry, reflect.TypeFor[earth.Point]())
	schema.Nullable = true
	schema.Extensions = omittedIfUnset()
	return schema
}

// ChangedPoP answers the editing of a PoP.
type ChangedPoP struct {
	PoP
	Purged
}

type editPoPInput struct {
	Name string `path:"name"`
	Wait
	Body PoPChanges
}

func (s *server) editPoP(ctx context.Context, in *editPoPInput) (*reply[ChangedPoP], error) {
	roster, err := s.Fleet.Edit(ctx, actorOf(ctx), in.Name, func(wire.Placement) (fleet.Changes, error) { return in.Body.changes(), nil })
	if err != nil {
		return nil, err
	}
	purged := s.awaitAsset(ctx, in.Wait, roster)
	list, err := s.listPoPs(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, p := range list.Body.PoPs {
		if p.Name == in.Name {
			return &reply[ChangedPoP]{ChangedPoP{p, purged}}, nil
		}
	}
	return nil, problem.New(problem.NotFound, "the PoP %s has just been revoked", in.Name)
}

// DNSRecords are what PoPs give out beside addresses, for a domain that is delegated to them.
type DNSRecords struct {
	Records string `json:"records" example:"@ TXT \"v=spf1 -all\"" doc:"Up to 50 TXT, MX and CAA records in zone-file syntax, one on each line."`
}

type domainInput struct {
	Name string `path:"domain"`
}

func (s *server) getDNSRecords(_ context.Context, in *domainInput) (*reply[DNSRecords], error) {
	text, err := s.Domains.Records(in.Name)
	return &reply[DNSRecords]{DNSRecords{text}}, err
}

type setRecordsInput struct {
	DomainName
	Body DNSRecords
}

func (s *server) setDNSRecords(ctx context.Context, in *setRecordsInput) (*reply[Purged], error) {
	asset, err := s.Domains.SetRecords(ctx, actorOf(ctx), in.Name, func(string) (string, error) { return in.Body.Records, nil })
	if err != nil {
		return nil, err
	}
	return &reply[Purged]{s.awaitAsset(ctx, in.Wait, asset)}, nil
}

package api

import (
	"context"
	"time"

	"github.com/edgehop/edgehop/shared/earth"
)

// NewPoP asks for a join token.
type NewPoP struct {
	Name string `json:"name" example:"lis"`
	PoPChanges
}

// Invitation answers NewPoP.
type Invitation struct {
	Name      string   `json:"name"`
	Token     string   `json:"token" doc:"A secret, shown only this once."`
	Addresses []string `json:"addresses" nullable:"false" doc:"Where the token sends the PoP."`
}

// PoP is how a PoP stands.
type PoP struct {
	Name           string     `json:"name"`
	Joined         bool       `json:"joined" doc:"Whether its token has ever been used."`
	Connected      bool       `json:"connected"`
	Lag            uint64     `json:"lag" doc:"Changes that it lacks."`
	Entries        int        `json:"entries" doc:"Links that it holds, and serves without the control plane."`
	HitRate        *float64   `json:"hitRate" nullable:"true" doc:"The share of recent visits to links that it answered alone, from 0 to 1."`
	RequestRate    *float64   `json:"requestRate" nullable:"true" doc:"Visits to links a second, over about the last ten seconds. null while it is disconnected."`
	Hits           uint64     `json:"hits" doc:"Since it started."`
	Misses         uint64     `json:"misses"`
	SpooledClicks  uint64     `json:"spooledClicks" doc:"Clicks that it had yet to ship, when it was last seen."`
	DroppedClicks  uint64     `json:"droppedClicks" doc:"Clicks that it has ever lost."`
	Snapshot       string     `json:"snapshot,omitempty"`
	Version        string     `json:"version,omitempty"`
	Outdated       bool       `json:"outdated,omitempty" doc:"It runs an earlier release, so features that it cannot serve are refused."`
	UntrustedProxy string     `json:"untrustedProxy,omitempty" doc:"An address that keeps sending X-Forwarded-For, and is not among the PoP's trusted proxies."`
	CreatedAt      time.Time  `json:"createdAt"`
	LastSeen       *time.Time `json:"lastSeen" nullable:"true"`
	RunningModule

	PublicAddresses []string     `json:"publicAddresses" nullable:"false" doc:"Where visitors and other PoPs reach it."`
	Location        *earth.Point `json:"location,omitempty"`
	Draining        bool         `json:"draining"`
}

// PoPList is the fleet.
type PoPList struct {
	PoPs []PoP `json:"pops" nullable:"false"`
}

// HotSet describes a snapshot that was just built.
type HotSet struct {
	Snapshot string  `json:"snapshot"`
	Entries  int     `json:"entries"`
	Bytes    int64   `json:"bytes"`
	Loaded   Receipt `json:"loaded"`
}

func (s *server) addPoP(ctx context.Context, in *struct{ Body NewPoP }) (*reply[Invitation], error) {
	token, err := s.Fleet.Add(ctx, actorOf(ctx), in.Body.Name, in.Body.changes())
	if err != nil {
		return nil, err
	}
	return &reply[Invitation]{Invitation{Name: token.PoP, Token: token.Text(), Addresses: token.Addresses}}, nil
}

func (s *server) listPoPs(ctx context.Context, _ *struct{}) (*reply[PoPList], error) {
	views, err := s.Fleet.List(ctx)
	if err != nil {
		return nil, err
	}
	dropped, err := s.Stats.Dropped(ctx)
	if err != nil {
		return nil, err
	}
	out := PoPList{PoPs: make([]PoP, len(views))}
	for i, v := range views {
		out.PoPs[i] = PoP{
			Name: v.Name, Joined: v.Joined, Connected: v.Connected, Lag: v.Lag, Entries: v.Entries, Snapshot: v.Snapshot,
			Version: v.Release, CreatedAt: v.CreatedAt.UTC().Truncate(time.Millisecond), LastSeen: optionalTime(v.LastSeen),
			HitRate: v.HitRate, RequestRate: v.RequestRate, Hits: v.Hits, Misses: v.Misses, SpooledClicks: v.Spooled, DroppedClicks: dropped[v.Name],
			Outdated: v.Outdated, UntrustedProxy: v.UntrustedProxy, RunningModule: presentRunning(v.Module),
			PublicAddresses: append([]string{}, v.Placement.Addresses...), Location: v.Placement.Location, Draining: v.Placement.Draining,
		}
	}
	return &reply[PoPList]{out}, nil
}

type revokeInput struct {
	Name string `path:"name"`
}

func (s *server) revokePoP(ctx context.Context, in *revokeInput) (*struct{}, error) {
	return &struct{}{}, s.Fleet.Revoke(ctx, actorOf(ctx), in.Name)
}

func (s *server) publishHotSet(ctx context.Context, in *Wait) (*reply[HotSet], error) {
	m, err := s.HotSet.Publish(ctx)
	if err != nil {
		return nil, err
	}
	loaded := Receipt(s.Fleet.AwaitSnapshot(ctx, m, in.duration))
	return &reply[HotSet]{HotSet{Snapshot: m.Hash.String(), Entries: m.Count, Bytes: m.Size, Loaded: loaded}}, nil
}

// Certificate is one that is in use, or is being obtained.
type Certificate struct {
	Names       []string  `json:"names" nullable:"false"`
	Source      string    `json:"source" enum:"acme,acme-control,file" doc:"acme goes to PoPs, and acme-control is the control plane's own. A PoP's own files are not listed."`
	File        string    `json:"file,omitempty"`
	State       string    `json:"state" enum:"pending,failed,valid,expired"`
	Issuer      string    `json:"issuer,omitempty"`
	ExpiresAt   time.Time `json:"expiresAt,omitzero" required:"false"`
	NextOrderAt time.Time `json:"nextOrderAt,omitzero" required:"false" doc:"When it will be renewed, or tried again."`
	LastError   string    `json:"lastError,omitempty" doc:"Why the last order, write or reload failed, or why the name does not reach a PoP."`
}

// CertificateList is every certificate that the control plane knows.
type CertificateList struct {
	Certificates []Certificate `json:"certificates" nullable:"false"`
}

type renewInput struct {
	Name string `query:"name" maxLength:"253" doc:"One domain. By default, all."`
}

func (s *server) renewCertificates(ctx context.Context, in *renewInput) (*reply[CertificateList], error) {
	if err := s.Certificates.Renew(ctx, actorOf(ctx), in.Name); err != nil {
		return nil, err
	}
	return s.listCertificates(ctx, nil)
}

func (s *server) listCertificates(context.Context, *struct{}) (*reply[CertificateList], error) {
	out := CertificateList{Certificates: []Certificate{}}
	for _, c := range s.Certificates.List() {
		out.Certificates = append(out.Certificates, Certificate{
			Names: append([]string{}, c.Names...), Source: string(c.Source), File: c.File, State: string(c.State),
			Issuer: c.Issuer, ExpiresAt: c.ExpiresAt.UTC(), NextOrderAt: c.NextOrder.UTC(), LastError: c.LastError,
		})
	}
	return &reply[CertificateList]{out}, nil
}

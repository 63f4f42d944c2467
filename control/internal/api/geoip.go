package api

import (
	"context"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/geofile"
	"github.com/edgehop/edgehop/shared/program"
)

func (s *server) mountGeoIP() {
	route(s, "GeoIP", endpoint{"getGeoIP", http.MethodGet, "/v1/geoip", "Describe the fleet's GeoIP database, and say which PoPs have it", watchers}, s.getGeoIP)
	route(s, "GeoIP", endpoint{"uploadGeoIP", http.MethodPut, "/v1/geoip", "Send an mmdb file, plain, gzipped or in a tar.gz, to every PoP that has none of its own", admins},
		s.uploadGeoIP, fileBody(geofile.MaxBytes))
	route(s, "GeoIP", endpoint{"subscribeGeoIP", http.MethodPut, "/v1/geoip/subscription", "Fetch the database from a URL, and keep it up to date", admins}, s.subscribeGeoIP)
	route(s, "GeoIP", endpoint{"refreshGeoIP", http.MethodPost, "/v1/geoip/refresh", "Fetch the subscribed database now", admins}, s.refreshGeoIP)
	route(s, "GeoIP", endpoint{"removeGeoIP", http.MethodDelete, "/v1/geoip", "Remove the database, and end its subscription", admins}, s.removeGeoIP)
}

// GeoIP is where the fleet's countries and cities come from.
type GeoIP struct {
	Database     *GeoIPDatabase  `json:"database,omitempty" doc:"Left out if there is none."`
	Subscription *GeoIPRefreshes `json:"subscription,omitempty"`
	PoPs         []PoPGeoIP      `json:"pops" nullable:"false"`
}

// GeoIPDatabase describes an mmdb file.
type GeoIPDatabase struct {
	Type      string    `json:"type" example:"GeoLite2-City"`
	Cities    bool      `json:"cities" doc:"Whether it has cities, or only countries."`
	Bytes     int64     `json:"bytes" doc:"Unpacked."`
	Hash      string    `json:"hash" doc:"SHA-256, unpacked."`
	BuiltAt   time.Time `json:"builtAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	Error     string    `json:"error,omitempty" doc:"Why it cannot be offered to PoPs."`
}

// GeoIPRefreshes is how a subscription stands.
type GeoIPRefreshes struct {
	Source        string    `json:"source" doc:"The URL's scheme and host. The rest may be a secret."`
	Refresh       string    `json:"refresh"`
	CheckedAt     time.Time `json:"checkedAt"`
	NextRefreshAt time.Time `json:"nextRefreshAt"`
	Error         string    `json:"error,omitempty" doc:"Why the last refresh failed."`
}

// PoPGeoIP is where one PoP's places come from.
type PoPGeoIP struct {
	Name      string              `json:"name"`
	Connected bool                `json:"connected"`
	Database  fleet.GeoIPStanding `json:"database" enum:"current,pending,none,own,unsupported" doc:"own is a PoP with --geoip, and unsupported one of an earlier release. Receipts leave both out."`
	Header    bool                `json:"countryHeader" doc:"Whether it has --country-header."`
}

// GeoIPSubscription asks for the database to be fetched.
type GeoIPSubscription struct {
	URL     string `json:"url" doc:"It may hold a name and password, or a key, and is never shown again. {month} stands for the year and month, as in 2030-01."`
	Refresh string `json:"refresh,omitempty" example:"72h" doc:"How often: 24h by default."`
}

// ChangedGeoIP answers a change of database.
type ChangedGeoIP struct {
	GeoIP
	Purged
}

func (s *server) presentGeoIP(state *geofile.State) GeoIP {
	out := GeoIP{PoPs: each(s.Fleet.GeoIP(state.Asset), func(p fleet.PoPGeoIP) PoPGeoIP { return PoPGeoIP(p) })}
	if f := state.File; f != nil {
		out.Database = &GeoIPDatabase{
			Type: f.Type, Cities: f.Cities, Bytes: f.Size, Hash: hex.EncodeToString(f.Hash[:]), BuiltAt: f.BuiltAt, UpdatedAt: state.ChangedAt, Error: state.Failure,
		}
	}
	if sub := state.Subscription; sub != nil {
		out.Subscription = &GeoIPRefreshes{
			Source: state.Source(), Refresh: program.Duration(sub.Refresh).String(),
			CheckedAt: *optionalTime(sub.CheckedAt), NextRefreshAt: *optionalTime(state.NextRefresh()), Error: sub.Failure,
		}
	}
	return out
}

func (s *server) getGeoIP(ctx context.Context, _ *struct{}) (*reply[GeoIP], error) {
	state, err := s.GeoIP.State(ctx)
	if err != nil {
		return nil, err
	}
	return &reply[GeoIP]{s.presentGeoIP(state)}, nil
}

// changedGeoIP answers a change of database, given how that went.
func (s *server) changedGeoIP(ctx context.Context, w Wait, state *geofile.State, err error) (*reply[ChangedGeoIP], error) {
	if err != nil {
		return nil, err
	}
	purged := s.awaitAsset(ctx, w, state.Asset)
	return &reply[ChangedGeoIP]{ChangedGeoIP{s.presentGeoIP(state), purged}}, nil
}

type geoIPInput struct {
	Wait
	Upload
}

func (s *server) uploadGeoIP(ctx context.Context, in *geoIPInput) (*reply[ChangedGeoIP], error) {
	state, err := s.GeoIP.Upload(ctx, actorOf(ctx), in.file)
	return s.changedGeoIP(ctx, in.Wait, state, err)
}

func (s *server) subscribeGeoIP(ctx context.Context, in *waitInput[GeoIPSubscription]) (*reply[ChangedGeoIP], error) {
	state, err := s.GeoIP.Subscribe(ctx, actorOf(ctx), in.Body.URL, in.Body.Refresh)
	return s.changedGeoIP(ctx, in.Wait, state, err)
}

func (s *server) refreshGeoIP(ctx context.Context, in *Wait) (*reply[ChangedGeoIP], error) {
	state, err := s.GeoIP.Refresh(ctx, actorOf(ctx))
	return s.changedGeoIP(ctx, *in, state, err)
}

func (s *server) removeGeoIP(ctx context.Context, in *Wait) (*reply[ChangedGeoIP], error) {
	state, err := s.GeoIP.Remove(ctx, actorOf(ctx), nil)
	return s.changedGeoIP(ctx, *in, state, err)
}

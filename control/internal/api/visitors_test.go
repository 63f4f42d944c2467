package api_test

import (
	"log/slog"
	"net/http"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/unknown"
	"github.com/edgehop/edgehop/control/internal/fleet/geofile"
	"github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func (s *server) openVisitors(config *api.Config) {
	log := slog.New(slog.DiscardHandler)
	config.GeoIP = testkit.Must(geofile.Open(s.t.Context(), geofile.Config{
		Store: s.db, Assets: s.assetStore, Dir: s.t.TempDir(), HTTP: new(http.Client), Now: s.now, Log: log,
	}))
	config.UnknownCodes = unknown.New(unknown.Config{Store: s.db, Domains: config.Domains, Resolve: config.Links.Resolve, Now: s.now, Log: log})
}

func visitorsAttempts() []attempt {
	return []attempt{
		{"GET /v1/unknown-codes", "", "", 200, 403, 200},
		{"GET /v1/geoip", "", "", 200, 403, 200},
		{"PUT /v1/geoip", "", string(geoiptest.Database(geoiptest.City("PT", "Norte", "Porto"))), 403, 403, 200},
		{"PUT /v1/geoip/subscription", "", `{"url": "nowhere"}`, 403, 403, 422},
		{"POST /v1/geoip/refresh", "", "", 403, 403, 404},
		{"DELETE /v1/geoip", "", "", 403, 403, 200},
	}
}

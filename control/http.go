package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/control/internal/api/yourls"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/clickpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/fleetpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/once"
	"github.com/edgehop/edgehop/control/internal/dashboard/people"
	"github.com/edgehop/edgehop/control/internal/dashboard/reference"
	"github.com/edgehop/edgehop/control/internal/dashboard/safety"
	"github.com/edgehop/edgehop/control/internal/dashboard/settings"
	"github.com/edgehop/edgehop/control/internal/dashboard/teams"
	"github.com/edgehop/edgehop/control/internal/dashboard/unknownpages"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

// handler answers on the listener that people publish.
func (p *plane) handler() http.Handler {
	var next http.Handler = p.mux
	if p.shared() {
		next = http.HandlerFunc(p.serveSynced)
	}
	return api.AllowOrigins(p.CORSOrigins, budget.New(p.Metrics).Wrap(p.gate.Hold(next)))
}

// serveSynced has a request see what other nodes did before it, such as revoking its key.
func (p *plane) serveSynced(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	if path == "/healthz" || path == "/metrics" || strings.HasPrefix(path, "/static/") || p.watch.Sync(r.Context()) == nil {
		p.mux.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Retry-After", "1")
	api.WriteProblem(w, http.StatusServiceUnavailable, "the database cannot be read: try again shortly")
}

func (p *plane) mountAPI(context.Context) error {
	p.doctor = doctor.New(doctor.Config{
		PoPs: p.fleet.List, Zones: p.domains.Zones, Certificates: p.certificates.List, Storage: p.storage.Status,
		BaseURL: p.info.BaseURL, Release: program.Release(), Dial: new(net.Dialer).DialContext, Now: time.Now,
	})
	p.openAPI = api.Mount(p.mux, api.Config{
		Links: p.links, Catalog: p.catalog, Stats: p.stats, Reports: p.reports, Shares: p.shares, GeoIP: p.geoIP, UnknownCodes: p.unknownCodes,
		Fleet: p.fleet, Doctor: p.doctor, HotSet: hotSetPublisher{p}, Domains: p.domains, Now: time.Now,
		Accounts: p.accounts, Blocklists: p.blocklists, Abuse: p.abuse, Reservations: p.reservations, Modules: p.modules,
		Transfer: p.transfer, Backup: p.backup, Webhooks: p.webhooks, SignIn: p.signIn, Certificates: p.certificates, Metrics: p.Metrics, Log: p.Log,
	})
	yourls.Mount(p.mux, yourls.Config{
		Authenticate: p.accounts.Authenticate, Links: p.links, Domains: p.domains, Catalog: p.catalog, Reports: p.reports, Census: p.store, Metrics: p.Metrics, Log: p.Log,
	})
	return nil
}

func (p *plane) mountDashboard(context.Context) error {
	p.forms = once.New(p.store, time.Now)
	sessions := people.Sessions{SignIn: p.signIn, Proxies: p.SignIn.Proxies}
	site := dashboard.Mount(p.mux, dashboard.Config{Sessions: sessions, Changes: p.fleet, Forms: p.forms, KnowsCountries: p.knowsCountries, Now: time.Now, Log: p.Log})
	clicks := clickpages.Mount(site, clickpages.Config{Reports: p.reports, Shares: p.shares, Catalog: p.catalog, PublicURL: p.signIn.PublicURL()})
	linkpages.Mount(site, linkpages.Config{Links: p.links, Catalog: p.catalog, Stats: p.stats, Clicks: clicks, Transfer: p.transfer, Domains: p.domains, Accounts: p.accounts})
	people.Mount(site, sessions, p.accounts)
	teams.Mount(site, teams.Config{Accounts: p.accounts, Links: p.links})
	safety.Mount(site, safety.Config{
		Links: p.links, Accounts: p.accounts, Catalog: p.catalog, Abuse: p.abuse, Reservations: p.reservations,
		Blocklists: p.blocklists, Audit: p.store,
	})
	fleetpages.Mount(site, fleetpages.Config{Fleet: p.fleet, Domains: p.domains, Doctor: p.doctor, Storage: p.storage.Status})
	settings.Mount(site, settings.Config{
		Accounts: p.accounts, Domains: p.domains, Certificates: p.certificates, Webhooks: p.webhooks, Modules: p.modules, GeoIP: p.geoIP, Fleet: p.fleet,
	})
	unknownpages.Mount(site, p.unknownCodes)
	reference.Mount(site, p.openAPI, p.signIn.PublicURL())
	p.info.DashboardRoutes = site.Routes()
	return nil
}

// mountMetrics adds health and metrics to the listener that people publish. The metrics
// name PoPs and domains, so there they are for the roles that may list PoPs.
func (p *plane) mountMetrics(context.Context) error {
	health.MountProbes(p.mux, p.ready)
	metrics := health.Metrics(p.gatherer)
	p.mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		actor, known := p.accounts.Authenticate(strings.TrimSpace(key))
		switch {
		case !known || !strings.EqualFold(scheme, "Bearer"):
			w.Header().Set("WWW-Authenticate", "Bearer")
			api.WriteProblem(w, http.StatusUnauthorized, `send "Authorization: Bearer KEY" with the key of an admin or a read-only account, or read /metrics on "serve --admin-listen", which needs none`)
		case !actor.Watches():
			api.WriteProblem(w, http.StatusForbidden, "the metrics are for admins and read-only accounts")
		default:
			metrics.ServeHTTP(w, r)
		}
	})
	return nil
}

// adminHandler answers on AdminListener, which the operator keeps private. It asks for no key.
func (p *plane) adminHandler() http.Handler {
	mux := http.NewServeMux()
	health.Mount(mux, p.gatherer, p.ready)
	return mux
}

func (p *plane) ready(ctx context.Context) error {
	if err := p.gate.Await(ctx); err != nil {
		return err
	}
	if _, err := p.store.Watermarks(ctx); err != nil {
		return errors.New("the database cannot be read")
	}
	if p.Local != nil {
		if err := p.Local.Ready(ctx); err != nil {
			return fmt.Errorf("the built-in PoP: %w", err)
		}
	}
	return p.storage.Ready()
}

func (p *plane) mountChallenges(mux *http.ServeMux) {
	mux.HandleFunc("GET /"+wire.ChallengePath+"{token}", func(w http.ResponseWriter, r *http.Request) {
		if proof := p.certificates.Proof(r.Context(), r.PathValue("token")); proof != "" {
			_, _ = io.WriteString(w, proof) //nolint:gosec // the authority's text, not the visitor's
		} else {
			http.NotFound(w, r)
		}
	})
}

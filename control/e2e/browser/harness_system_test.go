package browser

import (
	"context"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/shared/testkit"
)

const password = "correct horse battery"

// system is a control plane, its built-in PoP, an OpenID provider and a site to link to, all on loopback.
type system struct {
	t                           *testing.T
	dashboard, pop, destination string // their URLs
	countryHeader               string
	setupPath                   string
	routes                      []string // the dashboard's
	provider                    *mockoidc.MockOIDC
	api                         *client.Client // the admin's
}

// start makes the test a parallel one.
func start(t *testing.T) *system {
	t.Helper()
	return startWithCountriesIn(t, "Country")
}

// startWithCountriesIn has the PoPs take a visitor's country from a header. Given none, they know no countries.
func startWithCountriesIn(t *testing.T, header string) *system {
	t.Helper()
	need(t, sharedBrowser != nil, "install chromium, or set EDGEHOP_CHROMIUM")
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>Destination</title><h1>Arrived at %s</h1>", html.EscapeString(r.URL.Path))
	}))
	t.Cleanup(site.Close)
	provider, err := mockoidc.Run()
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, provider.Server.Close()) })

	s := &system{t: t, destination: site.URL, provider: provider, countryHeader: header}
	var pop builtInPoP
	pop.config, s.pop = s.popConfig(t.TempDir())
	config := control.Config{
		DataDir: t.TempDir(), NATSListen: "127.0.0.1:0", BaseURL: s.pop, HotSetSize: 1000, Local: pop, Metrics: prometheus.NewRegistry(), Log: s.logger(),
		SignIn: control.SignIn{SSO: signin.SSO{Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret, Domains: []string{"example.com"}}},
	}
	config.Listener, s.dashboard = listen(t)
	info := run(t, config)
	key, err := secrets.ReadAdminKey(info.AdminKeyPath)
	testkit.OK(t, err)
	s.setupPath, s.api = info.SetupPath, &client.Client{URL: s.dashboard, Key: key, HTTP: &http.Client{Transport: new(http.Transport), Timeout: patience}}
	s.routes = info.DashboardRoutes
	t.Cleanup(s.api.HTTP.CloseIdleConnections)
	s.awaitPoP(fleet.Local)
	return s
}

func listen(t *testing.T) (net.Listener, string) {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.OK(t, err)
	return l, "http://" + l.Addr().String()
}

// run keeps a control plane going until the test ends.
func run(t *testing.T, config control.Config) control.Info {
	t.Helper()
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	started, exited := make(chan control.Info, 1), make(chan error, 1)
	config.Started = func(info control.Info) { started <- info }
	go func() {
		defer close(started)
		exited <- control.Run(ctx, config)
	}()
	t.Cleanup(func() {
		stop()
		testkit.OK(t, <-exited)
	})
	info, ok := <-started
	if !ok {
		t.Fatal("the control plane did not start")
	}
	return info
}

// accept opens a one-time link in a new browser, and chooses the password.
func (s *system) accept(link string) *tab {
	s.t.Helper()
	b := s.newTab()
	b.open(link)
	b.enter("[name=password]", password)
	b.wantAt("/links")
	return b
}

func (s *system) setUp() *tab {
	s.t.Helper()
	return s.accept(s.setupPath)
}

func (s *system) create(link api.NewLink) *api.Link {
	s.t.Helper()
	created, err := s.api.Create(s.t.Context(), link)
	testkit.OK(s.t, err)
	return created
}

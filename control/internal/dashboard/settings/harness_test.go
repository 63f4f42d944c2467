package settings_test

import (
	"context"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/dashboard/settings"
	"github.com/edgehop/edgehop/control/internal/dashboard/sitetest"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/shared/testkit"
)

const markup, escaped = planetest.Markup, planetest.Escaped

// authority has the certificates that a test makes up.
type authority struct {
	known   []certificates.Status
	renewed []string
}

func (a *authority) List() []certificates.Status { return a.known }

func (a *authority) Renew(_ context.Context, _ access.Actor, name string) error {
	a.renewed = append(a.renewed, name)
	return nil
}

type site struct {
	*planetest.Plane
	t         *testing.T
	admin     *sitetest.Browser
	authority authority
	webhooks  *webhooks.Service
}

func start(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	p := planetest.New(t)
	s := &site{Plane: p, t: t, admin: p.As(p.Admin)}
	s.webhooks = webhooks.New(webhooks.Config{
		Store: p.DB, ShortURL: p.Links.ShortURL, Profile: p.Accounts.Profile, Clicks: p.Reports, Poll: time.Millisecond, Now: p.Now, Log: p.Log, Metrics: prometheus.NewRegistry(),
		Host: func(domain string) string { return p.Domains.Get(domain).Host },
	})
	deployer := testkit.Must(modules.Open(t.Context(), modules.Config{Store: p.DB, Assets: p.Assets, HasPoP: p.Fleet.Has, Now: p.Now}))
	p.CloseLater(deployer)
	settings.Mount(p.Site.Site, settings.Config{
		Accounts: p.Accounts,
		Domains:  p.Domains, Certificates: &s.authority, Webhooks: s.webhooks, Modules: deployer, Fleet: p.Fleet,
	})
	return s
}

var form = planetest.Form

// errorAt is how a page shows an error beside a field.
func errorAt(field string) string { return `class="error" id="field-` + field + `-note"` }

func (s *site) shorten(domain string) {
	s.t.Helper()
	request := links.Request{Domain: domain, Patch: link.Patch{Destination: new("https://example.com/")}}
	if r := testkit.Must(s.Links.Create(s.t.Context(), s.Admin, []links.Request{request}, ""))[0]; r.Refusal != nil {
		s.t.Fatal(r.Refusal)
	}
}

func TestOnlyAdminsChangeSettings(t *testing.T) {
	s := start(t)
	s.WantClosed([]string{
		"GET /settings/domains", "POST /settings/domains", "GET /settings/domains/sho.example", "POST /settings/domains/sho.example",
		"POST /settings/domains/sho.example/remove", "POST /settings/domains/sho.example/renew",
		"GET /settings/webhooks", "POST /settings/webhooks", "POST /settings/webhooks/a/test", "POST /settings/webhooks/a/remove",
		"POST /settings/module", "POST /settings/module/rollback", "POST /settings/module/reset",
		"POST /settings/geoip/upload", "POST /settings/geoip/subscribe", "POST /settings/geoip/refresh", "POST /settings/geoip/remove",
	}, s.Member, s.Reader)
	s.WantClosed([]string{"GET /settings/module", "GET /settings/geoip"}, s.Member)
}

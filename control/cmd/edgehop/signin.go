package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
)

type loginLinkCommand struct {
	Account string `arg:"" optional:"" help:"Whom it signs in. By default, you. Only an admin may name another."`
	clientFlags
}

func (l *loginLinkCommand) Run(ctx context.Context) error {
	account, err := keyFlags{Account: l.Account, clientFlags: l.clientFlags}.account(ctx)
	if err != nil {
		return err
	}
	link, err := l.client().AddLoginLink(ctx, account)
	return l.show(link, err, func() {
		fmt.Println(link.URL)
		fmt.Fprintf(os.Stderr, "It signs in %s once, until %s, and can set a new password.\n", link.Account, formatTime(&link.ExpiresAt))
	})
}

type signInFlags struct {
	DashboardURL     string         `name:"dashboard-url" group:"Sign-in" placeholder:"URL" help:"Where people reach the dashboard, such as https://links.example.com. Set it behind a proxy."`
	DashboardProxies []netip.Prefix `group:"Sign-in" placeholder:"CIDR" help:"Networks of the proxies in front of --listen, whose X-Forwarded-For says who is signing in."`
	OIDCIssuer       string         `name:"oidc-issuer" group:"Sign-in" placeholder:"URL" help:"An OpenID Connect provider, for single sign-on. Register /signin/sso/callback on the dashboard with it."`
	OIDCClientID     string         `name:"oidc-client-id" group:"Sign-in" placeholder:"ID" help:"Edgehop's client ID at the provider."`
	OIDCClientSecret string         `secret:"" name:"oidc-client-secret" group:"Sign-in" placeholder:"SECRET" help:"That client's secret. Prefer EDGEHOP_OIDC_CLIENT_SECRET."`
	OIDCDomains      []string       `name:"oidc-domains" group:"Sign-in" placeholder:"DOMAIN" help:"Mail domains whose people become members at their first single sign-on. By default, an admin must invite them."`
	OIDCGroupsClaim  string         `name:"oidc-groups-claim" group:"Sign-in" placeholder:"NAME" help:"The claim that lists a person's groups, for teams that follow some. By default, groups."`
	OIDCScopes       []string       `name:"oidc-scopes" group:"Sign-in" placeholder:"SCOPE" help:"Scopes to ask for beside openid and email, such as groups."`
	OIDCTrustEmail   bool           `name:"oidc-trust-email" group:"Sign-in" help:"Believe the provider's addresses without email_verified. Only if people cannot choose their own there."`
}

func (f signInFlags) config() (c control.SignIn, err error) {
	c.Proxies = f.DashboardProxies
	c.SSO = signin.SSO{
		Issuer: f.OIDCIssuer, ClientID: f.OIDCClientID, ClientSecret: f.OIDCClientSecret, Domains: f.OIDCDomains, TrustEmail: f.OIDCTrustEmail,
		GroupsClaim: f.OIDCGroupsClaim, Scopes: f.OIDCScopes,
	}
	if f.DashboardURL != "" {
		u, ok := weburl.Parse(f.DashboardURL)
		if !ok || u.Hostname() == "" || !strings.EqualFold(strings.TrimSuffix(f.DashboardURL, "/"), u.Scheme+"://"+u.Host) {
			return c, errors.New("--dashboard-url must be a scheme and a host with no path, such as https://links.example.com")
		}
		c.DashboardURL = u.Scheme + "://" + strings.ToLower(u.Host)
	}
	return c, f.checkSSO()
}

func (f signInFlags) checkSSO() error {
	if f.OIDCIssuer == "" && f.OIDCClientID == "" && f.OIDCClientSecret == "" && len(f.OIDCDomains) == 0 && !f.OIDCTrustEmail && f.OIDCGroupsClaim == "" && len(f.OIDCScopes) == 0 {
		return nil
	}
	if f.OIDCIssuer == "" || f.OIDCClientID == "" {
		return errors.New("single sign-on needs both --oidc-issuer and --oidc-client-id")
	}
	if u, ok := weburl.Parse(f.OIDCIssuer); !ok || u.Scheme == "http" && !isLoopback(u.Hostname()) {
		return errors.New("--oidc-issuer must be an https URL, such as https://accounts.google.com, or an http one on loopback")
	}
	for _, domain := range f.OIDCDomains {
		if !strings.Contains(domain, ".") || strings.ContainsAny(domain, "@*/ ") {
			return fmt.Errorf("--oidc-domains: %q is not a mail domain, such as example.com", domain)
		}
	}
	return nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host) // a name gives the zero address
	return host == "localhost" || address.IsLoopback()
}

package signin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/store"
)

const providerTimeout = 10 * time.Second

// Flow is the secret of one trip to the provider, which the browser keeps meanwhile.
// The state, nonce and PKCE verifier follow from it, so the server remembers nothing.
type Flow string

func (f Flow) derive(purpose string) string {
	return base64.RawURLEncoding.EncodeToString(secrets.DigestOf(purpose + " " + string(f)))
}

// provider speaks OpenID Connect's authorization code flow.
type provider struct {
	SSO
	http        *http.Client
	discovering singleflight.Group
	discovered  atomic.Pointer[oidc.Provider]
}

func newProvider(c SSO) *provider {
	return &provider{SSO: c, http: &http.Client{Transport: c.Transport, Timeout: providerTimeout}}
}

// discover asks the provider where its endpoints are, until it has answered once.
func (p *provider) discover(ctx context.Context) (*oidc.Provider, error) {
	_, err, _ := p.discovering.Do("", func() (_ any, err error) {
		if p.discovered.Load() == nil {
			var found *oidc.Provider
			found, err = oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), p.http), p.Issuer)
			p.discovered.Store(found)
		}
		return nil, err
	})
	if err != nil {
		return nil, fmt.Errorf("discover the provider: %w", err)
	}
	return p.discovered.Load(), nil
}

func (p *provider) client(found *oidc.Provider, callback string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: found.Endpoint(),
		RedirectURL: callback, Scopes: append([]string{oidc.ScopeOpenID, "email"}, p.Scopes...),
	}
}

func (p *provider) authURL(ctx context.Context, flow Flow, callback string) (string, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return p.client(found, callback).AuthCodeURL(flow.derive("state"), oidc.Nonce(flow.derive("nonce")), oauth2.S256ChallengeOption(flow.derive("verifier"))), nil
}

// person is whom the provider vouches for.
type person struct {
	subject store.Subject
	claims  claims
	// all has every claim of the ID token.
	all map[string]json.RawMessage
	// tokens open UserInfo.
	tokens *oauth2.Token
}

// identify trades the code for an ID token, and checks that.
func (p *provider) identify(ctx context.Context, r Return) (*person, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(ctx, p.http)
	tokens, err := p.client(found, r.Callback).Exchange(ctx, r.Code, oauth2.VerifierOption(r.Flow.derive("verifier")))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // whose text may quote the client's secret
		return nil, fmt.Errorf("trade the code: the provider answered %s, %.40q", refusal.Response.Status, refusal.ErrorCode)
	}
	if err != nil {
		return nil, fmt.Errorf("trade the code: %w", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, fmt.Errorf("check the ID token: %w", err)
	}
	if token.Nonce != r.Flow.derive("nonce") || token.Subject == "" {
		return nil, errors.New("the ID token has the wrong nonce, or no subject")
	}
	who := &person{subject: store.Subject{Issuer: p.Issuer, ID: token.Subject}, tokens: tokens}
	if err := errors.Join(token.Claims(&who.claims), token.Claims(&who.all)); err != nil {
		return nil, fmt.Errorf("read the ID token's claims: %w", err)
	}
	return who, nil
}

// userInfo returns what that endpoint says of a person, or nil if the provider has none.
func (p *provider) userInfo(ctx context.Context, who *person) (*oidc.UserInfo, error) {
	found, err := p.discover(ctx)
	if err != nil || found.UserInfoEndpoint() == "" {
		return nil, err
	}
	info, err := found.UserInfo(oidc.ClientContext(ctx, p.http), oauth2.StaticTokenSource(who.tokens))
	if err != nil {
		return nil, fmt.Errorf("UserInfo failed: %.300s", err.Error())
	}
	if info.Subject != who.subject.ID {
		return nil, errors.New("UserInfo describes another subject than the ID token")
	}
	return info, nil
}

// askUserInfo takes the person's address from that endpoint, if it has one. The standard
// lets a provider keep the address out of the ID token, and Okta keeps email_verified out.
func (p *provider) askUserInfo(ctx context.Context, who *person) error {
	info, err := p.userInfo(ctx, who)
	if err != nil {
		return fmt.Errorf("the ID token has no verified address, and %w", err)
	}
	if info == nil {
		return nil
	}
	var said claims
	if err := info.Claims(&said); err != nil {
		return fmt.Errorf("read UserInfo's claims: %w", err)
	}
	if said.Email != "" {
		said.HostedDomain = who.claims.HostedDomain
		who.claims = said
	}
	return nil
}

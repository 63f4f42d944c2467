package signin

import (
	"context"
	"fmt"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// accountOf finds the account of someone whom the provider has signed in: by the one-time
// link that they began from, or else by their pin, or else by their address.
func (s *Service) accountOf(ctx context.Context, who *person, link string) (store.Profile, error) {
	pinned, err := orBlank(store.LoginBySubject(ctx, s.c.Store, who.subject))
	if err != nil {
		return store.Profile{}, err
	}
	if link != "" {
		return s.accountByLink(ctx, who, link, pinned.Account)
	}
	if pinned.Account == 0 {
		return s.accountByAddress(ctx, who)
	}
	p := s.c.Accounts.Profile(pinned.Account)
	if s.provider.needsWorkspace(p.Name) && who.claims.HostedDomain == "" {
		return p, errPersonalGoogle(p.Name, "")
	}
	return p, nil
}

// accountByLink needs no verified address, as the link is the proof. An address that the provider
// does give must match, so that nobody can be lured into pinning themselves to another's account.
func (s *Service) accountByLink(ctx context.Context, who *person, link string, pinnedTo store.Account) (store.Profile, error) {
	guest, err := s.Guest(ctx, link)
	if err != nil {
		return store.Profile{}, err
	}
	p := guest.Profile
	switch {
	case !guest.MayUseSSO:
		return p, problem.New(problem.Forbidden, "the account %s is not named by an e-mail address: open the link again, and choose a password", p.Name)
	case pinnedTo != 0 && pinnedTo != p.ID, who.claims.Email != "" && !strings.EqualFold(who.claims.Email, p.Name):
		return p, problem.New(problem.Forbidden, "the link is for %s, and the provider has you as someone else: change accounts there, and open the link again", p.Name)
	case s.provider.needsWorkspace(p.Name) && !s.provider.inWorkspace(p.Name, who.claims.HostedDomain):
		return p, errPersonalGoogle(p.Name, who.claims.HostedDomain)
	}
	return p, nil
}

func (s *Service) accountByAddress(ctx context.Context, who *person) (store.Profile, error) {
	if !s.provider.believes(who.claims) {
		if err := s.provider.askUserInfo(ctx, who); err != nil {
			return store.Profile{}, errProviderFailed(err)
		}
	}
	email := who.claims.Email
	domain, isAddress := mailDomain(email)
	switch {
	case !isAddress:
		return store.Profile{}, refuse(
			"the provider sent no email claim, or one that is not an ASCII address",
			"the provider gave no e-mail address for you that can be used: ask an admin for a sign-in link")
	case !s.provider.believes(who.claims):
		return store.Profile{}, refuse(
			"neither email_verified nor xms_edov is true; if people cannot choose their own address at the provider, use --oidc-trust-email",
			"the provider has not verified %.100s: verify it there, or ask an admin for a sign-in link", email)
	case s.provider.needsWorkspace(email) && !s.provider.inWorkspace(email, who.claims.HostedDomain):
		return store.Profile{}, errPersonalGoogle(email, who.claims.HostedDomain)
	}
	if p := s.named(email); p.ID != 0 {
		return p, nil
	}
	if !s.provider.admitsDomain(domain) {
		return store.Profile{}, refuse(
			"no account has that name, and its domain is not in --oidc-domains",
			"there is no account for %.100s: ask an admin to invite you", email)
	}
	p, err := s.c.Accounts.Add(ctx, access.Job("sso"), email, accounts.Settings{})
	if problem.KindOf(err) == problem.NameTaken {
		return p, refuse(err.Error(), "the address %.100s is kept for another account: ask an admin", email)
	}
	return p, err
}

func errPersonalGoogle(address, hostedDomain string) error {
	cause := "the ID token has no hd claim, so this is a personal Google account"
	if hostedDomain != "" {
		cause = fmt.Sprintf("the hd claim is %.100q, which is neither the address's domain nor in --oidc-domains", hostedDomain)
	}
	return refuse(cause, "that Google account is not managed by the organisation of %.100s: choose your work account, or ask an admin for a sign-in link and set a password", address)
}

package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// SSO names an OpenID Connect provider, and our client there.
type SSO struct {
	Issuer, ClientID, ClientSecret string
	// Domains are the mail domains whose people become members when they first sign in.
	Domains []string
	// TrustEmail believes an address that the provider does not say it has verified.
	TrustEmail bool
	// GroupsClaim names the claim that lists a person's groups. By default it is "groups".
	GroupsClaim string
	// Scopes are asked for beside openid and email.
	Scopes []string
	// Transport, if not nil, carries the requests to the provider.
	Transport http.RoundTripper
}

// HasSSO reports whether single sign-on is on.
func (s *Service) HasSSO() bool { return s.provider != nil }

func errNoSSO() error { return problem.New(problem.NotFound, "single sign-on is not set up here") }

// BeginSSO returns where to send the browser, which will come back to callback.
func (s *Service) BeginSSO(ctx context.Context, callback string, from netip.Addr) (url string, flow Flow, err error) {
	if s.provider == nil {
		return "", "", errNoSSO()
	}
	refund, err := s.attempts.spendAddress(from, s.now())
	if err != nil {
		return "", "", err
	}
	flow = Flow(rand.Text())
	url, err = s.provider.authURL(ctx, flow, callback)
	if err != nil {
		err = errProviderFailed(err)
		s.logRefusal(err, nil, from)
		return "", "", err
	}
	refund()
	return url, flow, nil
}

// Return is what a browser brings back from the provider.
type Return struct {
	Flow                  Flow
	Callback, State, Code string
	// Error is the provider's reason for sending no code.
	Error string
	// Link is the secret of the one-time link that the person began from, if they did.
	Link string
	From netip.Addr
}

// FinishSSO begins a session for the account that is pinned to the person. The first time,
// that is the one of the link that they began from, or the one named by their verified address.
func (s *Service) FinishSSO(ctx context.Context, r Return) (Session, error) {
	if s.provider == nil {
		return "", errNoSSO()
	}
	// This also bounds what a stranger can have written to the log.
	refund, err := s.attempts.spendAddress(r.From, s.now())
	if err != nil {
		return "", err
	}
	who, err := s.identify(ctx, r)
	if err != nil {
		s.logRefusal(err, nil, r.From)
		return "", err
	}
	refund()
	session, err := s.beginAs(ctx, who, r.Link)
	s.logRefusal(err, who, r.From)
	return session, err
}

func (s *Service) identify(ctx context.Context, r Return) (*person, error) {
	if r.Flow == "" || r.State != r.Flow.derive("state") {
		return nil, refuse(
			"the browser came back with no cookie, or with that of another attempt; if all do, check --dashboard-url",
			"that sign-in took too long, or began in another browser: try again")
	}
	if r.Code == "" {
		return nil, refuse(
			fmt.Sprintf("the provider sent no code, and said: %.300s", r.Error),
			"the provider did not sign you in: try again, or ask an admin to give you access there")
	}
	who, err := s.provider.identify(ctx, r)
	if err != nil {
		return nil, errProviderFailed(err)
	}
	return who, nil
}

func (s *Service) beginAs(ctx context.Context, who *person, link string) (Session, error) {
	p, err := s.accountOf(ctx, who, link)
	if err != nil {
		return "", err
	}
	groups, err := s.groupsOf(ctx, who)
	if err != nil {
		return "", errProviderFailed(err)
	}
	session, err := s.begin(ctx, p, "sso", func(a *admission) error {
		if link != "" {
			if err := a.byLink(link); err != nil {
				return err
			}
		}
		if err := s.checkInvitation(a); err != nil {
			return err
		}
		if err := s.pin(a, who.subject); err != nil {
			return err
		}
		a.session.Maker = cmp.Or(a.session.Maker, a.makers.Pin, a.makers.Invitation)
		a.session.BySSO = true
		return nil
	})
	if err != nil || groups == nil {
		return session, err
	}
	// Only now is it certain that the account is this person's. If this fails, they do not get the session's secret.
	if err := s.c.Accounts.FollowGroups(ctx, p.ID, groups); err != nil {
		return "", err
	}
	return session, nil
}

// checkInvitation refuses an account that a revoked key added, unless its holder could have had it anyway.
func (s *Service) checkInvitation(a *admission) error {
	if !a.makers.Withdrawn {
		return nil
	}
	domain, _ := mailDomain(a.profile.Name)
	if a.profile.Role != store.RoleMember || !s.provider.admitsDomain(domain) {
		return refuse(
			"the API key that added the account was revoked; a new sign-in link from an admin invites them again",
			"your invitation is no longer valid: ask an admin for a sign-in link")
	}
	a.makers.Withdrawn = false
	return nil
}

// pin ties the account to a subject. The pin's maker is that of the link that the session began from, if any.
func (s *Service) pin(a *admission, subject store.Subject) error {
	if a.login.SSO == subject {
		return nil
	}
	// A pin from a provider that the operator has since replaced binds nobody.
	if a.login.SSO.Issuer == subject.Issuer {
		return refuse(
			`the account is pinned to another subject; "Reset single sign-on", on its page, frees it`,
			"the account %s belongs to someone else at the provider: ask an admin to reset its single sign-on", a.profile.Name)
	}
	a.login.SSO = subject
	a.makers.Pin = a.session.Maker
	return s.audit(a.tx, actorOf(a.profile), "sso.pin", a.profile.Name, nil)
}

// Unpin frees an account for whoever next signs in with its address, and ends its sessions.
func (s *Service) Unpin(ctx context.Context, actor access.Actor, name string) error {
	return s.UnpinSeen(ctx, actor, name, func(string) bool { return true })
}

// UnpinSeen is Unpin, unless the pin is not the one that the actor saw. saw is given its Status.Pin.
func (s *Service) UnpinSeen(ctx context.Context, actor access.Actor, name string, saw func(pin string) bool) error {
	if !actor.IsAdmin() {
		return problem.New(problem.Forbidden, "only an admin may change accounts")
	}
	p, err := s.c.Accounts.Find(actor, name)
	if err != nil {
		return err
	}
	return s.c.Store.Write(ctx, func(tx store.Tx) error {
		login, err := orBlank(store.Logins.Get(tx, store.NumberKey(p.ID)))
		if err != nil || login.SSO.ID == "" {
			return err
		}
		if !saw(pinOf(login.SSO)) {
			return problem.New(problem.Outdated, "the single sign-on of %s has been reset since you opened the page, and someone has signed in anew", p.Name)
		}
		login.SSO = store.Subject{}
		return errors.Join(store.PutLogin(tx, login), store.TrimTickets(tx, p.ID, store.Session, 0), s.audit(tx, actor, "sso.unpin", p.Name, nil))
	})
}

// refusalError is a single sign-on that was turned down.
type refusalError struct {
	// cause is for the operator's log.
	cause string
	// advice tells the person what to do.
	advice *problem.Error
}

func refuse(cause, advice string, args ...any) error {
	return &refusalError{cause: cause, advice: problem.New(problem.Forbidden, advice, args...)}
}

func (e *refusalError) Error() string { return e.advice.Detail }
func (e *refusalError) Unwrap() error { return e.advice }

func errProviderFailed(err error) error {
	return refuse(err.Error(), "single sign-on did not work: try again, or ask an admin to look in the server's log")
}

// logRefusal leaves any other error to whoever answers the request.
func (s *Service) logRefusal(err error, who *person, from netip.Addr) {
	if problem.KindOf(err) == "" {
		return
	}
	cause := err.Error()
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		cause = refusal.cause
	}
	log := s.c.Log.With("address", from)
	if who != nil {
		log = log.With("email", who.claims.Email, "subject", who.subject.ID)
	}
	log.Warn("single sign-on was refused", "cause", cause)
}

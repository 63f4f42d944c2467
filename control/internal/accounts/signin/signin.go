// Package signin holds the use cases that let people into the dashboard: one-time
// links, passwords and single sign-on, and the sessions that they lead to.
package signin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Config is what the use cases need.
type Config struct {
	Store    store.Store
	Accounts *accounts.Service
	// PublicURL is the dashboard's scheme and host, if the operator has given them.
	PublicURL string
	// SSO is off unless it has an Issuer.
	SSO SSO
	// HashCost is bcrypt's. The default takes about a quarter of a second.
	HashCost int
	Now      func() time.Time
	Log      *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	c        Config
	hasher   *hasher
	attempts *attempts
	provider *provider // nil with no single sign-on
}

// New makes no request to the provider, which therefore may be down.
func New(c Config) *Service {
	s := &Service{c: c, hasher: newHasher(c.HashCost), attempts: newAttempts()}
	if c.SSO.Issuer != "" {
		s.provider = newProvider(c.SSO)
	}
	return s
}

// PublicURL is the dashboard's scheme and host, or empty if that is wherever it is reached.
func (s *Service) PublicURL() string { return s.c.PublicURL }

func (s *Service) now() time.Time { return s.c.Now().UTC().Truncate(time.Millisecond) }

// Status is how an account has been signing in.
type Status struct {
	Password, SSO bool
	// Pin tells one person at the provider from another. It is empty without SSO.
	Pin string
	// SignedInAt is zero if it never has.
	SignedInAt time.Time
}

// Status returns that of an account.
func (s *Service) Status(ctx context.Context, account store.Account) (Status, error) {
	login, err := orBlank(store.Logins.Read(ctx, s.c.Store, store.NumberKey(account)))
	return Status{Password: login.PasswordHash != "", SSO: login.SSO.ID != "", Pin: pinOf(login.SSO), SignedInAt: login.SignedInAt}, err
}

func pinOf(subject store.Subject) string {
	if subject.ID == "" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(subject.Issuer+"\x00"+subject.ID)))
}

// orBlank gives an account that has never signed in a login with nothing in it.
func orBlank(login *store.Login, err error) (store.Login, error) {
	if errors.Is(err, store.ErrNotFound) {
		return store.Login{}, nil
	}
	if err != nil {
		return store.Login{}, fmt.Errorf("read a login: %w", err)
	}
	return *login, nil
}

// named finds an account for someone who is not signed in. It is the zero Profile if there is none.
func (s *Service) named(name string) store.Profile {
	p, _ := s.c.Accounts.Find(access.Job("sign-in"), name) // which refuses only by finding nothing
	return p
}

func errSuspended() error {
	return problem.New(problem.Forbidden, "this account is suspended: ask an admin")
}

// audited is what the audit log is told.
type audited struct {
	Method    string    `json:"method,omitempty"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

func (s *Service) audit(tx store.Tx, actor access.Actor, action, account string, after *audited) error {
	return tx.Audit(access.Change[audited]{Action: action, Target: account, After: after}.By(actor, s.now()))
}

package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/grants"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// LinkPrefix begins the path of a one-time link, which ends in its secret.
	LinkPrefix = "/setup/"

	// A link for someone else has to last until they read their mail.
	ownLinkLife, invitationLife = time.Hour, 7 * 24 * time.Hour
	setupLife                   = 24 * time.Hour
)

// Link lets one person in, once. An account has one at most: the next replaces it.
type Link struct {
	Account   string
	Path      string
	ExpiresAt time.Time
}

// NewLink makes a link. An admin may do so for anyone, and others for themselves.
func (s *Service) NewLink(ctx context.Context, actor access.Actor, name string) (Link, error) {
	p, err := s.c.Accounts.Find(actor, name)
	switch {
	case actor.IsScoped():
		return Link{}, actor.CheckScope()
	case actor.KeyExpires():
		return Link{}, problem.New(problem.Forbidden, "a key that expires makes no sign-in links, as the password that one sets would outlive it: use the dashboard, or a key that does not expire")
	case err != nil:
		return Link{}, err
	case p.ID == actor.ID:
		return s.newLink(ctx, actor, p, ownLinkLife)
	case !actor.IsAdmin():
		return Link{}, problem.New(problem.Forbidden, "only an admin may make a sign-in link for another account")
	case p.Suspended:
		return Link{}, problem.New(problem.InvalidRequest, "the account %q is suspended, and cannot sign in", p.Name)
	default:
		return s.newLink(ctx, actor, p, invitationLife)
	}
}

// SetupLink makes a link for the built-in admin. It is the zero Link if they have ever signed in.
func (s *Service) SetupLink(ctx context.Context) (Link, error) {
	if status, err := s.Status(ctx, store.Admin); err != nil || !status.SignedInAt.IsZero() {
		return Link{}, err
	}
	return s.newLink(ctx, access.Job("start"), s.c.Accounts.Profile(store.Admin), setupLife)
}

func (s *Service) newLink(ctx context.Context, actor access.Actor, p store.Profile, life time.Duration) (Link, error) {
	secret := rand.Text()
	now := s.now()
	ticket := store.Ticket{SecretHash: secrets.DigestOf(secret), Kind: store.OneTimeLink, Account: p.ID, UsedAt: now, ExpiresAt: now.Add(life)}
	err := s.c.Accounts.Grant(ctx, actor, func(tx store.Tx) error {
		return grants.Update(tx, p.ID, now, func(makers *grants.SignIn) error {
			makers.AddTicket(grants.TicketOf(ticket, actor.Maker))
			if makers.Withdrawn && actor.IsAdmin() { // who thereby invites them anew
				makers.Withdrawn = false
				makers.Invitation = actor.Maker
			}
			return errors.Join(
				store.TrimTickets(tx, p.ID, store.OneTimeLink, 0), store.PutTicket(tx, ticket),
				s.audit(tx, actor, "login-link.add", p.Name, &audited{ExpiresAt: ticket.ExpiresAt}),
			)
		})
	})
	if err != nil {
		return Link{}, fmt.Errorf("store a sign-in link for %q: %w", p.Name, err)
	}
	return Link{Account: p.Name, Path: LinkPrefix + secret, ExpiresAt: ticket.ExpiresAt}, nil
}

// Guest is whom a link is for.
type Guest struct {
	store.Profile
	Status
	// NeedsPassword says that they would have no other way back in.
	NeedsPassword bool
	// MayUseSSO says that the link can lead to single sign-on, which then pins the account.
	MayUseSSO bool
}

func errSpentLink() error {
	return problem.New(problem.NotFound, "this link has been used, has expired, or has been replaced by a newer one")
}

// Guest looks at a link without using it up, so that a mail scanner's visit does no harm.
func (s *Service) Guest(ctx context.Context, secret string) (Guest, error) {
	_, p, err := s.holder(ctx, secrets.DigestOf(secret), store.OneTimeLink)
	if errors.Is(err, store.ErrNotFound) {
		return Guest{}, errSpentLink()
	}
	if err != nil {
		return Guest{}, err
	}
	status, err := s.Status(ctx, p.ID)
	_, isAddress := mailDomain(p.Name)
	mayUseSSO := s.provider != nil && isAddress
	return Guest{Profile: p, Status: status, NeedsPassword: !status.Password && !mayUseSSO, MayUseSSO: mayUseSSO}, err
}

// UseLink signs in by a link, and sets the password if one is given. A password
// that is refused leaves the link unused.
func (s *Service) UseLink(ctx context.Context, secret string, password Password) (Session, error) {
	guest, err := s.Guest(ctx, secret)
	if err != nil {
		return "", err
	}
	var hash string
	if password != "" || guest.NeedsPassword {
		if hash, err = s.hashNew(ctx, guest.Name, password); err != nil {
			return "", err
		}
	}
	return s.begin(ctx, guest.Profile, "link", func(a *admission) error {
		if err := a.byLink(secret); err != nil || hash == "" {
			return err
		}
		return s.setPassword(a, hash)
	})
}

// byLink admits by a link and uses it up, unless another request has just done so.
func (a *admission) byLink(secret string) error {
	hash := secrets.DigestOf(secret)
	_, err := store.Tickets.Get(a.tx, string(hash))
	if errors.Is(err, store.ErrNotFound) {
		return errSpentLink()
	}
	if err != nil {
		return err
	}
	a.session.Maker = a.makers.MakerOf(store.OneTimeLink, hash)
	return store.DeleteTicket(a.tx, hash)
}

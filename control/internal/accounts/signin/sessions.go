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
	// SessionLife ends even a session that is in use.
	SessionLife = 30 * 24 * time.Hour
	idleLife    = 7 * 24 * time.Hour
	// touchInterval spares most requests a write.
	touchInterval = 10 * time.Minute
	// maxSessions is for each account. The one that has been idle longest makes way.
	maxSessions = 20
)

// ErrNoSession means that a secret is not, or is no longer, that of a session.
var ErrNoSession = errors.New("not signed in")

// Session is a session's secret, which only the browser keeps.
type Session string

func (s Session) hash() []byte { return secrets.DigestOf(string(s)) }

func actorOf(p store.Profile) access.Actor { return access.Actor{Profile: p, Key: access.DashboardKey} }

// admission is a session that is about to begin.
type admission struct {
	tx      store.Tx
	profile store.Profile
	// login, makers and session are stored as they are left.
	login   store.Login
	makers  *grants.SignIn
	session grants.Ticket
}

// begin starts a session, in one transaction with admit, which may change the login or refuse.
func (s *Service) begin(ctx context.Context, p store.Profile, method string, admit func(*admission) error) (Session, error) {
	if s.c.Accounts.Profile(p.ID).Suspended {
		return "", errSuspended()
	}
	session := Session(rand.Text())
	now := s.now()
	ticket := store.Ticket{SecretHash: session.hash(), Kind: store.Session, Account: p.ID, UsedAt: now, ExpiresAt: now.Add(SessionLife)}
	err := s.c.Store.Write(ctx, func(tx store.Tx) error {
		// Read here, so that nobody comes in behind the withdrawal of their invitation.
		stored, err := store.Profiles.Get(tx, store.NumberKey(p.ID))
		if err != nil {
			return err
		}
		if stored.Removed {
			return problem.New(problem.Forbidden, "your invitation has been withdrawn: ask an admin")
		}
		login, err := orBlank(store.Logins.Get(tx, store.NumberKey(p.ID)))
		if err != nil {
			return err
		}
		login.Account = p.ID
		login.SignedInAt = now
		return grants.Update(tx, p.ID, now, func(makers *grants.SignIn) error {
			a := &admission{tx: tx, profile: p, login: login, makers: makers, session: grants.TicketOf(ticket, "")}
			if err := admit(a); err != nil {
				return err
			}
			makers.AddTicket(a.session)
			return errors.Join(
				store.PutLogin(tx, a.login),
				store.TrimTickets(tx, p.ID, store.Session, maxSessions-1),
				store.PutTicket(tx, ticket),
				s.audit(tx, actorOf(p), "session.begin", p.Name, &audited{Method: method}),
			)
		})
	})
	if err != nil {
		return "", err
	}
	return session, nil
}

// Authenticate returns whose a session is, with the role that the account has now, or ErrNoSession.
func (s *Service) Authenticate(ctx context.Context, session Session) (access.Actor, error) {
	ticket, p, err := s.holder(ctx, session.hash(), store.Session)
	if errors.Is(err, store.ErrNotFound) {
		return access.Actor{}, ErrNoSession
	}
	if err != nil {
		return access.Actor{}, err
	}
	switch idle := s.now().Sub(ticket.UsedAt); {
	case idle >= idleLife:
		return access.Actor{}, ErrNoSession
	case idle >= touchInterval:
		// A full disk must not keep people from the pages that would tell them of it.
		if err := s.touch(ctx, *ticket); err != nil && ctx.Err() == nil {
			s.c.Log.Warn("a session's use could not be noted", "error", err)
		}
	}
	makers, err := grants.Read(ctx, s.c.Store, p.ID)
	if err != nil {
		return access.Actor{}, fmt.Errorf("read a session's maker: %w", err)
	}
	actor := actorOf(p)
	actor.Session = string(session.hash())
	actor.Maker = makers.MakerOf(store.Session, session.hash())
	return actor, nil
}

// holder returns a ticket and its account, or store.ErrNotFound unless both are good.
func (s *Service) holder(ctx context.Context, hash []byte, kind store.TicketKind) (*store.Ticket, store.Profile, error) {
	ticket, err := store.Tickets.Read(ctx, s.c.Store, string(hash))
	if err != nil {
		return nil, store.Profile{}, fmt.Errorf("read a %s: %w", kind, err)
	}
	p := s.c.Accounts.Profile(ticket.Account)
	if ticket.Kind != kind || !s.now().Before(ticket.ExpiresAt) || p.Suspended || p.Removed {
		return nil, store.Profile{}, store.ErrNotFound
	}
	return ticket, p, nil
}

// touch does not bring back a session that has ended meanwhile.
func (s *Service) touch(ctx context.Context, ticket store.Ticket) error {
	ticket.UsedAt = s.now()
	return s.c.Store.Write(ctx, func(tx store.Tx) error {
		if _, err := store.Tickets.Get(tx, string(ticket.SecretHash)); errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return store.PutTicket(tx, ticket)
	})
}

// SignOut ends a session. Ending it again changes nothing.
func (s *Service) SignOut(ctx context.Context, session Session) error {
	_, p, err := s.holder(ctx, session.hash(), store.Session)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.c.Store.Write(ctx, func(tx store.Tx) error {
		return grants.Update(tx, p.ID, s.now(), func(*grants.SignIn) error { // which then drops the session from its record
			return errors.Join(store.DeleteTicket(tx, session.hash()), s.audit(tx, actorOf(p), "session.end", p.Name, nil))
		})
	})
}

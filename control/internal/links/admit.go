package links

import (
	"context"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

// maxConfirmedLimit is the highest limit on visits at which a visitor must press Continue. Mail
// scanners open links with a browser's user agent, and could use up that few before the person came.
const maxConfirmedLimit = 5

// Admit answers a PoP about a visit to a link with a password or a limit on visits.
// It replies even when it fails, so that the visitor's 503 comes at once.
func (s *Service) Admit(ctx context.Context, pop string, question *wire.Admit) ([]byte, error) {
	reply, err := s.admit(ctx, question)
	if err != nil {
		err = fmt.Errorf("admit a visit at %s: %w", pop, err)
	}
	if err != nil && reply.Admission != wire.WrongPassword { // which the PoP must count, even if it could not be stored
		reply = wire.AdmitReply{Admission: wire.NotNow}
	}
	return wire.Encode(&reply), err
}

func answered(r *poplink.Record) wire.AdmitReply {
	return wire.AdmitReply{Admission: wire.Answered, Link: r}
}

func open(l *link.Link, now time.Time) bool { return l.State(now) == link.Live && l.Started(now) }

func (s *Service) admit(ctx context.Context, question *wire.Admit) (wire.AdmitReply, error) {
	l, err := s.find(committed{ctx, s}, question.Key[:min(len(question.Key), poplink.MaxKey)])
	if err != nil {
		return wire.AdmitReply{}, err
	}
	now := s.now()
	if question.Level < wire.TemplatesLevel && l.HiddenFromOldPoPs() && l.Redirects(now) {
		return wire.AdmitReply{}, fmt.Errorf("the PoP must be upgraded to serve %q, which is a template or an app link", l.Label())
	}
	if !question.Claim || !open(l, now) {
		return answered(l.Record()), nil
	}
	if limit := l.MaxVisits; question.Unconfirmed && limit > 0 && limit <= maxConfirmedLimit {
		return answered(l.Record()), nil
	}
	if l.HasPassword() {
		switch {
		case len(question.Password) == 0: // the PoP had not heard of the password, or the field was empty
			return answered(l.Record()), nil
		case !s.guesses.allowed(l.ID, question.FirstTry, now):
			return wire.AdmitReply{Admission: wire.TooManyAttempts}, nil
		case !l.PasswordIs(string(question.Password)):
			return wire.AdmitReply{Admission: wire.WrongPassword}, s.chargeGuess(ctx, l.ID, now)
		}
	}
	// A visit that the PoP is sure to refuse is not used up.
	entry, err := s.config.Blocking(l.Destination)
	if err != nil || l.MaxVisits == 0 || entry != nil && len(l.Rules) == 0 {
		return answered(l.WholeRecord()), err
	}
	return s.claim(ctx, l)
}

// claim uses up a visit, on disk, before it gives the destination. Transactions run
// one after another, so no two visits get the last one.
func (s *Service) claim(ctx context.Context, seen *link.Link) (reply wire.AdmitReply, err error) {
	err = s.config.Store.Write(ctx, func(tx store.Tx) error {
		l, err := tx.Link(seen.ID)
		if err != nil {
			return err
		}
		if !open(l, s.now()) || l.PasswordHash != seen.PasswordHash {
			reply = answered(l.Record())
			return nil
		}
		reply = answered(l.WholeRecord())
		l.Visits++
		if l.Visits == l.MaxVisits {
			return tx.Update(l) // which tells every PoP
		}
		return tx.UpdateVisits(l)
	})
	return reply, err
}

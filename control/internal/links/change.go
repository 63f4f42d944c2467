package links

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// ErrChanged refuses an edit that was worked out from settings which the link no longer has.
var ErrChanged = problem.New(problem.InvalidRequest, "someone else is changing this link just now: try again")

// Edit changes a link. A later expiry revives an expired one, until it is swept.
// The result's Version is the change that PoPs must confirm.
func (s *Service) Edit(ctx context.Context, actor access.Actor, ref Ref, patch link.Patch) (*link.Link, error) {
	return s.EditFrom(ctx, actor, ref, nil, patch)
}

// EditFrom is Edit, but returns ErrChanged if seen is not nil and is no longer the link's settings.
func (s *Service) EditFrom(ctx context.Context, actor access.Actor, ref Ref, seen *link.Settings, patch link.Patch) (*link.Link, error) {
	apply, err := s.editOf(actor, patch)
	refusal, err := splitRefusal(err)
	if err == nil && refusal == nil {
		refusal, err = s.captureOnForwarding(ctx, actor, ref, patch)
	}
	if err != nil {
		return nil, err
	}
	l, err := s.change(ctx, actor, "link.edit", ref, func(l *link.Link) *problem.Error {
		switch {
		case refusal != nil:
			return refusal
		case seen != nil && !link.SameSettings(l.Settings, *seen):
			return ErrChanged
		default:
			return apply(l)
		}
	})
	if err == nil && patch.ChangesDestinations() {
		s.config.Inspect(l.ID)
	}
	return l, err
}

// editOf checks a patch, and returns the edit that applies it.
func (s *Service) editOf(actor access.Actor, patch link.Patch) (edit, error) {
	now := s.now()
	checked, err := patch.Check(now, s.judge().checkDestination)
	if err != nil {
		return nil, err
	}
	owner, refusal := s.Recipient(actor, patch.Owner)
	if refusal != nil {
		return nil, refusal
	}
	return func(l *link.Link) *problem.Error {
		// An admin may put a held link right before restoring it.
		mending := l.Takedown.IsHold() && actor.IsAdmin()
		if !l.DeletedAt.IsZero() || l.Destination == "" || l.State(now) == link.TakenDown && !mending {
			return problem.New(problem.LinkDead, "the link %q is %s, and cannot be edited", l.Code, l.State(now))
		}
		if owner != 0 && owner != l.Owner && !actor.MovesLinksOf(l.Owner) {
			return problem.New(problem.Forbidden, "the link %q belongs to the team %s, and only an editor or an admin can move it out", l.Code, s.config.Profile(l.Owner).Name).In("owner")
		}
		l.Owner = cmp.Or(owner, l.Owner)
		return checked.Apply(&l.Settings)
	}, nil
}

// Delete ends a link. Deleting it again changes nothing, and gives the same Version to confirm.
func (s *Service) Delete(ctx context.Context, actor access.Actor, ref Ref) (*link.Link, error) {
	return s.change(ctx, actor, "link.delete", ref, s.deletion(actor))
}

// edit changes a link in place, or refuses to.
type edit func(*link.Link) *problem.Error

// change applies an edit to the link as it stands in the transaction, so that
// concurrent changes to different fields all take effect.
func (s *Service) change(ctx context.Context, actor access.Actor, action string, ref Ref, apply edit) (*link.Link, error) {
	known, err := s.Get(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	var l *link.Link
	var refusal *problem.Error
	err = s.config.Store.Write(ctx, func(tx store.Tx) (err error) {
		l, refusal, err = s.changeIn(tx, actor, action, known.ID, ref.If, apply)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("change link %q: %w", ref.Code, err)
	}
	if refusal != nil {
		return nil, refusal
	}
	s.config.Changed()
	return l, nil
}

// changeIn asks who owns the link, and whether it is as the actor saw it, where neither can change before the write.
func (s *Service) changeIn(tx store.Tx, actor access.Actor, action string, id uint64, condition Precondition, apply edit) (*link.Link, *problem.Error, error) {
	l, err := tx.Link(id)
	if err != nil {
		return nil, nil, err
	}
	if !actor.Changes(l.Owner) {
		return nil, errReadsOnly(), nil
	}
	if refusal := condition.check(l); refusal != nil {
		return nil, refusal, nil
	}
	refusal, err := s.update(tx, actor, action, l, apply)
	return l, refusal, err
}

func errReadsOnly() *problem.Error {
	return problem.New(problem.Forbidden, "this account may read links, but not change them")
}

// update stores an edit and its audit entry, unless it changes nothing.
func (s *Service) update(tx store.Tx, actor access.Actor, action string, l *link.Link, apply edit) (*problem.Error, error) {
	before := *l
	now := s.now()
	if !actor.Sees(l.Owner) { // it has moved since it was found
		return problem.As(errNoCode(l.Code)), nil
	}
	if l.State(now) == link.TakenDown && !actor.IsAdmin() {
		return problem.New(problem.Forbidden, "the link %q was taken down, and only an admin can change it", l.Code), nil
	}
	if refusal := apply(l); refusal != nil || bytes.Equal(link.Encode(l), link.Encode(&before)) {
		return refusal, nil
	}
	if refusal := s.judge().checkPoPs(&before.Settings, &l.Settings); refusal != nil {
		return refusal, nil
	}
	if l.OwnsPath() && !before.OwnsPath() {
		if refusal, err := clashBeneath(tx, l); refusal != nil || err != nil {
			return refusal.In("forwardPath"), err
		}
	}
	if refusal, err := clashExternalID(tx, &before, l); refusal != nil || err != nil {
		return refusal, err
	}
	if l.Owner != before.Owner && l.Set == before.Set {
		l.Set = link.Set{} // or its old owner's file could still prune it
	}
	if l.Owner != before.Owner && action != transferAction { // which has checked once for many
		if refusal, err := checkOwner(tx, l.Owner, false); refusal != nil || err != nil {
			return refusal, err
		}
	}
	l.UpdatedAt = now
	if err := tx.Update(l); err != nil {
		return nil, err
	}
	if err := store.NoteHandover(tx, l.ID, before.Owner, l.Owner); err != nil {
		return nil, err
	}
	// A link on hold stays in the review queue while it is edited, until it is restored or taken down.
	if (l.State(now) == link.TakenDown || before.Takedown.IsHold()) && !l.Takedown.IsHold() {
		if err := store.AbuseReports.Delete(tx, store.NumberKey(l.ID)); err != nil {
			return nil, err
		}
	}
	if l.Owner != before.Owner {
		onlyMoved, err := s.noteMove(tx, actor, &before, l)
		if onlyMoved || err != nil {
			return nil, err
		}
	}
	return nil, s.audit(tx, actor, action, &before, l, now)
}

// Tidy forgets old idempotency keys and wrong passwords and, unless sweepAfter is 0, blanks the
// links that have been dead that long. Their codes stay taken.
func (s *Service) Tidy(ctx context.Context, sweepAfter time.Duration) error {
	now := s.now()
	if err := store.Drain(func(limit int) (int, error) { return s.config.Store.ForgetReplies(ctx, now.Add(-replyLife), limit) }); err != nil {
		return fmt.Errorf("forget idempotency keys: %w", err)
	}
	if err := s.forgetGuesses(ctx, now); err != nil {
		return err
	}
	if sweepAfter == 0 {
		return nil
	}
	if err := store.Drain(func(limit int) (int, error) { return s.config.Store.Sweep(ctx, now.Add(-sweepAfter), limit) }); err != nil {
		return fmt.Errorf("sweep dead links: %w", err)
	}
	return nil
}

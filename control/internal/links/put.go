package links

import (
	"context"
	"errors"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// putAttempts bounds how often a Put begins again because the link changed under it.
const putAttempts = 20

// Replacement is all that a link is to be. What its Patch leaves out is off, as in a new link.
type Replacement struct {
	link.Patch
	// KeepPassword leaves the link the password that it has, if the Patch gives none.
	KeepPassword bool
}

// Put makes a link with a Ref's code as its alias, or replaces the settings of the link that has that code.
// Repeating it changes nothing.
func (s *Service) Put(ctx context.Context, actor access.Actor, ref Ref, r Replacement) (l *link.Link, made bool, err error) {
	for range putAttempts {
		l, err = s.replace(ctx, actor, ref, r)
		made = problem.KindOf(err) == problem.NotFound && problem.FieldOf(err) == ""
		if made {
			l, err = s.putNew(ctx, actor, ref, r)
		}
		if !errors.Is(err, ErrChanged) {
			return l, made, err
		}
	}
	return nil, false, problem.New(problem.Outdated, "%s", ErrChanged.Detail)
}

// getUndeleted is Get, for which a deleted link does not exist.
func (s *Service) getUndeleted(ctx context.Context, actor access.Actor, ref Ref) (*link.Link, error) {
	l, err := s.Get(ctx, actor, ref)
	if err == nil && !l.DeletedAt.IsZero() {
		return nil, errNoCode(ref.Code)
	}
	return l, err
}

// replace edits only what differs, so that an expiry which has passed, or a destination which is blocked, may stay.
func (s *Service) replace(ctx context.Context, actor access.Actor, ref Ref, r Replacement) (*link.Link, error) {
	// Calls for one link take turns, so that they seldom have to begin again.
	unlock := s.aliasLocks.lock([]draft{{link: link.Link{Kind: link.Alias}, folded: alias.Fold(ref.Code)}})
	defer unlock()
	current, err := s.getUndeleted(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	wanted := link.Defaults()
	if s.config.DefaultTTL > 0 {
		wanted.ExpiresAt = current.ExpiresAt
	}
	patch := link.Diff(current.Settings, r.Over(wanted))
	patch.Owner = r.Owner
	switch {
	case r.setsPassword() && current.PasswordIs(*r.Password):
	case r.setsPassword():
		patch.Password = r.Password
	case r.keepsPassword() && !current.HasPassword():
		return nil, errNoPassword()
	case !r.keepsPassword():
		patch.Password = new("")
	}
	return s.EditFrom(ctx, actor, ref, &current.Settings, patch)
}

func (r *Replacement) setsPassword() bool { return r.Password != nil && *r.Password != "" }

func (r *Replacement) keepsPassword() bool { return r.Password == nil && r.KeepPassword }

func errNoPassword() *problem.Error {
	return problem.New(problem.InvalidRequest, "hasPassword keeps a link's password, and there is none to keep: send the password too").In("hasPassword")
}

// putNew returns ErrChanged if another call has just made the link.
func (s *Service) putNew(ctx context.Context, actor access.Actor, ref Ref, r Replacement) (*link.Link, error) {
	if r.keepsPassword() {
		return nil, errNoPassword()
	}
	results, err := s.Create(ctx, actor, []Request{{Patch: r.Patch, Domain: ref.Domain, Alias: ref.Code, If: ref.If}}, "")
	if err != nil {
		return nil, err
	}
	refusal := results[0].Refusal
	if refusal == nil {
		return results[0].Link, nil
	}
	if _, err := s.getUndeleted(ctx, actor, ref); err == nil {
		return nil, ErrChanged
	}
	return nil, refusal
}

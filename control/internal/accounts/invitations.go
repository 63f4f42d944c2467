package accounts

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/grants"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// invite records who let a mail address in: whoever has it can take the account by single sign-on, unless that is pinned.
func (s *Service) invite(tx store.Tx, actor access.Actor, p store.Profile) error {
	if !strings.Contains(p.Name, "@") {
		return nil
	}
	login, err := store.Logins.Get(tx, store.NumberKey(p.ID))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if err == nil && login.SSO.ID != "" {
		return nil
	}
	return grants.Update(tx, p.ID, s.now(), func(record *grants.SignIn) error {
		record.Invitation = actor.Maker
		record.Withdrawn = false
		return nil
	})
}

// WithdrawInvitation removes an account that has never been used, and ends its sign-in link.
// saw may be nil, or says whether the account is the one that the actor meant.
func (s *Service) WithdrawInvitation(ctx context.Context, actor access.Actor, name string, saw func(store.Profile) bool) error {
	if !actor.IsAdmin() {
		return errAdminsOnly()
	}
	return s.Section.Change(ctx, func() error {
		p, err := s.Find(actor, name)
		if err != nil {
			return err
		}
		if saw != nil && !saw(p) {
			return problem.New(problem.Outdated, "%s has been invited anew since you opened the page", p.Name)
		}
		change := access.Change[audited]{Action: "account.withdraw", Target: p.Name, Before: auditedOf(p)}
		p.Removed = true
		p.Teams = nil
		return s.save(ctx, actor, []store.Profile{p}, func(tx store.Tx) error {
			if err := s.checkUnused(tx, p); err != nil {
				return err
			}
			return errors.Join(store.SignOut(tx, p.ID), tx.Audit(change.By(actor, s.now())))
		})
	})
}

func (s *Service) checkUnused(tx store.Tx, p store.Profile) error {
	if p.ID == store.Admin {
		return problem.New(problem.InUse, "the built-in admin stays, so that there is always a way in")
	}
	used := func(how string) error {
		return problem.New(problem.InUse, "%s %s, so this is no longer an unused invitation: suspend the account", p.Name, how)
	}
	_, err := store.Logins.Get(tx, store.NumberKey(p.ID))
	if err == nil {
		return used("has signed in")
	}
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if slices.ContainsFunc(s.Keys(p.ID), func(k store.Key) bool { return k.RevokedAt.IsZero() }) {
		return used("has an API key")
	}
	owns, err := store.OwnsLinks(tx, p.ID)
	if owns {
		return used("owns links")
	}
	return err
}

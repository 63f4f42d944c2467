package links

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	maxReason      = 1000
	takedownAction = "link.takedown"
	// takedownPage is how many of an account's links share a transaction.
	takedownPage = 500
)

// NewTakedown checks the grounds for one.
func (s *Service) NewTakedown(actor access.Actor, reason string, legal bool) (link.Takedown, error) {
	t := link.Takedown{At: s.now(), Reason: strings.TrimSpace(reason), Legal: legal}
	if !actor.IsAdmin() {
		return t, problem.New(problem.Forbidden, "only an admin may take a link down")
	}
	if refusal := problem.CheckLine("a reason", t.Reason, maxReason); refusal != nil {
		return t, refusal.In("reason")
	}
	t.Reason = strings.TrimSpace(plaintext.StripBidi(t.Reason))
	if t.Reason == "" {
		return t, problem.New(problem.InvalidRequest, "a takedown needs a reason").In("reason")
	}
	return t, nil
}

// TakeDown ends a link in a way that its owner cannot undo. Doing so again only changes the grounds.
func (s *Service) TakeDown(ctx context.Context, actor access.Actor, ref Ref, t link.Takedown) (*link.Link, error) {
	return s.ReviseTakedown(ctx, actor, ref, func(link.Takedown) (link.Takedown, *problem.Error) { return t, nil })
}

// ReviseTakedown is TakeDown on grounds that depend on the link's takedown as it stands, which is
// the zero one if it is not down. decide may refuse, and may be called again.
func (s *Service) ReviseTakedown(ctx context.Context, actor access.Actor, ref Ref, decide func(link.Takedown) (link.Takedown, *problem.Error)) (*link.Link, error) {
	return s.change(ctx, actor, takedownAction, ref, func(l *link.Link) *problem.Error {
		t, refusal := decide(l.Takedown)
		if refusal != nil {
			return refusal
		}
		if !l.Takedown.At.IsZero() {
			t.At = l.Takedown.At
		}
		l.Takedown = t
		return nil
	})
}

// Condemn takes a link down for the destinations that it has in seen, unless it has others by now.
func (s *Service) Condemn(ctx context.Context, actor access.Actor, seen *link.Link, reason string) error {
	t, err := s.NewTakedown(actor, reason, false)
	if err != nil {
		return err
	}
	_, err = s.change(ctx, actor, takedownAction, RefOf(seen), func(l *link.Link) *problem.Error {
		if slices.Equal(l.Destinations(), seen.Destinations()) && l.Takedown.At.IsZero() {
			l.Takedown = t
		}
		return nil
	})
	return err
}

// TakeDownAll takes down an account's links, and counts those that were not down or
// deleted already. version is the change that PoPs must confirm for all of them. Suspend
// the account first, or it can make more.
func (s *Service) TakeDownAll(ctx context.Context, actor access.Actor, owner store.Account, t link.Takedown) (count int, version uint64, err error) {
	for before := uint64(math.MaxUint64); ; {
		var page []link.Link
		var changed int
		err := s.config.Store.Write(ctx, func(tx store.Tx) (err error) {
			page, err = tx.Newest(store.Page{Before: before, Limit: takedownPage, IncludeDeleted: true, Owners: store.Owners{owner}})
			changed = 0
			for i := 0; i < len(page) && err == nil; i++ {
				if !isClosed(&page[i]) {
					changed++
				}
				// One that its owner has deleted could otherwise be brought back.
				if !isClosed(&page[i]) || page[i].OwnerMayRestore && page[i].Takedown.At.IsZero() {
					_, err = s.update(tx, actor, takedownAction, &page[i], func(l *link.Link) *problem.Error { l.Takedown = t; return nil })
				}
			}
			return err
		})
		if err != nil {
			return count, version, fmt.Errorf("take down an account's links: %w", err)
		}
		s.config.Changed()
		count += changed
		for i := range page {
			before = page[i].ID
			version = max(version, page[i].Version)
		}
		if len(page) < takedownPage {
			return count, version, nil
		}
	}
}

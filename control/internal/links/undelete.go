package links

import (
	"context"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// deletion deletes a link, unless it is deleted already.
func (s *Service) deletion(actor access.Actor) edit {
	return func(l *link.Link) *problem.Error {
		if l.DeletedAt.IsZero() {
			l.DeletedAt = s.now()
			l.OwnerMayRestore = !overrules(actor, l.Owner)
		}
		return nil
	}
}

// overrules reports whether an admin acts on a link that is neither theirs nor their team's.
func overrules(actor access.Actor, owner store.Account) bool {
	return actor.IsAdmin() && !actor.IsOrIsIn(owner)
}

func undelete(l *link.Link) {
	l.DeletedAt = time.Time{}
	l.OwnerMayRestore = false
}

// mayUndelete reports whether an actor who may change a link may also undo its delete. That lifts no takedown.
func mayUndelete(actor access.Actor, l *link.Link) bool {
	return !l.DeletedAt.IsZero() && l.Takedown.At.IsZero() && (l.OwnerMayRestore || actor.IsAdmin())
}

// Restorable reports whether a link is closed, and an actor could restore it.
func Restorable(actor access.Actor, l *link.Link) bool {
	return l.Destination != "" && actor.Changes(l.Owner) && (mayUndelete(actor, l) || actor.IsAdmin() && isClosed(l))
}

// Restore undoes a delete and, for an admin, a takedown. The link's expiry and used visits stay as they were.
func (s *Service) Restore(ctx context.Context, actor access.Actor, ref Ref) (*link.Link, error) {
	return s.RestoreSeen(ctx, actor, ref, func(*link.Link) bool { return true })
}

// RestoreSeen is Restore, unless the link is closed and is not as the actor saw it.
func (s *Service) RestoreSeen(ctx context.Context, actor access.Actor, ref Ref, saw func(*link.Link) bool) (*link.Link, error) {
	// After a restore from a backup, "link.restore" is taken to mean that an admin has lifted a takedown.
	action := "link.restore"
	if !actor.IsAdmin() {
		action = "link.undelete"
		if err := s.checkUnblocked(ctx, actor, ref); err != nil {
			return nil, err
		}
	}
	return s.change(ctx, actor, action, ref, func(l *link.Link) *problem.Error {
		switch {
		case isClosed(l) && !saw(l):
			return problem.New(problem.Outdated, "the link has been changed since you opened the page, and stays closed: look at it again before you restore it")
		case l.Destination == "":
			return problem.New(problem.LinkDead, "the link %q has been swept, and its destination is gone", l.Code)
		case isClosed(l) && !Restorable(actor, l):
			return errAdminRestores(l)
		}
		undelete(l)
		l.Takedown = link.Takedown{}
		return nil
	})
}

func errAdminRestores(l *link.Link) *problem.Error {
	return problem.New(problem.Forbidden, "only an admin can restore the link %q, as it is not known to have been deleted by its owner", l.Code)
}

// checkUnblocked refuses to bring back a link that could not be made today.
func (s *Service) checkUnblocked(ctx context.Context, actor access.Actor, ref Ref) error {
	l, err := s.Get(ctx, actor, ref)
	if err != nil || !Restorable(actor, l) {
		return err
	}
	for _, destination := range l.Destinations() {
		if _, err := s.judge().checkDestination(destination); err != nil {
			return err
		}
	}
	return nil
}

// remakes reports whether a draft asks for an alias that its own owner has deleted.
// A team's member need not name the team, whose link it stays.
func (d *draft) remakes(actor access.Actor, holder *link.Link) bool {
	sameOwner := holder.Owner == d.link.Owner || d.request.Owner == nil && actor.IsOrIsIn(holder.Owner)
	return holder.Kind == link.Alias && sameOwner && mayUndelete(actor, holder)
}

// remake gives a deleted link a draft's settings. It stays the same link, with its clicks and its history.
func (s *Service) remake(tx store.Tx, actor access.Actor, d *draft, deleted *link.Link) (Result, error) {
	// A key that only creates must not choose where an address that is already in print leads.
	if !actor.Has(access.LinksWrite) {
		return Result{Refusal: problem.New(problem.AliasTaken, "the alias %q is that of a deleted link, and making it again needs the scope %s", deleted.Code, access.LinksWrite).In("customAlias")}, nil
	}
	refusal, err := s.update(tx, actor, "link.remake", deleted, func(l *link.Link) *problem.Error {
		if d.link.OwnsPath() && !l.OwnsPath() && d.capture != nil {
			return d.capture.In("customAlias")
		}
		undelete(l)
		l.Settings = d.link.Settings
		l.Visits = 0
		l.Set = link.Set{}
		return nil
	})
	if refusal != nil || err != nil {
		return Result{Refusal: refusal}, err
	}
	return Result{Link: deleted, Remade: true}, nil
}

// announceRemade waits for PoPs. They hold a remade link as deleted, and so would not ask for it as they do for a new one.
func (s *Service) announceRemade(ctx context.Context, results []Result) {
	var latest uint64
	for _, result := range results {
		if result.Remade {
			latest = max(latest, result.Link.Version)
			s.config.Inspect(result.Link.ID)
		}
	}
	if latest > 0 {
		s.config.Changed()
		s.config.AwaitPoPs(ctx, latest)
	}
}

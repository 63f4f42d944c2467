package links

import (
	"cmp"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Action is what an Apply does about a link. The words are the API's.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Restore Action = "restore"
	Delete  Action = "delete"
	Keep    Action = "keep"
	Refuse  Action = "refuse"

	// postpone is never reported.
	postpone Action = "postpone"
)

// Step is what an Apply has done about one link or, in a dry run, would do.
type Step struct {
	Action Action
	// Line is 0 for a link that is pruned.
	Line int
	// Before is nil unless the link was there. With a Refusal, After is the row.
	Before, After *link.Link
	Refusal       *problem.Error
	// OtherOwner says that the link is not the row's owner's. An Apply moves no link.
	OtherOwner bool
}

func (r *wantedRow) refused(why *problem.Error) Step {
	return Step{Action: Refuse, Line: r.line, After: &r.link, Refusal: why}
}

// compareAll gives each row its step. It changes the links that exist, and leaves the others to be created.
func (a *Apply) compareAll(tx store.Tx, rows []*wantedRow, lastChance bool) ([]Step, error) {
	var named []draft
	for _, row := range rows {
		if row.link.Code != "" && a.s.config.Shared {
			named = append(named, row.draft)
		}
	}
	if err := a.s.expect(tx, named); err != nil {
		return nil, err
	}
	m := matcher{Apply: a, tx: tx, claiming: map[uint64]int{}}
	steps := make([]Step, len(rows))
	for i, row := range rows {
		var err error
		steps[i], err = m.step(row, lastChance)
		if err != nil {
			return nil, err
		}
		steps[i].Line = row.line
	}
	return steps, nil
}

func (m *matcher) step(row *wantedRow, lastChance bool) (Step, error) {
	holder, err := m.find(row)
	if holder == nil && err == nil && len(m.retitled(row)) > 0 {
		if !lastChance {
			return Step{Action: postpone}, nil
		}
		holder, err = m.firstUnclaimed(row)
	}
	switch {
	case err != nil:
		return Step{}, err
	case row.needsPassword && (holder == nil || !holder.HasPassword()):
		return row.refused(problem.New(problem.InvalidRequest, "the link has a password that the file does not hold: make it with its password first, and the file can then manage the rest")), nil
	case holder == nil && row.link.Code == "" && hasEnded(&row.link, m.s.now()):
		return Step{Action: Keep, After: &row.link}, nil // there is nothing to make
	case holder == nil:
		return Step{Action: Create}, nil
	case m.lineOf(holder.ID) != 0:
		return row.refused(errSameLink(m.lineOf(holder.ID))), nil
	}
	m.claiming[holder.ID] = row.line
	step, err := m.compare(m.tx, &row.link, holder)
	if step.Refusal != nil {
		return row.refused(step.Refusal), err
	}
	step.OtherOwner = holder.Owner != row.link.Owner
	return step, err
}

// compare makes a link that exists what a row wants it to be.
func (a *Apply) compare(tx store.Tx, wanted, holder *link.Link) (Step, error) {
	settings := wanted.Settings
	// A file seldom holds passwords, so one that is silent about a link's must not open the link.
	settings.PasswordHash = cmp.Or(settings.PasswordHash, holder.PasswordHash)
	action := a.actionFor(wanted, holder, link.SameSettings(settings, holder.Settings))
	if refusal := a.checkRights(action, wanted, holder); refusal != nil {
		return Step{Refusal: refusal}, nil //nolint:nilerr // a refusal is a result
	}
	switch action {
	case Keep:
		return Step{Action: Keep, Before: holder, After: holder}, nil
	case Delete:
		return a.change(tx, Delete, holder, a.s.deletion(a.actor))
	default:
		return a.change(tx, action, holder, func(l *link.Link) *problem.Error {
			undelete(l)
			l.Settings = settings
			if action == Restore || a.options.Adopt {
				l.Set = a.options.Set
			}
			return nil
		})
	}
}

func (a *Apply) actionFor(wanted, holder *link.Link, sameSettings bool) Action {
	swept := holder.Destination == ""
	switch {
	case isClosed(wanted) && isClosed(holder):
		return Keep
	case isClosed(wanted):
		return Delete
	case isClosed(holder):
		return Restore
	case wanted.Destination == "", swept && !wanted.Redirects(a.s.now()):
		return Keep
	case !sameSettings, a.options.Adopt && holder.Set != a.options.Set:
		return Update
	default:
		return Keep
	}
}

// checkRights keeps a file from changing by accident what is another's, even where the actor could do so by hand.
func (a *Apply) checkRights(action Action, wanted, holder *link.Link) *problem.Error {
	set := a.options.Set
	rival := holder.Set != set && holder.Set.Name != "" && !isClosed(holder) && !a.options.Adopt
	switch {
	case !a.actor.Changes(holder.Owner):
		return problem.New(problem.AliasTaken, "the alias %q is taken", holder.Code)
	case wanted.Code == "" && holder.Domain != wanted.Domain:
		return problem.New(problem.ExternalIDTaken, "the link with the external ID %q is on another domain, and cannot move", wanted.ExternalID)
	case rival && (action != Keep || set.Name != ""):
		return problem.New(problem.InUse, "the link belongs to the set %q of %s: apply it as that set, or adopt it", holder.Set.Name, a.s.config.Profile(holder.Set.Owner).Name)
	case action == Keep:
		return nil
	case !holder.Takedown.At.IsZero():
		return problem.New(problem.Forbidden, "the link was taken down, and no file can change it: remove its row")
	case !wanted.Takedown.At.IsZero():
		return problem.New(problem.Forbidden, "the file has the link as taken down, which only an admin's takedown can do: remove its row")
	case holder.Owner != wanted.Owner && holder.Set != set:
		return problem.New(problem.AliasTaken, "the link belongs to %s: to change it, name that owner in its row or for the whole file", a.s.config.Profile(holder.Owner).Name)
	case action == Restore && !holder.OwnerMayRestore:
		return errAdminRestores(holder)
	default:
		return nil
	}
}

func (a *Apply) change(tx store.Tx, action Action, l *link.Link, apply edit) (Step, error) {
	audited := map[Action]string{Update: "link.edit", Restore: "link.undelete", Delete: "link.delete"}[action]
	step := Step{Action: action, Before: new(*l), After: l}
	var err error
	step.Refusal, err = a.s.update(tx, a.actor, audited, l, apply)
	if step.Refusal != nil {
		step.Action = Refuse
	}
	return step, err
}

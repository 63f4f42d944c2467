package links

import (
	"fmt"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	transferAction = "link.transfer"
	// transferPage is how many links of a transfer share a transaction, which other writes wait for.
	transferPage = 500
)

// Recipient returns the account or team that is named to own a link, or 0 if none is.
// A member is not told whether another's name exists.
func (s *Service) Recipient(actor access.Actor, name *string) (store.Account, *problem.Error) {
	if name == nil || *name == "" {
		return 0, nil
	}
	owner, err := s.config.FindOwner(actor, *name)
	switch {
	case err == nil && actor.ActsFor(owner.ID):
		return owner.ID, nil
	case actor.ChangesAll():
		return 0, problem.New(problem.InvalidRequest, "there is no account or team named %.100q", *name).In("owner")
	default:
		return 0, problem.New(problem.Forbidden, "the owner must be you or one of your teams, and %.100q is neither", *name).In("owner")
	}
}

// checkOwner is asked in the transaction, so that no link slips in behind the removal of a team,
// or the takedown of an account's links.
func checkOwner(tx store.Tx, id store.Account, mayBeSuspended bool) (*problem.Error, error) {
	owner, err := store.Profiles.Get(tx, store.NumberKey(id))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read a link's owner: %w", err)
	case owner.Removed:
		return problem.New(problem.InvalidRequest, "%q has just been removed", owner.Name).In("owner"), nil
	case owner.Suspended && !mayBeSuspended:
		return errSuspendedOwner(owner.Name).In("owner"), nil
	default:
		return nil, nil
	}
}

func errSuspendedOwner(name string) *problem.Error {
	return problem.New(problem.InvalidRequest, "the account %q is suspended, and is given no links", name)
}

// checkOwners refuses the drafts that checkOwner does, but for the actor's own.
func checkOwners(tx store.Tx, actor access.Actor, drafts []draft, mayBeSuspended bool) error {
	refusals := map[store.Account]*problem.Error{}
	for i := range drafts {
		d := &drafts[i]
		if d.refusal != nil || d.link.Owner == actor.ID {
			continue
		}
		refusal, known := refusals[d.link.Owner]
		if !known {
			var err error
			refusal, err = checkOwner(tx, d.link.Owner, mayBeSuspended)
			if err != nil {
				return err
			}
			refusals[d.link.Owner] = refusal
		}
		d.refusal = refusal
	}
	return nil
}

// checkDomainTeams refuses a new link on a domain that is kept to teams which the actor is not in.
func (s *Service) checkDomainTeams(actor access.Actor, name string) *problem.Error {
	if actor.ChangesAll() {
		return nil
	}
	d := s.config.Domains.Get(name)
	if d.IsOpenTo(actor) {
		return nil
	}
	return problem.New(problem.Forbidden, "%s is kept to some teams, and you are in none of them: ask an admin", d.Host).In("domain")
}

type auditedOwner struct {
	Owner string `json:"owner"`
}

// noteMove records that a link has another owner, and reports whether that is all that has changed.
func (s *Service) noteMove(tx store.Tx, actor access.Actor, before, after *link.Link) (onlyMoved bool, err error) {
	change := access.Change[auditedOwner]{
		Action: transferAction, Target: after.Label(),
		Before: &auditedOwner{s.config.Profile(before.Owner).Name}, After: &auditedOwner{s.config.Profile(after.Owner).Name},
	}
	entry := change.By(actor, after.UpdatedAt)
	entry.Link = &after.ID
	onlyMoved = link.SameSettings(before.Settings, after.Settings) && before.State(after.UpdatedAt) == after.State(after.UpdatedAt)
	return onlyMoved, tx.Audit(entry)
}

package links

import (
	"cmp"
	"context"
	"fmt"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Handover is what came of moving all the links of an account or a team.
type Handover struct {
	From, To string
	// Moved counts dead links too.
	Moved int
	// Left counts the links that could not move, and Reason is why the first could not.
	Left   int
	Reason string
}

type auditedHandover struct {
	To    string `json:"to"`
	Links int    `json:"links"`
	Left  int    `json:"left,omitzero"`
}

// HandOver gives every link of one account or team to another, with its clicks and history. It goes on if the
// caller gives up. It writes a page at a time, so that other changes pass between. If it is cut short, each
// link has one of the two owners, and doing it again moves the rest.
func (s *Service) HandOver(ctx context.Context, actor access.Actor, fromName, toName string) (Handover, error) {
	from, to, err := s.CheckHandover(actor, fromName, toName)
	if err != nil {
		return Handover{}, err
	}
	ctx = context.WithoutCancel(ctx)
	done := Handover{From: from.Name, To: to.Name}
	page := store.Page{Oldest: true, Limit: transferPage, IncludeDeleted: true, Owners: store.Owners{from.ID}}
	for more := true; more; {
		var step handoverStep
		err := s.config.Store.Write(ctx, func(tx store.Tx) (err error) {
			step, err = s.handOverPage(tx, actor, page, to.ID, done)
			return err
		})
		if err != nil {
			return done, fmt.Errorf("hand over the links of %q, after %d of them: %w", from.Name, done.Moved, err)
		}
		s.config.Changed()
		done = step.Handover
		page.From = step.next
		more = step.more
	}
	return done, nil
}

// CheckHandover returns the two sides of a handover, or the refusal that HandOver would begin with.
func (s *Service) CheckHandover(actor access.Actor, fromName, toName string) (from, to store.Profile, err error) {
	if !actor.IsAdmin() {
		return from, to, problem.New(problem.Forbidden, "only an admin may hand over all the links of an account or a team")
	}
	from, err = s.config.FindOwner(actor, fromName)
	if err != nil {
		return from, to, err
	}
	to, err = s.config.FindOwner(actor, toName)
	switch {
	case err != nil:
		return from, to, problem.New(problem.InvalidRequest, "%s", err).In("to")
	case to.ID == from.ID:
		return from, to, problem.New(problem.InvalidRequest, "the links already belong to %q", to.Name).In("to")
	case to.Suspended:
		return from, to, errSuspendedOwner(to.Name).In("to")
	default:
		return from, to, nil
	}
}

// handoverStep is a handover after one more page.
type handoverStep struct {
	Handover
	next uint64
	more bool
}

func (s *Service) handOverPage(tx store.Tx, actor access.Actor, page store.Page, to store.Account, soFar Handover) (handoverStep, error) {
	step := handoverStep{Handover: soFar}
	refusal, err := checkOwner(tx, to, false)
	if err != nil {
		return step, err
	}
	if refusal != nil {
		return step, refusal
	}
	found, err := tx.Newest(page)
	if err != nil {
		return step, err
	}
	move := func(l *link.Link) *problem.Error {
		l.Owner = to
		return nil
	}
	for i := range found {
		step.next = found[i].ID + 1
		refusal, err := s.update(tx, actor, transferAction, &found[i], move)
		switch {
		case err != nil:
			return step, err
		case refusal != nil:
			step.Left++
			step.Reason = cmp.Or(step.Reason, found[i].Label()+": "+refusal.Detail)
		default:
			step.Moved++
		}
	}
	step.more = len(found) == page.Limit
	if step.more || step.Moved == 0 {
		return step, nil
	}
	change := access.Change[auditedHandover]{Action: "account.transfer", Target: step.From, After: &auditedHandover{To: step.To, Links: step.Moved, Left: step.Left}}
	return step, tx.Audit(change.By(actor, s.now()))
}

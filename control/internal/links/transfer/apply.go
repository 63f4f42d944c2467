package transfer

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// MaxApplyRows bounds what an apply remembers of its file, which is about 100 bytes a row.
const MaxApplyRows = 100_000

// ApplyOptions are those of one apply.
type ApplyOptions struct {
	formats.Options
	// Sheet names one of a workbook's.
	Sheet string
	// Set is the name of the file's links as a group. Owner is the account or team that has it, and by default the actor.
	Set, Owner string
	// DryRun gives the same plan, and changes nothing.
	DryRun bool
	// Prune deletes the links that the set has made, and that the file no longer has.
	Prune bool
	// Adopt takes the file's links into the set, whatever made them.
	Adopt bool
}

// Apply makes the links match a file in any format that Import reads. A refused row does not hold back the others,
// but nothing is then pruned. After an error, applying the file again does the rest.
func (s *Service) Apply(ctx context.Context, actor access.Actor, upload io.Reader, o ApplyOptions) (plan *Plan, err error) {
	set, err := s.setOf(actor, o)
	if err != nil {
		return nil, err
	}
	err = s.receive(actor, upload, func(spooled *os.File, saved *io.SectionReader) error {
		file, outline, err := s.openFor(ctx, actor, spooled, saved, Options{Options: o.Options, Sheet: o.Sheet})
		if err != nil {
			return err
		}
		if file.Rows > MaxApplyRows {
			return problem.New(problem.TooLarge, "the file has %d rows, and one apply takes up to %d: split it into sets", file.Rows, MaxApplyRows)
		}
		plan, err = s.applyFile(ctx, actor, file, set, o)
		if err == nil {
			plan.Outline = outline
		}
		return err
	})
	return plan, err
}

func (s *Service) setOf(actor access.Actor, o ApplyOptions) (link.Set, error) {
	set := link.Set{Owner: actor.ID, Name: strings.TrimSpace(o.Set)}
	if set.Name == "" && (o.Prune || o.Adopt) {
		return set, problem.New(problem.InvalidRequest, "only a named set can prune or adopt links: give the file's links a name, and keep to it").In("name")
	}
	if o.Owner == "" {
		return set, nil
	}
	owner, err := s.config.Accounts.FindOwner(actor, o.Owner)
	set.Owner = owner.ID
	return set, problem.InField("owner", err)
}

func (s *Service) applyFile(ctx context.Context, actor access.Actor, file *formats.File, set link.Set, o ApplyOptions) (*Plan, error) {
	p := newPlanner(s, file, set, o.DryRun)
	apply, err := s.config.Links.BeginApply(ctx, actor, links.ApplyOptions{Set: set, Adopt: o.Adopt, DryRun: o.DryRun, Report: p.add})
	if err != nil {
		return nil, err
	}
	defer apply.End(ctx)
	err = eachBatch(ctx, file, func(b batch) error { return apply.Match(ctx, p.wanted(actor, b.rows)) })
	if err != nil {
		return nil, err
	}
	if err := apply.Finish(ctx); err != nil {
		return nil, err
	}
	if o.Prune {
		p.plan.NotPruned = whyNotPrune(file, p.plan)
	}
	if o.Prune && p.plan.NotPruned == "" {
		if err := apply.Prune(ctx); err != nil {
			return nil, err
		}
	}
	p.plan.Version = apply.Version()
	return p.finish(file, apply.Domains()), nil
}

// wanted refuses the rows that could not be read, and returns the others.
func (p *planner) wanted(actor access.Actor, rows []formats.Row) []links.Wanted {
	wanted := make([]links.Wanted, 0, len(rows))
	for i := range rows {
		row := &rows[i]
		needsPassword := row.Refusal != "" && row.Own
		if row.Refusal != "" && !needsPassword {
			p.refuse(refusalOf(row, row.Refusal))
			continue
		}
		l := p.incoming(actor, row)
		if row.Link.Owner != "" && l.Owner == 0 {
			p.notes.Add(row.Line, "Rows whose owner is no account or team that you may act for are applied as the set's owner")
		}
		wanted = append(wanted, links.Wanted{Line: row.Line, Link: l, NeedsPassword: needsPassword})
	}
	return wanted
}

// whyNotPrune is empty if the file is known to have been read whole.
func whyNotPrune(file *formats.File, plan *Plan) string {
	gap := slices.IndexFunc(file.Notes, func(n formats.FileNote) bool { return n.Gap })
	switch {
	case plan.Refused > 0:
		return "a refused row may be about a link that is still wanted"
	case file.Rows == 0:
		return "the file has no links, which is more often a mistake than a wish to delete them all"
	case gap >= 0:
		return "part of the file was not read, as its notes say"
	default:
		return ""
	}
}

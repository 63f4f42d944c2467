package linkpages

import (
	"errors"
	"io"
	"slices"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
)

// shownChanges is how much of a plan its page lists.
const shownChanges = 500

// applyPage is a file's plan, or the result of applying it. It reads the file as the import's page does.
type applyPage struct {
	importPage
	// Plan is nil until a file has been read, and Receipt until it has been applied.
	Plan    *transfer.Plan
	Receipt *dashboard.Receipt
	// SetOwners take the place of the import's choice of an owner.
	SetOwners []dashboard.Option
}

// Done reports whether the links have been changed.
func (page applyPage) Done() bool { return page.Receipt != nil }

// Pending reports whether there is a file to confirm, or to choose options for.
func (page applyPage) Pending() bool { return page.importPage.Pending() && !page.Done() }

// AsksSite reports whether the file has destinations that are paths.
func (page applyPage) AsksSite() bool {
	return page.Asks("site") || page.Plan != nil && slices.ContainsFunc(page.Plan.Refusals, needsSite)
}

func (p *pages) showApply(c *dashboard.Call) error { return p.showPlan(c, applyPage{}, nil) }

func (p *pages) previewApply(c *dashboard.Call) error { return p.runApply(c, true) }

func (p *pages) confirmApply(c *dashboard.Call) error { return p.runApply(c, false) }

func (p *pages) runApply(c *dashboard.Call, dryRun bool) (err error) {
	var page applyPage
	page.Options, err = c.Upload(func(form dashboard.Form, file io.Reader) (err error) {
		page.Plan, err = p.Transfer.Apply(c.Context(), c.Actor, file, transfer.ApplyOptions{
			Options: readingOptions(c, form), Sheet: form.Get("sheet"), DryRun: dryRun,
			Set: form.Text("name"), Owner: form.Text("owner"), Prune: form.Checked("prune"), Adopt: form.Checked("adopt"),
		})
		return err
	})
	if refused, ok := errors.AsType[*transfer.FileError](err); ok {
		page.outline = refused.Outline
	}
	if plan := page.Plan; plan != nil {
		page.outline = plan.Outline
		plan.Changes = plan.Changes[:min(len(plan.Changes), shownChanges)]
		nameControls(plan.Notes, plan.Refusals)
	}
	if page.Plan != nil && !dryRun {
		page.Receipt = new(c.Receipt(page.Plan.Version))
	}
	return p.showPlan(c, page, err)
}

func (p *pages) showPlan(c *dashboard.Call, page applyPage, err error) error {
	if err := p.prepare(c, &page.importPage, err); err != nil {
		return err
	}
	page.SetOwners = page.Owners
	page.Owners = nil
	if c.Live() {
		return p.plan.Fragment(c, page)
	}
	return p.apply.Page(c, "Apply a file", page)
}

package linkpages

import (
	"fmt"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkform"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// changeMany goes on past a link that refuses, and says how many did.
func (p *pages) changeMany(c *dashboard.Call, form dashboard.Form) error {
	back := "/links?" + listParameters(c).Encode()
	var refs []links.Ref
	for _, ref := range form.Values["link"] {
		refs = append(refs, parseRef(ref))
	}
	if len(refs) == 0 || len(refs) > pageSize {
		return c.Partly(back, fmt.Sprintf("Select from 1 to %d links.", pageSize), 0)
	}
	done, outcomes, err := p.changeSelection(c, form, refs)
	if refusal := problem.As(err); refusal != nil && done != "" {
		return c.Partly(back, fmt.Sprintf("Nothing was changed: %s.", refusal.Detail), 0)
	}
	if err != nil {
		return err
	}
	var refusals []error
	for _, o := range outcomes {
		if o.Refusal != nil {
			refusals = append(refusals, o.Refusal)
		}
	}
	message := fmt.Sprintf("%s %s.", done, dashboard.Count(int64(len(refs)-len(refusals)), "link", "links"))
	if len(refusals) > 0 {
		return c.Partly(back, fmt.Sprintf("%s %d could not be: %v.", message, len(refusals), refusals[0]), outcomes.Version())
	}
	return c.Changed(back, message, outcomes.Version())
}

// changeSelection does what the form's button says. done is its verb, and is empty if no button says that.
func (p *pages) changeSelection(c *dashboard.Call, form dashboard.Form, refs []links.Ref) (done string, outcomes links.Outcomes, err error) {
	var edit links.BulkEdit
	switch form.Get("do") {
	case "delete":
		outcomes, err = p.Links.DeleteMany(c.Context(), c.Actor, refs)
		return "Deleted", outcomes, err
	case "tag":
		done = "Tagged"
		edit.AddTags, err = typedTags(form)
	case "untag":
		done = "Untagged"
		edit.RemoveTags, err = typedTags(form)
	case "move":
		done = "Moved"
		edit.Owner = new(form.Get("to"))
	case "edit":
		done = "Edited"
		edit.Patch, err = linkform.Read(form, c.Zone).SharedChanges()
	default:
		err = problem.New(problem.InvalidRequest, "links can be tagged, untagged, edited, moved or deleted")
	}
	if err == nil {
		outcomes, err = p.Links.EditMany(c.Context(), c.Actor, refs, edit)
	}
	return done, outcomes, err
}

func typedTags(form dashboard.Form) ([]string, error) {
	tags := linkform.SplitTags(form.Get("tag"))
	if len(tags) == 0 {
		return nil, problem.New(problem.InvalidRequest, "type a tag to add or remove")
	}
	return tags, nil
}

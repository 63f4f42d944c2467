package linkpages

import (
	"fmt"
	"slices"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkform"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// changeMany goes on past a link that refuses, and says how many did.
func (p *pages) changeMany(c *dashboard.Call, form dashboard.Form) error {
	refs := form.Values["link"]
	tags := linkform.SplitTags(form.Get("tag"))
	back := "/links?" + listParameters(c).Encode()
	var done string
	var change func(links.Ref) (*link.Link, error)
	switch action := form.Get("do"); {
	case len(refs) == 0 || len(refs) > pageSize:
		return c.Partly(back, fmt.Sprintf("Select from 1 to %d links.", pageSize), 0)
	case action == "delete":
		done = "Deleted"
		change = func(ref links.Ref) (*link.Link, error) { return p.Links.Delete(c.Context(), c.Actor, ref) }
	case action == "move":
		done = "Moved"
		change = func(ref links.Ref) (*link.Link, error) {
			return p.Links.Edit(c.Context(), c.Actor, ref, link.Patch{Owner: new(form.Get("to"))})
		}
	case action != "tag" && action != "untag":
		return problem.New(problem.InvalidRequest, "links can be tagged, untagged, moved or deleted")
	case len(tags) == 0:
		return c.Partly(back, "Nothing was changed: type a tag to add or remove.", 0)
	case action == "tag":
		done = "Tagged"
		change = p.retag(c, func(old []string) []string { return append(old, tags...) })
	default:
		done = "Untagged"
		unwanted := &link.Link{Settings: link.Settings{Tags: tags}}
		change = p.retag(c, func(old []string) []string { return slices.DeleteFunc(old, unwanted.HasTag) })
	}

	var refusals []error
	var latest uint64
	for _, ref := range refs {
		switch l, err := change(parseRef(ref)); {
		case err == nil:
			latest = max(latest, l.Version)
		case problem.KindOf(err) == "":
			return err
		default:
			refusals = append(refusals, err)
		}
	}
	message := fmt.Sprintf("%s %s.", done, dashboard.Count(int64(len(refs)-len(refusals)), "link", "links"))
	if len(refusals) > 0 {
		return c.Partly(back, fmt.Sprintf("%s %d could not be: %v.", message, len(refusals), refusals[0]), latest)
	}
	return c.Changed(back, message, latest)
}

func (p *pages) retag(c *dashboard.Call, edit func([]string) []string) func(links.Ref) (*link.Link, error) {
	return func(ref links.Ref) (*link.Link, error) {
		l, err := p.Links.Get(c.Context(), c.Actor, ref)
		if err != nil {
			return nil, err
		}
		return p.Links.Edit(c.Context(), c.Actor, ref, link.Patch{Tags: new(edit(slices.Clone(l.Tags)))})
	}
}

package linkpages

import (
	"slices"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// ownerChoices are those of the list's filter, with the chosen one as it is spelled. It is empty while there is no choice.
func ownerChoices(owners []store.Profile, chosen string) []dashboard.Option {
	choices := dashboard.OwnerChoices(owners)
	if chosen != "" && !slices.ContainsFunc(choices, func(o dashboard.Option) bool { return o.Value == chosen }) {
		choices = append(choices, dashboard.Option{Value: chosen, Label: chosen})
	}
	if len(choices) == 1 {
		return nil
	}
	return choices
}

// recipientChoices are those that the viewer can give links to, themselves first. It is empty if there is no other.
func recipientChoices(owners []store.Profile) []dashboard.Option {
	if choices := dashboard.RecipientChoices(owners, 0); len(choices) > 1 {
		return choices
	}
	return nil
}

// openDomainChoices are those that the viewer can make links on. It is empty if that is the default one alone.
func (p *pages) openDomainChoices(c *dashboard.Call) (choices []dashboard.Option) {
	open := slices.DeleteFunc(p.Domains.List(), func(d domains.Domain) bool { return !d.IsOpenTo(c.Actor) })
	if len(open) == 1 && open[0].Default {
		return nil
	}
	for _, d := range open {
		choices = append(choices, dashboard.Option{Value: d.Host, Label: d.Site()})
	}
	return choices
}

func (p *pages) move(c *dashboard.Call, form dashboard.Form) error {
	l, err := p.find(c, refOf(c))
	if err != nil {
		return err
	}
	if !c.Saw(l.OwnerName) {
		return c.Failed(l.Path(""), problem.New(problem.Outdated, "the link has been moved to %s since you opened the page", l.OwnerName))
	}
	moved, err := p.Links.Edit(c.Context(), c.Actor, refOf(c), link.Patch{Owner: new(form.Get("owner"))})
	if refusal := problem.As(err); refusal != nil {
		return c.Partly(l.Path(""), "Nothing was changed. "+dashboard.Sentence(refusal.Detail), 0)
	}
	if err != nil {
		return err
	}
	return c.Done(l.Path(""), "The link now belongs to "+p.Accounts.Profile(moved.Owner).Name+".")
}

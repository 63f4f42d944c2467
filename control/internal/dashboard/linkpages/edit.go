package linkpages

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkform"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// editor is the form for a link, which is nil for a new one.
type editor struct {
	*linkform.Form
	Link    *shown
	Domains []dashboard.Option
	Owners  []dashboard.Option
	// Quiet leaves the focus to something else on the page.
	Quiet bool
	// Others is what other people have changed since the form was opened.
	Others []linkform.Change
}

// Clashes reports whether the form changes something that another person has.
func (e editor) Clashes() bool {
	return slices.ContainsFunc(e.Others, func(c linkform.Change) bool { return c.Clash })
}

// HasPassword is of the link as it is stored.
func (e editor) HasPassword() bool { return e.Link != nil && e.Link.HasPassword() }

// Unfolded reports whether any option is in use, or wrong.
func (e editor) Unfolded() bool {
	otherDomain := len(e.Domains) > 0 && e.Get("domain") != "" && e.Get("domain") != e.Domains[0].Value
	otherOwner := len(e.Owners) > 0 && e.Get("owner") != "" && e.Get("owner") != e.Owners[0].Value
	return len(e.Rules) > 0 || otherDomain || otherOwner || e.HasCampaign() || e.Used(
		"alias", "title", "tags", "starts", "expires", "fallback", "visits", "password", "rearrange", "forward-query", "forward-path", "random", "cache", "status",
		"external-id", "metadata",
	)
}

// submit reads the form and gives it to accept. It goes to again instead if one of the rule editor's
// buttons sent it, and afterwards if it is refused.
func (p *pages) submit(c *dashboard.Call, accept, again func(*linkform.Form) error) error {
	posted, err := c.Form()
	if err != nil {
		return err
	}
	form := linkform.Read(posted, c.Zone)
	if form.Has("rearrange") {
		form.Rearrange(form.Get("rearrange"))
		if c.Live() {
			return p.rules.Fragment(c, form)
		}
	} else if err := accept(form); !c.Refused(&form.Form, form.InputOf(err), err) {
		return err
	}
	return again(form)
}

func (p *pages) create(c *dashboard.Call) error {
	return p.submit(c, func(form *linkform.Form) error {
		request, err := form.Request(c.Now(), p.Links.DefaultTTL())
		if err != nil {
			return err
		}
		results, err := p.Links.Create(c.Context(), c.Actor, []links.Request{request}, "")
		if err != nil {
			return err
		}
		if refusal := results[0].Refusal; refusal != nil {
			return refusal
		}
		return c.Redirect("/links?new=" + url.QueryEscape(refText(results[0].Link)))
	}, func(form *linkform.Form) error { return p.listBelow(c, form) })
}

func (p *pages) showEditor(c *dashboard.Call) error {
	l, err := p.find(c, refOf(c))
	if err != nil {
		return err
	}
	if !editable(c, l) {
		return c.Redirect(l.Path(""))
	}
	return p.edit.Page(c, "Edit "+l.Code, editor{Form: linkform.Of(&l.Link, c.Zone), Link: l})
}

func editable(c *dashboard.Call, l *shown) bool {
	closed := l.State == link.TakenDown && (!l.Takedown.IsHold() || !c.Actor.IsAdmin())
	return c.Actor.Changes(l.Owner) && l.DeletedAt.IsZero() && !closed && l.Destination != ""
}

func (p *pages) save(c *dashboard.Call) error {
	l, err := p.find(c, refOf(c))
	if err != nil {
		return err
	}
	page := editor{Link: l}
	return p.submit(c, func(form *linkform.Form) error {
		const mostTries = 3
		page.Form = form
		for try := 1; ; try++ {
			refusal := p.mergeAndSave(c, &page)
			if !errors.Is(refusal, links.ErrChanged) || try == mostTries {
				return refusal
			}
			page.Link, err = p.find(c, refOf(c))
			if err != nil {
				page.Link = l
				return err
			}
		}
	}, func(form *linkform.Form) error {
		page.Form = form
		return p.edit.Page(c, "Edit "+l.Code, page)
	})
}

// mergeAndSave changes only what the form's user has. It returns links.ErrChanged if the link has changed again meanwhile.
func (p *pages) mergeAndSave(c *dashboard.Call, page *editor) error {
	current := page.Link.Settings
	others, err := page.Merge(current)
	if err != nil {
		return err
	}
	for _, change := range others {
		if change.Label == linkform.RulesLabel {
			change.Theirs = rulesInWords(current.Rules, c.Zone)
		}
		page.Others = append(page.Others, change)
	}
	if page.Clashes() {
		return problem.New(problem.InvalidRequest, "nothing was saved, as this link has been changed since you opened it, in a way that overlaps your edit")
	}
	patch, err := page.Changes(current, c.Now())
	if err != nil {
		return err
	}
	saved, err := p.Links.EditFrom(c.Context(), c.Actor, refOf(c), &current, patch)
	if err != nil {
		return err
	}
	message := "Saved."
	if len(page.Others) > 0 {
		message += " What was changed while you were editing is kept too: see the history."
	}
	bypass := linkform.Bypass(saved.Settings)
	if bypass >= 0 && patch.Destination != nil {
		message += fmt.Sprintf(" No visitor goes to the destination, as rule %d takes them all.", bypass+1)
		return c.Partly(page.Link.Path(""), message, saved.Version)
	}
	return p.confirm(c, message, saved, nil)
}

func (p *pages) delete(c *dashboard.Call) error {
	l, err := p.Links.Delete(c.Context(), c.Actor, refOf(c))
	return p.confirm(c, "Deleted.", l, err)
}

func (p *pages) restore(c *dashboard.Call) error {
	l, err := p.Links.RestoreSeen(c.Context(), c.Actor, refOf(c), c.SawLink)
	if problem.KindOf(err) == problem.Outdated {
		return c.Failed(dashboard.LinkPath(refOf(c).Domain, refOf(c).Code), err)
	}
	return p.confirm(c, "Restored.", l, err)
}

// confirm leads to a changed link's page, with the receipt.
func (p *pages) confirm(c *dashboard.Call, message string, l *link.Link, err error) error {
	if err != nil {
		return err
	}
	return c.Changed(dashboard.LinkPath(l.Domain, l.Code), message, l.Version)
}

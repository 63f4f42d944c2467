package safety

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/store"
)

const takedownPath = "/safety/takedown"

type linkPage struct {
	*catalog.Entry
	Form dashboard.Form
	// Receipt is that of a link which is down.
	Receipt *dashboard.Receipt
}

func (p *pages) showTakedown(c *dashboard.Call) error {
	asked := dashboard.Form{Values: c.R.URL.Query()}
	if asked.Text("code") == "" {
		return p.findView.Page(c, "Takedown", asked)
	}
	l, err := p.find(c)
	if c.Refused(&asked, "code", err) {
		return p.findView.Page(c, "Takedown", asked)
	} else if err != nil {
		return err
	}
	return p.showLink(c, links.RefOf(l), dashboard.Editing(groundsOf(l.Takedown)))
}

// groundsOf is a takedown as its form has it. A link that is not down has no reason.
func groundsOf(t link.Takedown) url.Values {
	grounds := url.Values{"reason": {t.Reason}, "legal": {""}}
	if t.Legal {
		grounds.Set("legal", "on")
	}
	return grounds
}

// mergeGrounds is Form.Merge, but also refuses to take down a link that has been restored since the page showed it down.
func mergeGrounds(posted dashboard.Form, current link.Takedown) (dashboard.Form, error) {
	if current.At.IsZero() && posted.Seen().Get("reason") != "" {
		form := dashboard.Editing(groundsOf(current))
		form.Set("reason", posted.Get("reason"))
		form.Set("legal", posted.Get("legal"))
		return form, problem.New(problem.Outdated, "someone else has restored this link since you opened the page, so nothing was changed: send the form again to take it down anew")
	}
	return posted.Merge(groundsOf(current))
}

func (p *pages) showLink(c *dashboard.Call, ref links.Ref, form dashboard.Form) error {
	entry, err := p.Catalog.Get(c.Context(), c.Actor, ref)
	if err != nil {
		return err
	}
	page := linkPage{Entry: entry, Form: form}
	if !entry.Link.Takedown.At.IsZero() {
		page.Receipt = new(c.Receipt(entry.Link.Version))
	}
	return p.linkView.Page(c, "Takedown", page)
}

func (p *pages) takeDown(c *dashboard.Call, posted dashboard.Form) error {
	form := posted
	l, err := p.Links.ReviseTakedown(c.Context(), c.Actor, refOf(c), func(current link.Takedown) (t link.Takedown, _ *problem.Error) {
		var err error
		form, err = mergeGrounds(posted, current)
		if err == nil {
			t, err = p.Links.NewTakedown(c.Actor, form.Get("reason"), form.Checked("legal"))
		}
		return t, problem.As(err)
	})
	if c.Refused(&form, problem.FieldOf(err), err) {
		return p.showLink(c, refOf(c), form)
	}
	if err != nil {
		return err
	}
	return c.Done(dashboard.TakedownPath(l.Domain, l.Code), "The link is taken down.")
}

func (p *pages) restore(c *dashboard.Call) error {
	l, err := p.Links.RestoreSeen(c.Context(), c.Actor, refOf(c), c.SawLink)
	if err != nil {
		return c.Failed(dashboard.TakedownPath(refOf(c).Domain, refOf(c).Code), err)
	}
	return c.Changed(dashboard.TakedownPath(l.Domain, l.Code), "The link is restored.", l.Version)
}

type accountPage struct {
	store.Profile
	Form dashboard.Form
}

// BuiltIn reports whether it is the account that cannot be suspended.
func (a accountPage) BuiltIn() bool { return a.ID == store.Admin }

func (p *pages) showAccount(c *dashboard.Call) error {
	asked := dashboard.Form{Values: c.R.URL.Query()}
	account, err := p.Accounts.FindOwner(c.Actor, asked.Text("name"))
	if c.Refused(&asked, "name", err) {
		return p.findView.Page(c, "Takedown", asked)
	}
	return p.accountView.Page(c, "Takedown", accountPage{Profile: account})
}

func (p *pages) takeDownAccount(c *dashboard.Call, form dashboard.Form) error {
	account, err := p.Accounts.FindOwner(c.Actor, c.Query("name"))
	if err != nil {
		return err
	}
	t, err := p.Links.NewTakedown(c.Actor, form.Get("reason"), form.Checked("legal"))
	c.Refused(&form, "reason", err)
	if !strings.EqualFold(form.Text("confirm"), account.Name) {
		c.Refused(&form, "confirm", problem.New(problem.InvalidRequest, "that is not the account's name"))
	}
	if len(form.Errors) > 0 {
		return p.accountView.Page(c, "Takedown", accountPage{account, form})
	}
	done, err := abuse.Sanctions{Links: p.Links, Accounts: p.Accounts}.TakeDownAccount(c.Context(), c.Actor, account.Name, t)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Took down %s of %s.", dashboard.Count(int64(done.Links), "link", "links"), account.Name)
	if done.Account.Suspended {
		message += " The account is suspended."
	}
	return c.Changed(takedownPath, message, done.Version)
}

// refOf is the link that an action's URL names, exactly.
func refOf(c *dashboard.Call) links.Ref {
	return links.Ref{Domain: c.Query("domain"), Code: c.Query("code")}
}

// find returns the link that the URL names, by whatever was pasted from a complaint.
func (p *pages) find(c *dashboard.Call) (*link.Link, error) {
	ref := refOf(c)
	ref.Match = links.Loose
	return p.Links.Get(c.Context(), c.Actor, ref)
}

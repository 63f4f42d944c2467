package people

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

type personPage struct {
	person
	Form    dashboard.Form
	Link    *newLink
	Keyring keyring
	// Fixed says that the role stays and there is no suspending: of the built-in
	// admin, and of the viewer, who would lock themselves out.
	Fixed     bool
	TeamNames []string
	HasLinks  bool
}

// BuiltIn reports whether it is the account that keeps its name.
func (p personPage) BuiltIn() bool { return p.ID == store.Admin }

// Unused reports whether the account is no more than an invitation.
func (p personPage) Unused() bool {
	hasKey := slices.ContainsFunc(p.Keyring.Keys, func(k accounts.KeyStatus) bool { return k.RevokedAt.IsZero() })
	return !p.Fixed && p.SignedInAt.IsZero() && !p.HasLinks && !hasKey
}

// InvitationStamp tells the invitation from an earlier one of its name.
func (p personPage) InvitationStamp() string { return dashboard.CreationStamp(p.Profile) }

// SuspensionStamp tells the suspension from an earlier one.
func (p personPage) SuspensionStamp() string { return suspensionStamp(p.Profile) }

func suspensionStamp(p store.Profile) string { return strconv.FormatInt(p.SuspendedAt.UnixMilli(), 10) }

// about hands a handler the page of the account in the path, and what was posted.
func (p *pages) about(handle func(*dashboard.Call, personPage, dashboard.Form) error) dashboard.Handler {
	return dashboard.Posted(func(c *dashboard.Call, form dashboard.Form) error {
		profile, err := p.accounts.Find(c.Actor, c.R.PathValue("name"))
		if err != nil {
			return err
		}
		status, err := p.SignIn.Status(c.Context(), profile.ID)
		if err != nil {
			return err
		}
		page := personPage{person: person{profile, status}, Fixed: profile.ID == store.Admin || profile.ID == c.Actor.ID}
		page.Keyring, err = p.keyring(c, profile.ID, page.Path()+"/keys")
		if err != nil {
			return err
		}
		page.TeamNames = p.accounts.NamesOf(profile.Teams)
		page.HasLinks, err = p.accounts.HasLinks(c.Context(), profile.ID)
		if err != nil {
			return err
		}
		page.Form = dashboard.Editing(accessOf(profile))
		return handle(c, page, form)
	})
}

func (p *pages) showPerson(c *dashboard.Call, page personPage, _ dashboard.Form) error {
	return p.personView.Page(c, page.Name, page)
}

// accessOf is an account's name, role and limit, as its form has them.
func accessOf(profile store.Profile) url.Values {
	values := url.Values{"rename": {profile.Name}, "role": {string(profile.Role)}, "rate": {""}}
	if profile.CreateRate != 0 {
		values.Set("rate", strconv.Itoa(profile.CreateRate))
	}
	return values
}

func (p *pages) editPerson(c *dashboard.Call, page personPage, form dashboard.Form) error {
	edited, err := p.accounts.Revise(c.Context(), c.Actor, page.Name, func(current store.Profile) (settings accounts.Settings, err error) {
		stored := accessOf(current)
		for _, name := range []string{"role", "rename"} {
			if form.Get(name) == "" { // the page offered no choice
				stored.Del(name)
			}
		}
		page.Form, err = form.Merge(stored)
		if err != nil {
			return settings, err
		}
		rate, err := strconv.Atoi(cmp.Or(page.Form.Get("rate"), "0"))
		if err != nil {
			return settings, problem.New(problem.InvalidRequest, "give a whole number, or leave this empty").In("createRate")
		}
		role := cmp.Or(store.Role(page.Form.Get("role")), current.Role)
		return accounts.Settings{Role: &role, CreateRate: &rate, Name: new(cmp.Or(page.Form.Get("rename"), current.Name))}, nil
	})
	inputs := map[string]string{"createRate": "rate", "role": "role", "name": "rename"}
	if c.Refused(&page.Form, inputs[problem.FieldOf(err)], err) {
		return p.showPerson(c, page, form)
	}
	page.Profile = edited
	return done(c, page, "Saved. It holds from their next request.", err)
}

func (p *pages) suspend(c *dashboard.Call, page personPage, _ dashboard.Form) error {
	_, err := p.accounts.Edit(c.Context(), c.Actor, page.Name, accounts.Settings{Suspended: new(true)})
	return done(c, page, page.Name+" is suspended, and signed out everywhere.", err)
}

func (p *pages) reinstate(c *dashboard.Call, page personPage, _ dashboard.Form) error {
	_, err := p.accounts.Revise(c.Context(), c.Actor, page.Name, func(current store.Profile) (accounts.Settings, error) {
		if current.Suspended && !c.Saw(suspensionStamp(current)) {
			return accounts.Settings{}, problem.New(problem.Outdated, "%s has been suspended anew since you opened the page, and stays so", current.Name)
		}
		return accounts.Settings{Suspended: new(false)}, nil
	})
	return done(c, page, page.Name+" can sign in again, and their keys work.", err)
}

func (p *pages) unpin(c *dashboard.Call, page personPage, _ dashboard.Form) error {
	return done(c, page, "Whoever next signs in with this address gets the account.", p.SignIn.UnpinSeen(c.Context(), c.Actor, page.Name, c.Saw))
}

func (p *pages) withdraw(c *dashboard.Call, page personPage, _ dashboard.Form) error {
	err := p.accounts.WithdrawInvitation(c.Context(), c.Actor, page.Name, func(current store.Profile) bool { return c.Saw(dashboard.CreationStamp(current)) })
	if problem.KindOf(err) == problem.InUse {
		return c.Partly(page.Path(), "Nothing was changed: "+problem.As(err).Detail+".", 0)
	}
	if err != nil {
		return c.Failed(page.Path(), err)
	}
	return c.Done(peoplePath, "Withdrew the invitation of "+page.Name+".")
}

func done(c *dashboard.Call, page personPage, message string, err error) error {
	if err != nil {
		return c.Failed(page.Path(), err)
	}
	return c.Done(page.Path(), message)
}

func (p *pages) addLink(c *dashboard.Call, page personPage, form dashboard.Form) (err error) {
	if page.Link, err = p.newLink(c, page.Name); err != nil {
		return err
	}
	return p.showPerson(c, page, form)
}

func (p *pages) addTheirKey(c *dashboard.Call, page personPage, form dashboard.Form) (err error) {
	if page.Keyring, err = p.addKey(c, page.ID, page.Keyring.Path, form); err != nil {
		return err
	}
	return p.showPerson(c, page, form)
}

func (p *pages) revokeTheirKey(c *dashboard.Call, page personPage, _ dashboard.Form) error {
	return p.revokeKey(c, page.ID, page.Path())
}

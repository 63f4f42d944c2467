// Package teams is the dashboard's pages for teams, and for handing an owner's links to another.
package teams

import (
	"embed"
	"net/url"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const listPath = "/settings/teams"

//go:embed templates
var files embed.FS

// Config holds the use cases that the pages offer.
type Config struct {
	Accounts *accounts.Service
	Links    *links.Service
}

type pages struct {
	Config
	listView     dashboard.View[listPage]
	teamView     dashboard.View[teamPage]
	handoverView dashboard.View[handoverPage]
}

// Mount adds the pages to a site.
func Mount(site *dashboard.Site, c Config) {
	area := site.Area(files, nil)
	p := &pages{
		Config: c, listView: dashboard.NewView[listPage](area, "teams"), teamView: dashboard.NewView[teamPage](area, "team"),
		handoverView: dashboard.NewView[handoverPage](area, "handover"),
	}
	const one = listPath + "/{team}"
	site.Handle("GET "+listPath, dashboard.Everyone, dashboard.Blank(p.showList))
	site.Handle("POST "+listPath, dashboard.Admins, dashboard.Posted(p.add))
	site.Handle("GET "+one, dashboard.Everyone, dashboard.Blank(p.showTeam))
	site.Handle("POST "+one, dashboard.Admins, dashboard.Posted(p.edit))
	site.Handle("POST "+one+"/join", dashboard.Admins, dashboard.Posted(p.addMember))
	site.Handle("POST "+one+"/leave", dashboard.Admins, p.removeMember)
	site.Handle("POST "+one+"/remove", dashboard.Admins, p.remove)
	site.Handle("GET /settings/handover", dashboard.Admins, dashboard.Blank(p.showHandover))
	site.Handle("POST /settings/handover", dashboard.Admins, dashboard.Posted(p.handOver))
}

type team struct {
	store.Profile
	Members []store.Profile
}

func pathOf(name string) string { return listPath + "/" + url.PathEscape(name) }

// Path is that of the team's page.
func (t team) Path() string { return pathOf(t.Name) }

// Stamp tells the team from an earlier one of its name.
func (t team) Stamp() string { return dashboard.CreationStamp(t.Profile) }

type listPage struct {
	Teams []team
	Form  dashboard.Form
}

func (p *pages) showList(c *dashboard.Call, form dashboard.Form) error {
	page := listPage{Form: form}
	members := p.Accounts.Members()
	for _, profile := range p.Accounts.Teams(c.Actor) {
		page.Teams = append(page.Teams, team{Profile: profile, Members: members[profile.ID]})
	}
	return p.listView.Page(c, "Teams", page)
}

func (p *pages) add(c *dashboard.Call, form dashboard.Form) error {
	added, err := p.Accounts.AddTeam(c.Context(), c.Actor, form.Get("name"), nil)
	if err != nil {
		return c.ShowAgain(form, "name", err, p.showList)
	}
	return c.Done(pathOf(added.Name), "Added the team "+added.Name+". Now give it members.")
}

type teamPage struct {
	team
	// Settings renames it and sets its groups, and Joining adds a member.
	Settings, Joining dashboard.Form
}

// showTeam puts a form that was refused in its place.
func (p *pages) showTeam(c *dashboard.Call, refused dashboard.Form) error {
	profile, err := p.Accounts.FindTeam(c.Actor, c.R.PathValue("team"))
	if err != nil {
		return err
	}
	page := teamPage{team: team{Profile: profile, Members: p.Accounts.Members()[profile.ID]}, Settings: dashboard.Editing(settingsOf(profile))}
	if refused.Has("name") {
		page.Settings = refused
	} else {
		page.Joining = refused
	}
	return p.teamView.Page(c, profile.Name, page)
}

func settingsOf(team store.Profile) url.Values {
	return url.Values{"name": {team.Name}, "groups": {strings.Join(team.Groups, "\n")}}
}

func (p *pages) edit(c *dashboard.Call, posted dashboard.Form) error {
	posted.Set("groups", strings.ReplaceAll(posted.Get("groups"), "\r\n", "\n"))
	form := posted
	edited, err := p.Accounts.ReviseTeam(c.Context(), c.Actor, c.R.PathValue("team"), func(current store.Profile) (_ accounts.TeamSettings, err error) {
		form, err = posted.Merge(settingsOf(current))
		return accounts.TeamSettings{Name: new(form.Get("name")), Groups: new(strings.Split(form.Get("groups"), "\n"))}, err
	})
	if err != nil {
		return c.ShowAgain(form, problem.FieldOf(err), err, p.showTeam)
	}
	return c.Done(pathOf(edited.Name), "Saved.")
}

func (p *pages) addMember(c *dashboard.Call, form dashboard.Form) error {
	name := c.R.PathValue("team")
	if err := p.Accounts.SetMember(c.Context(), c.Actor, name, form.Text("account"), true); err != nil {
		return c.ShowAgain(form, "account", err, p.showTeam)
	}
	return c.Done(pathOf(name), form.Text("account")+" is in the team.")
}

func (p *pages) removeMember(c *dashboard.Call) error {
	name := c.R.PathValue("team")
	if err := p.Accounts.SetMember(c.Context(), c.Actor, name, c.Query("account"), false); err != nil {
		return c.Failed(listPath, err)
	}
	return c.Done(pathOf(name), c.Query("account")+" is out of the team. Its links stay with it.")
}

func (p *pages) remove(c *dashboard.Call) error {
	name := c.R.PathValue("team")
	err := p.Accounts.RemoveTeam(c.Context(), c.Actor, name, func(team store.Profile) bool { return c.Saw(dashboard.CreationStamp(team)) })
	switch {
	case problem.KindOf(err) == problem.InUse:
		return c.ShowAgain(dashboard.Form{}, "", err, p.showTeam)
	case err != nil:
		return c.Failed(listPath, err)
	default:
		return c.Done(listPath, "Removed the team "+name+".")
	}
}

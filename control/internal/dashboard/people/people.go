// Package people is the dashboard's way in, and its pages for accounts and their API keys.
package people

import (
	"embed"
	"html/template"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/store"
)

//go:embed templates static
var files embed.FS

type pages struct {
	Sessions
	accounts *accounts.Service

	signInView  dashboard.View[signInPage]
	setupView   dashboard.View[setupPage]
	spentView   dashboard.View[struct{}]
	accountView dashboard.View[accountPage]
	keysView    dashboard.View[keyring]
	listView    dashboard.View[listPage]
	personView  dashboard.View[personPage]
}

// Mount adds the pages to a site, which should know who is signed in by the same sessions.
func Mount(site *dashboard.Site, sessions Sessions, accounts *accounts.Service) {
	area := site.Area(files, template.FuncMap{
		"roles": roles, "scopes": scopes, "minPassword": func() int { return signin.MinPassword }, "fileKeyAdvice": func() string { return fileKeyAdvice },
	})
	p := &pages{
		Sessions: sessions, accounts: accounts,
		signInView: dashboard.NewView[signInPage](area, "sign-in"), setupView: dashboard.NewView[setupPage](area, "setup"),
		spentView: dashboard.NewView[struct{}](area, "spent"), accountView: dashboard.NewView[accountPage](area, "account"),
		keysView: dashboard.NewView[keyring](area, "own-keys"), listView: dashboard.NewView[listPage](area, "people"),
		personView: dashboard.NewView[personPage](area, "person"),
	}
	site.OnSignedOut(p.askToSignInAgain)
	site.Handle("GET /signin", dashboard.Public, p.showSignIn)
	site.Handle("POST /signin", dashboard.Public, dashboard.Posted(p.signIn))
	site.Handle("GET "+ssoPath, dashboard.Public, p.beginSSO)
	site.Handle("GET "+callbackPath, dashboard.Public, p.finishSSO)
	site.Handle("POST /signout", dashboard.Public, p.signOut)
	site.Handle("GET "+signin.LinkPrefix+"{secret}", dashboard.Public, dashboard.Blank(p.showSetup))
	site.Handle("POST "+signin.LinkPrefix+"{secret}", dashboard.Public, dashboard.Posted(p.useLink))

	site.Handle("GET "+accountPath, dashboard.Everyone, dashboard.Blank(p.showAccount))
	site.Handle("POST "+accountPath, dashboard.Everyone, dashboard.Posted(p.changePassword))
	site.Handle("GET "+keysPath, dashboard.Writers, p.showOwnKeys)
	site.Handle("POST "+keysPath, dashboard.Writers, dashboard.Posted(p.addOwnKey))
	site.Handle("POST "+keysPath+"/{id}/revoke", dashboard.Writers, p.revokeOwnKey)

	site.Handle("GET "+peoplePath, dashboard.Admins, p.showPeople)
	site.Handle("POST "+peoplePath, dashboard.Admins, dashboard.Posted(p.invite))
	const person = peoplePath + "/{name}"
	site.Handle("GET "+person, dashboard.Admins, p.about(p.showPerson))
	site.Handle("POST "+person, dashboard.Admins, p.about(p.editPerson))
	site.Handle("POST "+person+"/suspend", dashboard.Admins, p.about(p.suspend))
	site.Handle("POST "+person+"/reinstate", dashboard.Admins, p.about(p.reinstate))
	site.Handle("POST "+person+"/withdraw", dashboard.Admins, p.about(p.withdraw))
	site.Handle("POST "+person+"/link", dashboard.Admins, p.about(p.addLink))
	site.Handle("POST "+person+"/unpin", dashboard.Admins, p.about(p.unpin))
	site.Handle("POST "+person+"/keys", dashboard.Admins, p.about(p.addTheirKey))
	site.Handle("POST "+person+"/keys/{id}/revoke", dashboard.Admins, p.about(p.revokeTheirKey))
}

func roles() []dashboard.Option {
	return []dashboard.Option{
		{Value: string(store.RoleMember), Label: "Member: own and teams’ links"},
		{Value: string(store.RoleEditor), Label: "Editor: changes all links"},
		{Value: string(store.RoleReadOnly), Label: "Read-only: sees all links"},
		{Value: string(store.RoleAdmin), Label: "Admin: everything"},
	}
}

func scopes() []dashboard.Option {
	return []dashboard.Option{
		{Value: string(access.LinksRead), Label: "Read links"},
		{Value: string(access.LinksCreate), Label: "Create links"},
		{Value: string(access.LinksWrite), Label: "Create, change and delete links"},
		{Value: string(access.ClicksRead), Label: "Read clicks"},
	}
}

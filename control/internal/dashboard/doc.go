// Package dashboard is what the dashboard's pages share: routing by role, the layout, forms, components and
// static files. Each area is a sub-package, which calls the same use cases as the API:
//
//	//go:embed templates static
//	var files embed.FS
//
//	area := site.Area(files, nil)
//	list := dashboard.NewView[listing](area, "pops") // {{define "pops"}} in templates/*.html
//	site.Handle("GET /fleet", dashboard.Watchers, func(c *dashboard.Call) error { return list.Page(c, "Fleet", listing{...}) })
//
// templates/components.html describes the components, and static/kit.css and static/kit.js the classes and
// attributes. No page may hold a script, a style or a style attribute: the content security policy forbids them.
//
// Every form that posts acts once (repeat.go), and outlasts Back and the end of its session (static/drafts.js,
// held.go), with no help from its area. outdated.go has what an area needs for a page that is out of date.
//
// The areas own these paths, and all beneath them:
//
//	/signin, /signout (POST), /setup, /shared   public
//	/links, /link/{code}?domain=, /overview     everyone
//	/unknown-codes                              overseers
//	/fleet                                      watchers
//	/safety/reports, /safety/blocklists         admins
//	/safety/takedown?code=&domain=              admins
//	/safety/audit                               admins
//	/settings/account, /settings/teams          everyone
//	/settings/handover?from=                    admins
//	/settings/keys                              writers
//	/settings/people, /settings/domains         admins
//	/settings/certificates, /settings/webhooks  admins
//	/settings/module, /settings/geoip           watchers
//	/reference                                  everyone
//	/static, /receipts, /fleet/receipts         this package
//
// Only the control plane's wiring and the areas use this folder. No use case, store or API imports it.
package dashboard

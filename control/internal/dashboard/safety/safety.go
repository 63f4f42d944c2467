// Package safety is the dashboard's pages for reports, takedowns, blocklists and the audit log.
// They show a destination as text and never as a link, since it may be hostile.
package safety

import (
	"context"
	"embed"
	"html/template"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists/listformat"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/program"
)

//go:embed templates static
var files embed.FS

// Audit has the links that the audit log names.
type Audit interface {
	LinksByID(ctx context.Context, ids []uint64) ([]link.Link, error)
}

// Config holds the use cases that the pages offer.
type Config struct {
	Links        *links.Service
	Accounts     *accounts.Service
	Catalog      *catalog.Catalog
	Abuse        *abuse.Queue
	Reservations *abuse.Reservations
	Blocklists   *blocklists.Service
	Audit        Audit
}

type pages struct {
	Config
	reportsView  dashboard.View[reportsPage]
	reservedView dashboard.View[reservedPage]
	findView     dashboard.View[dashboard.Form]
	linkView     dashboard.View[linkPage]
	accountView  dashboard.View[accountPage]
	listsView    dashboard.View[listsPage]
	entriesView  dashboard.View[entriesPage]
	checkView    dashboard.View[checkPage]
	auditView    dashboard.View[auditPage]
}

// Mount adds the pages to a site.
func Mount(site *dashboard.Site, c Config) {
	area := site.Area(files, template.FuncMap{
		"brief": brief, "origin": weburl.Origin, "allows": func(e blocklist.Effect) bool { return e == blocklist.Allow },
		"duration": func(d time.Duration) string { return program.Duration(d).String() }, "milli": time.UnixMilli,
		"reportStamp": reportStamp, "listStamp": listStamp,
	})
	p := &pages{
		Config: c, reportsView: dashboard.NewView[reportsPage](area, "reports"), findView: dashboard.NewView[dashboard.Form](area, "takedown"),
		linkView: dashboard.NewView[linkPage](area, "takedown-link"), accountView: dashboard.NewView[accountPage](area, "takedown-account"),
		listsView: dashboard.NewView[listsPage](area, "lists"), entriesView: dashboard.NewView[entriesPage](area, "entries"),
		reservedView: dashboard.NewView[reservedPage](area, "reserved"),
		checkView:    dashboard.NewView[checkPage](area, "check"), auditView: dashboard.NewView[auditPage](area, "audit"),
	}
	site.Handle("GET "+reportsPath, dashboard.Admins, p.showReports)
	site.Handle("POST "+reportsPath+"/dismiss", dashboard.Admins, p.dismiss)
	site.Handle("POST "+reportsPath+"/block", dashboard.Admins, p.blockHost)
	site.Handle("GET "+reservedPath, dashboard.Admins, p.showReserved)
	site.Handle("POST "+reservedPath+"/release", dashboard.Admins, p.release)

	site.Handle("GET "+takedownPath, dashboard.Admins, p.showTakedown)
	site.Handle("POST "+takedownPath, dashboard.Admins, dashboard.Posted(p.takeDown))
	site.Handle("POST "+takedownPath+"/restore", dashboard.Admins, p.restore)
	site.Handle("GET "+takedownPath+"/account", dashboard.Admins, p.showAccount)
	site.Handle("POST "+takedownPath+"/account", dashboard.Admins, dashboard.Posted(p.takeDownAccount))

	site.Handle("GET "+listsPath, dashboard.Admins, func(c *dashboard.Call) error { return p.showLists(c, listsPage{}) })
	site.HandleUpload("POST "+listsPath+"/upload", dashboard.Admins, listformat.MaxBytes+dashboard.UploadSlack, p.upload)
	site.Handle("POST "+listsPath+"/subscribe", dashboard.Admins, dashboard.Posted(p.subscribe))
	site.Handle("POST "+listsPath+"/{name}/refresh", dashboard.Admins, p.refresh)
	site.Handle("POST "+listsPath+"/{name}/delete", dashboard.Admins, p.deleteList)
	site.Handle("GET "+entriesPath, dashboard.Admins, dashboard.Blank(p.showEntries))
	site.Handle("POST "+entriesPath, dashboard.Admins, dashboard.Posted(p.addEntry))
	site.Handle("POST "+entriesPath+"/remove", dashboard.Admins, p.removeEntry)
	site.Handle("GET "+listsPath+"/check", dashboard.Admins, p.check)

	site.Handle("GET /safety/audit", dashboard.Admins, p.showAudit)
}

// brief keeps one long text from filling a list.
func brief(text string) string {
	const mostRunes = 300
	if runes := []rune(text); len(runes) > mostRunes {
		return string(runes[:mostRunes]) + "…"
	}
	return text
}

// cursorOf is 0 on the first page, and for a cursor that is not one of ours.
func cursorOf(c *dashboard.Call) int {
	cursor, err := strconv.Atoi(c.Query("cursor"))
	if err != nil {
		return 0
	}
	return max(cursor, 0)
}

// cut leaves a page of items, of which there are more than size if another follows, at the cursor next.
func cut[T any](c *dashboard.Call, items []T, size int, next func() int) ([]T, dashboard.Pager) {
	var p dashboard.Pager
	if cursorOf(c) > 0 {
		p.First = c.With("cursor", "", "receipt", "")
	}
	if len(items) > size {
		p.Next = c.With("cursor", strconv.Itoa(next()), "receipt", "")
		items = items[:size]
	}
	return items, p
}

// Package linkpages is the dashboard's pages for links: making, listing, editing and importing them.
package linkpages

import (
	"embed"
	"html/template"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
	"github.com/edgehop/edgehop/control/internal/dashboard/clickpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkform"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/wasm/abi"
)

// maxForm holds the longest destination, fallback and rules with every byte escaped.
const maxForm = 1 << 20

//go:embed templates static
var files embed.FS

// Config holds the use cases that the pages offer.
type Config struct {
	Links    *links.Service
	Catalog  *catalog.Catalog
	Stats    *stats.Service
	Clicks   *clickpages.Pages
	Transfer *transfer.Service
	Domains  *domains.Service
	Accounts *accounts.Service
}

type pages struct {
	Config
	list    dashboard.View[listing]
	totals  dashboard.View[totals]
	link    dashboard.View[linkPage]
	edit    dashboard.View[editor]
	rules   dashboard.View[*linkform.Form]
	upload  dashboard.View[importPage]
	preview dashboard.View[importPage]
	apply   dashboard.View[applyPage]
	plan    dashboard.View[applyPage]
	tags    dashboard.View[tagsPage]
}

// Mount adds the pages to a site.
func Mount(site *dashboard.Site, c Config) {
	area := site.Extend(c.Clicks.Area, files, template.FuncMap{
		"ordinal": func(i int) int { return i + 1 }, "devices": abi.DeviceNames, "device": deviceName,
		"sparkline": chart.Sparkline,
	})
	p := &pages{
		Config: c, totals: dashboard.NewView[totals](area, "totals"),
		list: dashboard.NewView[listing](area, "list"), link: dashboard.NewView[linkPage](area, "link"),
		edit: dashboard.NewView[editor](area, "edit"), rules: dashboard.NewView[*linkform.Form](area, "rules"),
		upload: dashboard.NewView[importPage](area, "upload"), preview: dashboard.NewView[importPage](area, "import"),
		apply: dashboard.NewView[applyPage](area, "apply"), plan: dashboard.NewView[applyPage](area, "plan"),
		tags: dashboard.NewView[tagsPage](area, "tag-list"),
	}
	site.Handle("GET /links", dashboard.Everyone, p.showList)
	site.Handle("GET /links/totals", dashboard.Everyone, p.showTotals)
	site.HandleForm("POST /links", dashboard.Writers, maxForm, p.create)
	site.Handle("POST /links/bulk", dashboard.Writers, dashboard.Posted(p.changeMany))
	site.HandleDownload("GET /links/export", dashboard.Everyone, p.export)
	site.Handle("GET /links/import", dashboard.Writers, p.showUpload)
	site.HandleUpload("POST /links/import", dashboard.Writers, maxUpload, p.previewImport)
	site.HandleUpload("POST /links/import/refusals", dashboard.Writers, maxUpload, p.listRefusals)
	site.HandleUpload("POST /links/import/confirm", dashboard.Writers, maxUpload, p.confirmImport)
	site.Handle("GET /links/apply", dashboard.Writers, p.showApply)
	site.HandleUpload("POST /links/apply", dashboard.Writers, maxUpload, p.previewApply)
	site.HandleUpload("POST /links/apply/confirm", dashboard.Writers, maxUpload, p.confirmApply)
	site.Handle("GET /links/tags", dashboard.Everyone, p.showTags)
	site.Handle("POST /links/tags/rename", dashboard.Writers, dashboard.Posted(p.renameTag))
	site.Handle("POST /links/tags/remove", dashboard.Writers, p.removeTag)
	site.Handle("GET /link/{code}", dashboard.Everyone, p.showLink)
	site.Handle("GET /link/{code}/qr.png", dashboard.Everyone, p.drawQR)
	site.Handle("GET /link/{code}/qr.svg", dashboard.Everyone, p.drawQR)
	site.Handle("GET /link/{code}/edit", dashboard.Writers, p.showEditor)
	site.HandleForm("POST /link/{code}/edit", dashboard.Writers, maxForm, p.save)
	site.Handle("POST /link/{code}/move", dashboard.Writers, dashboard.Posted(p.move))
	site.Handle("POST /link/{code}/delete", dashboard.Writers, p.delete)
	site.Handle("POST /link/{code}/restore", dashboard.Writers, p.restore)
}

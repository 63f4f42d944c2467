// Package unknownpages is the dashboard's page of the codes that visitors ask for in vain.
package unknownpages

import (
	"embed"

	"github.com/edgehop/edgehop/control/internal/clicks/unknown"
	"github.com/edgehop/edgehop/control/internal/dashboard"
)

const shown = 100

//go:embed templates
var files embed.FS

// Mount adds the page to a site.
func Mount(site *dashboard.Site, codes *unknown.Codes) {
	view := dashboard.NewView[[]unknown.Code](site.Area(files, nil), "unknown-codes")
	site.Handle("GET /unknown-codes", dashboard.Overseers, func(c *dashboard.Call) error {
		list, err := codes.List(c.Context(), c.Actor, shown)
		if err != nil {
			return err
		}
		return view.Page(c, "Unknown codes", list)
	})
}

package browser

import (
	"net/http"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
)

const logo = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle cx="20" cy="20" r="18" fill="#fc0"/></svg>`

func TestABrandSetInTheDashboardIsOnTheVisitorsPages(t *testing.T) {
	s := start(t)
	axe := s.loadAxe()
	b := s.setUp()
	s.create(api.NewLink{Destination: s.destination, CustomAlias: "locked", Patch: link.Patch{Password: new(password)}})
	b.open("/settings/domains")
	b.follow(`td.actions a[href^="/settings/domains/"]`)
	b.fill("[name=brandColor]", "fc0")
	b.enter("[name=brandName]", "Example Ltd")
	b.follow(`td.actions a[href^="/settings/domains/"]`)
	b.choose("[name=name]", "logo")
	b.drop("logo.svg", logo)
	b.follow(`form[action$="/files"] button`)
	b.want(http.StatusOK, "/-/logo", "image/svg+xml")
	b.audit(axe)

	await(t, "the logo", func() bool {
		b.open(s.pop + "/locked")
		return strings.Contains(b.text("main"), "Example Ltd") && eval[bool](b, `document.querySelector("header img")?.naturalWidth === 40`)
	})
	b.audit(axe)
}

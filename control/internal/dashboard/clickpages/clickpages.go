// Package clickpages is the dashboard's reports on clicks: the overview with its filters, the report on
// a link's page, and the reports that are shared with people who have no account.
package clickpages

import (
	"embed"
	"html/template"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
)

// sharedAtOnce bounds the work that people with no account can cause.
const sharedAtOnce = 2

//go:embed templates static
var files embed.FS

// Config holds the use cases that the pages offer.
type Config struct {
	Reports *reports.Service
	Shares  *shares.Service
	Catalog *catalog.Catalog
	// PublicURL is the dashboard's, or empty if that is wherever it is reached.
	PublicURL string
}

// Pages lends the report to the pages of links.
type Pages struct {
	config Config
	// Area has the template "report", which takes a *Report.
	Area      *dashboard.Area
	figures   dashboard.View[*Report]
	overview  dashboard.View[overviewPage]
	shareList dashboard.View[sharesPage]
	shareForm dashboard.View[sharePage]
	shared    dashboard.View[sharedPage]
	// sharedTurns holds a value for each shared report that is being made.
	sharedTurns chan struct{}
}

// Mount adds the pages to a site.
func Mount(site *dashboard.Site, c Config) *Pages {
	area := site.Area(files, template.FuncMap{"presets": chart.Presets, "dimensions": filterChoices, "mayShare": shares.MayShare})
	p := &Pages{
		config: c, Area: area, sharedTurns: make(chan struct{}, sharedAtOnce),
		figures:   dashboard.NewView[*Report](area, "figures"),
		overview:  dashboard.NewView[overviewPage](area, "overview"),
		shareList: dashboard.NewView[sharesPage](area, "shares"),
		shareForm: dashboard.NewView[sharePage](area, "share"),
		shared:    dashboard.NewView[sharedPage](area, "shared"),
	}
	site.Handle("GET /overview", dashboard.Everyone, p.showOverview)
	site.Handle("GET /overview/shares", dashboard.Everyone, p.listShares)
	site.Handle("GET /overview/share", dashboard.Writers, dashboard.Blank(p.showShareForm))
	site.Handle("POST /overview/share", dashboard.Writers, dashboard.Posted(p.share))
	site.Handle("POST /overview/shares/{id}/revoke", dashboard.Everyone, p.revoke)
	site.Handle("GET "+shares.Path+"{secret}", dashboard.Public, p.showShared)
	return p
}

type overviewPage struct {
	Report *Report
	// Kind is "Tag" or "Domain" on the page of one, whose name is then the Title.
	Kind, Title string
	// LinksPath lists the links that the report is about.
	LinksPath string
}

func (p *Pages) showOverview(c *dashboard.Call) error {
	report, err := p.Report(c, nil)
	if report == nil {
		return err
	}
	page := overviewPage{Report: report, Title: "Overview"}
	ofLinks := reports.Filters{}
	for d, values := range report.subject.Filters {
		if d.SelectsLinks() {
			ofLinks[d] = values
		}
	}
	for _, d := range []reports.Dimension{reports.Tag, reports.Domain} {
		if len(ofLinks) == 1 && len(ofLinks[d]) == 1 {
			page.Kind = wordsFor(d).one
			page.Title = valueName(d, ofLinks[d][0])
		}
	}
	// A list of links takes several tags, but one value of any other filter.
	listable := !slices.ContainsFunc([]reports.Dimension{reports.Domain, reports.Owner, reports.Search}, func(d reports.Dimension) bool { return len(ofLinks[d]) > 1 })
	if len(ofLinks) > 0 && listable {
		page.LinksPath = "/links?" + ofLinks.Parameters().Encode()
	}
	return p.overview.Page(c, page.Title, page)
}

// Report makes the one that a call's URL asks for, about a link or, given nil, about all that the viewer sees.
// It returns nil if the URL asked for something else than a page, and has then answered the call.
func (p *Pages) Report(c *dashboard.Call, l *link.Link) (*Report, error) {
	if c.Query("by") != "" {
		return nil, c.Redirect(addressOf(c).typed().String())
	}
	filters := reports.FiltersIn(c.R.URL.Query())
	if l != nil {
		delete(filters, reports.Domain) // which names the link
	}
	period, refusal := chart.Choose(c.Query("range"), c.Query("from"), c.Query("to"), c.Now())
	r := &Report{subject: reports.Subject{Actor: c.Actor, Link: l, Filters: filters}, period: period, address: addressOf(c)}
	if c.Refused(&r.Dates, "", refusal) {
		r.Dates.Values = c.R.URL.Query()
	}
	return p.answer(c, r)
}

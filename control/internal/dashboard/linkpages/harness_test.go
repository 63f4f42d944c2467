package linkpages_test

import (
	"html"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/dashboard/clickpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkpages"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/dashboard/sitetest"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

const markup, escaped = planetest.Markup, planetest.Escaped

type plane struct {
	*planetest.Plane
	t             *testing.T
	admin, member *sitetest.Browser
}

func start(t *testing.T) *plane {
	t.Helper()
	t.Parallel()
	return startAlone(t)
}

// startAlone is start for a test that cannot be a parallel one.
func startAlone(t *testing.T) *plane {
	t.Helper()
	p := &plane{Plane: planetest.New(t), t: t}
	p.mount(p.Site)
	p.admin, p.member = p.As(p.Admin), p.As(p.Member)
	return p
}

// mount makes a site into one more control node, which shares only the database.
func (p *plane) mount(site *sitetest.Site) {
	files := testkit.Must(transfer.Open(transfer.Config{Catalog: p.Catalog, Links: p.Links, Domains: p.Domains, Accounts: p.Accounts, Stats: p.Stats, Now: p.Now, Dir: filepath.Join(p.t.TempDir(), "uploads")}))
	clicks := clickpages.Mount(site.Site, clickpages.Config{Reports: p.Reports, Shares: p.Shares, Catalog: p.Catalog})
	linkpages.Mount(site.Site, linkpages.Config{Links: p.Links, Domains: p.Domains, Catalog: p.Catalog, Stats: p.Stats, Clicks: clicks, Transfer: files, Accounts: p.Accounts})
}

// fields makes a form of name, value, name, value.
func fields(pairs ...string) url.Values {
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Add(pair[0], pair[1])
	}
	return form
}

func (p *plane) shorten(b *sitetest.Browser, alias string, more ...string) *link.Link {
	p.t.Helper()
	b.Post("/links", fields(append(more, "url", "https://example.com/page", "alias", alias)...)).Want(http.StatusSeeOther)
	return p.stored(alias)
}

func (p *plane) stored(alias string) *link.Link {
	return testkit.Must(p.Links.Get(p.t.Context(), p.Admin, links.Ref{Code: alias}))
}

func (p *plane) count(clicks ...click.Click) {
	p.Clicks.Deliver(clicks...)
	testkit.Must(stats.NewCounter(stats.CounterConfig{Store: p.Clicks.Store, Documents: p.DB, Inbox: p.Clicks.Inbox, Now: p.Now}).Step(p.t.Context()))
}

// matches returns the first group of each match in a page, as text.
func matches(page *sitetest.Page, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page.Body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (p *plane) wantListed(page *sitetest.Page, codes ...string) {
	p.t.Helper()
	if got := matches(page.Want(http.StatusOK), `name="link" value="/([^"]*)"`); !slices.Equal(got, codes) {
		p.t.Errorf("the list has %v, want %v", got, codes)
	}
}

// untouched is what a browser would send of a page's inputs and selects.
func untouched(page *sitetest.Page) url.Values {
	form := url.Values{"status": matches(page, `<option value="(\d+)" selected`)}
	input := regexp.MustCompile(`<input( type="checkbox")?[^>]*? name="([^"]*)"(?:[^>]*? value="([^"]*)")?[^>]*?( checked)?>`)
	for _, match := range input.FindAllStringSubmatch(page.Body, -1) {
		switch name, value := match[2], html.UnescapeString(match[3]); {
		case match[1] != "" && match[4] == "":
		case match[1] != "" && value == "":
			form.Add(name, "on")
		default:
			form.Add(name, value)
		}
	}
	return form
}

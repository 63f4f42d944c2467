package linkpages

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/linkform"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

const pageSize = 25

type listing struct {
	Editor editor
	// Created is the link that has just been made.
	Created *shown
	// Filter holds the parameters of the URL. Narrowed says that there are some.
	Filter                dashboard.Form
	Narrowed              bool
	Tags, Domains, Orders []dashboard.Option
	Owners                []dashboard.Option
	Links                 []*shown
	Pages                 dashboard.Pager
	BulkPath              string
	// Selective says that an export would leave links out.
	Selective bool
	// Totals sum up all the pages of a Selective list.
	Totals totals
	// Shared is the empty form that edits the selected links.
	Shared dashboard.Form
}

// showList begins the new link with the alias and the domain that the URL names, if it does.
func (p *pages) showList(c *dashboard.Call) error {
	form := linkform.Blank(c.Zone)
	if alias := c.Query("alias"); alias != "" {
		form.Set("alias", alias)
		form.Set("domain", c.Query("on"))
	}
	return p.listBelow(c, form)
}

// listBelow shows the list, below the form that shortens.
func (p *pages) listBelow(c *dashboard.Call, form *linkform.Form) (err error) {
	page := listing{
		Filter: dashboard.Form{Values: listParameters(c)}, Domains: p.domainChoices(),
		Orders: []dashboard.Option{
			{Value: "", Label: "Newest first"}, {Value: string(catalog.Oldest), Label: "Oldest first"}, {Value: string(catalog.MostClicked), Label: "Most clicked"},
		},
	}
	page.Narrowed = len(page.Filter.Values) > 0
	page.Selective = queryOf(c, page.Filter).Narrows()
	page.BulkPath = "/links/bulk?" + page.Filter.Encode()
	if ref := c.Query("new"); ref != "" {
		if page.Created, err = p.find(c, parseRef(ref)); err != nil && problem.KindOf(err) != problem.NotFound {
			return err
		}
	}
	owners := p.Accounts.Owners(c.Actor)
	page.Owners = ownerChoices(owners, c.Query("owner"))
	page.Editor = editor{Form: form, Domains: p.openDomainChoices(c), Owners: recipientChoices(owners), Quiet: page.Narrowed || page.Created != nil || len(form.Errors) > 0}
	if page.Tags, err = p.tagChoices(c); err != nil {
		return err
	}
	if err := p.fill(c, &page); err != nil && !c.Refused(&page.Filter, "", err) {
		return err
	}
	return p.list.Page(c, "Links", page)
}

// listParameters are those that say which links are listed.
func listParameters(c *dashboard.Call) url.Values {
	kept := url.Values{}
	for _, name := range []string{"q", "tag", "domain", "owner", "sort", "deleted", "cursor", "state", "from", "to", "externalId", "set"} {
		if value := c.Query(name); value != "" {
			kept.Set(name, value)
		}
	}
	if tags := c.R.URL.Query()["tag"]; len(tags) > 1 {
		kept["tag"] = tags
	}
	return kept
}

// queryOf takes a form of listParameters.
func queryOf(c *dashboard.Call, f dashboard.Form) catalog.Query {
	q := catalog.Query{
		Text: f.Get("q"), Tags: f.Values["tag"], Domain: f.Get("domain"), Owner: f.Get("owner"), IncludeDeleted: f.Checked("deleted"),
		ExternalID: f.Get("externalId"), Set: f.Get("set"), CreatedFrom: f.Get("from"), CreatedTo: f.Get("to"), Zone: c.Zone,
		Order: catalog.Order(f.Get("sort")), Cursor: f.Get("cursor"), Limit: pageSize,
	}
	if f.Has("state") {
		q.States = []link.State{link.State(f.Get("state"))}
	}
	return q
}

// States are the choices of that filter.
func (listing) States() (choices []dashboard.Option) {
	for _, state := range catalog.States() {
		choices = append(choices, dashboard.Option{Value: string(state), Label: (&shown{State: state}).StateName()})
	}
	return choices
}

// Detailed reports whether a filter that is folded away is in use.
func (page listing) Detailed() bool {
	return slices.ContainsFunc([]string{"state", "from", "to", "externalId", "set"}, page.Filter.Has)
}

// ExportPath gives the links of this list, from its first page on, as a file.
func (page listing) ExportPath(format string) string {
	parameters := maps.Clone(page.Filter.Values)
	parameters.Del("cursor")
	parameters.Set("format", format)
	return "/links/export?" + parameters.Encode()
}

// ReportPath is that of the report on the list's links. It is empty if a report lacks one of the list's filters.
func (page listing) ReportPath() string {
	if page.Detailed() {
		return ""
	}
	return "/overview?" + reports.FiltersIn(page.Filter.Values).Parameters().Encode()
}

func (p *pages) fill(c *dashboard.Call, page *listing) error {
	f := page.Filter
	entries, next, err := p.Catalog.List(c.Context(), c.Actor, queryOf(c, f))
	if err != nil {
		return err
	}
	if page.Selective && len(entries) > 0 {
		if page.Totals, err = p.firstTotals(c, f); err != nil {
			return err
		}
	}
	ids := make([]uint64, len(entries))
	for i := range entries {
		ids[i] = entries[i].Link.ID
		page.Links = append(page.Links, show(&entries[i]))
	}
	trends, err := p.Stats.Trends(c.Context(), ids)
	for _, l := range page.Links {
		l.Trend = trends[l.ID]
	}
	if f.Has("cursor") {
		page.Pages.First = c.With("cursor", "", "new", "")
	}
	if next != "" {
		page.Pages.Next = c.With("cursor", next, "new", "")
	}
	return err
}

// tagChoices include the chosen tag as it is spelled, even if no link has it.
func (p *pages) tagChoices(c *dashboard.Call) (choices []dashboard.Option, err error) {
	inUse, _, err := p.Catalog.Tags(c.Context(), c.Actor, catalog.TagQuery{Limit: catalog.MaxTags})
	var tags []string
	for _, tag := range inUse {
		tags = append(tags, tag.Name)
	}
	if chosen := c.Query("tag"); chosen != "" {
		if at := slices.IndexFunc(tags, func(tag string) bool { return strings.EqualFold(tag, chosen) }); at >= 0 {
			tags[at] = chosen
		} else {
			tags = append(tags, chosen)
		}
	}
	for _, tag := range tags {
		choices = append(choices, dashboard.Option{Value: tag, Label: tag})
	}
	return choices, err
}

// domainChoices is empty while there is no choice.
func (p *pages) domainChoices() (choices []dashboard.Option) {
	if all := p.Domains.List(); len(all) > 1 {
		for _, d := range all {
			choices = append(choices, dashboard.Option{Value: d.Host, Label: d.Site()})
		}
	}
	return choices
}

package clickpages

import (
	"cmp"
	"maps"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
	"github.com/edgehop/edgehop/control/internal/dashboard/worldmap"
)

// A ranking has up to mostRanks rows, of which the first shownRanks show until it is unfolded.
const mostRanks, shownRanks = 50, 6

type ranking struct {
	ID, Title string
	Top, Rest []rank
}

type rank struct {
	// Site comes before the Name of a link, and Note after it.
	Name, Badge, Site, Note string
	// Path narrows the report to this row. It is empty if that is not possible.
	Path   string
	People uint64
	// Share is of all people, and Bar a percentage of the longest bar.
	Share, Bar float64
}

func (p *Pages) rank(c *dashboard.Call, r *Report) {
	if links := p.rankLinks(c, r); len(links) > 0 {
		r.Wide = append(r.Wide, r.ranking("links", "Top links", links))
	}
	for _, w := range vocabulary() {
		if !r.isWorthRanking(w.dimension) {
			continue
		}
		var ranks []rank
		for _, share := range r.Clicks.Top[w.dimension] {
			ranks = append(ranks, r.rankOf(w.dimension, share))
		}
		ranked := r.ranking(string(w.dimension), w.many, ranks)
		switch w.dimension {
		case reports.Destination:
			r.Wide = append(r.Wide, ranked)
		case reports.Country:
			r.Countries = ranked
			r.Map = mapOf(ranks)
		default:
			r.Rankings = append(r.Rankings, ranked)
		}
	}
}

// isWorthRanking is false for a dimension that tells nothing about these clicks.
func (r *Report) isWorthRanking(d reports.Dimension) bool {
	shares := r.Clicks.Top[d]
	named := slices.ContainsFunc(shares, func(s reports.Share) bool { return !isNameless(s.Name) })
	switch d {
	case reports.Referrer:
		return len(shares) > 0
	case reports.Domain:
		return len(shares) > 1
	case reports.Trigger:
		return slices.ContainsFunc(shares, func(s reports.Share) bool { return s.Name == "qr" })
	case reports.Tag:
		return named && !r.OneLink()
	case reports.Destination:
		return named && !r.hidesDestinations()
	default:
		return named
	}
}

func (r *Report) rankOf(d reports.Dimension, share reports.Share) rank {
	row := rank{Name: valueName(d, share.Name), People: share.Clicks}
	if d == reports.Country && !isNameless(share.Name) {
		row.Badge = share.Name
	}
	if !r.Shared && share.Name != reports.Other && !r.address.has(d, share.Name) {
		row.Path = r.address.with(d, share.Name).String()
	}
	return row
}

// rankLinks leads to each link's report on the same clicks. A stranger is not told where a link leads.
func (p *Pages) rankLinks(c *dashboard.Call, r *Report) (ranks []rank) {
	ofClicks := maps.Clone(r.subject.Filters)
	maps.DeleteFunc(ofClicks, func(d reports.Dimension, _ []string) bool { return d.SelectsLinks() })
	for _, ranked := range r.Clicks.Links[:min(len(r.Clicks.Links), mostRanks)] {
		l := ranked.Link
		row := rank{Site: p.config.Catalog.Outline(&l, c.Now()).Site, Name: l.Code, Note: l.Title, People: ranked.People}
		if !r.Shared {
			page := r.elsewhere(dashboard.LinkPath("", l.Code), ofClicks)
			if l.Domain != "" {
				page = page.with(reports.Domain, l.Domain)
			}
			row.Path = page.String()
			row.Note = cmp.Or(l.Title, dashboard.Glimpse(l.Destination))
		}
		ranks = append(ranks, row)
	}
	return ranks
}

func (r *Report) ranking(id, title string, ranks []rank) ranking {
	ranks = slices.Clone(ranks[:min(len(ranks), mostRanks)])
	var most uint64
	for _, row := range ranks {
		most = max(most, row.People)
	}
	for i := range ranks {
		ranks[i].Share = chart.Percent(ranks[i].People, r.Clicks.People) / 100
		ranks[i].Bar = chart.Percent(ranks[i].People, most)
	}
	fold := len(ranks)
	if fold > shownRanks+1 { // as one more takes no more room than the words that offer it
		fold = shownRanks
	}
	return ranking{ID: id, Title: title, Top: ranks[:fold], Rest: ranks[fold:]}
}

func mapOf(countries []rank) *worldmap.Map {
	m := new(worldmap.Map)
	for _, row := range countries {
		if row.Badge != "" {
			title := row.Name + ": " + dashboard.Count(int64(row.People), "click", "clicks")
			m.Countries = append(m.Countries, worldmap.Country{Code: row.Badge, Value: row.People, Title: title, Link: row.Path})
		}
	}
	return m
}

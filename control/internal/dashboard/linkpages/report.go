package linkpages

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
)

// A ranking has up to mostRanks rows, of which the first shownRanks show until it is unfolded.
const mostRanks, shownRanks = 50, 6

// topLinks is the length of the overview's ranking of links.
const topLinks = 20

// report is the clicks of the period that the URL chooses.
type report struct {
	rollup.Counts
	Preset        string
	Dates         dashboard.Form
	Unit, Average string
	Peak          chart.Point
	Plot          chart.Plot
	Rankings      []ranking
	// Imported are a link's clicks from before it came here. They have no dates, and so are in no period but all time.
	Imported uint64
}

// AllTime reports whether the period takes in the imported clicks.
func (r *report) AllTime() bool { return r.Preset == chart.AllTime }

// Total is the period's clicks by people.
func (r *report) Total() uint64 {
	if r.AllTime() {
		return r.People + r.Imported
	}
	return r.People
}

type ranking struct {
	Title     string
	Wide      bool
	Top, Rest []rank
}

type rank struct {
	Name, Badge string
	Link        *shown
	People      uint64
	// Share is of all people, and Bar a percentage of the longest bar.
	Share, Bar float64
}

// newReport shows the default period if the chosen one is refused.
func newReport(c *dashboard.Call, ask func(reports.Query) (*reports.Report, error)) (*report, error) {
	period, refusal := chart.Choose(c.Query("range"), c.Query("from"), c.Query("to"), c.Now())
	clicks, err := ask(reports.Query{Query: period.Query(mostRanks), Detail: reports.NoDetail})
	if err != nil {
		return nil, err
	}
	points, unit := period.Points(&clicks.Timeline)
	covered := period.Covered(&clicks.Timeline)
	r := &report{
		Counts: clicks.Counts, Preset: period.Preset, Unit: unit, Plot: chart.New(points),
		Dates: dashboard.Form{Values: url.Values{"from": {covered.From.Format(time.DateOnly)}, "to": {covered.To.Format(time.DateOnly)}}},
	}
	if c.Refused(&r.Dates, "", refusal) {
		r.Dates.Values = c.R.URL.Query()
	}
	for _, point := range points {
		if point.People > r.Peak.People {
			r.Peak = point
		}
	}
	average := float64(r.People) / float64(len(points))
	digits := "#,###."
	if average < 10 {
		digits += "#"
	}
	r.Average = humanize.FormatFloat(digits, average)
	r.rankAll(clicks)
	return r, nil
}

func (r *report) rankAll(clicks *reports.Report) {
	for _, d := range []struct {
		title string
		reports.Dimension
	}{
		{"Rule and split results", reports.Destination}, {"Countries", reports.Country}, {"Referrers", reports.Referrer}, {"PoPs", reports.PoP},
		{"Devices", reports.Device}, {"Systems", reports.OS}, {"Browsers", reports.Browser},
	} {
		var ranks []rank
		for _, share := range clicks.Top[d.Dimension] {
			ranks = append(ranks, rankOf(d.Dimension, share))
		}
		if len(ranks) > 0 {
			r.Rankings = append(r.Rankings, r.ranking(d.title, d.Dimension == reports.Destination, ranks))
		}
	}
}

func rankOf(d reports.Dimension, share reports.Share) rank {
	r := rank{Name: share.Name, People: share.Clicks}
	switch {
	case r.Name == reports.Direct, r.Name == reports.Unknown, r.Name == reports.Other:
		r.Name = dashboard.Capital(r.Name[1 : len(r.Name)-1])
	case d == reports.Country:
		r.Badge = r.Name
		r.Name = countryName(r.Name)
	case d == reports.Destination:
		r.Name = strings.TrimPrefix(r.Name, "https://")
	case d == reports.Device:
		r.Name = deviceName(r.Name)
	}
	return r
}

func (r *report) ranking(title string, wide bool, ranks []rank) ranking {
	var most uint64
	for _, row := range ranks {
		most = max(most, row.People)
	}
	for i := range ranks {
		ranks[i].Share = chart.Percent(ranks[i].People, r.People) / 100
		ranks[i].Bar = chart.Percent(ranks[i].People, most)
	}
	fold := len(ranks)
	if fold > shownRanks+1 { // as one more takes no more room than the words that offer it
		fold = shownRanks
	}
	return ranking{Title: title, Wide: wide, Top: ranks[:fold], Rest: ranks[fold:]}
}

type overviewPage struct {
	Report  *report
	Dropped uint64
}

func (p *pages) showOverview(c *dashboard.Call) error {
	var overview *reports.Report
	r, err := newReport(c, func(q reports.Query) (_ *reports.Report, err error) {
		q.Top = topLinks
		if overview, err = p.Reports.Overview(c.Context(), c.Actor, q); err != nil {
			return nil, err
		}
		return overview, nil
	})
	if err != nil {
		return err
	}
	var ranks []rank
	for _, l := range overview.Links {
		ranks = append(ranks, rank{Link: show(new(p.Catalog.Outline(&l.Link, c.Now()))), People: l.People})
	}
	if len(ranks) > 0 {
		r.Rankings = slices.Insert(r.Rankings, 0, r.ranking("Top links", true, ranks))
	}
	return p.overview.Page(c, "Overview", overviewPage{Report: r, Dropped: overview.Dropped})
}

package clickpages

import (
	"fmt"
	"io"
	"math"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
	"github.com/edgehop/edgehop/control/internal/dashboard/worldmap"
)

const (
	// askedRanks is enough for every country on the map.
	askedRanks = 250
	// mostPercent is the growth past which a percentage says little.
	mostPercent = 1000
)

// Report is a slice of the clicks, as its templates want it.
type Report struct {
	subject reports.Subject
	period  chart.Period
	address address
	// Shared says that the viewer has no account, and cannot change the report.
	Shared bool

	// Dates is the form of the period, and has any refusal. Clicks is nil if the report itself was refused.
	Dates  dashboard.Form
	Clicks *reports.Report

	Unit, Average string
	Peak          chart.Point
	Plot          chart.Plot
	// Wide rankings take a row each. Countries stands beside the Map, if any is known.
	Wide, Rankings []ranking
	Countries      ranking
	Map            *worldmap.Map
	Splits         []split
}

// answer fills in a report, and returns it unless the call asks for its CSV or its live figures.
func (p *Pages) answer(c *dashboard.Call, r *Report) (*Report, error) {
	if c.Query("format") == "csv" && len(r.Dates.Errors) == 0 {
		return nil, p.sendCSV(c, r)
	}
	clicks, minutes, err := p.read(c, r, askedRanks)
	if err != nil && (c.Live() || r.Shared || !c.Refused(&r.Dates, "", err)) {
		return nil, err
	}
	if err == nil {
		r.Clicks = clicks
		r.draw(minutes)
		p.rank(c, r)
		if err := p.compareSides(c, r); err != nil {
			return nil, err
		}
	}
	if c.Live() {
		return nil, p.figures.Fragment(c, r)
	}
	if r.Dates.Values == nil {
		covered := r.period
		if r.Clicks != nil {
			covered = covered.Covered(&r.Clicks.Timeline)
		}
		r.Dates.Values = url.Values{"from": {covered.From.Format(time.DateOnly)}, "to": {covered.To.Format(time.DateOnly)}}
	}
	return r, nil
}

// read has minutes only for a live report.
func (p *Pages) read(c *dashboard.Call, r *Report, top int) (clicks *reports.Report, minutes []stats.Point, err error) {
	if r.Live() {
		return p.config.Reports.Live(c.Context(), r.subject, c.Zone, top)
	}
	detail := reports.AutoDetail
	if c.Query("detail") == string(reports.FullDetail) && !r.Shared {
		detail = reports.FullDetail
	}
	clicks, err = p.config.Reports.On(c.Context(), r.subject, r.period.Query(top), detail)
	return clicks, nil, err
}

func (p *Pages) sendCSV(c *dashboard.Call, r *Report) error {
	clicks, _, err := p.read(c, r, reports.MaxTop)
	if err != nil {
		return err
	}
	if r.hidesDestinations() {
		delete(clicks.Top, reports.Destination)
	}
	name := "clicks-" + c.Now().Format(time.DateOnly) + ".csv"
	c.Offer(name, "text/csv; charset=utf-8")
	_, _ = io.WriteString(c.W, dashboard.ByteOrderMark) // a failure shows at the next write
	if err := p.config.Reports.WriteCSV(c.W, clicks); err != nil {
		c.Abort(err)
	}
	return nil
}

// hidesDestinations keeps from strangers where a link leads that a visit would not tell them.
func (r *Report) hidesDestinations() bool {
	l := r.subject.Link
	return r.Shared && l != nil && (l.PasswordHash != "" || l.MaxVisits > 0 || l.StartsAt.After(r.period.Now()))
}

func (r *Report) draw(minutes []stats.Point) {
	points, unit := chart.Minutes(minutes), "minute"
	if !r.Live() {
		points, unit = r.period.Points(&r.Clicks.Timeline)
	}
	r.Unit = unit
	r.Plot = chart.New(points)
	for _, point := range points {
		if point.People > r.Peak.People {
			r.Peak = point
		}
	}
	average := float64(r.Clicks.People) / float64(len(points))
	digits := "#,###."
	if average < 10 {
		digits += "#"
	}
	r.Average = humanize.FormatFloat(digits, average)
}

// Preset names the period, or is empty for a range of dates.
func (r *Report) Preset() string { return r.period.Preset }

// Live reports whether the period is the last half hour.
func (r *Report) Live() bool { return r.period.Preset == chart.Live }

// AllTime reports whether the period takes in the imported clicks.
func (r *Report) AllTime() bool { return r.period.Preset == chart.AllTime }

// OneLink reports whether that is what it is about.
func (r *Report) OneLink() bool { return r.subject.Link != nil }

// Imported are a link's clicks from before it came here. They have no dates or details, and so are in no slice.
func (r *Report) Imported() uint64 {
	if !r.OneLink() || len(r.subject.Filters) > 0 {
		return 0
	}
	return r.subject.Link.ImportedClicks
}

// Total is the period's clicks by people.
func (r *Report) Total() uint64 {
	if r.AllTime() {
		return r.Clicks.People + r.Imported()
	}
	return r.Clicks.People
}

// Visitors is a dash if they are not known.
func (r *Report) Visitors() string {
	if r.Clicks.Visitors == nil {
		return "—"
	}
	return humanize.Comma(int64(*r.Clicks.Visitors))
}

// ClicksChange compares the clicks with those of the period before. It is empty if there is none.
func (r *Report) ClicksChange() string {
	if r.Clicks.Previous == nil {
		return ""
	}
	return change(r.Clicks.Previous.People, r.Clicks.People)
}

// VisitorsChange is ClicksChange for visitors.
func (r *Report) VisitorsChange() string {
	before := r.Clicks.Previous
	if before == nil || before.Visitors == nil || r.Clicks.Visitors == nil {
		return ""
	}
	return change(*before.Visitors, *r.Clicks.Visitors)
}

func change(before, now uint64) string {
	percent, ok := reports.Change(before, now)
	switch {
	case before == 0 && now == 0:
		return ""
	case before == now:
		return "As in the period before"
	case !ok:
		return "None in the period before"
	case percent >= mostPercent:
		return "Up from " + humanize.Comma(int64(before))
	case percent > 0:
		return fmt.Sprintf("Up %.1f%% from %s", percent, humanize.Comma(int64(before)))
	default:
		return fmt.Sprintf("Down %.1f%% from %s", math.Abs(percent), humanize.Comma(int64(before)))
	}
}

// Chip is a filter that is in force.
type Chip struct{ Dimension, Name, RemovePath string }

// Chips are the report's filters.
func (r *Report) Chips() []Chip { return chipsOf(r.subject.Filters, r.address) }

func chipsOf(filters reports.Filters, page address) (chips []Chip) {
	for _, w := range vocabulary() {
		for _, value := range filters[w.dimension] {
			chips = append(chips, Chip{Dimension: w.one, Name: valueName(w.dimension, value), RemovePath: page.without(w.dimension, value).String()})
		}
	}
	return chips
}

// Path is the report's own.
func (r *Report) Path() string { return r.address.String() }

// ClearPath is that of the same report with no filters.
func (r *Report) ClearPath() string {
	cleared := r.address
	for d := range r.subject.Filters {
		cleared = cleared.set(string(d))
	}
	return cleared.String()
}

// CSVPath gives the report as a file.
func (r *Report) CSVPath() string { return r.address.set("format", "csv").String() }

// FullPath asks for the detail that was left out. It is empty if none was.
func (r *Report) FullPath() string {
	if r.Shared || r.Clicks.Visitors != nil {
		return ""
	}
	return r.address.set("detail", string(reports.FullDetail)).String()
}

// SharePath is that of the form that shares the report.
func (r *Report) SharePath() string {
	return r.elsewhere("/overview/share", r.subject.Filters).String()
}

// elsewhere has another page show the same period, with some filters.
func (r *Report) elsewhere(path string, filters reports.Filters) address {
	a := address{path: path, query: filters.Parameters()}
	for _, name := range []string{"range", "from", "to"} {
		a = a.set(name, r.address.query[name]...)
	}
	if l := r.subject.Link; l != nil {
		a = a.set("link", l.Domain+"/"+l.Code)
	}
	return a
}

// Kept are the hidden fields of a form that sets some parameters, and keeps the others.
func (r *Report) Kept(sets ...string) []dashboard.Option { return r.address.hidden(sets...) }

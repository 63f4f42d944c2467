package chart

import (
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links/wallclock"
	"github.com/edgehop/edgehop/control/internal/problem"
)

const (
	day = 24 * time.Hour
	// Up to so many days are drawn by the hour, and up to so many by the day.
	mostHourly, mostDaily = 3, 400
)

// Preset is a period that is chosen by name.
type Preset struct {
	// Label is for its button, and Phrase for where it stands alone.
	Name, Label, Phrase string
	days                int
}

// The names of the presets that are not a number of days.
const (
	Live    = "live"
	lastDay = "24h"
	AllTime = "all"
)

// Presets are in the order in which they are offered.
func Presets() []Preset {
	return []Preset{
		{Live, "Live", "Last 30 minutes", 1},
		{lastDay, "24 hours", "Last 24 hours", 1},
		{"7d", "7 days", "Last 7 days", 7},
		{"30d", "30 days", "Last 30 days", 30},
		{"90d", "90 days", "Last 90 days", 90},
		{AllTime, "All time", "All time", 0},
	}
}

// Period is what a chart covers.
type Period struct {
	// Preset is "" for a range of dates.
	Preset string
	// From and To are dates, as midnight in UTC. Both are included.
	From, To time.Time
	now      time.Time
}

// Choose reads a preset's name, or else two dates. The default is 30 days. now is in the viewer's zone.
func Choose(preset, from, to string, now time.Time) (Period, error) {
	today := dateOf(now)
	p := Period{Preset: "30d", From: today.AddDate(0, 0, -29), To: today, now: now}
	for _, known := range Presets() {
		if known.Name == preset {
			p.Preset = preset
			p.From = today.AddDate(0, 0, 1-known.days)
			return p, nil
		}
	}
	if from == "" && to == "" {
		return p, nil
	}
	first, fromErr := time.Parse(time.DateOnly, from)
	last, toErr := time.Parse(time.DateOnly, to)
	switch {
	case fromErr != nil || toErr != nil || first.Year() < 2000:
		return p, problem.New(problem.InvalidRequest, "a range takes two dates, from the year 2000 on")
	case first.After(last):
		return p, problem.New(problem.InvalidRequest, "the range ends before it begins")
	case first.After(today):
		return p, problem.New(problem.InvalidRequest, "the range is in the future")
	case last.Before(today):
		p.To = last
	}
	p.Preset = ""
	p.From = first
	return p, nil
}

// Now is when the period was chosen.
func (p Period) Now() time.Time { return p.now }

// Minutes are the points of a live report.
func Minutes(minutes []stats.Point) (points []Point) {
	for _, minute := range minutes {
		points = append(points, Point{Label: minute.Start.Format("15:04"), Tick: minute.Start.Format("15:04"), Counts: minute.Counts})
	}
	return points
}

func dateOf(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

func (p Period) days() int { return int(p.To.Sub(p.From)/day) + 1 }

func (p Period) hourly() bool { return p.Preset != AllTime && p.days() <= mostHourly }

// start is that of the first hour.
func (p Period) start() time.Time {
	if p.Preset == lastDay {
		intoHour := time.Duration(p.now.Minute()) * time.Minute
		return p.now.Truncate(time.Minute).Add(-intoHour - 23*time.Hour)
	}
	return wallclock.In(p.From, p.now.Location())
}

// Query asks for the period's report, with ranked lists of a length.
func (p Period) Query(top int) stats.Query {
	q := stats.Query{From: p.From.Format(time.DateOnly), To: p.To.Format(time.DateOnly), Zone: p.now.Location().String(), Hourly: p.hourly(), Top: top}
	switch p.Preset {
	case lastDay:
		q.From = p.start().Format(time.RFC3339)
	case AllTime:
		q.From = ""
	}
	return q
}

// Covered returns the dates that the period's report is drawn over. All time is at least a week.
func (p Period) Covered(r *stats.Timeline) Period {
	switch p.Preset {
	case lastDay:
		p.From = dateOf(p.start())
	case AllTime:
		p.From = p.To.AddDate(0, 0, -6)
		if dateOf(r.From).Before(p.From) {
			p.From = dateOf(r.From)
		}
	}
	return p
}

// Points spreads a report over the whole period, also the part before there was anything to click.
// It names their unit too.
func (p Period) Points(r *stats.Timeline) (points []Point, unit string) {
	p = p.Covered(r)
	if p.hourly() {
		return p.hours(r), "hour"
	}
	counts := map[time.Time]rollup.Counts{}
	for _, d := range r.Days {
		counts[dateOf(d.Start)] = d.Counts
	}
	unit = "day"
	label := "Mon 2 Jan 2006"
	tick := "2 Jan"
	if p.days() > mostDaily {
		unit = "month"
		label = "January 2006"
		tick = "Jan 2006"
	}
	for date := p.From; !date.After(p.To); date = date.Add(day) {
		if len(points) == 0 || unit == "day" || date.Day() == 1 {
			points = append(points, Point{Label: date.Format(label), Tick: date.Format(tick)})
		}
		points[len(points)-1].Add(counts[date])
	}
	return points, unit
}

func (p Period) hours(r *stats.Timeline) (points []Point) {
	tick := "15:04"
	if p.Preset != lastDay && p.days() > 1 {
		tick = "Mon 15:04"
	}
	counted := r.Hours
	for at := p.start(); !at.After(p.now) && !dateOf(at).After(p.To); at = at.Add(time.Hour) {
		point := Point{Label: at.Format("Mon 2 Jan, 15:04"), Tick: at.Format(tick)}
		for ; len(counted) > 0 && counted[0].Start.Before(at.Add(time.Hour)); counted = counted[1:] {
			point.Add(counted[0].Counts)
		}
		points = append(points, point)
	}
	return points
}

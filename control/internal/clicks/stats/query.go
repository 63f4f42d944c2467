package stats

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // so that zones work on a machine with no tables of its own

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/program"
)

// Query asks for a report, in the words of whoever typed it.
type Query struct {
	// From and To are each a date, an RFC 3339 time, or a duration before now. A
	// date is in Zone, and To includes its date. Empty is no bound.
	From, To string
	// Zone is an IANA name. Empty is UTC.
	Zone   string
	Hourly bool
	// Top is the length of each ranked list.
	Top int
}

// Window is what a Query means.
type Window struct {
	rollup.Span
	Zone   *time.Location
	Hourly bool
	// byDate says that the query's start was a date.
	byDate bool
}

// Bounds returns the times that a query begins and ends at. Either is zero if there is no such bound.
func (q Query) Bounds(now time.Time) (from, to time.Time, err error) {
	zone, err := q.zone()
	if err != nil {
		return from, to, err
	}
	if from, err = parseBound("from", q.From, false, zone, now); err != nil {
		return from, to, err
	}
	if to, err = parseBound("to", q.To, true, zone, now); err != nil {
		return from, to, err
	}
	switch {
	case rollup.QuarterAt(from.UnixMilli()).Start().After(now):
		err = problem.New(problem.InvalidRequest, "from (%.60s) is in the future", q.From)
	case q.To != "" && to.UnixMilli() <= 0:
		err = problem.New(problem.InvalidRequest, "to (%.60s) is before 1970", q.To)
	case q.To != "" && from.After(to):
		err = q.errOrder()
	}
	return from, to, err
}

func (q Query) errOrder() error {
	return problem.New(problem.InvalidRequest, "from (%.60s) must be before to (%.60s)", q.From, q.To)
}

func (q Query) zone() (*time.Location, error) {
	zone, err := time.LoadLocation(strings.ReplaceAll(cmp.Or(q.Zone, "UTC"), " ", "+"))
	if err != nil || zone == time.Local {
		return nil, problem.New(problem.InvalidRequest, "tz: %.60q is not an IANA time zone, such as Europe/Lisbon or UTC", q.Zone)
	}
	return zone, nil
}

// Window widens the query's times to whole quarters of an hour, and ends no later than the present one.
func (q Query) Window(now time.Time) (Window, error) {
	from, to, err := q.Bounds(now)
	if err != nil {
		return Window{}, err
	}
	w := Window{Hourly: q.Hourly}
	w.Zone, _ = q.zone() // Bounds has checked it
	_, notDate := time.Parse(time.DateOnly, q.From)
	w.byDate = notDate == nil
	w.From = rollup.QuarterAt(from.UnixMilli())
	w.To = rollup.QuarterAt(now.UnixMilli()) + 1
	if q.To != "" {
		w.To = min(w.To, rollup.QuarterAt(to.UnixMilli()-1)+1)
	}
	if w.From >= w.To {
		return w, q.errOrder()
	}
	return w, nil
}

// Since returns the part of w that is not before a quarter.
func (w Window) Since(first rollup.Quarter) Window {
	w.From = max(w.From, first)
	w.To = max(w.From, w.To)
	return w
}

// Previous returns the period before w. Dates are compared with as many dates before them, of
// which the last counts only up to the time of day at which w ends. So this morning meets yesterday morning.
func (w Window) Previous() Window {
	before := Window{Span: rollup.Span{From: max(2*w.From-w.To, 0), To: w.From}, Zone: w.Zone}
	if !w.byDate {
		return before
	}
	first := localDate(w.From.Start().In(w.Zone))
	last := localDate((w.To - 1).Start().In(w.Zone))
	dayBefore := first.AddDate(0, 0, -1)
	before.From = firstQuarterOf(dayBefore.Add(-last.Sub(first)), w.Zone)
	if w.To < firstQuarterOf(last.AddDate(0, 0, 1), w.Zone) {
		intoLast := w.To - firstQuarterOf(last, w.Zone)
		before.To = min(before.To, firstQuarterOf(dayBefore, w.Zone)+intoLast)
	}
	return before
}

// parseBound gives the zero time for no text.
func parseBound(name, text string, end bool, zone *time.Location, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		if end {
			date = date.AddDate(0, 0, 1)
		}
		return firstQuarterOf(date, zone).Start(), nil
	}
	// A "+" that was not escaped in a query arrives as a space.
	at, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	if ago := new(program.Duration); err != nil && ago.UnmarshalText([]byte(text)) == nil {
		return now.Add(-time.Duration(*ago)), nil
	}
	if err != nil {
		return at, problem.New(problem.InvalidRequest, "%s: %.60q is not a date (2030-01-31), a time (2030-01-31T12:00:00Z) or a duration (7d)", name, text)
	}
	return at, nil
}

// firstQuarterOf finds where a date begins in a zone. It searches, because where
// the clocks change at midnight there is no such time, or there are two.
func firstQuarterOf(date time.Time, zone *time.Location) rollup.Quarter {
	const widestOffset = 15 * time.Hour
	quarter := rollup.QuarterAt(date.Add(-widestOffset).UnixMilli())
	for localDate(quarter.Start().In(zone)).Before(date) {
		quarter++
	}
	return quarter
}

// localDate is the date that t shows, as midnight in UTC.
func localDate(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second).Truncate(24 * time.Hour)
}

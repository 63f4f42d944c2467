package reports

import (
	"context"
	"errors"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/problem"
)

const (
	// runnersUp are recounted beside the top links, in case one has more clicks in the periods that it did not lead.
	runnersUp = 10

	detailNames = "Unique visitors, UTM values, triggers, regions, cities and apps"
	noteTime    = "2006-01-02 15:04 MST"
)

// fromArchive makes a report of a scan alone.
func (q *question) fromArchive(ctx context.Context, found *scan.Result) (*Report, error) {
	if len(found.Series) > 0 {
		q.window = q.asked.Since(min(q.first, found.Series[0].Quarter)) // the counter may not have seen it yet
	}
	timeline, err := stats.NewTimeline(q.window)
	if err != nil {
		return nil, err
	}
	for _, point := range found.Series {
		timeline.AddQuarter(point.Quarter, point.Counts)
	}
	r := &Report{Timeline: *timeline, Top: map[Dimension][]Share{}, DataFrom: q.inZone(q.wholeSince(found))}
	if !r.DataFrom.IsZero() {
		r.note("Only clicks from %s on are all counted here, as the archive cannot answer this for earlier ones.", r.DataFrom.Format(noteTime))
	}
	q.addDetail(r, found)
	for _, c := range columns() {
		q.rankColumn(r, c, found.By[c.archived], found.People)
	}
	if err := q.rankLinks(ctx, r, found.Links); err != nil {
		return nil, err
	}
	if q.link == nil {
		r.Top[Domain] = q.rankDomains(found.By[scan.Domain], found.People)
	}
	if q.compares && r.DataFrom.IsZero() {
		return r, q.compare(ctx, r)
	}
	return r, nil
}

// wholeSince is zero if a scan has all of the choice's clicks. A filter cannot find those that were archived without its dimension.
func (q *question) wholeSince(found *scan.Result) time.Time {
	for _, c := range columns() {
		if c.rolledUp == notRolledUp && len(q.clicks[c.archived]) > 0 {
			return later(found.Since, found.DetailSince)
		}
	}
	return found.Since
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (q *question) inZone(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return t.In(q.asked.Zone)
}

// fromRollups makes a report of sums, with the detail of a scan if there is one. scanErr is why there is not, if one was wanted.
func (q *question) fromRollups(ctx context.Context, sums *stats.Sums, found *scan.Result, scanErr error) (*Report, error) {
	r := &Report{Timeline: *sums.Timeline, Top: map[Dimension][]Share{}}
	for _, c := range columns() {
		if c.rolledUp != notRolledUp {
			q.rankColumn(r, c, sums.By[c.rolledUp], sums.People)
		} else if found != nil {
			q.rankColumn(r, c, found.By[c.archived], found.People)
		}
	}
	if found != nil {
		q.addDetail(r, found)
	} else if scanErr != nil {
		r.note("%s are left out, as %s.", detailNames, q.whyNoDetail(ctx, scanErr))
	}
	counts, err := q.countLinks(ctx, sums, found)
	if err != nil {
		return nil, err
	}
	if err := q.rankLinks(ctx, r, counts); err != nil {
		return nil, err
	}
	if q.compares {
		return r, q.compare(ctx, r)
	}
	return r, nil
}

func (q *question) addDetail(r *Report, found *scan.Result) {
	r.Visitors = &found.Visitors
	r.DetailFrom = q.inZone(later(found.Since, found.DetailSince))
	if r.DetailFrom.After(r.DataFrom) {
		r.note("%s are known only from %s on.", detailNames, r.DetailFrom.Format(noteTime))
	}
}

func (q *question) whyNoDetail(ctx context.Context, err error) string {
	switch {
	case errors.Is(err, errNoArchive):
		return "the server keeps no archive of clicks"
	case errors.Is(err, errBusy):
		return "the archive of clicks is busy"
	case problem.KindOf(err) == problem.TooBroad:
		return "they would take long to read: narrow the report, or ask for its full detail"
	}
	if ctx.Err() == nil {
		q.config.Log.Error("a report lacks its detail", "error", err)
	}
	return "the archive of clicks could not be read"
}

// countLinks returns the clicks of as many links as it can. A scan knows them all, if it has the clicks that the
// rollups have. A group knows only its leaders, and the first of those are counted again exactly.
func (q *question) countLinks(ctx context.Context, sums *stats.Sums, found *scan.Result) (map[uint64]rollup.Counts, error) {
	if len(sums.Leaders) == 0 || q.top == 0 {
		return sums.Links, nil
	}
	if found != nil && found.Counts == sums.Counts {
		return found.Links, nil
	}
	counts := map[uint64]rollup.Counts{}
	for id, people := range sums.Leaders {
		counts[id] = rollup.Counts{People: people}
	}
	for _, id := range sums.Leading(q.top + runnersUp) {
		exact, err := q.config.Stats.Count(ctx, id, q.window.Span)
		if err != nil {
			return nil, err
		}
		counts[id] = exact
	}
	return counts, nil
}

// compare adds the period before, if that can be counted whole.
func (q *question) compare(ctx context.Context, r *Report) error {
	w := q.asked.Previous()
	before := &Previous{From: w.From.Start().In(w.Zone), To: w.To.Start().In(w.Zone)}
	wantsVisitors := r.Visitors != nil && r.DetailFrom.IsZero()
	byRollups := len(q.clicks) == 0 && q.noRollups == nil
	var found *scan.Result
	if w.To <= q.first {
		found = new(scan.Result)
	} else if wantsVisitors || !byRollups {
		briefly, cancel := context.WithTimeout(ctx, autoWait)
		defer cancel()
		found, _ = q.scan(briefly, w, maxLinks, true) // the report stands without it
	}
	switch {
	case found != nil && q.wholeSince(found).IsZero():
		before.Counts = found.Counts
		if wantsVisitors && found.DetailSince.IsZero() {
			before.Visitors = &found.Visitors
		}
	case byRollups:
		for subject, total := range q.subjects {
			counts, err := q.config.Stats.Count(ctx, subject, w.Since(total.First).Span)
			if err != nil {
				return err
			}
			before.Add(counts)
		}
	default:
		r.note("There is no comparison, as the archive cannot give the whole of the period before.")
		return nil
	}
	r.Previous = before
	return nil
}

package stats

import (
	"context"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// Point is the clicks of one day or one hour.
type Point struct {
	// Start is in the report's zone. For a day it stands for its date.
	Start time.Time
	rollup.Counts
}

// series groups the quarters of a span by the days or hours of a zone.
type series struct {
	from   rollup.Quarter
	points []Point
	index  []int32 // into points, for each quarter
}

// newSeries has a point for each bucket in the window. bucket names the one that a local time is in.
func newSeries(s Window, bucket func(time.Time) time.Time) *series {
	out := &series{from: s.From, points: []Point{}, index: make([]int32, s.To-s.From)}
	for i := range out.index {
		start := bucket((s.From + rollup.Quarter(i)).Start().In(s.Zone))
		if len(out.points) == 0 || start.After(out.points[len(out.points)-1].Start) {
			out.points = append(out.points, Point{Start: start})
		}
		out.index[i] = int32(len(out.points) - 1)
	}
	return out
}

// localHour goes by the zone's own minutes, as Asia/Kolkata's hours begin at half past UTC's.
// Where the clocks change by half an hour, the short hour begins at the change.
func localHour(t time.Time) time.Time {
	start := t.Add(-time.Duration(t.Minute()) * time.Minute)
	if changed, _ := t.ZoneBounds(); changed.After(start) {
		return changed
	}
	return start
}

// add does nothing to a nil series.
func (s *series) add(q rollup.Quarter, c rollup.Counts) {
	if s != nil {
		s.points[s.index[q-s.from]].Add(c)
	}
}

// maxHours is the longest hourly series: 416 days.
const maxHours = 10_000

// Timeline is the clicks from From until To, in all and by the days and hours of a zone.
type Timeline struct {
	From, To time.Time
	rollup.Counts
	// Hours is nil unless it was asked for.
	Days, Hours []Point

	days, hours *series
}

// NewTimeline has no clicks yet.
func NewTimeline(w Window) (*Timeline, error) {
	t := &Timeline{From: w.From.Start().In(w.Zone), To: w.To.Start().In(w.Zone), days: newSeries(w, localDate)}
	t.Days = t.days.points
	if !w.Hourly {
		return t, nil
	}
	if hours := (w.To - w.From) / 4; hours > maxHours {
		return nil, problem.New(problem.InvalidRequest, "that is %d hours, and an hourly series has at most %d: set from", hours, maxHours)
	}
	t.hours = newSeries(w, localHour)
	t.Hours = t.hours.points
	return t, nil
}

// AddQuarter counts the clicks of a quarter of an hour, which must be in the timeline's window.
func (t *Timeline) AddQuarter(q rollup.Quarter, c rollup.Counts) {
	t.Add(c)
	t.days.add(q, c)
	t.hours.add(q, c)
}

// TrendDays is the length of a trend.
const TrendDays = 14

// Trends has, for each of these links that was clicked lately, its people on each UTC day up to today.
// It is one read, which takes none of the rollups' detail.
func (s *Service) Trends(ctx context.Context, links []uint64) (map[uint64][]uint64, error) {
	today := rollup.QuarterAt(s.now().UnixMilli()).Period().Day
	trends, err := s.store.Daily(ctx, links, today-TrendDays+1, TrendDays)
	if err != nil {
		return nil, fmt.Errorf("read links' recent days: %w", err)
	}
	return trends, nil
}

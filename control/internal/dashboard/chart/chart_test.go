package chart_test

import (
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/dashboard/chart"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAPlotEndsOnARoundNumberAboveItsPeak(t *testing.T) {
	plot := chart.New([]chart.Point{{}, {Counts: rollup.Counts{People: 3000, Bots: 5100}}, {Counts: rollup.Counts{People: 1500}}})
	testkit.Equal(t, plot.Grid, []chart.Mark{{100, "0"}, {75, "1.5k"}, {50, "3k"}, {25, "4.5k"}, {0, "6k"}})
	testkit.Equal(t, plot.People, "0,100 50,50 100,75")
	testkit.Equal(t, chart.New([]chart.Point{{}}).People, "0,100 100,100")
}

func TestEveryPeriodDrawsEachClickOnceInTheViewersZone(t *testing.T) {
	clicked := time.Date(2024, time.March, 21, 2, 0, 0, 0, time.UTC)
	now := func() time.Time { return clicked.Add(10 * time.Hour) }
	quarter := rollup.QuarterAt(clicked.UnixMilli())

	for _, c := range []struct {
		zone, preset, from, to string
		points                 int
		label                  string
	}{
		{"America/New_York", "", "", "", 30, "Wed 20 Mar 2024"},
		{"Asia/Tokyo", "7d", "", "", 7, "Thu 21 Mar 2024"},
		{"Asia/Kolkata", "24h", "", "", 24, "Thu 21 Mar, 07:00"},
		{"America/New_York", "", "2024-03-20", "2024-03-20", 24, "Wed 20 Mar, 22:00"},
		{"UTC", "all", "", "", 7, "Thu 21 Mar 2024"},
		{"UTC", "", "2022-01-15", "2030-01-01", 27, "March 2024"},
	} {
		zone, err := time.LoadLocation(c.zone)
		testkit.OK(t, err)
		period, err := chart.Choose(c.preset, c.from, c.to, now().In(zone))
		testkit.OK(t, err)
		window, err := period.Query(1).Window(now())
		testkit.OK(t, err)
		report, err := stats.NewTimeline(window.Since(quarter))
		testkit.OK(t, err)
		report.AddQuarter(quarter, rollup.Counts{People: 1})
		points, _ := period.Points(report)
		drawn := map[string]uint64{}
		for _, p := range points {
			if p.People > 0 {
				drawn[p.Label] += p.People
			}
		}
		testkit.Equal(t, len(points), c.points)
		testkit.Equal(t, drawn, map[string]uint64{c.label: 1})
	}
}

func TestAnImpossibleRangeIsRefused(t *testing.T) {
	now := time.Date(2024, time.March, 21, 12, 0, 0, 0, time.UTC)
	for _, dates := range [][2]string{{"2024-03-02", "2024-03-01"}, {"2024-03-22", "2024-03-23"}, {"soon", "2024-03-01"}, {"0001-01-01", "2024-03-01"}} {
		_, err := chart.Choose("", dates[0], dates[1], now)
		testkit.Equal(t, problem.KindOf(err), problem.InvalidRequest)
	}
}

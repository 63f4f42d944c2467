package stats_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/property"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestReportsEqualANaiveCountInEveryZone(t *testing.T) {
	// Each case reads a database, so there are few for each zone unless -rapid.checks asks for more.
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		testkit.OK(t, checks.Value.Set("20"))
		t.Cleanup(func() { testkit.OK(t, checks.Value.Set(checks.DefValue)) })
	}
	for name, around := range map[string][]time.Time{
		"Asia/Kolkata": {day(2024, 3, 21)}, "Asia/Kathmandu": {day(2024, 3, 21)}, "Pacific/Kiritimati": {day(2024, 1, 1)},
		"America/New_York":    {day(2024, 3, 10), day(2024, 11, 3)},
		"America/Sao_Paulo":   {day(2017, 2, 19), day(2017, 10, 15)},
		"Australia/Lord_Howe": {day(2024, 4, 7), day(2024, 10, 6)},
	} {
		zone, err := time.LoadLocation(name)
		testkit.OK(t, err)
		for _, middle := range around {
			t.Run(name, func(t *testing.T) { checkAround(t, zone, middle) })
		}
	}
}

// checkAround has clicks over four days, thickest near the middle. Link 1's are
// folded at once, and link 2's in parts that interleave.
func checkAround(t *testing.T, zone *time.Location, middle time.Time) {
	const quarters, quarter = 4 * rollup.Slots, 15 * time.Minute
	s, first := start(t, middle.AddDate(0, 0, 3)), middle.AddDate(0, 0, -2)
	var raw []click.Click
	var parts [2][]click.Click
	for i := range quarters {
		at := first.Add(time.Duration(i)*quarter + time.Duration(i%2)*(quarter-time.Millisecond))
		c := click.Click{Time: at.UnixMilli(), Link: 1, Agent: click.Agent{Bot: i%5 == 0}, Country: []string{"PT", "JP", "JP"}[i%3]}
		if i%7 == 0 || at.Sub(middle).Abs() < 9*time.Hour {
			raw = append(raw, c, c)
		}
	}
	for i, c := range raw {
		c.Link = 2
		parts[i%2] = append(parts[i%2], c)
	}
	s.count(slices.Concat(raw, parts[0])...)
	s.count(parts[1]...)

	property.Check(t, func(rt *rapid.T) {
		skip := rapid.IntRange(0, quarters-1).Draw(rt, "from")
		from := first.Add(time.Duration(skip) * quarter)
		to := from.Add(time.Duration(rapid.IntRange(1, quarters-skip).Draw(rt, "length")) * quarter)
		q := stats.Query{From: from.Format(time.RFC3339), To: to.Format(time.RFC3339), Zone: zone.String(), Top: 5, Hourly: rapid.Bool().Draw(rt, "hourly")}
		inRange := func(at time.Time) bool { return !at.Before(from) && at.Before(to) }
		if rapid.Bool().Draw(rt, "dates") {
			q.From, q.To = from.In(zone).Format(time.DateOnly), to.In(zone).Format(time.DateOnly)
			inRange = func(at time.Time) bool { return q.From <= at.Format(time.DateOnly) && at.Format(time.DateOnly) <= q.To }
		}
		want := tally{}
		for _, c := range raw {
			if at := time.UnixMilli(c.Time).In(zone); inRange(at) {
				want.add(rollup.One(&c), "all", at.Format(time.DateOnly))
				want.add(rollup.Counts{People: rollup.One(&c).People}, c.Country)
				if q.Hourly {
					want.add(rollup.One(&c), at.Format(hourName))
				}
			}
		}
		if diff := cmp.Diff(want, tallyOf(s.report(rapid.Uint64Range(1, 2).Draw(rt, "link"), q))); diff != "" {
			rt.Fatalf("%+v (-want +got):\n%s", q, diff)
		}
	})
}

const hourName = "2006-01-02T15-07:00"

// tally has the counts, other than zero, of each day, hour and country.
type tally map[string]rollup.Counts

func (t tally) add(c rollup.Counts, names ...string) {
	for _, name := range names {
		if sum := t[name]; c != (rollup.Counts{}) {
			sum.Add(c)
			t[name] = sum
		}
	}
}

func tallyOf(r *stats.Sums) tally {
	got := tally{}
	got.add(r.Counts, "all")
	for _, p := range r.Days {
		got.add(p.Counts, p.Start.Format(time.DateOnly))
	}
	for _, p := range r.Hours {
		got.add(p.Counts, p.Start.Format(hourName))
	}
	for country, people := range r.By[rollup.Country] {
		got.add(rollup.Counts{People: people}, country)
	}
	return got
}

func TestAClickAtTwoInUTCIsOnTheDayBeforeInNewYork(t *testing.T) {
	s := start(t, day(2024, 3, 22))
	s.count(click.Click{Time: day(2024, 3, 21).Add(2 * time.Hour).UnixMilli()})
	testkit.Alike(t, tallyOf(s.report(0, stats.Query{Zone: "America/New_York"}))["2024-03-20"].People, 1)
}

func TestThePeriodBeforeIsLikeForLike(t *testing.T) {
	now := time.Date(2024, time.March, 12, 14, 5, 0, 0, time.UTC) // 10:05 in New York, whose clocks changed on the 10th
	for _, c := range []struct{ from, to, want string }{
		{"2024-03-11", "2024-03-11", "03-10 00:00 to 03-11 00:00"},
		{"2024-03-09", "2024-03-10", "03-07 00:00 to 03-09 00:00"},
		{"2024-03-12", "", "03-11 00:00 to 03-11 10:15"},
		{"2024-03-06", "9999-01-01", "02-28 00:00 to 03-05 10:15"},
		{"2h", "", "03-12 05:45 to 03-12 08:00"},
	} {
		w := testkit.Get(stats.Query{From: c.from, To: c.to, Zone: "America/New_York"}.Window(now))(t).Previous()
		show := func(q rollup.Quarter) string { return q.Start().In(w.Zone).Format("01-02 15:04") }
		testkit.Alike(t, show(w.From)+" to "+show(w.To), c.want)
	}
}

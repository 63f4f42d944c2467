package reports_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

// fact is a click, with every name that a filter can find it by.
type fact struct {
	click.Click
	code  string
	names map[reports.Dimension][]string
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// makeUp has twelve links clicked over twelve days, in which New York's clocks change. Half the clicks reach the archive's files.
func (s *site) makeUp(random *rand.Rand) (facts []fact) {
	testkit.Get(s.Domains.Add(s.t.Context(), s.Admin, "print.example", domains.Settings{}))(s.t)
	s.Advance(12 * day)
	for i := range 12 {
		owner := pick(random, s.Admin, s.Member)
		host := pick(random, "sho.example", "print.example")
		word := pick(random, "lunch", "dinner")
		tags := slices.DeleteFunc([]string{"spring", "mail", "social"}, func(string) bool { return random.IntN(2) == 0 })
		l := s.create(owner, links.Request{Alias: fmt.Sprint(word, i), Domain: host, Patch: link.Patch{Tags: &tags}})
		clicks := make([]click.Click, 60)
		for j := range clicks {
			c := s.madeUpClick(random)
			clicks[j] = c
			facts = append(facts, fact{Click: c, code: l.Code, names: map[reports.Dimension][]string{
				reports.Tag: tags, reports.Domain: {host}, reports.Owner: {owner.Name}, reports.Search: {word},
				reports.Country: {cmp.Or(c.Country, reports.Unknown)}, reports.City: {cmp.Or(c.City, reports.Unknown)}, reports.Device: {c.Device},
				reports.Referrer: {cmp.Or(c.Referrer, reports.Direct)}, reports.UTMSource: {cmp.Or(c.UTMSource, reports.None)},
				reports.Trigger: {map[bool]string{true: "qr", false: "link"}[c.QR]},
			}})
		}
		s.click(l, clicks...)
		if i == 5 {
			testkit.OK(s.t, s.Archive.Write(s.t.Context()))
		}
	}
	return facts
}

func (s *site) madeUpClick(random *rand.Rand) click.Click {
	return click.Click{
		Time:    s.Now().Add(-time.Duration(1+random.IntN(12*24*60)) * time.Minute).UnixMilli(),
		Agent:   click.Agent{Bot: random.IntN(8) == 0, Device: pick(random, "mobile", "desktop")},
		Country: pick(random, "DE", "PT", ""), City: pick(random, "Köln", "Porto", ""), Referrer: pick(random, "news.example", ""),
		UTMSource: pick(random, "mail", "Mail", ""), QR: random.IntN(4) == 0, Visitor: 1 + random.Uint64N(40),
	}
}

// madeUpFilters takes values from some clicks, so that most slices have a few.
func madeUpFilters(random *rand.Rand, facts []fact) reports.Filters {
	f := reports.Filters{}
	for _, d := range reports.Dimensions() {
		for n := random.IntN(12); n < 2; n++ {
			if names := pick(random, facts...).names[d]; len(names) > 0 {
				f[d] = append(f[d], pick(random, names...))
			}
		}
	}
	return f
}

func (f *fact) matches(filters reports.Filters) bool {
	for d, values := range filters {
		has := func(value string) bool { return slices.Contains(f.names[d], value) }
		lacksOne := slices.ContainsFunc(values, func(value string) bool { return !has(value) })
		if !slices.ContainsFunc(values, has) || lacksOne && (d == reports.Tag || d == reports.Search) {
			return false
		}
	}
	return true
}

// answer is the part of a report that the model works out.
type answer struct {
	rollup.Counts
	Visitors    uint64
	Days, Links shares
	By          map[reports.Dimension]shares
}

func modelled() []reports.Dimension {
	return []reports.Dimension{reports.Tag, reports.Domain, reports.Country, reports.City, reports.Device, reports.Referrer, reports.UTMSource, reports.Trigger}
}

func sumUp(facts []fact, filters reports.Filters, from, to time.Time) answer {
	a := answer{Days: shares{}, Links: shares{}, By: map[reports.Dimension]shares{}}
	for _, d := range modelled() {
		a.By[d] = shares{}
	}
	visitors := map[string]bool{}
	for i := range facts {
		f := &facts[i]
		at := time.UnixMilli(f.Time).In(from.Location())
		if !f.matches(filters) || at.Before(from) || !at.Before(to) {
			continue
		}
		a.Add(rollup.One(&f.Click))
		if f.Bot {
			continue
		}
		visitors[fmt.Sprint(at.UTC().Format(time.DateOnly), " ", f.Visitor)] = true
		a.Days[at.Format(time.DateOnly)]++
		a.Links[f.code]++
		for _, d := range modelled() {
			for _, name := range f.names[d] {
				a.By[d][name]++
			}
		}
	}
	a.Visitors = uint64(len(visitors))
	return a
}

func answerOf(r *reports.Report) answer {
	a := answer{Counts: r.Counts, Visitors: *r.Visitors, Days: shares{}, Links: shares{}, By: map[reports.Dimension]shares{}}
	for _, point := range r.Days {
		if point.People > 0 {
			a.Days[point.Start.Format(time.DateOnly)] = point.People
		}
	}
	for i := range r.Links {
		a.Links[r.Links[i].Link.Code] = r.Links[i].People
	}
	for _, d := range modelled() {
		a.By[d] = sharesOf(r, d)
	}
	return a
}

func TestAnySliceIsTheSumOfItsClicksAndOfThoseBefore(t *testing.T) {
	s := start(t)
	random := rand.New(rand.NewPCG(1, 2))
	facts := s.makeUp(random)
	clicked := 0
	for range 60 {
		zone := testkit.Must(time.LoadLocation(pick(random, "UTC", "America/New_York", "Asia/Kolkata")))
		days := 1 + random.IntN(5)
		from := time.Date(2026, time.March, 3+random.IntN(6), 0, 0, 0, 0, zone)
		to := from.AddDate(0, 0, days)
		filters := madeUpFilters(random, facts)
		actor := s.Admin
		if len(filters[reports.Owner]) == 0 {
			actor = pick(random, s.Admin, s.Member, s.Reader)
		}
		parameters := filters.Parameters()
		parameters["from"] = []string{from.Format(time.DateOnly)}
		parameters["to"] = []string{to.AddDate(0, 0, -1).Format(time.DateOnly)}
		parameters["tz"] = []string{zone.String()}
		if !actor.SeesAll() {
			filters[reports.Owner] = []string{actor.Name}
		}
		want := sumUp(facts, filters, from, to)
		s.wantSlice(actor, parameters, want, sumUp(facts, filters, from.AddDate(0, 0, -days), from))
		clicked += int(min(want.People, 1))
	}
	testkit.Equal(t, clicked > 40, true)
}

func (s *site) wantSlice(actor access.Actor, parameters url.Values, want, before answer) {
	s.t.Helper()
	s.t.Log(actor.Name, parameters)
	got := s.overview(actor, parameters.Encode())
	testkit.Equal(s.t, len(got.Notes), 0)
	testkit.Equal(s.t, answerOf(got), want)
	testkit.Equal(s.t, got.Previous.Counts, before.Counts)
	testkit.Equal(s.t, *got.Previous.Visitors, before.Visitors)
	testkit.Equal(s.t, uint64(len(s.listed(actor, parameters.Encode()))), want.People+want.Bots)
}

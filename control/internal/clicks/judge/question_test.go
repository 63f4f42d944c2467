package judge

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/click"
)

// zones have offsets of half and quarter hours, and clocks that change at midnight or by half an hour.
var zones = []string{
	"UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Asia/Kathmandu",
	"Australia/Lord_Howe", "America/Santiago", "America/Havana", "Pacific/Kiritimati",
}

// column is a dimension of clicks, as docs/archive.md and docs/analytics.md describe it.
type column struct {
	dimension      reports.Dimension
	name, nameless string
	of             func(*click.Click) string
}

var columns = []column{
	{reports.Referrer, "referrer", "(direct)", func(c *click.Click) string { return c.Referrer }},
	{reports.Country, "country", "(unknown)", func(c *click.Click) string { return c.Country }},
	{reports.Region, "region", "(unknown)", func(c *click.Click) string { return c.Region }},
	{reports.City, "city", "(unknown)", func(c *click.Click) string { return c.City }},
	{reports.Device, "device", "(unknown)", func(c *click.Click) string { return c.Device }},
	{reports.OS, "os", "(unknown)", func(c *click.Click) string { return c.OS }},
	{reports.Browser, "browser", "(unknown)", func(c *click.Click) string { return c.Browser }},
	{reports.App, "app", "(none)", func(c *click.Click) string { return c.App }},
	{reports.UTMSource, "utm_source", "(none)", func(c *click.Click) string { return c.UTMSource }},
	{reports.UTMMedium, "utm_medium", "(none)", func(c *click.Click) string { return c.UTMMedium }},
	{reports.UTMCampaign, "utm_campaign", "(none)", func(c *click.Click) string { return c.UTMCampaign }},
	{reports.PoP, "pop", "", func(c *click.Click) string { return pops[c.Time%int64(len(pops))] }},
	{reports.Trigger, "trigger", "", func(c *click.Click) string { return []string{"link", "qr"}[c.Visitor%2] }},
}

// question is one report, and the same in SQL.
type question struct {
	reports.Query
	actor access.Actor
	// link is nil in a report on many.
	link          *link.Link
	filtersClicks bool

	conditions []string
	// period and before are conditions too. before is empty if the range has no start.
	period, before string
}

func (w *world) ask(random *rand.Rand) *question {
	q := &question{actor: pick(random, w.Admin, w.Admin, w.Member)}
	q.Filters = reports.Filters{}
	q.Zone = pick(random, zones...)
	q.Hourly = random.IntN(3) == 0
	q.Top = top
	q.where("zone = '%s'", q.Zone)
	if random.IntN(6) == 0 {
		q.link = pick(random, w.links...)
		q.where("link_id = %d", q.link.ID)
	} else {
		w.chooseLinks(random, q)
	}
	for _, at := range random.Perm(len(columns))[:pick(random, 0, 0, 1, 1, 1, 2, 3)] {
		q.filter(random, columns[at], w.samples)
	}
	w.chooseRange(random, q)
	return q
}

func (q *question) where(format string, args ...any) {
	q.conditions = append(q.conditions, fmt.Sprintf(format, args...))
}

func (w *world) chooseLinks(random *rand.Rand, q *question) {
	if !q.actor.IsAdmin() {
		q.where("owner = %d", q.actor.ID)
	} else if random.IntN(5) == 0 {
		owner := pick(random, w.Admin, w.Member)
		q.Filters[reports.Owner] = []string{owner.Name}
		q.where("owner = %d", owner.ID)
	}
	for _, at := range random.Perm(len(tags))[:pick(random, 0, 0, 0, 1, 1, 2)] {
		q.Filters[reports.Tag] = append(q.Filters[reports.Tag], tags[at])
		q.where("link_id IN (SELECT link_id FROM tagged WHERE tag = '%s')", tags[at])
	}
	if random.IntN(5) == 0 {
		host := pick(random, defaultHost, otherHost)
		q.Filters[reports.Domain] = []string{host}
		q.where("host = '%s'", host)
	}
}

// filter takes one to three values. Case matters only in UTM values, so the others are sometimes given in capitals.
func (q *question) filter(random *rand.Rand, c column, samples []click.Click) {
	q.filtersClicks = true
	var values []string
	for range pick(random, 1, 1, 2, 3) {
		value := c.of(&samples[random.IntN(len(samples))])
		values = append(values, "'"+value+"'")
		if !strings.HasPrefix(c.name, "utm") && random.IntN(4) == 0 {
			value = strings.ToUpper(value)
		}
		q.Filters[c.dimension] = append(q.Filters[c.dimension], cmp.Or(value, c.nameless))
	}
	q.where("%q IN (%s)", c.name, strings.Join(values, ", "))
}

// chooseRange takes all time, some dates of the zone, or some quarters of an hour. Each ends before the present day.
func (w *world) chooseRange(random *rand.Rand, q *question) {
	const day = 24 * time.Hour
	last := w.Now().Add(-2 * day)
	from := w.began.Add(time.Duration(random.Int64N(int64(last.Sub(w.began))))).Truncate(15 * time.Minute)
	length := 15*time.Minute + time.Duration(random.Int64N(int64(min(last.Sub(from), pick(random, day, 7*day, 40*day))))).Truncate(15*time.Minute)
	switch random.IntN(5) {
	case 0:
		q.period = "true"
	case 1:
		q.From = from.Format(time.RFC3339)
		q.To = from.Add(length).Format(time.RFC3339)
		const between = "epoch_ms(time) >= %d AND epoch_ms(time) < %d"
		q.period = fmt.Sprintf(between, from.UnixMilli(), from.Add(length).UnixMilli())
		q.before = fmt.Sprintf(between, from.Add(-length).UnixMilli(), from.UnixMilli())
	default:
		q.From = from.Format(time.DateOnly)
		q.To = from.Add(length).Format(time.DateOnly)
		q.period = fmt.Sprintf("day BETWEEN DATE '%s' AND DATE '%s'", q.From, q.To)
		q.before = fmt.Sprintf("day < DATE '%[1]s' AND day >= DATE '%[1]s' - (DATE '%[2]s' - DATE '%[1]s' + 1)::INT", q.From, q.To)
	}
}

func (q *question) String() string {
	return fmt.Sprintf("as %s, from %q to %q, detail %q, %v, which is %q", q.actor.Name, q.From, q.To, q.Detail, q.Filters, q.conditions)
}

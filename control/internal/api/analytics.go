package api

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
)

// Range is the parameters of a report.
type Range struct {
	From     string         `query:"from" example:"2030-01-01" doc:"A date in tz, an RFC 3339 time, or a duration before now, such as 7d. Times widen to a quarter of an hour. By default, the beginning."`
	To       string         `query:"to" doc:"The same; a date is included. By default, now."`
	Zone     string         `query:"tz" default:"UTC" example:"Asia/Kolkata" doc:"The IANA time zone of dates, days and hours."`
	Interval string         `query:"interval" default:"day" enum:"day,hour" doc:"With hour, the reply has clicksByHour too."`
	Limit    int            `query:"limit" minimum:"1" maximum:"1000" doc:"The length of each top list. By default 10, or in CSV 1,000."`
	Detail   reports.Detail `query:"detail" default:"auto" enum:"auto,full,none" doc:"Whether a report with no filter of clicks reads the archive too, for uniqueVisitors and the lists that need it. With auto it does for up to 5 million clicks."`
	Format   string         `query:"format" default:"json" enum:"json,csv"`
	Filtering
}

// Analytics sums up clicks.
type Analytics struct {
	From            time.Time    `json:"from" doc:"Where the range begins, or the link's life if that is later."`
	To              time.Time    `json:"to" doc:"Where the range ends, or this quarter of an hour if that is sooner."`
	Zone            string       `json:"tz"`
	TotalClicks     uint64       `json:"totalClicks" doc:"People's clicks. The top lists are of these alone."`
	BotClicks       uint64       `json:"botClicks" doc:"Crawlers, previews, prefetches and HEAD requests."`
	ClicksByDay     []DayClicks  `json:"clicksByDay" nullable:"false"`
	ClicksByHour    []HourClicks `json:"clicksByHour,omitzero" required:"false" nullable:"false"`
	TopReferrers    []Share      `json:"topReferrers" nullable:"false"`
	TopCountries    []Share      `json:"topCountries" nullable:"false"`
	TopDevices      []Share      `json:"topDevices" nullable:"false"`
	TopSystems      []Share      `json:"topOperatingSystems" nullable:"false"`
	TopBrowsers     []Share      `json:"topBrowsers" nullable:"false"`
	TopPoPs         []Share      `json:"topPops" nullable:"false"`
	TopDestinations []Share      `json:"topDestinations,omitempty" doc:"For a link with rules: where its people were sent."`

	UniqueVisitors  *uint64 `json:"uniqueVisitors" doc:"People, each counted once for each UTC day on which they came. Null if the archive was not read; the lists that need it are then empty."`
	TopTags         []Share `json:"topTags" nullable:"false" doc:"By the tags that the links have now. A click counts for each."`
	TopDomains      []Share `json:"topDomains,omitzero" required:"false" nullable:"false" doc:"In a report that is not about one link."`
	TopRegions      []Share `json:"topRegions" nullable:"false"`
	TopCities       []Share `json:"topCities" nullable:"false"`
	TopApps         []Share `json:"topApps" nullable:"false" doc:"The apps whose own browsers were used."`
	TopUTMSources   []Share `json:"topUtmSources" nullable:"false"`
	TopUTMMediums   []Share `json:"topUtmMediums" nullable:"false"`
	TopUTMCampaigns []Share `json:"topUtmCampaigns" nullable:"false"`
	TopTriggers     []Share `json:"topTriggers" nullable:"false" doc:"link or qr."`

	Previous   *Previous  `json:"previous,omitempty" doc:"The period before, if from is given and that period can be counted whole."`
	DataFrom   *time.Time `json:"dataFrom" doc:"Null unless clicks before this time may be missing from every figure, as the archive does not reach back so far."`
	DetailFrom *time.Time `json:"detailFrom" doc:"The same for uniqueVisitors, and the lists of regions, cities, apps, UTM values and triggers."`
	Notes      []string   `json:"notes" nullable:"false" doc:"What is missing from the report, and why, for a person."`
}

// Previous sums up the period before a report's.
type Previous struct {
	From           time.Time `json:"from"`
	To             time.Time `json:"to"`
	TotalClicks    uint64    `json:"totalClicks"`
	BotClicks      uint64    `json:"botClicks"`
	UniqueVisitors *uint64   `json:"uniqueVisitors" doc:"Null unless those of both periods are known whole."`
	ClicksChange   *float64  `json:"clicksChange" doc:"How totalClicks has grown since, as a percentage. Null if there were none."`
	VisitorsChange *float64  `json:"visitorsChange" doc:"The same for uniqueVisitors."`
}

// Counts tell people from bots.
type Counts struct {
	Clicks    uint64 `json:"clicks" doc:"People's."`
	BotClicks uint64 `json:"botClicks"`
}

// DayClicks is one day of a series.
type DayClicks struct {
	Date string `json:"date" format:"date"`
	Counts
}

// HourClicks is one hour of a series.
type HourClicks struct {
	Time time.Time `json:"time" doc:"When the hour begins, with the zone's offset."`
	Counts
}

// Share is a row of a top list.
type Share struct {
	Name   string `json:"name" doc:"(direct), (unknown), (none) and (other) stand where there is no name."`
	Clicks uint64 `json:"clicks"`
}

// LinkAnalytics is about one link.
type LinkAnalytics struct {
	ShortCode      string `json:"shortCode"`
	ShortURL       string `json:"shortUrl"`
	LongURL        string `json:"longUrl"`
	ImportedClicks uint64 `json:"importedClicks,omitempty" doc:"Clicks from before the link was imported. They have no dates, so they are in totalClicks only when there is no from, to or filter, and in no series or top list."`
	Analytics
}

// Overview is about all links, or those that filters select.
type Overview struct {
	Analytics
	TopLinks      []TopLink `json:"topLinks" nullable:"false"`
	DroppedClicks uint64    `json:"droppedClicks" doc:"Clicks that PoPs have ever lost, whatever the range."`
}

// TopLink is a link, with its clicks in the range.
type TopLink struct {
	ShortCode string `json:"shortCode"`
	ShortURL  string `json:"shortUrl"`
	LongURL   string `json:"longUrl"`
	Title     string `json:"title"`
	Counts
}

type linkAnalyticsInput struct {
	Code
	Range
}

type overviewInput struct {
	Range
	DomainFilter
}

func (s *server) linkAnalytics(ctx context.Context, in *linkAnalyticsInput) (*huma.StreamResponse, error) {
	l, err := s.Links.Get(ctx, actorOf(ctx), in.ref())
	if err != nil {
		return nil, err
	}
	delete(in.Filters, reports.Domain) // here it names the link
	report, err := s.Reports.Link(ctx, l, in.query())
	if err != nil {
		return nil, err
	}
	out := LinkAnalytics{ShortCode: l.Code, ShortURL: s.Links.ShortURL(l), LongURL: l.Destination, ImportedClicks: report.Imported, Analytics: presentReport(report)}
	out.TotalClicks += report.Imported
	return sendReport(ctx, s, in.Format, report, out), nil
}

func (s *server) overview(ctx context.Context, in *overviewInput) (*huma.StreamResponse, error) {
	report, err := s.Reports.Overview(ctx, actorOf(ctx), in.query())
	if err != nil {
		return nil, err
	}
	out := Overview{Analytics: presentReport(report), TopLinks: make([]TopLink, len(report.Links)), DroppedClicks: report.Dropped}
	out.TopDomains = presentShares(report.Top[reports.Domain])
	for i, ranked := range report.Links {
		l := &ranked.Link
		out.TopLinks[i] = TopLink{ShortCode: l.Code, ShortURL: s.Links.ShortURL(l), LongURL: l.Destination, Title: l.Title, Counts: presentCounts(ranked.Counts)}
	}
	return sendReport(ctx, s, in.Format, report, out), nil
}

// answersReport describes what sendReport sends.
func answersReport[Body any](s *server) option {
	return answers(map[string]*huma.MediaType{
		"application/json": {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")},
		"text/csv":         {Schema: &huma.Schema{Type: huma.TypeString}},
	})
}

// sendReport answers with a report as CSV, or else with its body as JSON.
func sendReport[Body any](ctx context.Context, s *server, format string, report *reports.Report, body Body) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(h huma.Context) {
		if formats.Format(format) == formats.CSV {
			out := newStream(h, formats.CSV.ContentType())
			out.fileName = "edgehop-report.csv"
			s.endFile(ctx, out, "a report", s.Reports.WriteCSV(out, report))
			return
		}
		out := newStream(h, "application/json")
		s.endFile(ctx, out, "a report", s.api.Marshal(out, "application/json", body))
	}}
}

func (r *Range) query() reports.Query {
	top := 10
	if formats.Format(r.Format) == formats.CSV {
		top = reports.MaxTop
	}
	return reports.Query{
		Query:   stats.Query{From: r.From, To: r.To, Zone: r.Zone, Hourly: r.Interval == "hour", Top: cmp.Or(r.Limit, top)},
		Filters: r.Filters, Detail: r.Detail,
	}
}

func presentCounts(c rollup.Counts) Counts { return Counts{Clicks: c.People, BotClicks: c.Bots} }

func presentShares(shares []reports.Share) []Share {
	return each(shares, func(share reports.Share) Share { return Share(share) })
}

func presentReport(r *reports.Report) Analytics {
	top := func(d reports.Dimension) []Share { return presentShares(r.Top[d]) }
	out := Analytics{
		From: r.From, To: r.To, Zone: r.From.Location().String(), TotalClicks: r.People, BotClicks: r.Bots, UniqueVisitors: r.Visitors,
		ClicksByDay:  make([]DayClicks, len(r.Days)),
		TopReferrers: top(reports.Referrer), TopCountries: top(reports.Country), TopDevices: top(reports.Device),
		TopSystems: top(reports.OS), TopBrowsers: top(reports.Browser), TopPoPs: top(reports.PoP), TopDestinations: top(reports.Destination),
		TopTags: top(reports.Tag), TopRegions: top(reports.Region), TopCities: top(reports.City), TopApps: top(reports.App),
		TopUTMSources: top(reports.UTMSource), TopUTMMediums: top(reports.UTMMedium), TopUTMCampaigns: top(reports.UTMCampaign), TopTriggers: top(reports.Trigger),
		Previous: presentPrevious(r), DataFrom: optionalTime(r.DataFrom), DetailFrom: optionalTime(r.DetailFrom), Notes: append([]string{}, r.Notes...),
	}
	for i, day := range r.Days {
		out.ClicksByDay[i] = DayClicks{Date: day.Start.Format(time.DateOnly), Counts: presentCounts(day.Counts)}
	}
	if r.Hours != nil {
		out.ClicksByHour = make([]HourClicks, len(r.Hours))
	}
	for i, hour := range r.Hours {
		out.ClicksByHour[i] = HourClicks{Time: hour.Start, Counts: presentCounts(hour.Counts)}
	}
	return out
}

func presentPrevious(r *reports.Report) *Previous {
	p := r.Previous
	if p == nil {
		return nil
	}
	out := &Previous{From: p.From, To: p.To, TotalClicks: p.People, BotClicks: p.Bots, UniqueVisitors: p.Visitors, ClicksChange: presentChange(p.People, r.People)}
	if p.Visitors != nil {
		out.VisitorsChange = presentChange(*p.Visitors, *r.Visitors)
	}
	return out
}

// presentChange rounds to a tenth of a point.
func presentChange(before, now uint64) *float64 {
	percent, ok := reports.Change(before, now)
	if !ok {
		return nil
	}
	return new(math.Round(10*percent) / 10)
}

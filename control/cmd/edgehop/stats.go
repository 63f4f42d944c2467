package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/links"
)

const defaultTop = 5

type statsCommand struct {
	Code string `arg:"" optional:"" help:"The link's code, or its whole short URL. Leave it out for all links."`
	filterFlags
	From   string         `placeholder:"WHEN" help:"From a date (2030-01-01), a time (2030-01-01T12:00:00Z) or so long ago (7d). By default the beginning, or with --hourly 24h."`
	To     string         `placeholder:"WHEN" help:"Up to then; a date is included. By default, now."`
	Zone   string         `name:"tz" placeholder:"ZONE" help:"The time zone of days and hours, such as Asia/Kolkata. By default, this machine's."`
	Hourly bool           `help:"Chart hours in place of days."`
	Top    *int           `placeholder:"N" help:"The length of each ranked list, up to 1,000. By default 5, or in CSV 1,000."`
	Detail reports.Detail `enum:"auto,full,none" default:"auto" help:"Whether to read the archive for visitors, cities and UTM values: auto (if that is quick), full or none."`
	CSV    bool           `name:"csv" help:"Print the report as CSV."`
	clientFlags
}

func (*statsCommand) Help() string {
	return `Examples:

  edgehop stats
  edgehop stats sale --from 7d --tz Europe/Lisbon
  edgehop stats sale --hourly
  edgehop stats --tag spring --country DE --device mobile
  edgehop stats --utm-campaign launch --from 30d --csv > launch.csv`
}

func (s *statsCommand) Validate() error {
	switch {
	case s.Top != nil && (*s.Top < 1 || *s.Top > reports.MaxTop):
		return fmt.Errorf("--top must be from 1 to %d", reports.MaxTop)
	case s.CSV && s.JSON:
		return errors.New("choose one of --csv and --json")
	case s.Code != "" && len(s.Domain) > 1:
		return errors.New("a link is on one domain: give --domain once, or leave out the code")
	default:
		return nil
	}
}

func (s *statsCommand) Run(ctx context.Context) error {
	r := s.query()
	key := ""
	if s.Code != "" {
		delete(r.Filters, reports.Domain)
		key = codeArgument{s.Code, domainFlag{strings.Join(s.Domain, "")}}.code()
	}
	switch {
	case s.CSV:
		return s.finding(links.Loose).ReportCSV(ctx, key, r, os.Stdout)
	case key == "":
		overview, err := s.client().Overview(ctx, r)
		return s.show(overview, err, func() { printOverview(overview, r.Filters) })
	default:
		a, err := s.finding(links.Loose).LinkAnalytics(ctx, key, r)
		return s.show(a, err, func() {
			fmt.Printf("%s -> %s\n", a.ShortURL, abbreviate(a.LongURL))
			printFilters(r.Filters)
			printClicks(&a.Analytics)
			printShares(&a.Analytics)
		})
	}
}

func (s *statsCommand) query() api.Range {
	r := api.Range{From: s.From, To: s.To, Zone: cmp.Or(s.Zone, localZone()), Detail: s.Detail}
	r.Filters = s.filters()
	if s.Top != nil {
		r.Limit = *s.Top
	} else if !s.CSV {
		r.Limit = defaultTop
	}
	if s.Hourly {
		r.Interval = "hour"
		if s.From == "" && s.To == "" {
			r.From = "24h"
		}
	}
	return r
}

// localZone names this machine's zone as Unix does, or is empty, for UTC.
func localZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, zone, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = zone
	}
	if zone, err := time.LoadLocation(strings.TrimPrefix(name, ":")); err == nil {
		return zone.String()
	}
	return ""
}

func printFilters(filters reports.Filters) {
	var parts []string
	for _, d := range reports.Dimensions() {
		between := " or "
		if d == reports.Tag || d == reports.Search {
			between = " and "
		}
		if values := filters[d]; len(values) > 0 {
			parts = append(parts, string(d)+" "+strings.Join(values, between))
		}
	}
	if len(parts) > 0 {
		fmt.Println("Only", plainCell(strings.Join(parts, "; ")))
	}
}

func printOverview(o *api.Overview, filters reports.Filters) {
	if len(filters) == 0 {
		fmt.Println("All links")
	}
	printFilters(filters)
	printClicks(&o.Analytics)
	if len(o.TopLinks) > 0 {
		rows := [][]string{{"LINK", "CLICKS", "DESTINATION"}}
		for _, l := range o.TopLinks {
			rows = append(rows, []string{l.ShortURL, count(l.Clicks), abbreviate(l.LongURL)})
		}
		fmt.Println()
		printTable(rows)
	}
	printShares(&o.Analytics)
	if o.DroppedClicks > 0 {
		fmt.Printf("\nClicks that PoPs have dropped, ever: %s. See \"edgehop pop list\".\n", count(o.DroppedClicks))
	}
}

func printComparison(a *api.Analytics) {
	if a.UniqueVisitors != nil && a.TotalClicks > 0 {
		fmt.Printf("Unique visitors: %s\n", count(*a.UniqueVisitors))
	}
	p := a.Previous
	if p == nil {
		return
	}
	fmt.Printf("The period before: %s by people", count(p.TotalClicks))
	if p.ClicksChange != nil {
		fmt.Printf(" (%+.1f%% since)", *p.ClicksChange)
	}
	fmt.Println()
}

func printClicks(a *api.Analytics) {
	for _, note := range a.Notes {
		fmt.Println("Note:", note)
	}
	if a.TotalClicks+a.BotClicks == 0 {
		fmt.Println("No clicks in this period.")
		printComparison(a)
		return
	}
	fmt.Printf("Clicks: %s by people, %s by bots (times in %s)\n", count(a.TotalClicks), count(a.BotClicks), a.Zone)
	printComparison(a)
	if a.TotalClicks == 0 {
		return
	}
	var bars []bar
	unit := "days"
	if a.ClicksByHour != nil {
		unit = "hours"
		for _, hour := range a.ClicksByHour {
			bars = append(bars, bar{hour.Time.Format("2006-01-02 15:04"), hour.Clicks})
		}
	} else {
		for _, day := range a.ClicksByDay {
			bars = append(bars, bar{day.Date, day.Clicks})
		}
	}
	fmt.Printf("\n%s", chart(bars, unit))
}

func printShares(a *api.Analytics) {
	var rows [][]string
	for _, list := range []struct {
		title  string
		shares []api.Share
	}{
		{"TAG", a.TopTags}, {"DOMAIN", ifSeveral(a.TopDomains)}, {"DESTINATION", a.TopDestinations}, {"REFERRER", a.TopReferrers},
		{"UTM SOURCE", ifNamed(a.TopUTMSources)}, {"UTM MEDIUM", ifNamed(a.TopUTMMediums)}, {"UTM CAMPAIGN", ifNamed(a.TopUTMCampaigns)},
		{"TRIGGER", ifNamed(a.TopTriggers)}, {"COUNTRY", a.TopCountries}, {"REGION", ifNamed(a.TopRegions)}, {"CITY", ifNamed(a.TopCities)},
		{"DEVICE", a.TopDevices}, {"OS", a.TopSystems}, {"BROWSER", a.TopBrowsers}, {"APP", ifNamed(a.TopApps)}, {"POP", a.TopPoPs},
	} {
		if len(list.shares) > 0 {
			rows = append(rows, []string{"", "", ""}, []string{list.title, "CLICKS", "SHARE"})
		}
		for _, share := range list.shares {
			rows = append(rows, []string{share.Name, count(share.Clicks), fmt.Sprintf("%.0f%%", 100*float64(share.Clicks)/float64(a.TotalClicks))})
		}
	}
	printTable(rows)
}

// ifSeveral drops a list that has only one row.
func ifSeveral(shares []api.Share) []api.Share {
	if len(shares) == 1 {
		return nil
	}
	return shares
}

// ifNamed drops a list that says only that the clicks were of the plainest kind.
func ifNamed(shares []api.Share) []api.Share {
	if len(shares) == 1 && slices.Contains([]string{reports.None, reports.Unknown, "link"}, shares[0].Name) {
		return nil
	}
	return shares
}

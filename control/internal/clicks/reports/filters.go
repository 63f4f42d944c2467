package reports

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// Dimension is something that clicks are filtered or broken down by. It is spelled as its filter is in a URL.
type Dimension string

// These select links, as they are when the question is asked. Reports are not broken down by Owner or Search.
const (
	Tag    Dimension = "tag"
	Domain Dimension = "domain"
	Owner  Dimension = "owner"
	Search Dimension = "q"
)

// These select clicks.
const (
	Referrer    Dimension = "referrer"
	Country     Dimension = "country"
	Region      Dimension = "region"
	City        Dimension = "city"
	Device      Dimension = "device"
	OS          Dimension = "os"
	Browser     Dimension = "browser"
	App         Dimension = "app"
	PoP         Dimension = "pop"
	UTMSource   Dimension = "utmSource"
	UTMMedium   Dimension = "utmMedium"
	UTMCampaign Dimension = "utmCampaign"
	Trigger     Dimension = "trigger"
	// Destination is the one that a link's rules chose. Only a report on one link is broken down by it.
	Destination Dimension = "destination"
)

// The names that stand where there is none.
const (
	Direct  = "(direct)"
	Unknown = "(unknown)"
	None    = "(none)"
	// Other is the clicks whose names were too many to keep.
	Other = "(other)"
)

const (
	// A filter takes up to maxValues values, or maxLinkValues if it selects links.
	maxValues      = 250
	maxLinkValues  = 20
	maxValueLength = 2000

	notRolledUp = rollup.Dimensions
)

// column says where a dimension of clicks is kept, and what stands for its empty name.
type column struct {
	dimension Dimension
	archived  scan.Dimension
	rolledUp  rollup.Dimension
	nameless  string
}

func columns() []column {
	return []column{
		{Destination, scan.Destination, rollup.Destination, None},
		{Referrer, scan.Referrer, rollup.Referrer, Direct},
		{UTMSource, scan.UTMSource, notRolledUp, None},
		{UTMMedium, scan.UTMMedium, notRolledUp, None},
		{UTMCampaign, scan.UTMCampaign, notRolledUp, None},
		{Trigger, scan.Trigger, notRolledUp, Unknown},
		{Country, scan.Country, rollup.Country, Unknown},
		{Region, scan.Region, notRolledUp, Unknown},
		{City, scan.City, notRolledUp, Unknown},
		{Device, scan.Device, rollup.Device, Unknown},
		{OS, scan.OS, rollup.OS, Unknown},
		{Browser, scan.Browser, rollup.Browser, Unknown},
		{App, scan.App, notRolledUp, None},
		{PoP, scan.PoP, rollup.PoP, Unknown},
	}
}

// Breakdowns lists the dimensions that a report may be broken down by, in the order in which they are shown.
func Breakdowns() []Dimension {
	all := []Dimension{Tag, Domain}
	for _, c := range columns() {
		all = append(all, c.dimension)
	}
	return all
}

// Dimensions lists all those that have a filter.
func Dimensions() []Dimension { return append([]Dimension{Search, Owner}, Breakdowns()...) }

// SelectsLinks tells a filter of links from one of clicks.
func (d Dimension) SelectsLinks() bool { return d == Tag || d == Domain || d == Owner || d == Search }

// Filters narrow a report. A link needs all the values of Tag and of Search, and any one value does for the rest.
// An empty value does not count.
type Filters map[Dimension][]string

// FiltersIn picks the filters out of a URL's parameters.
func FiltersIn(parameters url.Values) Filters {
	f := Filters{}
	for _, d := range Dimensions() {
		if values := tidy(parameters[string(d)]); len(values) > 0 {
			f[d] = values
		}
	}
	return f
}

// Parameters is the inverse of FiltersIn.
func (f Filters) Parameters() url.Values {
	parameters := url.Values{}
	for d, values := range f {
		for _, value := range tidy(values) {
			parameters.Add(string(d), value)
		}
	}
	return parameters
}

// tidy drops empty values.
func tidy(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return strings.TrimSpace(value) == "" })
}

func (f Filters) check() error {
	for _, d := range slices.Sorted(maps.Keys(f)) {
		if !slices.Contains(Dimensions(), d) {
			return problem.New(problem.InvalidRequest, "there is no filter named %.40q", d)
		}
		limit := maxValues
		if d.SelectsLinks() {
			limit = maxLinkValues
		}
		if len(f[d]) > limit {
			return problem.New(problem.InvalidRequest, "%s is given %d times, and the limit is %d", d, len(f[d]), limit)
		}
		for _, value := range f[d] {
			if refusal := problem.CheckLine("a value of "+string(d), value, maxValueLength); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

// ofClicks returns the filters that select clicks, as the archive takes them.
func (f Filters) ofClicks() (map[scan.Dimension][]string, error) {
	filters := map[scan.Dimension][]string{}
	for _, c := range columns() {
		for _, value := range tidy(f[c.dimension]) {
			if value == c.nameless && c.dimension != Trigger {
				// A visitor can send this very name, and is then counted under it too.
				filters[c.archived] = append(filters[c.archived], "")
			} else if err := checkValue(c.dimension, value); err != nil {
				return nil, err
			}
			filters[c.archived] = append(filters[c.archived], value)
		}
	}
	return filters, nil
}

var (
	countryCode = regexp.MustCompile(`^[A-Za-z]{2}$`)
	deviceName  = regexp.MustCompile(`^(?i:mobile|tablet|desktop|tv)$`)
	triggerName = regexp.MustCompile(`^(?i:link|qr)$`)
	hostName    = regexp.MustCompile(`^[^\s/?#()]+$`)
)

// checkValue refuses what no click can have, which would otherwise pass for a slice without clicks.
func checkValue(d Dimension, value string) error {
	var wanted string
	switch {
	case d == Country && !countryCode.MatchString(value):
		wanted = "a code of two letters, such as DE, or " + Unknown
	case d == Device && !deviceName.MatchString(value):
		wanted = "mobile, tablet, desktop, tv or " + Unknown
	case d == Trigger && !triggerName.MatchString(value):
		wanted = "link or qr"
	case d == Referrer && !hostName.MatchString(value):
		wanted = "a host, such as news.example, or " + Direct
	default:
		return nil
	}
	return problem.New(problem.InvalidRequest, "%s is %.60q, and must be %s", d, value, wanted)
}

package clickpages

import (
	"strings"

	"golang.org/x/text/language"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/readable"
)

// words name a dimension in a filter, and above its ranking.
type words struct {
	dimension reports.Dimension
	one, many string
}

// vocabulary is in the order of the page.
func vocabulary() []words {
	return []words{
		{reports.Search, "Search", ""},
		{reports.Owner, "Owner", ""},
		{reports.Destination, "Destination", "Rule and split results"},
		{reports.Country, "Country", "Countries"},
		{reports.Tag, "Tag", "Tags"},
		{reports.Referrer, "Referrer", "Referrers"},
		{reports.UTMSource, "UTM source", "UTM sources"},
		{reports.UTMMedium, "UTM medium", "UTM mediums"},
		{reports.UTMCampaign, "UTM campaign", "UTM campaigns"},
		{reports.Domain, "Domain", "Domains"},
		{reports.Device, "Device", "Devices"},
		{reports.OS, "System", "Systems"},
		{reports.Browser, "Browser", "Browsers"},
		{reports.App, "App", "In-app browsers"},
		{reports.Region, "Region", "Regions"},
		{reports.City, "City", "Cities"},
		{reports.Trigger, "Trigger", "Link or QR"},
		{reports.PoP, "PoP", "PoPs"},
	}
}

func wordsFor(d reports.Dimension) words {
	for _, w := range vocabulary() {
		if w.dimension == d {
			return w
		}
	}
	return words{dimension: d, one: string(d), many: string(d)}
}

// filterChoices are the dimensions that a report on many links, or on one, can be filtered by.
func filterChoices(oneLink bool) (choices []dashboard.Option) {
	for _, w := range vocabulary() {
		if !oneLink || !w.dimension.SelectsLinks() {
			choices = append(choices, dashboard.Option{Value: string(w.dimension), Label: w.one})
		}
	}
	return choices
}

// isNameless reports whether a name stands for the lack of one.
func isNameless(name string) bool {
	return name == reports.Direct || name == reports.Unknown || name == reports.None || name == reports.Other
}

// valueName is a filter's value, for people.
func valueName(d reports.Dimension, value string) string {
	switch {
	case isNameless(value):
		return dashboard.Capital(value[1 : len(value)-1])
	case d == reports.Country:
		return dashboard.CountryName(value)
	case d == reports.Destination:
		return strings.TrimPrefix(value, "https://")
	case d == reports.Domain:
		return readable.Address(value)
	case d == reports.Device && value == "tv":
		return "TV"
	case d == reports.Trigger && value == "qr":
		return "QR code"
	case d == reports.Device || d == reports.Trigger:
		return dashboard.Capital(value)
	default:
		return value
	}
}

// valueNamed is the inverse of valueName for the names that can mean nothing else, such as Germany. It leaves any other as it is.
func valueNamed(d reports.Dimension, name string) string {
	var values []string
	switch d { //nolint:exhaustive // any text can be a value of the rest
	case reports.Country:
		values = append(countryCodes(), reports.Unknown)
	case reports.Device, reports.Region, reports.City, reports.OS, reports.Browser:
		values = []string{reports.Unknown}
	case reports.Referrer:
		values = []string{reports.Direct}
	case reports.Trigger:
		values = []string{"qr"}
	}
	for _, value := range values {
		if strings.EqualFold(name, valueName(d, value)) {
			return value
		}
	}
	return name
}

// countryCodes leaves out those that another has replaced, such as DD and UK, which have its name.
func countryCodes() (codes []string) {
	for first := 'A'; first <= 'Z'; first++ {
		for second := 'A'; second <= 'Z'; second++ {
			code := string([]rune{first, second})
			if region, err := language.ParseRegion(code); err == nil && region.IsCountry() && region.Canonicalize().String() == code {
				codes = append(codes, code)
			}
		}
	}
	return codes
}

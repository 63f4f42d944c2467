package api

import (
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
)

// Filtering is the parameters that narrow a report or a list of clicks.
type Filtering struct {
	// Filters has their values, and those of a DomainFilter.
	Filters reports.Filters
	FilterParameters
}

// FilterParameters declares the filters, for the API's description and so that any other is refused.
type FilterParameters struct {
	Tag         []string `query:"tag,explode" doc:"Only links that have this tag now. If it is repeated, they need every one. Any other filter that is repeated needs any one of its values."`
	Owner       []string `query:"owner,explode" doc:"Only the links that this account or team has now."`
	Search      []string `query:"q,explode" doc:"Only links that have all these words, as in a list of links."`
	Referrer    []string `query:"referrer,explode" doc:"A host, or (direct)."`
	UTMSource   []string `query:"utmSource,explode" doc:"A value, in its own letter case, or (none)."`
	UTMMedium   []string `query:"utmMedium,explode" doc:"Likewise."`
	UTMCampaign []string `query:"utmCampaign,explode" doc:"Likewise."`
	Trigger     []string `query:"trigger,explode" doc:"link or qr."`
	Country     []string `query:"country,explode" doc:"Two letters, such as DE, or (unknown)."`
	Region      []string `query:"region,explode" doc:"As in topRegions."`
	City        []string `query:"city,explode" doc:"As in topCities."`
	Device      []string `query:"device,explode" doc:"mobile, tablet, desktop, tv or (unknown)."`
	OS          []string `query:"os,explode" doc:"As in topOperatingSystems."`
	Browser     []string `query:"browser,explode" doc:"As in topBrowsers."`
	App         []string `query:"app,explode" doc:"As in topApps."`
	PoP         []string `query:"pop,explode" doc:"The PoP that answered."`
	Destination []string `query:"destination,explode" doc:"As in topDestinations."`
}

// DomainFilter is apart from the others, as an operation on one link has a domain of its own.
type DomainFilter struct {
	Domain []string `query:"domain,explode" doc:"Only the links of this short domain."`
}

// Resolve implements huma.Resolver.
func (f *Filtering) Resolve(ctx huma.Context) []error {
	parameters, errs := parametersOf(ctx)
	f.Filters = reports.FiltersIn(parameters)
	return errs
}

// Tagged is the parameter that selects links by their tags.
type Tagged struct {
	// Tags has all its values, and Tag only declares it.
	Tags []string
	Tag  string `query:"tag" doc:"It may be repeated, and a link then needs every one."`
}

// Resolve implements huma.Resolver.
func (t *Tagged) Resolve(ctx huma.Context) (errs []error) {
	parameters, errs := parametersOf(ctx)
	t.Tags = parameters["tag"]
	for _, name := range []string{"q", "domain", "owner", "externalId", "set"} { // the others of a LinkFilter, of which huma takes the first
		if len(parameters[name]) > 1 {
			errs = append(errs, &huma.ErrorDetail{Location: "query." + name, Message: "links are chosen by one value of it: only tag and state may be repeated"})
		}
	}
	return errs
}

// parametersOf loses no filter in silence. huma drops all of a parameter whose first value is empty, and any that it cannot decode.
func parametersOf(ctx huma.Context) (url.Values, []error) {
	parameters, err := url.ParseQuery(ctx.URL().RawQuery)
	if err != nil {
		return nil, []error{&huma.ErrorDetail{Location: "query", Message: err.Error() + ": percent-encode each value"}}
	}
	return parameters, nil
}

package main

import "github.com/edgehop/edgehop/control/internal/clicks/reports"

// filterFlags narrow a report or a list of clicks. They take variables of their own, so that a default for new
// links, such as EDGEHOP_TAG, narrows no report. The domain is an exception, as it also says which link a code means.
type filterFlags struct {
	Tag         []string `group:"Filters" sep:"none" placeholder:"TAG" env:"EDGEHOP_CLICKS_TAG" help:"Only links with this tag. If it is repeated, they need every one; any other filter needs any of its values."`
	Domain      []string `group:"Filters" sep:"none" placeholder:"HOST" help:"Only links on this short domain."`
	Owner       []string `group:"Filters" sep:"none" placeholder:"NAME" env:"EDGEHOP_CLICKS_OWNER" help:"Only this account's or team's links."`
	Search      []string `group:"Filters" sep:"none" placeholder:"WORDS" env:"EDGEHOP_CLICKS_SEARCH" help:"Only links that have all these words."`
	Referrer    []string `group:"Filters" sep:"none" placeholder:"HOST" env:"EDGEHOP_CLICKS_REFERRER" help:"Only clicks from this site, or (direct)."`
	UTMSource   []string `group:"Filters" sep:"none" placeholder:"TEXT" env:"EDGEHOP_CLICKS_UTM_SOURCE" name:"utm-source" help:"Only clicks with this utm_source, or (none)."`
	UTMMedium   []string `group:"Filters" sep:"none" placeholder:"TEXT" env:"EDGEHOP_CLICKS_UTM_MEDIUM" name:"utm-medium" help:"Only clicks with this utm_medium."`
	UTMCampaign []string `group:"Filters" sep:"none" placeholder:"TEXT" env:"EDGEHOP_CLICKS_UTM_CAMPAIGN" name:"utm-campaign" help:"Only clicks with this utm_campaign."`
	Trigger     []string `group:"Filters" sep:"none" placeholder:"link|qr" env:"EDGEHOP_CLICKS_TRIGGER" help:"Only scans of a QR code, or only other clicks."`
	Country     []string `group:"Filters" sep:"none" placeholder:"CODE" env:"EDGEHOP_CLICKS_COUNTRY" help:"Only clicks from this country, such as DE."`
	Region      []string `group:"Filters" sep:"none" placeholder:"NAME" env:"EDGEHOP_CLICKS_REGION" help:"Only clicks from this region."`
	City        []string `group:"Filters" sep:"none" placeholder:"NAME" env:"EDGEHOP_CLICKS_CITY" help:"Only clicks from this city."`
	Device      []string `group:"Filters" sep:"none" placeholder:"KIND" env:"EDGEHOP_CLICKS_DEVICE" help:"Only mobile, tablet, desktop or tv."`
	OS          []string `group:"Filters" sep:"none" placeholder:"NAME" env:"EDGEHOP_CLICKS_OS" name:"os" help:"Only this operating system, such as iOS."`
	Browser     []string `group:"Filters" sep:"none" placeholder:"NAME" env:"EDGEHOP_CLICKS_BROWSER" help:"Only this browser."`
	App         []string `group:"Filters" sep:"none" placeholder:"NAME" env:"EDGEHOP_CLICKS_APP" help:"Only this app's own browser, such as Instagram."`
	PoP         []string `group:"Filters" sep:"none" placeholder:"NAME" env:"EDGEHOP_CLICKS_POP" name:"pop" help:"Only clicks that this PoP answered."`
	Destination []string `group:"Filters" sep:"none" placeholder:"URL" env:"EDGEHOP_CLICKS_DESTINATION" help:"Only clicks that a link's rules sent there."`
}

func (f *filterFlags) filters() reports.Filters {
	all := reports.Filters{
		reports.Tag: f.Tag, reports.Domain: f.Domain, reports.Owner: f.Owner, reports.Search: f.Search,
		reports.Referrer: f.Referrer, reports.UTMSource: f.UTMSource, reports.UTMMedium: f.UTMMedium, reports.UTMCampaign: f.UTMCampaign,
		reports.Trigger: f.Trigger, reports.Country: f.Country, reports.Region: f.Region, reports.City: f.City,
		reports.Device: f.Device, reports.OS: f.OS, reports.Browser: f.Browser, reports.App: f.App,
		reports.PoP: f.PoP, reports.Destination: f.Destination,
	}
	return reports.FiltersIn(all.Parameters()) // without the empty ones
}

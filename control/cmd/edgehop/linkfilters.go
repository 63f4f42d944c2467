package main

import (
	"strings"

	"github.com/edgehop/edgehop/control/internal/api"
)

// detailFilters are those that every command which selects links has. Each gives their variables a prefix.
type detailFilters struct {
	State       []string `group:"Filters" env:"STATE" placeholder:"STATE" help:"Only links that are active, scheduled, expired, used-up, blocked, deleted or taken-down."`
	CreatedFrom string   `group:"Filters" env:"CREATED_FROM" placeholder:"WHEN" help:"Only links made on or after this date (2030-01-01) or time."`
	CreatedTo   string   `group:"Filters" env:"CREATED_TO" placeholder:"WHEN" help:"Only links made up to the end of this date, or before this time."`
	ExternalID  string   `group:"Filters" name:"external-id" env:"EXTERNAL_ID" placeholder:"ID" help:"Only the link with this external ID."`
	Set         string   `group:"Filters" env:"SET" placeholder:"NAME" help:"Only the links that apply has made under this name."`
}

func (f detailFilters) filter() api.LinkFilter {
	filter := api.LinkFilter{States: f.State, CreatedFrom: f.CreatedFrom, CreatedTo: f.CreatedTo, ExternalID: f.ExternalID, Set: f.Set}
	if f.CreatedFrom+f.CreatedTo != "" {
		filter.Zone = zoneForAPI()
	}
	return filter
}

// linkFilters select links as "link list" does.
type linkFilters struct {
	Search string   `group:"Filters" env:"SEARCH" placeholder:"WORDS" help:"Only links with all these in their code, destination, title or tags."`
	Tags   []string `group:"Filters" name:"tag" sep:"none" env:"TAG" placeholder:"TAG" help:"Only links with this tag. If it is repeated, they need every one."`
	Domain string   `group:"Filters" env:"DOMAIN" placeholder:"HOST" help:"Only this domain's."`
	Owner  string   `group:"Filters" env:"OWNER" placeholder:"NAME" help:"Only this account's or team's."`
	detailFilters
}

func (f linkFilters) filter() api.LinkFilter {
	filter := f.detailFilters.filter()
	filter.Text = f.Search
	filter.Tags = f.Tags
	filter.Domain = f.Domain
	filter.Owner = f.Owner
	return filter
}

// zoneForAPI is empty for UTC, and for a zone that has no name.
func zoneForAPI() string {
	zone := localZone()
	if strings.HasSuffix(zone, "UTC") || zone == "Local" {
		return ""
	}
	return zone
}

package api

import (
	"context"

	"github.com/edgehop/edgehop/control/internal/clicks/listing"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
)

// ClickQuery selects from the single clicks.
type ClickQuery struct {
	From   string `query:"from" example:"2030-01-01" doc:"A date in tz, an RFC 3339 time, or a duration before now, such as 7d. By default, the oldest click that is kept."`
	To     string `query:"to" doc:"The same; a date is included. By default there is no end."`
	Zone   string `query:"tz" default:"UTC" doc:"The IANA time zone of dates."`
	Cursor string `query:"cursor" doc:"The nextCursor of the page before. With latest the page is empty, and its cursor follows every click so far."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Filtering
	DomainFilter
}

// ClickPage is some clicks, in order of arrival.
type ClickPage struct {
	Clicks     []listing.Click `json:"clicks" nullable:"false"`
	NextCursor string          `json:"nextCursor" doc:"Always given. The last page is empty, and its cursor is the one to poll with."`
	More       bool            `json:"more" doc:"More clicks may be waiting already, so ask again at once."`
	Missed     bool            `json:"missed" doc:"This page may have passed over clicks that are not in the archive of the node that answered: control nodes do not share one --archive, or the clicks have expired or been lost, or it runs with --no-archive."`
}

func (s *server) listClicks(ctx context.Context, in *ClickQuery) (*reply[ClickPage], error) {
	page, err := s.Reports.Clicks(ctx, actorOf(ctx), reports.ListQuery{
		From: in.From, To: in.To, Zone: in.Zone, Filters: in.Filters, Cursor: in.Cursor, Limit: in.Limit,
	})
	if err != nil {
		return nil, err
	}
	return &reply[ClickPage]{ClickPage{Clicks: append([]listing.Click{}, page.Clicks...), NextCursor: page.Cursor, More: page.More, Missed: page.Missed}}, nil
}

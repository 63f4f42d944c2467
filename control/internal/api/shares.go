package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/links"
)

// SharedQuery is the report that a share shows.
type SharedQuery struct {
	Name    string          `json:"name" doc:"The report's heading." example:"Spring campaign"`
	Filters reports.Filters `json:"filters,omitempty" doc:"The values of each filter of GET /v1/analytics, by its name."`
	Range   string          `json:"range,omitempty" doc:"A period that moves with the clock: live, 24h, 7d, 30d, 90d or all. By default 30d."`
	From    string          `json:"from,omitempty" doc:"In place of range, the first date."`
	To      string          `json:"to,omitempty" doc:"The last date."`
	Zone    string          `json:"tz,omitempty" doc:"The IANA time zone of its days. By default UTC."`
}

// NewSharedReport asks for a read-only link to a report.
type NewSharedReport struct {
	SharedQuery
	Code   string `json:"code,omitempty" doc:"A link's code or short URL, for a report on that link alone."`
	Domain string `json:"domain,omitempty" doc:"That link's domain, unless it is the default one."`
}

// SharedReport is a report that anyone with its URL can read.
type SharedReport struct {
	ID string `json:"id"`
	SharedQuery
	URL       string    `json:"url,omitempty" doc:"Given only when the report is shared."`
	ShortURL  string    `json:"shortUrl,omitempty" doc:"The link, in a report on one."`
	Account   string    `json:"account" doc:"Who shared it. It shows only what they can see."`
	CreatedAt time.Time `json:"createdAt"`
}

// SharedReportList is newest first.
type SharedReportList struct {
	Shares []SharedReport `json:"shares" nullable:"false"`
}

func (s *server) mountShares() {
	route(s, "Analytics", endpoint{"shareReport", http.MethodPost, "/v1/shares", "Make a read-only link to a report", writers}, s.shareReport, status(http.StatusCreated))
	route(s, "Analytics", endpoint{"listShares", http.MethodGet, "/v1/shares", "List your shared reports, or as an admin everyone's", everyone}, s.listShares)
	route(s, "Analytics", endpoint{"revokeShare", http.MethodDelete, "/v1/shares/{share}", "Revoke a shared report's link", everyone}, s.revokeShare, status(http.StatusNoContent))
}

func presentShare(s shares.Shared) SharedReport {
	return SharedReport{
		ID: s.ID, ShortURL: s.ShortURL, Account: s.AccountName, CreatedAt: s.CreatedAt,
		SharedQuery: SharedQuery{Name: s.Name, Filters: shares.FiltersOf(&s.Share), Range: s.Range, From: s.From, To: s.To, Zone: s.Zone},
	}
}

type shareInput struct {
	Body NewSharedReport
	Caller
}

func (s *server) shareReport(ctx context.Context, in *shareInput) (*reply[SharedReport], error) {
	body := in.Body
	shared, path, err := s.Shares.Add(ctx, actorOf(ctx), shares.Request{
		Name: body.Name, Link: links.Ref{Domain: body.Domain, Code: body.Code, Match: links.Spelling},
		Filters: body.Filters, Range: body.Range, From: body.From, To: body.To, Zone: body.Zone,
	})
	shown := presentShare(shared)
	shown.URL = cmp.Or(s.SignIn.PublicURL(), in.origin) + path
	return &reply[SharedReport]{shown}, err
}

func (s *server) listShares(ctx context.Context, _ *struct{}) (*reply[SharedReportList], error) {
	all, err := s.Shares.List(ctx, actorOf(ctx))
	return &reply[SharedReportList]{SharedReportList{each(all, presentShare)}}, err
}

type shareID struct {
	ID string `path:"share" doc:"The share's ID."`
}

func (s *server) revokeShare(ctx context.Context, in *shareID) (*struct{}, error) {
	return &struct{}{}, s.Shares.Revoke(ctx, actorOf(ctx), in.ID)
}

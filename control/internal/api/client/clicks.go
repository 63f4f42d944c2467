package client

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
)

// LinkAnalytics sums up a link's clicks.
func (c *Client) LinkAnalytics(ctx context.Context, key string, r api.Range) (*api.LinkAnalytics, error) {
	return call[api.LinkAnalytics](ctx, c, http.MethodGet, c.linkPath(key, "/analytics"+rangeQuery(r)), nil)
}

// Overview sums up the clicks of all links, or of those that its filters select.
func (c *Client) Overview(ctx context.Context, r api.Range) (*api.Overview, error) {
	return call[api.Overview](ctx, c, http.MethodGet, "/v1/analytics"+rangeQuery(r), nil)
}

// ReportCSV writes a link's report, or with no key the overview.
func (c *Client) ReportCSV(ctx context.Context, key string, r api.Range, out io.Writer) error {
	r.Format = string(formats.CSV)
	path := "/v1/analytics" + rangeQuery(r)
	if key != "" {
		path = c.linkPath(key, "/analytics"+rangeQuery(r))
	}
	body, err := c.stream(ctx, http.MethodGet, path, nil, formats.CSV.ContentType())
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(out, body)
	return err
}

// rangeQuery sends what is not set as empty, which the API takes for the default.
func rangeQuery(r api.Range) string {
	query := r.Filters.Parameters()
	query.Set("from", r.From)
	query.Set("to", r.To)
	query.Set("tz", r.Zone)
	query.Set("interval", r.Interval)
	if r.Limit != 0 {
		query.Set("limit", strconv.Itoa(r.Limit))
	}
	if r.Detail != "" && r.Detail != reports.AutoDetail {
		query.Set("detail", string(r.Detail))
	}
	if r.Format != "" {
		query.Set("format", r.Format)
	}
	return "?" + query.Encode()
}

// Clicks gets a page of single clicks.
func (c *Client) Clicks(ctx context.Context, q api.ClickQuery) (*api.ClickPage, error) {
	query := q.Filters.Parameters()
	query.Set("from", q.From)
	query.Set("to", q.To)
	query.Set("tz", q.Zone)
	query.Set("cursor", q.Cursor)
	if q.Limit != 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	return call[api.ClickPage](ctx, c, http.MethodGet, "/v1/clicks?"+query.Encode(), nil)
}

package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/edgehop/edgehop/control/internal/api"
)

// Share makes a read-only link to a report.
func (c *Client) Share(ctx context.Context, report api.NewSharedReport) (*api.SharedReport, error) {
	return send[api.SharedReport](ctx, c, http.MethodPost, "/v1/shares", report)
}

// Shares lists the shared reports.
func (c *Client) Shares(ctx context.Context) (*api.SharedReportList, error) {
	return call[api.SharedReportList](ctx, c, http.MethodGet, "/v1/shares", nil)
}

// RevokeShare ends the link to one.
func (c *Client) RevokeShare(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, "/v1/shares/"+url.PathEscape(id))
}

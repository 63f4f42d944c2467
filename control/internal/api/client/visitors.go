package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

// GeoIP describes the fleet's database.
func (c *Client) GeoIP(ctx context.Context) (*api.GeoIP, error) {
	return call[api.GeoIP](ctx, c, http.MethodGet, "/v1/geoip", nil)
}

// UploadGeoIP sends a database to the fleet.
func (c *Client) UploadGeoIP(ctx context.Context, file io.Reader, wait time.Duration) (*api.ChangedGeoIP, error) {
	body, err := c.stream(ctx, http.MethodPut, "/v1/geoip"+waitQuery(wait), file, "application/json")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	changed := new(api.ChangedGeoIP)
	return changed, json.NewDecoder(body).Decode(changed)
}

// SubscribeGeoIP has the database fetched now, and then every so often.
func (c *Client) SubscribeGeoIP(ctx context.Context, subscription api.GeoIPSubscription, wait time.Duration) (*api.ChangedGeoIP, error) {
	return send[api.ChangedGeoIP](ctx, c, http.MethodPut, "/v1/geoip/subscription"+waitQuery(wait), subscription)
}

// RefreshGeoIP has the subscribed database fetched now.
func (c *Client) RefreshGeoIP(ctx context.Context, wait time.Duration) (*api.ChangedGeoIP, error) {
	return call[api.ChangedGeoIP](ctx, c, http.MethodPost, "/v1/geoip/refresh"+waitQuery(wait), nil)
}

// RemoveGeoIP takes the database from the fleet.
func (c *Client) RemoveGeoIP(ctx context.Context, wait time.Duration) (*api.ChangedGeoIP, error) {
	return call[api.ChangedGeoIP](ctx, c, http.MethodDelete, "/v1/geoip"+waitQuery(wait), nil)
}

// UnknownCodes lists the codes that are most often asked for in vain.
func (c *Client) UnknownCodes(ctx context.Context, limit int) (*api.UnknownCodeList, error) {
	return call[api.UnknownCodeList](ctx, c, http.MethodGet, "/v1/unknown-codes?limit="+strconv.Itoa(limit), nil)
}

package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

// AddPoP makes a join token.
func (c *Client) AddPoP(ctx context.Context, name string) (*api.Invitation, error) {
	return c.AddPlacedPoP(ctx, api.NewPoP{Name: name})
}

// PoPs lists the fleet.
func (c *Client) PoPs(ctx context.Context) (*api.PoPList, error) {
	return call[api.PoPList](ctx, c, http.MethodGet, "/v1/pops", nil)
}

// RevokePoP ends a PoP's token.
func (c *Client) RevokePoP(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, "/v1/pops/"+url.PathEscape(name))
}

// PublishHotSet builds a snapshot.
func (c *Client) PublishHotSet(ctx context.Context, wait time.Duration) (*api.HotSet, error) {
	return call[api.HotSet](ctx, c, http.MethodPost, "/v1/hotset/publish"+waitQuery(wait), nil)
}

// Module says which module each PoP runs.
func (c *Client) Module(ctx context.Context) (*api.Deployment, error) {
	return call[api.Deployment](ctx, c, http.MethodGet, "/v1/module", nil)
}

// PushModule sends a module to one PoP or, if pop is empty, to all.
func (c *Client) PushModule(ctx context.Context, file io.Reader, pop string, wait time.Duration) (*api.Deployed, error) {
	return call[api.Deployed](ctx, c, http.MethodPut, "/v1/module"+waitQuery(wait)+"&pop="+url.QueryEscape(pop), file)
}

// RollBackModule undoes the last push.
func (c *Client) RollBackModule(ctx context.Context, wait time.Duration) (*api.Deployed, error) {
	return call[api.Deployed](ctx, c, http.MethodPost, "/v1/module/rollback"+waitQuery(wait), nil)
}

// ResetModule goes back to the built-in module.
func (c *Client) ResetModule(ctx context.Context, wait time.Duration) (*api.Deployed, error) {
	return call[api.Deployed](ctx, c, http.MethodDelete, "/v1/module"+waitQuery(wait), nil)
}

// Explain says where a visit would go.
func (c *Client) Explain(ctx context.Context, key string, s api.Scenario) (*api.Explanation, error) {
	query := url.Values{"country": {s.Country}, "device": {strings.Join(s.Devices, ",")}, "language": {s.Language}, "path": {s.Path}, "query": {s.Query}, "pop": {s.PoP}}
	if !s.At.IsZero() {
		query.Set("at", s.At.Format(time.RFC3339Nano))
	}
	return call[api.Explanation](ctx, c, http.MethodGet, c.linkPath(key, "/explain?"+query.Encode()), nil)
}

// Certificates lists those that are in use or wanted.
func (c *Client) Certificates(ctx context.Context) (*api.CertificateList, error) {
	return call[api.CertificateList](ctx, c, http.MethodGet, "/v1/certificates", nil)
}

// RenewCertificates has a name's ordered again, or all if it is empty.
func (c *Client) RenewCertificates(ctx context.Context, name string) (*api.CertificateList, error) {
	return call[api.CertificateList](ctx, c, http.MethodPost, "/v1/certificates/renew?name="+url.QueryEscape(name), nil)
}

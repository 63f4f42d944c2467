package client

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/poplink"
)

// Create makes a link.
func (c *Client) Create(ctx context.Context, l api.NewLink) (*api.Link, error) {
	return send[api.Link](ctx, c, http.MethodPost, "/v1/urls", l)
}

// CreateAll makes up to 1,000 links. Each is made or refused by itself.
func (c *Client) CreateAll(ctx context.Context, links []api.NewLink) (*api.BulkResults, error) {
	return send[api.BulkResults](ctx, c, http.MethodPost, "/v1/bulk/urls", struct {
		URLs []api.NewLink `json:"urls"`
	}{links})
}

// Link gets a link.
func (c *Client) Link(ctx context.Context, key string) (*api.Link, error) {
	return call[api.Link](ctx, c, http.MethodGet, c.linkPath(key, ""), nil)
}

// Links gets a page of links.
func (c *Client) Links(ctx context.Context, q api.LinkQuery) (*api.LinkPage, error) {
	query := filterQuery(q.LinkFilter)
	maps.Copy(query, pageQuery(q.Paging))
	query.Set("includeDeleted", strconv.FormatBool(q.IncludeDeleted))
	query.Set("sort", q.Order)
	return call[api.LinkPage](ctx, c, http.MethodGet, "/v1/urls"+queryOf(query), nil)
}

func filterQuery(f api.LinkFilter) url.Values {
	return url.Values{
		"q": {f.Text}, "tag": f.Tags, "domain": {f.Domain}, "owner": {f.Owner}, "externalId": {f.ExternalID}, "set": {f.Set},
		"state": f.States, "createdFrom": {f.CreatedFrom}, "createdTo": {f.CreatedTo}, "tz": {f.Zone},
	}
}

// Edit changes a link.
func (c *Client) Edit(ctx context.Context, key string, changes link.Patch, wait time.Duration) (*api.EditedLink, error) {
	return send[api.EditedLink](ctx, c, http.MethodPatch, c.linkPath(key, waitQuery(wait)), changes)
}

// Delete deletes a link.
func (c *Client) Delete(ctx context.Context, key string, wait time.Duration) (*api.Purged, error) {
	return call[api.Purged](ctx, c, http.MethodDelete, c.linkPath(key, waitQuery(wait)), nil)
}

// linkPath takes the end of a route, with its query if it has one.
func (c *Client) linkPath(key, rest string) string { return c.keyPath("/v1/urls/", key, rest) }

func (c *Client) keyPath(route, key, rest string) string {
	domain, code := poplink.SplitKey(key)
	naming := url.Values{}
	if domain != "" {
		naming.Set("domain", domain)
	}
	if c.Match != "" {
		naming.Set("match", string(c.Match))
	}
	if len(naming) > 0 {
		path, query, _ := strings.Cut(rest, "?")
		rest = strings.TrimSuffix(path+"?"+naming.Encode()+"&"+query, "&")
	}
	return route + url.PathEscape(code) + rest
}

// Domains lists the short domains.
func (c *Client) Domains(ctx context.Context) (*api.DomainList, error) {
	return call[api.DomainList](ctx, c, http.MethodGet, "/v1/domains", nil)
}

// AddDomain registers one.
func (c *Client) AddDomain(ctx context.Context, d api.NewDomain, wait time.Duration) (*api.ChangedDomain, error) {
	return send[api.ChangedDomain](ctx, c, http.MethodPost, "/v1/domains"+waitQuery(wait), d)
}

// EditDomain changes a domain's redirects.
func (c *Client) EditDomain(ctx context.Context, name string, changes api.DomainChanges, wait time.Duration) (*api.ChangedDomain, error) {
	return send[api.ChangedDomain](ctx, c, http.MethodPatch, "/v1/domains/"+url.PathEscape(name)+waitQuery(wait), changes)
}

// RemoveDomain forgets one.
func (c *Client) RemoveDomain(ctx context.Context, name string, wait time.Duration) (*api.Purged, error) {
	return call[api.Purged](ctx, c, http.MethodDelete, "/v1/domains/"+url.PathEscape(name)+waitQuery(wait), nil)
}

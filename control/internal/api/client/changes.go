package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

// Put makes or replaces a link.
func (c *Client) Put(ctx context.Context, key string, l api.WholeLink, wait time.Duration) (*api.EditedLink, error) {
	return send[api.EditedLink](ctx, c, http.MethodPut, c.linkPath(key, waitQuery(wait)), l)
}

// EditAll changes up to 1,000 links.
func (c *Client) EditAll(ctx context.Context, e api.BulkEdit, wait time.Duration) (*api.BulkOutcomes, error) {
	return send[api.BulkOutcomes](ctx, c, http.MethodPatch, "/v1/bulk/urls"+c.bulkQuery(wait), e)
}

// DeleteAll deletes up to 1,000 links.
func (c *Client) DeleteAll(ctx context.Context, s api.Selection, wait time.Duration) (*api.BulkOutcomes, error) {
	return send[api.BulkOutcomes](ctx, c, http.MethodPost, "/v1/bulk/delete"+c.bulkQuery(wait), s)
}

func (c *Client) bulkQuery(wait time.Duration) string {
	return queryOf(url.Values{"wait": {wait.String()}, "match": {string(c.Match)}})
}

// Tags gets a page of those in use.
func (c *Client) Tags(ctx context.Context, q api.TagQuery) (*api.TagList, error) {
	query := url.Values{"cursor": {q.Cursor}, "owner": {q.Owner}}
	if q.Limit != 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	return call[api.TagList](ctx, c, http.MethodGet, "/v1/tags"+queryOf(query), nil)
}

// RenameTag renames a tag, or merges it into another. owner may be empty.
func (c *Client) RenameTag(ctx context.Context, tag, name, owner string, wait time.Duration) (*api.Retagged, error) {
	return send[api.Retagged](ctx, c, http.MethodPatch, tagPath(tag, owner, wait), api.TagChanges{Name: name})
}

// RemoveTag takes a tag off every link. owner may be empty.
func (c *Client) RemoveTag(ctx context.Context, tag, owner string, wait time.Duration) (*api.Retagged, error) {
	return call[api.Retagged](ctx, c, http.MethodDelete, tagPath(tag, owner, wait), nil)
}

// tagPath escapes dots too, or the tag ".." would be taken for part of the route.
func tagPath(tag, owner string, wait time.Duration) string {
	return "/v1/tags/" + strings.ReplaceAll(url.PathEscape(tag), ".", "%2E") + queryOf(url.Values{"owner": {owner}, "wait": {wait.String()}})
}

// Apply makes the server's links match a file.
func (c *Client) Apply(ctx context.Context, file io.Reader, s api.ApplySettings, wait time.Duration) (*api.Applied, error) {
	query := importQuery(s.ImportSettings)
	query.Set("name", s.Name)
	query.Set("prune", strconv.FormatBool(s.Prune))
	query.Set("adopt", strconv.FormatBool(s.Adopt))
	query.Set("wait", wait.String())
	body, err := c.stream(ctx, http.MethodPost, "/v1/apply"+queryOf(query), file, "application/json")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	applied := new(api.Applied)
	if err := json.NewDecoder(body).Decode(applied); err != nil {
		return nil, fmt.Errorf("the answer was cut off (%w): apply the file again, which is safe", err)
	}
	return applied, nil
}

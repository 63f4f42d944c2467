package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

func domainFilePath(domain, name string) string {
	return "/v1/domains/" + url.PathEscape(domain) + "/files/" + url.PathEscape(name)
}

// PutDomainFile has every PoP serve a file for a domain.
func (c *Client) PutDomainFile(ctx context.Context, domain, name string, file io.Reader, wait time.Duration) (*api.ChangedDomain, error) {
	return call[api.ChangedDomain](ctx, c, http.MethodPut, domainFilePath(domain, name)+waitQuery(wait), file)
}

// RemoveDomainFile removes one.
func (c *Client) RemoveDomainFile(ctx context.Context, domain, name string, wait time.Duration) (*api.ChangedDomain, error) {
	return call[api.ChangedDomain](ctx, c, http.MethodDelete, domainFilePath(domain, name)+waitQuery(wait), nil)
}

package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
)

// AddPlacedPoP is AddPoP for one whose addresses or location are known.
func (c *Client) AddPlacedPoP(ctx context.Context, pop api.NewPoP) (*api.Invitation, error) {
	return send[api.Invitation](ctx, c, http.MethodPost, "/v1/pops", pop)
}

// EditPoP sets a PoP's addresses, its location, or whether it drains.
func (c *Client) EditPoP(ctx context.Context, name string, changes api.PoPChanges, wait time.Duration) (*api.ChangedPoP, error) {
	return send[api.ChangedPoP](ctx, c, http.MethodPatch, "/v1/pops/"+url.PathEscape(name)+waitQuery(wait), changes)
}

// DNSRecords returns a domain's static records.
func (c *Client) DNSRecords(ctx context.Context, domain string) (*api.DNSRecords, error) {
	return call[api.DNSRecords](ctx, c, http.MethodGet, "/v1/domains/"+url.PathEscape(domain)+"/records", nil)
}

// SetDNSRecords replaces them.
func (c *Client) SetDNSRecords(ctx context.Context, domain, records string, wait time.Duration) (*api.Purged, error) {
	return send[api.Purged](ctx, c, http.MethodPut, "/v1/domains/"+url.PathEscape(domain)+"/records"+waitQuery(wait), api.DNSRecords{Records: records})
}

// Diagnosis says what is left to do for a public service, as far as the control plane knows without asking anyone.
func (c *Client) Diagnosis(ctx context.Context) (*doctor.Diagnosis, error) {
	return call[doctor.Diagnosis](ctx, c, http.MethodGet, "/v1/doctor", nil)
}

// Probe also has it try DNS and the PoPs' ports. resolver may be empty.
func (c *Client) Probe(ctx context.Context, resolver string) (*doctor.Diagnosis, error) {
	return call[doctor.Diagnosis](ctx, c, http.MethodPost, "/v1/doctor?resolver="+url.QueryEscape(resolver), nil)
}

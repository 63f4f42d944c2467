package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/edgehop/edgehop/control/internal/api"
)

// AddTeam makes a team.
func (c *Client) AddTeam(ctx context.Context, team api.NewTeam) (*api.Team, error) {
	return send[api.Team](ctx, c, http.MethodPost, "/v1/teams", team)
}

// Teams lists those whose links the key sees.
func (c *Client) Teams(ctx context.Context) (*api.TeamList, error) {
	return call[api.TeamList](ctx, c, http.MethodGet, "/v1/teams", nil)
}

// Team gets one.
func (c *Client) Team(ctx context.Context, name string) (*api.Team, error) {
	return call[api.Team](ctx, c, http.MethodGet, teamPath(name), nil)
}

// EditTeam changes a team.
func (c *Client) EditTeam(ctx context.Context, name string, changes api.TeamChanges) (*api.Team, error) {
	return send[api.Team](ctx, c, http.MethodPatch, teamPath(name), changes)
}

// RemoveTeam ends a team.
func (c *Client) RemoveTeam(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, teamPath(name))
}

// AddMember puts an account in a team.
func (c *Client) AddMember(ctx context.Context, team, account string) error {
	return c.do(ctx, http.MethodPut, teamPath(team)+"/members/"+url.PathEscape(account))
}

// RemoveMember takes an account out of a team.
func (c *Client) RemoveMember(ctx context.Context, team, account string) error {
	return c.do(ctx, http.MethodDelete, teamPath(team)+"/members/"+url.PathEscape(account))
}

func teamPath(name string) string { return "/v1/teams/" + url.PathEscape(name) }

// Transfer hands all the links of an account or a team to another.
func (c *Client) Transfer(ctx context.Context, from, to string) (*api.Transferred, error) {
	return send[api.Transferred](ctx, c, http.MethodPost, accountPath(from)+"/transfer", api.Recipient{To: to})
}

// SetDomainTeams keeps a domain to some teams, or with none opens it to everyone.
func (c *Client) SetDomainTeams(ctx context.Context, domain string, teams []string) (*api.Domain, error) {
	return send[api.Domain](ctx, c, http.MethodPut, "/v1/domains/"+url.PathEscape(domain)+"/teams", api.DomainTeams{Teams: append([]string{}, teams...)})
}

package api

import (
	"context"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/store"
)

// NewTeam asks for a team.
type NewTeam struct {
	Name   string   `json:"name" example:"marketing" doc:"Teams and accounts share one set of names."`
	Groups []string `json:"groups,omitempty" doc:"Groups at the single sign-on provider. With any, people join or leave the team by them each time that they sign in there."`
}

// TeamChanges are the fields to change. Those left out stay as they are.
type TeamChanges struct {
	Name   *string   `json:"name,omitempty"`
	Groups *[]string `json:"groups,omitempty" doc:"They replace all that it followed."`
}

// Team owns links, which its members see and change.
type Team struct {
	Name      string    `json:"name"`
	Members   []string  `json:"members" nullable:"false"`
	Groups    []string  `json:"groups" nullable:"false"`
	CreatedAt time.Time `json:"createdAt"`
}

// TeamList is the teams whose links the caller sees, by name.
type TeamList struct {
	Teams []Team `json:"teams" nullable:"false"`
}

// Recipient names who is to have some links.
type Recipient struct {
	To string `json:"to" example:"marketing" doc:"An account or a team."`
}

// Transferred answers the handing over of an owner's links.
type Transferred struct {
	Links  int    `json:"links" doc:"How many moved, counting deleted ones."`
	Left   int    `json:"left,omitempty" doc:"How many could not."`
	Reason string `json:"reason,omitempty" doc:"Why the first of those could not."`
}

// DomainTeams are those that a domain is kept to.
type DomainTeams struct {
	Teams []string `json:"teams" nullable:"false" doc:"An empty list opens it to everyone."`
}

func (s *server) mountTeams() {
	const member = "/v1/teams/{name}/members/{account}"
	route(s, "Teams", endpoint{"addTeam", http.MethodPost, "/v1/teams", "Make a team, with no members yet", admins}, s.addTeam, status(http.StatusCreated))
	route(s, "Teams", endpoint{"listTeams", http.MethodGet, "/v1/teams", "List the teams whose links you see", everyone}, s.listTeams)
	route(s, "Teams", endpoint{"getTeam", http.MethodGet, "/v1/teams/{name}", "Get a team, with its members", everyone}, s.getTeam)
	route(s, "Teams", endpoint{"editTeam", http.MethodPatch, "/v1/teams/{name}", "Rename a team, or set the groups that it follows", admins}, s.editTeam)
	route(s, "Teams", endpoint{"removeTeam", http.MethodDelete, "/v1/teams/{name}", "Remove a team that owns no links", admins}, s.removeTeam, status(http.StatusNoContent))
	route(s, "Teams", endpoint{"addMember", http.MethodPut, member, "Put an account in a team", admins}, s.addMember, status(http.StatusNoContent))
	route(s, "Teams", endpoint{"removeMember", http.MethodDelete, member, "Take an account out of a team", admins}, s.removeMember, status(http.StatusNoContent))
	route(s, "Teams", endpoint{"transferLinks", http.MethodPost, "/v1/accounts/{name}/transfer", "Hand all the links of an account or a team to another", admins}, s.transferLinks)
	route(s, "Teams", endpoint{"setDomainTeams", http.MethodPut, "/v1/domains/{domain}/teams", "Keep a domain to some teams, or open it to everyone", admins}, s.setDomainTeams)
}

func presentTeam(team store.Profile, members map[store.Account][]store.Profile) Team {
	return Team{
		Name: team.Name, Groups: append([]string{}, team.Groups...), CreatedAt: team.CreatedAt,
		Members: each(members[team.ID], func(p store.Profile) string { return p.Name }),
	}
}

func (s *server) teamReply(team store.Profile, err error) (*reply[Team], error) {
	if err != nil {
		return nil, err
	}
	return &reply[Team]{presentTeam(team, s.Accounts.Members())}, nil
}

func (s *server) addTeam(ctx context.Context, in *struct{ Body NewTeam }) (*reply[Team], error) {
	return s.teamReply(s.Accounts.AddTeam(ctx, actorOf(ctx), in.Body.Name, in.Body.Groups))
}

func (s *server) listTeams(ctx context.Context, _ *struct{}) (*reply[TeamList], error) {
	members := s.Accounts.Members()
	teams := each(s.Accounts.Teams(actorOf(ctx)), func(team store.Profile) Team { return presentTeam(team, members) })
	return &reply[TeamList]{TeamList{teams}}, nil
}

func (s *server) getTeam(ctx context.Context, in *AccountName) (*reply[Team], error) {
	return s.teamReply(s.Accounts.FindTeam(actorOf(ctx), in.Name))
}

func (s *server) editTeam(ctx context.Context, in *accountInput[TeamChanges]) (*reply[Team], error) {
	decide := func(store.Profile) (accounts.TeamSettings, error) { return accounts.TeamSettings(in.Body), nil }
	return s.teamReply(s.Accounts.ReviseTeam(ctx, actorOf(ctx), in.Name, decide))
}

func (s *server) removeTeam(ctx context.Context, in *AccountName) (*struct{}, error) {
	return &struct{}{}, s.Accounts.RemoveTeam(ctx, actorOf(ctx), in.Name, nil)
}

type memberInput struct {
	AccountName
	Account string `path:"account"`
}

func (s *server) addMember(ctx context.Context, in *memberInput) (*struct{}, error) {
	return &struct{}{}, s.Accounts.SetMember(ctx, actorOf(ctx), in.Name, in.Account, true)
}

func (s *server) removeMember(ctx context.Context, in *memberInput) (*struct{}, error) {
	return &struct{}{}, s.Accounts.SetMember(ctx, actorOf(ctx), in.Name, in.Account, false)
}

func (s *server) transferLinks(ctx context.Context, in *accountInput[Recipient]) (*reply[Transferred], error) {
	done, err := s.Links.HandOver(ctx, actorOf(ctx), in.Name, in.Body.To)
	return &reply[Transferred]{Transferred{Links: done.Moved, Left: done.Left, Reason: done.Reason}}, err
}

type domainTeamsInput struct {
	Name string `path:"domain"`
	Body DomainTeams
}

func (s *server) setDomainTeams(ctx context.Context, in *domainTeamsInput) (*reply[Domain], error) {
	choose := func(domains.Domain) ([]store.Account, error) {
		return s.Accounts.FindTeams(actorOf(ctx), in.Body.Teams)
	}
	d, err := s.Domains.KeepTo(ctx, actorOf(ctx), in.Name, choose)
	return &reply[Domain]{s.presentDomain(d)}, err
}

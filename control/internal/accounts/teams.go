package accounts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// MaxTeams is for each account, whose list of links takes a read for each of its teams.
	MaxTeams = 100
	// maxGroups is for each team.
	maxGroups    = 100
	maxGroupName = 500
)

// TeamSettings are the parts of a team that an admin sets. A nil one is left as it is.
type TeamSettings struct {
	Name   *string
	Groups *[]string
}

type auditedTeam struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
}

func auditedTeamOf(team store.Profile) *auditedTeam {
	return &auditedTeam{Name: team.Name, Groups: team.Groups}
}

// Teams returns those whose links an actor sees, by name.
func (s *Service) Teams(actor access.Actor) []store.Profile {
	return s.where(func(p store.Profile) bool { return p.IsTeam() && actor.Sees(p.ID) })
}

// FindTeam returns a team whose links the actor sees. To the actor, no other exists.
func (s *Service) FindTeam(actor access.Actor, name string) (store.Profile, error) {
	team, err := s.FindOwner(actor, name)
	if err != nil || !team.IsTeam() {
		return store.Profile{}, problem.New(problem.NotFound, "there is no team named %.100q", name)
	}
	return team, nil
}

// FindTeams returns the IDs of some teams. The refusal of a name is about the field "teams".
func (s *Service) FindTeams(actor access.Actor, names []string) ([]store.Account, error) {
	ids := make([]store.Account, len(names))
	for i, name := range names {
		team, err := s.FindTeam(actor, name)
		if err != nil {
			return nil, problem.New(problem.InvalidRequest, "%s", err).In("teams")
		}
		ids[i] = team.ID
	}
	return ids, nil
}

// Members returns each team's, by name.
func (s *Service) Members() map[store.Account][]store.Profile {
	members := map[store.Account][]store.Profile{}
	for _, p := range s.where(func(p store.Profile) bool { return len(p.Teams) > 0 }) {
		for _, team := range p.Teams {
			members[team] = append(members[team], p)
		}
	}
	return members
}

// AddTeam makes a team, which has no members yet.
func (s *Service) AddTeam(ctx context.Context, actor access.Actor, name string, groups []string) (store.Profile, error) {
	if !actor.IsAdmin() {
		return store.Profile{}, errAdminsOnly()
	}
	return cache.Change(ctx, s.Section, func() (store.Profile, error) {
		team, err := s.newProfile(name, store.RoleTeam)
		if err != nil {
			return team, err
		}
		return s.putTeam(ctx, actor, access.Change[auditedTeam]{Action: "team.add"}, team, TeamSettings{Groups: &groups})
	})
}

// ReviseTeam changes a team, by settings that may depend on it as it stands. decide may refuse, and may be called again.
func (s *Service) ReviseTeam(ctx context.Context, actor access.Actor, name string, decide func(store.Profile) (TeamSettings, error)) (store.Profile, error) {
	return s.changeTeam(ctx, actor, name, func(team store.Profile) (store.Profile, error) {
		settings, err := decide(team)
		if err != nil {
			return team, err
		}
		return s.putTeam(ctx, actor, access.Change[auditedTeam]{Action: "team.edit", Before: auditedTeamOf(team)}, team, settings)
	})
}

func (s *Service) changeTeam(ctx context.Context, actor access.Actor, name string, change func(store.Profile) (store.Profile, error)) (store.Profile, error) {
	if !actor.IsAdmin() {
		return store.Profile{}, errAdminsOnly()
	}
	return cache.Change(ctx, s.Section, func() (store.Profile, error) {
		team, err := s.FindTeam(actor, name)
		if err != nil {
			return team, err
		}
		return change(team)
	})
}

func (s *Service) putTeam(ctx context.Context, actor access.Actor, change access.Change[auditedTeam], old store.Profile, settings TeamSettings) (store.Profile, error) {
	team, err := s.renamed(old, settings.Name)
	if err == nil && settings.Groups != nil {
		team.Groups, err = checkGroups(*settings.Groups)
	}
	if err != nil || change.Before != nil && team.Name == old.Name && slices.Equal(team.Groups, old.Groups) {
		return old, err
	}
	change.Target = team.Name
	change.After = auditedTeamOf(team)
	return team, s.save(ctx, actor, []store.Profile{team}, func(tx store.Tx) error { return tx.Audit(change.By(actor, s.now())) })
}

// checkGroups returns them in order, with none empty or twice.
func checkGroups(typed []string) ([]string, error) {
	var groups []string
	for _, group := range typed {
		group = strings.TrimSpace(group)
		if refusal := problem.CheckLine("a group's name", group, maxGroupName); refusal != nil {
			return nil, refusal.In("groups")
		}
		if group != "" {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	if len(groups) > maxGroups {
		return nil, problem.New(problem.InvalidRequest, "a team follows up to %d groups", maxGroups).In("groups")
	}
	return groups, nil
}

// RemoveTeam ends a team that owns no links, and that no domain is kept to.
// saw may be nil, or says whether the team is the one that the actor meant.
func (s *Service) RemoveTeam(ctx context.Context, actor access.Actor, name string, saw func(store.Profile) bool) error {
	_, err := s.changeTeam(ctx, actor, name, func(team store.Profile) (store.Profile, error) {
		if saw != nil && !saw(team) {
			return team, problem.New(problem.Outdated, "this team has been removed and added again since you opened the page")
		}
		entries := []store.AuditEntry{access.Change[auditedTeam]{Action: "team.remove", Target: team.Name, Before: auditedTeamOf(team)}.By(actor, s.now())}
		changed := s.Members()[team.ID]
		for i := range changed {
			entries = append(entries, s.setMembership(actor, &changed[i], team, false))
		}
		team.Removed = true
		team.Groups = nil
		return team, s.save(ctx, actor, append(changed, team), func(tx store.Tx) error {
			if err := checkTeamUnused(tx, team); err != nil {
				return err
			}
			return auditAll(tx, entries)
		})
	})
	return err
}

func checkTeamUnused(tx store.Tx, team store.Profile) error {
	owns, err := store.OwnsLinks(tx, team.ID)
	if err != nil {
		return err
	}
	if owns {
		return problem.New(problem.InUse, "the team %q still owns links, counting deleted ones: hand them over first", team.Name)
	}
	domains, err := store.Domains.ListIn(tx)
	for _, d := range domains {
		if slices.Contains(d.Teams, team.ID) {
			return problem.New(problem.InUse, "%s is kept to the team %q: change that first", cmp.Or(d.Name, "the default domain"), team.Name)
		}
	}
	return err
}

package domains

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// maxTeams is for each domain.
const maxTeams = 100

// IsOpenTo reports whether an actor may make links on the domain.
func (d Domain) IsOpenTo(actor access.Actor) bool {
	return len(d.Teams) == 0 || slices.ContainsFunc(d.Teams, actor.ActsFor)
}

type auditedTeams struct {
	Teams []string `json:"teams"`
}

// KeepTo lets only some teams' members make links on a domain, beside admins and editors. With no teams, everyone may.
// Links that it has already stay as they are. choose is given the domain as it stands, may refuse, and may be called again.
func (s *Service) KeepTo(ctx context.Context, actor access.Actor, typed string, choose func(Domain) ([]store.Account, error)) (Domain, error) {
	return cache.Change(ctx, s.Section, func() (Domain, error) {
		d, err := s.toChange(actor, typed)
		if err != nil {
			return d, err
		}
		teams, err := choose(d)
		teams = slices.Compact(slices.Sorted(slices.Values(teams)))
		switch {
		case err != nil || slices.Equal(teams, d.Teams):
			return d, err
		case d.Target != "":
			return d, problem.New(problem.InvalidRequest, "%s is an alias, and has no links of its own: keep %s to the teams", d.Host, d.Target)
		case len(teams) > maxTeams:
			return d, problem.New(problem.InvalidRequest, "a domain is kept to at most %d teams", maxTeams).In("teams")
		}
		row := s.current.Load().rows[d.Name]
		row.Teams = teams
		err = s.Section.Commit(ctx, func(tx store.Tx) error {
			before, beforeErr := teamsIn(tx, d.Teams)
			after, afterErr := teamsIn(tx, teams)
			if err := cmp.Or(beforeErr, afterErr); err != nil {
				return err
			}
			change := access.Change[auditedTeams]{Action: "domain.teams", Target: d.Host, Before: before, After: after}
			return errors.Join(store.Domains.Save(tx, row), tx.Audit(change.By(actor, s.config.Now())))
		})
		return s.Get(d.Name), err
	})
}

func teamsIn(tx store.Tx, ids []store.Account) (*auditedTeams, error) {
	named := &auditedTeams{Teams: []string{}}
	for _, id := range ids {
		team, err := store.Profiles.Get(tx, store.NumberKey(id))
		if err != nil {
			return nil, err
		}
		named.Teams = append(named.Teams, team.Name)
	}
	return named, nil
}

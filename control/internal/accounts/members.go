package accounts

import (
	"context"
	"slices"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

type auditedMembership struct {
	Account string `json:"account"`
}

// SetMember puts an account in a team, or takes it out. It takes effect from the account's next request.
// Doing it again changes nothing.
func (s *Service) SetMember(ctx context.Context, actor access.Actor, teamName, account string, member bool) error {
	_, err := s.changeTeam(ctx, actor, teamName, func(team store.Profile) (store.Profile, error) {
		p, err := s.Find(actor, account)
		if err != nil || slices.Contains(p.Teams, team.ID) == member {
			return team, err
		}
		if member && len(p.Teams) >= MaxTeams {
			return team, problem.New(problem.InvalidRequest, "%s is already in %d teams, which is the limit", p.Name, MaxTeams)
		}
		entry := s.setMembership(actor, &p, team, member)
		return team, s.save(ctx, actor, []store.Profile{p}, func(tx store.Tx) error { return tx.Audit(entry) })
	})
	return err
}

// FollowsGroups reports whether any team follows groups at the single sign-on provider.
func (s *Service) FollowsGroups() bool { return len(s.groupTeams()) > 0 }

func (s *Service) groupTeams() []store.Profile {
	return s.where(func(p store.Profile) bool { return len(p.Groups) > 0 })
}

// FollowGroups has an account be in each team that follows one of its groups, up to MaxTeams, and in no
// team that follows only others. Teams that follow no group are left alone.
func (s *Service) FollowGroups(ctx context.Context, account store.Account, groups []string) error {
	actor := access.Job("sso")
	return s.Section.Change(ctx, func() error {
		p := s.Profile(account)
		var entries []store.AuditEntry
		var joining []store.Profile
		for _, team := range s.groupTeams() {
			belongs := slices.ContainsFunc(team.Groups, func(group string) bool { return slices.Contains(groups, group) })
			switch member := slices.Contains(p.Teams, team.ID); {
			case member && !belongs:
				entries = append(entries, s.setMembership(actor, &p, team, false))
			case belongs && !member:
				joining = append(joining, team)
			}
		}
		for _, team := range joining[:min(len(joining), MaxTeams-len(p.Teams))] {
			entries = append(entries, s.setMembership(actor, &p, team, true))
		}
		if len(entries) == 0 || p.Removed {
			return nil
		}
		return s.save(ctx, actor, []store.Profile{p}, func(tx store.Tx) error { return auditAll(tx, entries) })
	})
}

// setMembership changes p, but not the list of teams that it shares with its copies. It returns the audit entry.
func (s *Service) setMembership(actor access.Actor, p *store.Profile, team store.Profile, member bool) store.AuditEntry {
	state := &auditedMembership{Account: p.Name}
	p.Teams = slices.DeleteFunc(slices.Clone(p.Teams), func(id store.Account) bool { return id == team.ID })
	if !member {
		return access.Change[auditedMembership]{Action: "team.leave", Target: team.Name, Before: state}.By(actor, s.now())
	}
	p.Teams = append(p.Teams, team.ID)
	slices.Sort(p.Teams)
	return access.Change[auditedMembership]{Action: "team.join", Target: team.Name, After: state}.By(actor, s.now())
}

func auditAll(tx store.Tx, entries []store.AuditEntry) error {
	for _, entry := range entries {
		if err := tx.Audit(entry); err != nil {
			return err
		}
	}
	return nil
}

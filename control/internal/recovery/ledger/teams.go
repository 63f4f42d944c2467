package ledger

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/store"
)

// membership says that an account left a team, or joined it. Joining only overrules an earlier leaving.
type membership struct {
	Account string `cbor:"1,keyasint"`
	Team    string `cbor:"2,keyasint"`
	Ended   bool   `cbor:"3,keyasint,omitempty"`
}

func (m *membership) subject() string { return "member " + m.Team + " " + m.Account }

func (m *membership) apply(a *applier) error {
	profile, err := a.existing(m.Account)
	if profile == nil || !m.Ended {
		return err
	}
	at := slices.Index(profile.Teams, a.accounts[m.Team])
	if at < 0 {
		return nil
	}
	profile.Teams = slices.Delete(profile.Teams, at, at+1)
	if err := a.putProfile(profile); err != nil {
		return err
	}
	return a.did("took out of the team "+m.Team+" the account", profile.Name, nil)
}

// group says that a team stopped following a group at the sign-on provider, or began to, which only overrules.
type group struct {
	Team  string `cbor:"1,keyasint"`
	Group string `cbor:"2,keyasint"`
	Ended bool   `cbor:"3,keyasint,omitempty"`
}

func (g *group) subject() string { return "group " + g.Team + " " + g.Group }

func (g *group) apply(a *applier) error {
	team, err := a.existing(g.Team)
	if team == nil || !g.Ended {
		return err
	}
	at := slices.Index(team.Groups, g.Group)
	if at < 0 {
		return nil
	}
	team.Groups = slices.Delete(team.Groups, at, at+1)
	if err := a.putProfile(team); err != nil {
		return err
	}
	return a.did("took the group "+g.Group+" off the team", team.Name, nil)
}

// domainTeams are those that a domain was kept to. With none it was opened, which only overrules.
type domainTeams struct {
	Domain string   `cbor:"1,keyasint"`
	Teams  []string `cbor:"2,keyasint,omitempty"`
}

func (d *domainTeams) subject() string { return "domain teams " + d.Domain }

// apply makes a lost team anew, with no members, so that the domain stays closed.
func (d *domainTeams) apply(a *applier) error {
	domain, err := store.Domains.Get(a.tx, d.Domain)
	if errors.Is(err, store.ErrNotFound) {
		if d.Domain != "" {
			return nil
		}
		domain = new(store.Domain) // the default one is stored only once it has settings
	} else if err != nil {
		return err
	}
	var teams []store.Account
	for _, name := range d.Teams {
		team, err := a.team(name)
		if err != nil {
			return err
		}
		teams = append(teams, team)
	}
	slices.Sort(teams)
	if len(teams) == 0 || slices.Equal(teams, domain.Teams) {
		return nil
	}
	domain.Teams = teams
	if err := store.Domains.Save(a.tx, *domain); err != nil {
		return err
	}
	a.revise(store.SectionDomains)
	return a.did("kept to "+strings.Join(d.Teams, ", ")+" the domain", cmp.Or(d.Domain, "(default)"), nil)
}

func (a *applier) team(name string) (store.Account, error) {
	if id, known := a.accounts[name]; known {
		return id, nil
	}
	team, err := a.profile(name)
	if err != nil {
		return 0, err
	}
	team.Role = store.RoleTeam
	return team.ID, a.putProfile(team)
}

// noticeTeams records the teams that an account has joined or left, or the groups that a team has.
func (t *recordingTx) noticeTeams(before, after *store.Profile) error {
	for name, ended := range differences(before.Groups, after.Groups) {
		t.add(entry{Group: &group{Team: firstName(after), Group: name, Ended: ended}})
	}
	for id, ended := range differences(before.Teams, after.Teams) {
		team, err := store.Profiles.Get(t, store.NumberKey(id))
		if err != nil {
			return err
		}
		t.add(entry{Membership: &membership{Account: firstName(after), Team: firstName(team), Ended: ended}})
	}
	return nil
}

// differences has each item that is in one list alone, and whether that is the earlier.
func differences[T comparable](before, after []T) map[T]bool {
	ended := map[T]bool{}
	for _, item := range slices.Concat(before, after) {
		if was := slices.Contains(before, item); was != slices.Contains(after, item) {
			ended[item] = was
		}
	}
	return ended
}

func (t *recordingTx) noticeDomain(d store.Domain) error {
	before, err := store.Domains.Get(t, d.Name)
	if errors.Is(err, store.ErrNotFound) {
		before = new(store.Domain)
	} else if err != nil {
		return err
	}
	if slices.Equal(before.Teams, d.Teams) {
		return nil
	}
	kept := &domainTeams{Domain: d.Name}
	for _, id := range d.Teams {
		team, err := store.Profiles.Get(t, store.NumberKey(id))
		if err != nil {
			return err
		}
		kept.Teams = append(kept.Teams, firstName(team))
	}
	t.add(entry{DomainTeams: kept})
	return nil
}

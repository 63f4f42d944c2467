package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/edgehop/edgehop/control/internal/api"
)

type teamCommands struct {
	Add    teamAddCommand    `cmd:"" help:"Make a team."`
	List   teamListCommand   `cmd:"" help:"List the teams whose links you see, with their members."`
	Join   teamJoinCommand   `cmd:"" help:"Put accounts in a team."`
	Leave  teamLeaveCommand  `cmd:"" help:"Take accounts out of a team. Its links stay with it."`
	Edit   teamEditCommand   `cmd:"" help:"Rename a team, or set the single sign-on groups that it follows."`
	Remove teamRemoveCommand `cmd:"" help:"Remove a team that owns no links."`
}

type teamArgument struct {
	Team string `arg:"" help:"The team's name."`
	clientFlags
}

type teamAddCommand struct {
	teamArgument
	Groups []string `name:"group" sep:"none" env:"EDGEHOP_TEAM_GROUP" placeholder:"GROUP" help:"Follow this group at the single sign-on provider. Repeat it for several."`
}

func (*teamAddCommand) Help() string {
	return `Example:

  edgehop team add marketing
  edgehop team join marketing ana bob
  edgehop shorten https://example.com/sale --owner marketing`
}

func (t *teamAddCommand) Run(ctx context.Context) error {
	team, err := t.client().AddTeam(ctx, api.NewTeam{Name: t.Team, Groups: t.Groups})
	return t.show(team, err, func() {
		fmt.Printf("Added the team %s. Give it members with \"edgehop team join %[1]s ACCOUNT\".\n", team.Name)
	})
}

type teamListCommand struct{ clientFlags }

func (t *teamListCommand) Run(ctx context.Context) error {
	list, err := t.client().Teams(ctx)
	return t.show(list, err, func() { printTeams(list.Teams...) })
}

func printTeams(teams ...api.Team) {
	rows := [][]string{{"TEAM", "GROUPS", "MEMBERS"}}
	for _, team := range teams {
		rows = append(rows, []string{team.Name, listed(team.Groups), listed(team.Members)})
	}
	printRows(rows, `No teams. An admin makes one with "edgehop team add NAME".`)
}

// listed is a table's cell for some names.
func listed(names []string) string { return cmp.Or(strings.Join(names, ", "), "-") }

type memberArguments struct {
	teamArgument
	Accounts []string `arg:"" name:"account" help:"The accounts' names."`
}

// change stops at the first account that is refused, and otherwise shows the team.
func (m *memberArguments) change(ctx context.Context, set func(ctx context.Context, team, account string) error) error {
	for i, account := range m.Accounts {
		err := set(ctx, m.Team, account)
		if err != nil && i > 0 {
			return fmt.Errorf("%w; that was after %s", err, strings.Join(m.Accounts[:i], ", "))
		}
		if err != nil {
			return m.advise(err)
		}
	}
	team, err := m.client().Team(ctx, m.Team)
	return m.show(team, err, func() { printTeams(*team) })
}

type teamJoinCommand struct{ memberArguments }

func (t *teamJoinCommand) Run(ctx context.Context) error { return t.change(ctx, t.client().AddMember) }

type teamLeaveCommand struct{ memberArguments }

func (t *teamLeaveCommand) Run(ctx context.Context) error {
	return t.change(ctx, t.client().RemoveMember)
}

type teamEditCommand struct {
	teamArgument
	Rename *string  `env:"EDGEHOP_TEAM_RENAME" placeholder:"NAME" help:"Its new name. The old one goes on working as an owner."`
	Groups []string `name:"group" sep:"none" env:"EDGEHOP_TEAM_EDIT_GROUP" placeholder:"GROUP" help:"Follow this group. These replace its groups, and an empty one removes them all."`
}

func (t *teamEditCommand) Run(ctx context.Context) error {
	changes := api.TeamChanges{Name: t.Rename}
	if t.Groups != nil {
		changes.Groups = &t.Groups
	}
	if changes == (api.TeamChanges{}) {
		return errors.New("nothing to change: give --rename or --group")
	}
	team, err := t.client().EditTeam(ctx, t.Team, changes)
	return t.show(team, err, func() { printTeams(*team) })
}

type teamRemoveCommand struct{ teamArgument }

type removedTeam struct {
	Name string `json:"removed"`
}

func (t *teamRemoveCommand) Run(ctx context.Context) error {
	err := t.client().RemoveTeam(ctx, t.Team)
	return t.show(removedTeam{t.Team}, err, func() { fmt.Printf("Removed the team %s.\n", t.Team) })
}

type domainTeamsCommand struct {
	Name     string   `arg:"" name:"domain" help:"A host, such as go.example.com."`
	Teams    []string `arg:"" name:"team" optional:"" help:"The teams whose members may make links on it, beside admins and editors."`
	Everyone bool     `help:"Let everyone make links on it again."`
	clientFlags
}

func (d *domainTeamsCommand) Run(ctx context.Context) error {
	if d.Everyone == (len(d.Teams) > 0) {
		return errors.New("give either some teams, or --everyone")
	}
	domain, err := d.client().SetDomainTeams(ctx, d.Name, d.Teams)
	return d.show(domain, err, func() { printDomains(&api.DomainList{Domains: []api.Domain{*domain}}) })
}

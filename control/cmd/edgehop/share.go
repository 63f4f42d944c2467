package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
)

type shareCommands struct {
	Add    shareAddCommand    `cmd:"" help:"Share a report, and print its link. It is shown only this once."`
	List   shareListCommand   `cmd:"" help:"List your shared reports, or as an admin everyone's."`
	Revoke shareRevokeCommand `cmd:"" help:"End a shared report's link."`
}

type shareAddCommand struct {
	Name string `arg:"" help:"The report's heading."`
	Code string `arg:"" optional:"" help:"A link's code, or its whole short URL. Leave it out for all links."`
	filterFlags
	Range string `placeholder:"PERIOD" help:"A period that moves with the clock: live, 24h, 7d, 30d (the default), 90d or all."`
	From  string `placeholder:"DATE" help:"In place of --range, the first date."`
	To    string `placeholder:"DATE" help:"The last date."`
	Zone  string `name:"tz" placeholder:"ZONE" help:"The time zone of its days. By default, this machine's."`
	clientFlags
}

func (*shareAddCommand) Help() string {
	return `Anyone with the link can read the report, and nothing else. Example:

  edgehop share add "Spring campaign" --tag spring --range 90d`
}

func (s *shareAddCommand) Validate() error {
	if s.Code != "" && len(s.Domain) > 1 {
		return errors.New("a link is on one domain: give --domain once, or leave out the code")
	}
	return nil
}

func (s *shareAddCommand) Run(ctx context.Context) error {
	report := api.NewSharedReport{
		SharedQuery: api.SharedQuery{Name: s.Name, Filters: s.filters(), Range: s.Range, From: s.From, To: s.To, Zone: cmp.Or(s.Zone, localZone())},
	}
	if s.Code != "" {
		delete(report.Filters, reports.Domain)
		report.Domain, report.Code = codeArgument{s.Code, domainFlag{strings.Join(s.Domain, "")}}.ref()
	}
	shared, err := s.client().Share(ctx, report)
	return s.show(shared, err, func() {
		fmt.Println(shared.URL)
		fmt.Fprintf(os.Stderr, "\nAnyone with this link can read the report, until \"edgehop share revoke %s\".\n", shared.ID)
	})
}

type shareListCommand struct{ clientFlags }

func (s *shareListCommand) Run(ctx context.Context) error {
	list, err := s.client().Shares(ctx)
	return s.show(list, err, func() {
		rows := [][]string{{"ID", "NAME", "LINK", "FILTERS", "PERIOD", "SHARED BY", "CREATED"}}
		for _, share := range list.Shares {
			rows = append(rows, []string{
				share.ID, share.Name, cmp.Or(share.ShortURL, "-"), cmp.Or(share.Filters.Parameters().Encode(), "-"),
				cmp.Or(share.Range, share.From+" to "+share.To), share.Account, formatTime(&share.CreatedAt),
			})
		}
		printRows(rows, `No report is shared. Share one with "edgehop share add NAME".`)
	})
}

type shareRevokeCommand struct {
	ID string `arg:"" help:"The share's ID, from \"share list\"."`
	clientFlags
}

type revokedShare struct {
	ID      string `json:"id"`
	Revoked bool   `json:"revoked"`
}

func (s *shareRevokeCommand) Run(ctx context.Context) error {
	err := s.client().RevokeShare(ctx, s.ID)
	return s.show(revokedShare{ID: s.ID, Revoked: true}, err, func() { fmt.Println("Revoked: its link no longer works.") })
}

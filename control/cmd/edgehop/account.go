package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api"
)

type accountCommands struct {
	Add      accountAddCommand      `cmd:"" help:"Make an account. \"key add\" then gives it a key."`
	List     accountListCommand     `cmd:"" help:"List accounts."`
	Me       accountMeCommand       `cmd:"" help:"Show the account that your key belongs to."`
	Edit     accountEditCommand     `cmd:"" help:"Rename an account, change its role or limit, or suspend it."`
	Transfer accountTransferCommand `cmd:"" help:"Hand all the links of an account or a team to another, with their clicks."`
	Withdraw accountWithdrawCommand `cmd:"" help:"Withdraw an unused invitation: remove the account, and end its sign-in link."`
	Takedown accountTakedownCommand `cmd:"" help:"Suspend an account, and take down all its links."`
}

type accountArgument struct {
	Name string `arg:"" help:"The account's name."`
}

// accountFlags have variables of their own, as EDGEHOP_CREATE_RATE is the server's.
type accountFlags struct {
	Role       *string `env:"EDGEHOP_ACCOUNT_ROLE" placeholder:"ROLE" help:"admin, editor (changes all links), member (their own and their teams' links; the default) or read-only (reads all links and analytics)."`
	CreateRate *int    `env:"EDGEHOP_ACCOUNT_CREATE_RATE" placeholder:"N" help:"Links a second, in place of the server's limit. 0 goes back to that."`
	Suspended  *bool   `env:"EDGEHOP_ACCOUNT_SUSPENDED" negatable:"" help:"Stop its keys from working. Its links go on."`
}

func (f accountFlags) settings() api.AccountSettings {
	return api.AccountSettings{Role: f.Role, CreateRate: f.CreateRate, Suspended: f.Suspended}
}

type accountAddCommand struct {
	accountArgument
	accountFlags
	clientFlags
}

func (a *accountAddCommand) Run(ctx context.Context) error {
	added, err := a.client().AddAccount(ctx, api.NewAccount{Name: a.Name, AccountSettings: a.settings()})
	return a.show(added, err, func() {
		fmt.Printf("Added %s, with the role %s. Give it a key with \"edgehop key add NAME --account %s\".\n", added.Name, added.Role, shellescape.Quote(added.Name))
	})
}

type accountListCommand struct{ clientFlags }

func (a *accountListCommand) Run(ctx context.Context) error {
	list, err := a.client().Accounts(ctx)
	return a.show(list, err, func() { printAccounts(list.Accounts...) })
}

func printAccounts(accounts ...api.Account) {
	rows := [][]string{{"NAME", "ROLE", "STATE", "CREATE RATE", "CREATED", "TEAMS"}}
	for _, a := range accounts {
		state := "active"
		rate := "the server's"
		if a.Suspended {
			state = "suspended"
		}
		if a.CreateRate != 0 {
			rate = strconv.Itoa(a.CreateRate)
		}
		rows = append(rows, []string{a.Name, a.Role, state, rate, formatTime(&a.CreatedAt), listed(a.Teams)})
	}
	printTable(rows)
}

type accountMeCommand struct{ clientFlags }

func (a *accountMeCommand) Run(ctx context.Context) error {
	account, err := a.client().Me(ctx)
	return a.show(account, err, func() {
		printAccounts(*account)
		if len(account.Scopes) > 0 {
			fmt.Printf("\nYour key is kept to %s.\n", access.JoinScopes(account.Scopes, ", "))
		}
	})
}

type accountEditCommand struct {
	accountArgument
	Rename *string `env:"EDGEHOP_ACCOUNT_RENAME" placeholder:"NAME" help:"Its new name. The old one is given to no other."`
	accountFlags
	clientFlags
}

func (a *accountEditCommand) Run(ctx context.Context) error {
	if a.accountFlags == (accountFlags{}) && a.Rename == nil {
		return errors.New("nothing to change: give --role, --rename, --create-rate, --suspended or --no-suspended")
	}
	c := a.client()
	settings := a.settings()
	settings.Name = a.Rename
	account, err := c.EditAccount(ctx, a.Name, settings)
	return a.show(account, err, func() {
		printAccounts(*account)
		if a.Suspended == nil || !*a.Suspended {
			return
		}
		// The account is suspended whether or not this can be found out.
		if own, err := c.Links(ctx, api.LinkQuery{Paging: api.Paging{Limit: 1}, LinkFilter: api.LinkFilter{Owner: account.Name}}); err == nil && len(own.URLs) > 0 {
			fmt.Fprintf(os.Stderr, "Its links go on redirecting. To hand them to a colleague or a team: edgehop account transfer %s --to NAME\n", shellescape.Quote(account.Name))
		}
	})
}

type accountTransferCommand struct {
	Name string `arg:"" help:"The account or team that has the links."`
	To   string `required:"" env:"EDGEHOP_TRANSFER_TO" placeholder:"NAME" help:"The account or team that gets them."`
	clientFlags
}

func (*accountTransferCommand) Help() string {
	return `If it is cut short, run it again. To move one link, use "edgehop link edit CODE --owner NAME".`
}

func (a *accountTransferCommand) Run(ctx context.Context) error {
	done, err := a.client().Transfer(ctx, a.Name, a.To)
	err = a.show(done, err, func() { fmt.Printf("Handed %s of %s to %s.\n", english.Plural(done.Links, "link", ""), a.Name, a.To) })
	if err == nil && done.Left > 0 {
		return fmt.Errorf("%s could not be moved, such as %s", english.Plural(done.Left, "link", ""), done.Reason)
	}
	return err
}

type accountWithdrawCommand struct {
	accountArgument
	clientFlags
}

type withdrawnInvitation struct {
	Name string `json:"withdrawn"`
}

func (a *accountWithdrawCommand) Run(ctx context.Context) error {
	err := a.client().WithdrawInvitation(ctx, a.Name)
	return a.show(withdrawnInvitation{a.Name}, err, func() { fmt.Printf("Withdrew the invitation of %s.\n", a.Name) })
}

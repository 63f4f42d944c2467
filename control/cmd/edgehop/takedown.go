package main

import (
	"context"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
)

type groundsFlags struct {
	Reason string `required:"" placeholder:"TEXT" help:"Why, for the owner and the audit log. Visitors never see it."`
	Legal  bool   `help:"Answer 451, unavailable for legal reasons, in place of 410."`
}

type linkTakedownCommand struct {
	codeArgument
	groundsFlags
	waitFlag
	clientFlags
}

func (l *linkTakedownCommand) Run(ctx context.Context) error {
	edited, err := l.finding(links.Spelling).TakeDown(ctx, l.code(), api.Grounds(l.groundsFlags), time.Duration(l.Wait))
	return l.show(edited, err, func() { printEdited(edited) })
}

type linkRestoreCommand struct {
	codeArgument
	matchFlag
	waitFlag
	clientFlags
}

func (l *linkRestoreCommand) Run(ctx context.Context) error {
	edited, err := l.guarding(l.clientFlags).Restore(ctx, l.code(), time.Duration(l.Wait))
	return l.show(edited, err, func() { printEdited(edited) })
}

type accountTakedownCommand struct {
	accountArgument
	groundsFlags
	waitFlag
	clientFlags
}

func (a *accountTakedownCommand) Run(ctx context.Context) error {
	t, err := a.client().TakeDownAccount(ctx, a.Name, api.Grounds(a.groundsFlags), time.Duration(a.Wait))
	return a.show(t, err, func() {
		if t.Account.Suspended {
			fmt.Printf("Suspended %s.\n", t.Account.Name)
		}
		fmt.Printf("Took down %s.\n", amount(t.Links, "link"))
		printReceipt(t.Purge)
	})
}

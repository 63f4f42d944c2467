package main

import (
	"context"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

type tagCommands struct {
	List   tagListCommand   `cmd:"" help:"List the tags in use, with how many links have each."`
	Rename tagRenameCommand `cmd:"" aliases:"merge" help:"Rename a tag on every link, or merge it into another."`
	Remove tagRemoveCommand `cmd:"" help:"Take a tag off every link."`
}

type tagOwnerFlag struct {
	Owner string `env:"EDGEHOP_TAG_OWNER" placeholder:"NAME" help:"Only on this account's or team's links."`
}

type tagListCommand struct {
	tagOwnerFlag
	pageFlags
	clientFlags
}

func (t *tagListCommand) Run(ctx context.Context) error {
	list, err := t.client().Tags(ctx, api.TagQuery{Owner: t.Owner, Cursor: t.Cursor, Limit: t.Limit})
	return t.show(list, err, func() {
		rows := [][]string{{"TAG", "LINKS"}}
		for _, tag := range list.Counts {
			rows = append(rows, []string{tag.Name, count(uint64(tag.Links))})
		}
		printRows(rows, `No link has a tag. Add one with "edgehop link edit CODE --tag TAG".`)
		printMore(list.NextCursor)
	})
}

type tagRenameCommand struct {
	Tag  string `arg:"" help:"The tag, in any letter case."`
	Name string `arg:"" help:"Its new name. If a tag has that name already, the two are merged."`
	tagOwnerFlag
	waitFlag
	clientFlags
}

func (t *tagRenameCommand) Run(ctx context.Context) error {
	done, err := t.client().RenameTag(ctx, t.Tag, t.Name, t.Owner, time.Duration(t.Wait))
	return t.show(done, err, func() { printRetagged("Renamed the tag on", done) })
}

type tagRemoveCommand struct {
	Tag string `arg:"" help:"The tag, in any letter case."`
	tagOwnerFlag
	waitFlag
	clientFlags
}

func (t *tagRemoveCommand) Run(ctx context.Context) error {
	done, err := t.client().RemoveTag(ctx, t.Tag, t.Owner, time.Duration(t.Wait))
	return t.show(done, err, func() { printRetagged("Took the tag off", done) })
}

func printRetagged(did string, done *api.Retagged) {
	fmt.Printf("%s %s.\n", did, amount(done.Links, "link"))
	if done.Skipped > 0 {
		fmt.Printf("It stays on %s that you cannot change.\n", amount(done.Skipped, "link"))
	}
	printReceipt(done.Purge)
}

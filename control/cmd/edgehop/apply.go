package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
)

type applyCommand struct {
	File   *os.File `arg:"" help:"Any file that import reads, such as a CSV with the columns alias and url; - is standard input."`
	DryRun bool     `help:"Show the plan, and change nothing."`
	Name   string   `env:"EDGEHOP_APPLY_NAME" placeholder:"SET" help:"A name for the file's links as a set, which --prune needs."`
	Prune  bool     `env:"EDGEHOP_APPLY_PRUNE" help:"Delete the links that this set has made, and that the file no longer has."`
	Adopt  bool     `env:"EDGEHOP_APPLY_ADOPT" help:"Take the file's links into the set, though they were made by hand or by another set."`
	Owner  string   `env:"EDGEHOP_APPLY_OWNER" placeholder:"NAME" help:"The team or account that has the set, and its new links. By default, you."`
	Domain string   `env:"EDGEHOP_APPLY_DOMAIN" placeholder:"HOST" help:"Put every link on this domain, in place of those in the file."`
	readingFlags
	waitFlag
	clientFlags
}

func (*applyCommand) Help() string {
	return `Examples:

  edgehop apply links.csv --name website --prune --dry-run
  edgehop apply links.csv --name website --prune`
}

// Validate is called by kong.
func (a *applyCommand) Validate() error {
	if a.Name == "" && (a.Prune || a.Adopt) {
		return errors.New("--prune and --adopt need --name SET, so that they touch only that set's links")
	}
	return nil
}

func (a *applyCommand) Run(ctx context.Context) error {
	if input, err := a.File.Stat(); err != nil {
		return err
	} else if input.IsDir() {
		return fmt.Errorf("%s is a folder: apply its files one by one, each with its own --name", a.File.Name())
	}
	settings := api.ApplySettings{ImportSettings: a.settings(a.DryRun, a.Domain, a.Owner), Name: a.Name, Prune: a.Prune, Adopt: a.Adopt}
	applied, err := a.client().Apply(ctx, a.File, settings, time.Duration(a.Wait))
	if err := a.show(applied, err, func() { printPlan(applied) }); err != nil {
		return err
	}
	for _, r := range applied.Refusals {
		printRefusal(r)
	}
	var failures []error
	if applied.Refused > 0 {
		failures = append(failures, fmt.Errorf("%s refused", amount(applied.Refused, "row")))
	}
	if applied.NotPruned != "" {
		failures = append(failures, fmt.Errorf("nothing is pruned, because %s", applied.NotPruned))
	}
	return errors.Join(failures...)
}

func printPlan(a *api.Applied) {
	for _, change := range a.Changes {
		printChange(change)
	}
	if unlisted := a.Changed() - len(a.Changes); unlisted > 0 {
		fmt.Printf("and %s more\n", count(uint64(unlisted)))
	}
	if len(a.Changes) > 0 {
		fmt.Println()
	}
	printNotes(a.Notes)
	for _, host := range a.NewDomains {
		fmt.Printf("The domain %s is new: point its DNS at your PoPs.\n", host)
	}
	fmt.Println(sumUp(&a.Plan))
	if a.Purge != nil {
		printReceipt(*a.Purge)
	}
}

func printChange(c transfer.Change) {
	mark := map[links.Action]string{links.Create: "+", links.Update: "~", links.Restore: "+", links.Delete: "-"}[c.Action]
	line := fmt.Sprintf("%s %-7s %s", mark, c.Action, cmp.Or(c.ShortURL, "(new code)"))
	if c.Action != links.Update {
		line += " -> " + c.LongURL
	}
	fmt.Println(plainCell(line))
	for _, f := range c.Fields {
		fmt.Println(plainCell(fmt.Sprintf("    %s: %s -> %s", f.Name, cmp.Or(f.From, "none"), cmp.Or(f.To, "none"))))
	}
}

func sumUp(p *transfer.Plan) string {
	lead := "Applied"
	verbs := []string{"created", "updated", "restored", "deleted"}
	if p.DryRun {
		lead = "Dry run"
		verbs = []string{"to create", "to update", "to restore", "to delete"}
	}
	var parts []string
	for i, n := range []int{p.Created, p.Updated, p.Restored, p.Deleted} {
		if n > 0 {
			parts = append(parts, count(uint64(n))+" "+verbs[i])
		}
	}
	if len(parts) == 0 {
		parts = append(parts, "no changes")
	}
	parts = append(parts, count(uint64(p.Unchanged))+" unchanged")
	if p.Refused > 0 {
		parts = append(parts, count(uint64(p.Refused))+" refused")
	}
	return lead + ": " + strings.Join(parts, ", ") + "."
}

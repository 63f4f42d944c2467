package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
)

// selectionFlags name the links of a bulk change, one by one or by filters.
type selectionFlags struct {
	Codes []string `arg:"" optional:"" name:"code" help:"Codes or short URLs. In their place, select links with the --where flags."`
	domainFlag
	Where  linkFilters `embed:"" prefix:"where-" envprefix:"EDGEHOP_WHERE_"`
	DryRun bool        `help:"List the selected links, and change nothing."`
	waitFlag
	clientFlags
}

// selected lists all the links before any is changed, as a change may take one out of the list.
func (f *selectionFlags) selected(ctx context.Context) (selected []api.Selected, err error) {
	filter := f.Where.filter()
	if (len(f.Codes) == 0) == reflect.ValueOf(filter).IsZero() {
		return nil, errors.New("give either some codes, or --where-tag or another filter of --help")
	}
	for _, typed := range f.Codes {
		domain, code := codeArgument{typed, f.domainFlag}.ref()
		selected = append(selected, api.Selected{ShortCode: code, Domain: domain})
	}
	c := f.client()
	q := api.LinkQuery{LinkFilter: filter, Order: "oldest", Paging: api.Paging{Limit: links.MaxBatch}}
	for more := len(f.Codes) == 0; more; {
		page, err := c.Links(ctx, q)
		if err != nil {
			return nil, err
		}
		for _, l := range page.URLs {
			selected = append(selected, api.Selected{ShortCode: l.ShortCode, Domain: l.Domain})
		}
		more = page.NextCursor != nil
		if more {
			q.Cursor = *page.NextCursor
		}
	}
	return selected, nil
}

// bulkCall changes up to links.MaxBatch links.
type bulkCall func(c *client.Client, some api.Selection, wait time.Duration) (*api.BulkOutcomes, error)

// change makes as many calls as the selection needs, and gives one receipt.
func (f *selectionFlags) change(ctx context.Context, did string, call bulkCall) error {
	selected, err := f.selected(ctx)
	if err != nil || f.DryRun {
		return f.show(api.Selection{URLs: selected}, err, func() { printSelection(selected) })
	}
	all := api.BulkOutcomes{Results: []api.BulkOutcome{}}
	deadline := time.Now().Add(time.Duration(f.Wait))
	for some := range slices.Chunk(selected, links.MaxBatch) {
		began := time.Now()
		outcomes, err := call(f.finding(links.Spelling), api.Selection{URLs: some}, max(0, deadline.Sub(began)))
		if err != nil {
			return fmt.Errorf("stopped after %s: %w", amount(len(all.Results), "link"), f.advise(err))
		}
		if len(outcomes.Purge.Pending) == 0 {
			deadline = time.Now().Add(time.Duration(f.Wait)) // only a PoP that lags uses the wait up
		}
		all.Results = append(all.Results, outcomes.Results...)
		all.Purge = joinReceipts(all.Purge, outcomes.Purge)
	}
	refused := printBulkRefusals(all.Results)
	err = f.show(all, nil, func() {
		fmt.Printf("%s %s.\n", did, amount(len(all.Results)-refused, "link"))
		printReceipt(all.Purge)
	})
	if err == nil && refused > 0 {
		return fmt.Errorf("%s refused, as listed above", amount(refused, "link"))
	}
	return err
}

// joinReceipts has a PoP as confirmed only if neither has it as pending.
func joinReceipts(earlier, later api.Receipt) api.Receipt {
	pending := append(append([]string{}, earlier.Pending...), later.Pending...)
	slices.Sort(pending)
	confirmed := slices.DeleteFunc(later.Confirmed, func(pop string) bool { return slices.Contains(pending, pop) })
	return api.Receipt{Confirmed: confirmed, Pending: slices.Compact(pending)}
}

func printSelection(selected []api.Selected) {
	for _, l := range selected {
		fmt.Println(plainCell(labelOf(l)))
	}
	fmt.Printf("Dry run: %s selected.\n", amount(len(selected), "link"))
}

func labelOf(l api.Selected) string { return strings.TrimPrefix(l.Domain+"/"+l.ShortCode, "/") }

func printBulkRefusals(results []api.BulkOutcome) (refused int) {
	for _, result := range results {
		if result.Error != nil {
			refused++
			fmt.Fprintln(os.Stderr, printable(labelOf(result.Selected)+": "+result.Error.Detail))
		}
	}
	return refused
}

type linkEditManyCommand struct {
	selectionFlags
	Destination *string      `env:"EDGEHOP_EDIT_DESTINATION" placeholder:"URL" help:"Redirect here from now on."`
	AddTags     []string     `name:"add-tag" placeholder:"TAG" help:"Add this to the tags that each link has."`
	RemoveTags  []string     `name:"remove-tag" placeholder:"TAG" help:"Take this tag off each link."`
	Settings    settingFlags `embed:"" envprefix:"EDGEHOP_EDIT_"`
}

func (*linkEditManyCommand) Help() string {
	return `Examples:

  edgehop link edit-many sale offer --add-tag winter
  edgehop link edit-many --where-tag winter --expires 2030-03-20`
}

func (l *linkEditManyCommand) Run(ctx context.Context) error {
	patch, err := l.Settings.patch(time.Now())
	if err != nil {
		return err
	}
	patch.Destination = l.Destination
	if patch == (link.Patch{}) && len(l.AddTags)+len(l.RemoveTags) == 0 {
		return errors.New("nothing to change: give --add-tag, --destination, --expires or another flag of --help")
	}
	return l.change(ctx, "Edited", func(c *client.Client, some api.Selection, wait time.Duration) (*api.BulkOutcomes, error) {
		return c.EditAll(ctx, api.BulkEdit{Selection: some, Changes: api.LinkChanges(patch), AddTags: l.AddTags, RemoveTags: l.RemoveTags}, wait)
	})
}

type linkDeleteManyCommand struct{ selectionFlags }

func (l *linkDeleteManyCommand) Run(ctx context.Context) error {
	return l.change(ctx, "Deleted", func(c *client.Client, some api.Selection, wait time.Duration) (*api.BulkOutcomes, error) {
		return c.DeleteAll(ctx, some, wait)
	})
}

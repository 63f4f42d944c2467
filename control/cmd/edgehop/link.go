package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/poplink"
)

type linkCommands struct {
	List       linkListCommand       `cmd:"" help:"List and search links."`
	Tags       linkTagsCommand       `cmd:"" help:"List the tags in use."`
	Show       linkShowCommand       `cmd:"" help:"Show a link, dead or alive."`
	Edit       linkEditCommand       `cmd:"" help:"Change a link, and see which PoPs have confirmed it."`
	Delete     linkDeleteCommand     `cmd:"" help:"Delete a link, and see which PoPs have confirmed it."`
	Put        linkPutCommand        `cmd:"" help:"Make a link with an alias, or replace all its settings."`
	EditMany   linkEditManyCommand   `cmd:"" help:"Make one change to many links, with one receipt."`
	DeleteMany linkDeleteManyCommand `cmd:"" help:"Delete many links, with one receipt."`
	Takedown   linkTakedownCommand   `cmd:"" help:"End a link in a way that its owner cannot undo (admins only)."`
	Restore    linkRestoreCommand    `cmd:"" help:"Undo a delete or, as an admin, a takedown."`
}

type codeArgument struct {
	Code string `arg:"" help:"The link's code, or its whole short URL."`
	domainFlag
}

type domainFlag struct {
	Domain string `placeholder:"HOST" help:"The link's domain, unless that is the default one."`
}

// ref leaves the reading of the code to the server, and only drops the slashes that a key cannot hold.
func (a codeArgument) ref() (domain, code string) {
	domain = a.Domain
	u, err := url.Parse(domain)
	if err == nil && u.Host != "" {
		domain = u.Host
	}
	return strings.Trim(domain, "/"), strings.TrimLeft(a.Code, "/")
}

// code is the link's key, which is how the client names it.
func (a codeArgument) code() string { return poplink.Key(a.ref()) }

type linkListCommand struct {
	Words  []string `arg:"" optional:"" help:"List only links with all these in their code, destination, title or tags."`
	Tags   []string `name:"tag" sep:"none" placeholder:"TAG" env:"EDGEHOP_LIST_TAG" help:"List only links with this tag. If it is repeated, they need every one."`
	Domain string   `placeholder:"HOST" help:"List only this domain's."`
	Sort   string   `default:"newest" enum:"newest,oldest,clicks" placeholder:"ORDER" help:"newest (the default), oldest or clicks."`
	pageFlags
	Owner   string        `placeholder:"NAME" help:"List only this account's or team's."`
	Deleted bool          `help:"Include deleted links."`
	Details detailFilters `embed:"" envprefix:"EDGEHOP_LIST_"`
	clientFlags
}

func (l *linkListCommand) Run(ctx context.Context) error {
	filter := linkFilters{Search: strings.Join(l.Words, " "), Tags: l.Tags, Domain: l.Domain, Owner: l.Owner, detailFilters: l.Details}.filter()
	page, err := l.client().Links(ctx, api.LinkQuery{Paging: l.paging(), LinkFilter: filter, Order: l.Sort, IncludeDeleted: l.Deleted})
	return l.show(page, err, func() { printLinks(page) })
}

func printLinks(page *api.LinkPage) {
	rows := [][]string{{"LINK", "STATE", "CLICKS", "CREATED", "OWNER", "DESTINATION"}}
	for _, l := range page.URLs {
		rows = append(rows, []string{l.ShortURL, l.State, count(*cmp.Or(l.TotalClicks, new(uint64))), formatTime(&l.CreatedAt), l.Owner, abbreviate(l.Destination)})
	}
	printRows(rows, `No links found. Make one with "edgehop shorten URL".`)
	printMore(page.NextCursor)
}

type linkTagsCommand struct{ clientFlags }

func (l *linkTagsCommand) Run(ctx context.Context) error {
	list, err := l.client().Tags(ctx, api.TagQuery{})
	return l.show(list, err, func() {
		for _, tag := range list.Tags {
			fmt.Println(tag)
		}
		if list.NextCursor != nil {
			fmt.Fprintln(os.Stderr, `There are more: see "edgehop tag list".`)
		}
	})
}

type linkShowCommand struct {
	codeArgument
	clientFlags
}

func (l *linkShowCommand) Run(ctx context.Context) error {
	found, err := l.finding(links.Loose).Link(ctx, l.code())
	return l.show(found, err, func() { printLink(found) })
}

func printLink(l *api.Link) {
	rows := [][]string{{"Short URL", l.ShortURL}, {"Destination", l.Destination}}
	if l.Title != "" {
		rows = append(rows, []string{"Title", l.Title})
	}
	if len(l.Tags) > 0 {
		rows = append(rows, []string{"Tags", strings.Join(l.Tags, ", ")})
	}
	rows = append(rows, behaviourRows(l)...)
	rows = append(rows, referenceRows(l)...)
	if l.Preview != nil {
		rows = append(rows, []string{"Page", cmp.Or(l.Preview.Title, l.Preview.Error)})
	}
	if t := l.Takedown; t != nil {
		when := formatTime(&t.At)
		if t.Legal {
			when += ", for legal reasons (451)"
		}
		rows = append(rows, []string{"Taken down", when}, []string{"Reason", t.Reason})
	}
	if l.TotalClicks != nil {
		rows = append(rows, []string{"Clicks", count(*l.TotalClicks)})
	}
	printTable(append(rows,
		[]string{"State", l.State},
		[]string{"Owner", l.Owner},
		[]string{"Redirect", strconv.Itoa(l.RedirectStatus)},
		[]string{"Created", formatTime(&l.CreatedAt)},
		[]string{"Expires", formatTime(l.ExpiresAt)},
		[]string{"ETag", strings.Trim(l.ETag, `"`)},
	))
}

// linkEditCommand has variables of its own, so that a default meant for new
// links, such as EDGEHOP_EXPIRES, never changes a link that exists.
type linkEditCommand struct {
	codeArgument
	Destination *string      `env:"EDGEHOP_EDIT_DESTINATION" aliases:"to,long-url" placeholder:"URL" help:"Redirect here from now on."`
	Settings    settingFlags `embed:"" envprefix:"EDGEHOP_EDIT_"`
	matchFlag
	waitFlag
	clientFlags
}

func (*linkEditCommand) Help() string {
	return `Example:

  edgehop link edit sale --destination https://example.com/winter --expires never`
}

func (l *linkEditCommand) Run(ctx context.Context) error {
	patch, err := l.Settings.patch(time.Now())
	if err != nil {
		return err
	}
	patch.Destination = l.Destination
	if patch == (link.Patch{}) {
		return errors.New("nothing to change: give --destination, --expires, --title, --status or another flag of --help")
	}
	edited, err := l.guarding(l.clientFlags).Edit(ctx, l.code(), patch, time.Duration(l.Wait))
	return l.show(edited, err, func() { printEdited(edited) })
}

func printEdited(edited *api.EditedLink) {
	printLink(&edited.Link)
	fmt.Println()
	printReceipt(edited.Purge)
}

type linkDeleteCommand struct {
	codeArgument
	matchFlag
	waitFlag
	clientFlags
}

func (l *linkDeleteCommand) Run(ctx context.Context) error {
	purged, err := l.guarding(l.clientFlags).Delete(ctx, l.code(), time.Duration(l.Wait))
	return l.show(purged, err, func() {
		fmt.Printf("Deleted %s.\n", l.Code)
		printReceipt(purged.Purge)
	})
}

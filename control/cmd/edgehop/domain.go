package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

type domainCommands struct {
	Add     domainAddCommand     `cmd:"" help:"Add a short domain with links of its own, or an alias of one."`
	List    domainListCommand    `cmd:"" help:"List the short domains and their aliases."`
	Edit    domainEditCommand    `cmd:"" help:"Set where a domain's root and unknown codes lead, and its brand; the default domain's too."`
	Teams   domainTeamsCommand   `cmd:"" help:"Keep a domain to some teams, or open it to everyone."`
	File    domainFileCommands   `cmd:"" help:"Manage a domain's app association files, security.txt, robots.txt, favicon and logo."`
	Records domainRecordsCommand `cmd:"" help:"Show or set the TXT, MX and CAA records of a domain that is delegated to the PoPs."`
	Remove  domainRemoveCommand  `cmd:"" help:"Remove an alias, or a domain that has no links."`
}

type domainArgument struct {
	Name string `arg:"" name:"domain" help:"A host, such as go.example.com, or https://go.example.com."`
	waitFlag
	clientFlags
}

type domainFlags struct {
	RootURL        *string `name:"root" placeholder:"URL" help:"Send visits to / here. An empty one removes it."`
	NotFoundURL    *string `name:"not-found" placeholder:"URL" help:"Send visits to unknown codes here; {path} in it takes the visit's path. An empty one removes it."`
	RootStatus     *int    `placeholder:"N" help:"Redirect / with 301 or 302, the default."`
	NotFoundStatus *int    `placeholder:"N" help:"Redirect unknown codes with 301 or 302, the default."`
	BrandName      *string `placeholder:"TEXT" help:"A name for the pages that visitors see. An empty one removes it."`
	BrandColor     *string `placeholder:"HEX" help:"Their colour, such as 0a7d55. An empty one removes it."`
}

type domainAddCommand struct {
	domainArgument
	AliasOf string `placeholder:"DOMAIN" help:"Answer this domain's links, in place of having links of its own."`
	domainFlags
}

func (*domainAddCommand) Help() string {
	return `Point the domain's DNS at your PoPs, and then:

  edgehop domain add go.example.com --root https://example.com
  edgehop shorten https://example.com/sale --domain go.example.com --alias sale

To have a second host answer the same links:

  edgehop domain add go.example.org --alias-of go.example.com`
}

func (d *domainAddCommand) Run(ctx context.Context) error {
	changed, err := d.client().AddDomain(ctx, api.NewDomain{Name: d.Name, AliasOf: d.AliasOf, DomainChanges: api.DomainChanges(d.domainFlags)}, time.Duration(d.Wait))
	return d.show(changed, err, func() { printChangedDomain(changed) })
}

type domainEditCommand struct {
	domainArgument
	domainFlags
}

func (d *domainEditCommand) Run(ctx context.Context) error {
	if d.domainFlags == (domainFlags{}) {
		return errors.New("nothing to change: give --root, --not-found or another flag from --help")
	}
	changed, err := d.client().EditDomain(ctx, d.Name, api.DomainChanges(d.domainFlags), time.Duration(d.Wait))
	return d.show(changed, err, func() { printChangedDomain(changed) })
}

func printChangedDomain(changed *api.ChangedDomain) {
	printDomains(&api.DomainList{Domains: []api.Domain{changed.Domain}})
	fmt.Println()
	printReceipt(changed.Purge)
}

type domainListCommand struct{ clientFlags }

func (d *domainListCommand) Run(ctx context.Context) error {
	list, err := d.client().Domains(ctx)
	return d.show(list, err, func() { printDomains(list) })
}

func printDomains(list *api.DomainList) {
	rows := [][]string{{"DOMAIN", "ROOT", "UNKNOWN CODES", "BRAND"}}
	for _, d := range list.Domains {
		if d.Default {
			d.BaseURL += " (default)"
		}
		if len(d.Teams) > 0 {
			d.BaseURL += " (kept to " + listed(d.Teams) + ")"
		}
		unset := "404"
		if d.AliasOf != "" {
			d.BaseURL += " (alias of " + d.AliasOf + ")"
			unset = "as its domain"
		}
		root := cmp.Or(describeRedirect(d.RootURL, d.RootStatus), unset)
		notFound := cmp.Or(describeRedirect(d.NotFoundURL, d.NotFoundStatus), unset)
		rows = append(rows, []string{d.BaseURL, root, notFound, strings.TrimSpace(d.BrandName + " " + d.BrandColor)})
	}
	printTable(rows)
}

func describeRedirect(destination string, status int) string {
	if destination == "" || status == 0 {
		return abbreviate(destination)
	}
	return fmt.Sprintf("%s (%d)", abbreviate(destination), status)
}

type domainRemoveCommand struct{ domainArgument }

func (d *domainRemoveCommand) Run(ctx context.Context) error {
	purged, err := d.client().RemoveDomain(ctx, d.Name, time.Duration(d.Wait))
	return d.show(purged, err, func() {
		fmt.Printf("Removed %s.\n", d.Name)
		printReceipt(purged.Purge)
	})
}

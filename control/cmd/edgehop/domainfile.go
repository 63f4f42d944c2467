package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/api"
)

type domainFileCommands struct {
	Put    domainFilePutCommand    `cmd:"" help:"Have every PoP serve a file for a domain."`
	List   domainFileListCommand   `cmd:"" help:"List the files of every domain."`
	Remove domainFileRemoveCommand `cmd:"" help:"Remove one of a domain's files."`
}

type domainFileArguments struct {
	domainArgument
	FileName string `arg:"" name:"name" help:"apple-app-site-association, assetlinks.json, security.txt, robots.txt, favicon.ico or logo."`
}

type domainFilePutCommand struct {
	domainFileArguments
	File *os.File `arg:"" help:"The file, of up to 256 KiB; - is standard input."`
}

func (d *domainFilePutCommand) Run(ctx context.Context) error {
	changed, err := d.client().PutDomainFile(ctx, d.Name, d.FileName, d.File, time.Duration(d.Wait))
	return d.show(changed, err, func() {
		printDomainFiles(changed.Domain)
		fmt.Println()
		printReceipt(changed.Purge)
	})
}

type domainFileListCommand struct{ clientFlags }

func (d *domainFileListCommand) Run(ctx context.Context) error {
	list, err := d.client().Domains(ctx)
	return d.show(list, err, func() { printDomainFiles(list.Domains...) })
}

func printDomainFiles(domains ...api.Domain) {
	rows := [][]string{{"NAME", "SERVED AT", "TYPE", "SIZE"}}
	for _, d := range domains {
		for _, file := range d.Files {
			rows = append(rows, []string{file.Name, d.BaseURL + file.Path, file.MediaType, humanize.Bytes(uint64(file.Bytes))})
		}
	}
	if len(rows) == 1 {
		fmt.Println("No domain has a file.")
		return
	}
	printTable(rows)
}

type domainFileRemoveCommand struct{ domainFileArguments }

func (d *domainFileRemoveCommand) Run(ctx context.Context) error {
	changed, err := d.client().RemoveDomainFile(ctx, d.Name, d.FileName, time.Duration(d.Wait))
	return d.show(changed, err, func() {
		fmt.Printf("%s has no %s of its own now.\n", changed.Name, d.FileName)
		printReceipt(changed.Purge)
	})
}

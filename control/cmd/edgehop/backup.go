package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-isatty"

	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/backup/newfile"
)

type backupCommand struct {
	File        string `arg:"" help:"Where to write it; - is standard output. A file of that name is replaced once the new one is verified."`
	SkipArchive bool   `help:"Leave out the archive of raw clicks, if it is large and kept safe by other means. Their counts are still in the backup."`
	clientFlags
}

func (*backupCommand) Help() string {
	return `The server goes on serving. The file holds the installation's private keys, unencrypted, so guard it as you would those.`
}

// savedBackup is a backup in a file.
type savedBackup struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
	*backup.Summary
}

func (b *backupCommand) Run(ctx context.Context) error {
	progress := newProgressLine()
	if b.File != "-" {
		saved, err := b.save(ctx, progress)
		clearLine()
		return b.show(saved, err, func() {
			fmt.Printf("Wrote and verified %s (%s): %s.\n", saved.File, humanize.Bytes(uint64(saved.Bytes)), contents(saved.Summary))
		})
	}
	if isatty.IsTerminal(os.Stdout.Fd()) {
		return errors.New("a backup is not for a terminal: name a file, or redirect standard output")
	}
	summary, err := b.fetch(ctx, os.Stdout, progress)
	clearLine()
	if err != nil {
		return b.advise(err)
	}
	fmt.Fprintf(os.Stderr, "Wrote and verified %s.\n", contents(summary))
	return nil
}

func (b *backupCommand) fetch(ctx context.Context, out io.Writer, watch backup.Watcher) (*backup.Summary, error) {
	if b.SkipArchive {
		return b.client().BackupWithoutArchive(ctx, out, watch)
	}
	return b.client().Backup(ctx, out, watch)
}

func (b *backupCommand) save(ctx context.Context, watch backup.Watcher) (*savedBackup, error) {
	// Renaming would put a file in the place of a device or a pipe.
	if existing, err := os.Stat(b.File); err == nil && !existing.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: name one, or - for standard output", b.File)
	}
	file, err := newfile.Create(b.File)
	if err != nil {
		return nil, fmt.Errorf("cannot write beside %s: %w", b.File, errors.Unwrap(err))
	}
	defer file.Discard()
	if _, err := b.fetch(ctx, file, watch); err != nil {
		return nil, fmt.Errorf("no backup was made: %w", err)
	}
	saved := &savedBackup{File: b.File}
	if saved.Bytes, err = file.Seek(0, io.SeekCurrent); err != nil {
		return nil, err
	}
	saved.Summary, err = backup.Check(ctx, io.NewSectionReader(file, 0, saved.Bytes), func(p backup.Progress) {
		p.Stage = backup.Verifying
		watch(p)
	})
	if err == nil {
		err = file.Keep()
	}
	if err != nil {
		return nil, fmt.Errorf("no backup was made: %w", err)
	}
	return saved, nil
}

func contents(s *backup.Summary) string {
	return fmt.Sprintf("%s, %s, %s, %s, %s, %s of clicks and %s", amount(s.Links, "link"), amount(s.Accounts, "account"),
		amount(s.Keys, "API key"), count(uint64(s.PoPs))+" "+english.PluralWord(s.PoPs, "PoP", "PoPs"), amount(s.AuditEntries, "audit entry"), amount(s.Rollups, "rollup"),
		amount(int(s.RawClicks), "raw click"))
}

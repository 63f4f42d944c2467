package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/recovery/restore"
)

// shownChanges is how many of the ledger's changes a restore lists. The audit log has them all.
const shownChanges = 20

type restoreCommand struct {
	File     *os.File `arg:"" optional:"" help:"What \"edgehop backup\" wrote; - is standard input."`
	Replica  string   `placeholder:"URL" help:"In place of a file: what \"edgehop serve --replica\" has been writing to."`
	Data     string   `default:"./data" placeholder:"DIR" help:"The new data folder, which must be empty (${default})."`
	Store    string   `secret:"" placeholder:"URL" help:"An empty PostgreSQL or MongoDB database. By default, SQLite in the data folder. Prefer EDGEHOP_STORE."`
	Archive  string   `placeholder:"URL" help:"Where to put the backup's raw clicks: what \"edgehop serve --archive\" will be given. By default, the data folder."`
	Previous string   `placeholder:"DIR" help:"The old data folder, whose ledger has the takedowns, blocks and revocations made since. By default ./data, if it is the same installation's."`
	Check    bool     `help:"Only read the file, and say whether it is whole."`
}

func (*restoreCommand) Help() string {
	return `Stop the old control plane first. Then give "edgehop serve" the same --data, --store and --archive, and the addresses that the old one had.`
}

// Validate lets a file win over --replica, which may come from the variable that "edgehop serve" is given.
func (r *restoreCommand) Validate() error {
	switch {
	case r.File != nil:
		return nil
	case r.Replica == "":
		return errors.New(`name the file that "edgehop backup" wrote, or give --replica`)
	case r.Check:
		return errors.New("--check reads a file: to try a replica, restore it into a folder that you then remove")
	case r.Store != "":
		return errors.New("a replica is restored to SQLite, so leave out --store")
	default:
		return nil
	}
}

func (r *restoreCommand) Run(ctx context.Context) error {
	if info, err := os.Stat(r.Previous); r.Previous != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("--previous: there is no folder %s", r.Previous)
	}
	progress := newProgressLine()
	if r.Check {
		summary, err := r.check(ctx, progress)
		clearLine()
		if err == nil {
			fmt.Printf("The backup of %s is whole: %s.\n", formatTime(&summary.BeganAt), contents(summary))
		}
		return err
	}
	done, err := r.restore(ctx, progress)
	clearLine()
	if err != nil {
		return err
	}
	printRestored(done)
	if r.Previous != "" && !done.PreviousUsed {
		return fmt.Errorf("--previous: %s is not an old data folder of this installation, so nothing was taken from it", r.Previous)
	}
	return nil
}

// size is that of the file, or -1 for a pipe.
func (r *restoreCommand) size() (int64, error) {
	switch info, err := r.File.Stat(); {
	case err != nil:
		return 0, err
	case info.IsDir():
		return 0, fmt.Errorf("%s is a folder: name the file that \"edgehop backup\" wrote", r.File.Name())
	case info.Mode().IsRegular():
		return info.Size(), nil
	default:
		return -1, nil
	}
}

func (r *restoreCommand) check(ctx context.Context, watch backup.Watcher) (*backup.Summary, error) {
	if _, err := r.size(); err != nil {
		return nil, err
	}
	return backup.Check(ctx, r.File, watch)
}

// restore reads a file through first, so that a bad one leaves the store empty. A pipe can be read only once.
func (r *restoreCommand) restore(ctx context.Context, watch backup.Watcher) (*restore.Outcome, error) {
	config := restore.Config{DataDir: r.Data, Store: r.Store, Archive: r.Archive, Previous: cmp.Or(r.Previous, defaultData), Watch: watch}
	if r.File == nil {
		return restore.FromReplica(ctx, config, r.Replica)
	}
	size, err := r.size()
	if err != nil {
		return nil, err
	}
	if size >= 0 {
		config.Check = func() error {
			if _, err := backup.Check(ctx, io.NewSectionReader(r.File, 0, size), watch); err != nil {
				return fmt.Errorf("%s: %w; nothing was written", r.File.Name(), err)
			}
			return nil
		}
	}
	return restore.FromBackup(ctx, config, r.File)
}

func printRestored(done *restore.Outcome) {
	since := "then"
	if done.Summary == nil {
		fmt.Printf("Restored the replica, as of %s.\n", formatTime(&done.CopiedAt))
		fmt.Println("A replica has no raw clicks. Give \"edgehop serve\" the same --archive, or copy the old data folder's archive into the new one.")
	} else {
		since = "the backup"
		fmt.Printf("Restored and verified the backup of %s: %s.\n", formatTime(&done.Summary.BeganAt), contents(done.Summary))
	}
	if done.ClicksError != nil {
		fmt.Printf("The counts of clicks start again from nothing: %v.\n", done.ClicksError)
	}
	fmt.Printf("Links made since %s are lost, and plain edits and deletes since are undone.\n\n", since)

	if len(done.Sources) > 0 {
		printApplied(done)
	} else {
		printNoLedger(done, since)
	}
	if done.PoPCarried {
		fmt.Println("The built-in PoP's links were copied. From them, the first start closes links that had gained a password or been used up, and reserves lost aliases.")
	} else {
		fmt.Println("This restore cannot know which links had since gained a password or been used up, nor which aliases had been claimed.")
	}
	if len(done.PoPs) > 0 {
		fmt.Printf("PoPs may know more (%s). They rejoin by themselves, and what they know is applied as each does.\n", strings.Join(done.PoPs, ", "))
	} else if len(done.Sources) == 0 {
		fmt.Println("It knows of no PoP elsewhere that could tell. Check these against your own records.")
	}
	fmt.Println(`
Start "edgehop serve" on it. Then "edgehop report list" shows the links on hold, and "edgehop reserved list" the aliases.`)
}

func printNoLedger(done *restore.Outcome, since string) {
	fmt.Printf(`No ledger was found, so this restore cannot know what was closed since %s. These are open again:
takedowns, blocks by hand, revoked keys and PoPs, suspended accounts, lowered roles, old passwords and removed webhooks.
`, since)
	if done.PreviousUsed {
		fmt.Println("The old data folder is of an earlier release, which kept no ledger.")
		return
	}
	fmt.Println(`If the old data folder has survived, restore again with --previous DIR.
If a replica has, give "edgehop serve" the same --replica, and it applies that ledger.`)
}

func printApplied(done *restore.Outcome) {
	fmt.Printf("Took the ledger of %s, and made %s for it.\n", strings.Join(done.Sources, " and of "), amount(len(done.Applied), "change"))
	for _, change := range done.Applied[:min(len(done.Applied), shownChanges)] {
		fmt.Println("  " + change)
	}
	if len(done.Applied) > shownChanges {
		fmt.Println(`  ...and the rest, which "edgehop audit --actor '(restore)'" lists`)
	}
}

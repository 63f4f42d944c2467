package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
)

// IsName reports whether a file of the archive can have that name. No such name leads out of the archive's folder.
func IsName(name string) bool {
	_, ours := parseName(name)
	return ours
}

// Taker is given a file, and the number of its clicks.
type Taker func(name string, clicks int64, content io.Reader) error

// Export gives take files that have every click that had arrived when it began, those in the inbox too.
// The files may overlap, which any archive that they are put into will mend.
func (a *Archive) Export(ctx context.Context, take Taker) error {
	progress, err := a.config.Store.Progress(ctx)
	if err != nil {
		return fmt.Errorf("read the inbox: %w", err)
	}
	// This is read first, since the files that are listed afterwards have what leaves the inbox meanwhile.
	first, err := a.config.Inbox.Read(ctx, progress.Archived, 1, nil)
	if err != nil {
		return err
	}
	if !a.config.Off {
		if err := a.exportInbox(ctx, progress.Archived, progress.Received, take); err != nil {
			return err
		}
	}
	files, err := a.listBeside(ctx, first, 0, lastDay)
	if err != nil {
		return err
	}
	for day, own := range byDay(files) {
		relist := func() ([]file, error) { return a.listBeside(ctx, first, day, day) }
		if err := a.exportDay(ctx, own, relist, take); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) exportInbox(ctx context.Context, after, through uint64, take Taker) error {
	for after < through {
		run, err := a.config.Inbox.Read(ctx, after, runClicks, nil)
		if err != nil || run.Last.ID == 0 {
			return err
		}
		files, err := encodeDays(run.Entries)
		if err != nil {
			return err
		}
		for _, f := range files {
			if err := take(f.name, f.Rows, bytes.NewReader(f.encoded)); err != nil {
				return err
			}
		}
		after = run.Last.ID
	}
	return nil
}

// exportDay lists the day again whenever a file has been merged away, and goes on with those that it has not given.
func (a *Archive) exportDay(ctx context.Context, files []file, relist func() ([]file, error), take Taker) error {
	highest := highestIn(files)
	given := map[string]bool{}
	for restarts := 0; len(files) > 0; {
		content, err := a.config.Files.Open(ctx, files[0].name)
		if errors.Is(err, fs.ErrNotExist) && restarts < reopenings {
			restarts++
			if files, err = relist(); err != nil {
				return err
			}
			files = slices.DeleteFunc(files, func(f file) bool { return given[f.name] || f.First > highest })
			continue
		}
		if err != nil {
			return fmt.Errorf("open %s: %w", files[0].name, err)
		}
		clicks, _ := a.countRows(ctx, files[:1]) // a damaged file is given as it is, with none
		err = take(files[0].name, clicks, io.NewSectionReader(content, 0, math.MaxInt64))
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
		given[files[0].name] = true
		files = files[1:]
	}
	return nil
}

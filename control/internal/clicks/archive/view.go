package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
)

const (
	// mostWaiting is the most clicks that a report takes from the inbox: half a minute at the design's peak.
	mostWaiting = 1_000_000
	// reopenings is how often a reader starts again when files are merged under it.
	reopenings = 20
)

// view is every click of some days that had arrived at one moment. Some may be both in a file and in the inbox.
type view struct {
	// stored are the files, in order.
	stored  []file
	waiting *inbox.Run
}

// look reads the inbox before it lists the files, since clicks move from the one to the other.
func (a *Archive) look(ctx context.Context, firstDay, lastDay int64) (*view, error) {
	progress, err := a.config.Store.Progress(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	v := new(view)
	v.waiting, err = a.config.Inbox.Read(ctx, progress.Archived, mostWaiting, nil)
	if err != nil {
		return nil, err
	}
	if v.waiting.More && !a.config.Off {
		return nil, fmt.Errorf("%w: over %d clicks have yet to be written to it", ErrBusy, mostWaiting)
	}
	v.stored, err = a.listBeside(ctx, v.waiting, firstDay, lastDay)
	return v, err
}

// listBeside lists the files that go with the inbox's first run.
func (a *Archive) listBeside(ctx context.Context, waiting *inbox.Run, firstDay, lastDay int64) ([]file, error) {
	files, err := a.list(ctx, firstDay, lastDay)
	return slices.DeleteFunc(files, func(f file) bool { return f.isUnfinished(waiting.First) }), err
}

// encodeDays makes a file in memory for each day of some entries, which it sorts.
func encodeDays(entries []inbox.Entry) (files []file, err error) {
	for day, own := range inFileOrder(entries) {
		var content bytes.Buffer
		f, err := encode(&content, day, func(w *table.Writer) error { return writeEntries(w, own) })
		if err != nil {
			return nil, fmt.Errorf("encode the inbox's clicks: %w", err)
		}
		f.encoded = content.Bytes()
		files = append(files, f)
	}
	return files, nil
}

// selected returns the files that may have selected clicks, in order. Those in the inbox are among them, as files in memory.
func (v *view) selected(sieve *scan.Sieve) ([]file, error) {
	var entries []inbox.Entry
	for i := range v.waiting.Entries {
		e := &v.waiting.Entries[i]
		if !sieve.MayAdmit(e.Time, int64(e.Link)) {
			continue
		}
		if row := rowOf(e); sieve.Admits(&row) {
			entries = append(entries, *e)
		}
	}
	files, err := encodeDays(entries)
	return v.withStored(files, sieve), err
}

func (v *view) withStored(files []file, sieve *scan.Sieve) []file {
	for _, f := range v.stored {
		if f.mayHave(sieve.From, sieve.To) {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, inOrder)
	return files
}

// held is some files that are open, and so can be read even if they are deleted.
type held struct {
	sources []scan.Source
	open    []*os.File
}

func (h *held) close() {
	for _, f := range h.open {
		_ = f.Close() // it was only read
	}
}

// hold opens files of one day, which are in order. It is fs.ErrNotExist if one has gone.
func (a *Archive) hold(ctx context.Context, files []file) (*held, error) {
	h := new(held)
	for cluster := range clusters(files) {
		for _, f := range cluster {
			source, err := h.add(ctx, a, f)
			if err != nil {
				h.close()
				return nil, fmt.Errorf("open %s: %w", f.name, err)
			}
			source.Overlaps = len(cluster) > 1
			h.sources = append(h.sources, source)
		}
	}
	return h, nil
}

func (h *held) add(ctx context.Context, a *Archive, f file) (scan.Source, error) {
	source := scan.Source{Name: f.name}
	if f.encoded != nil {
		source.Open = func() (*table.File, error) { return table.Open(bytes.NewReader(f.encoded), int64(len(f.encoded))) }
		return source, nil
	}
	opened, err := a.config.Files.Open(ctx, f.name)
	if err != nil {
		return source, err
	}
	h.open = append(h.open, opened)
	info, err := opened.Stat()
	source.Open = func() (*table.File, error) { return table.Open(opened, info.Size()) }
	return source, err
}

// holdDay opens a day's selected files. If some have been merged since the view was taken, it opens those that the day has now.
func (a *Archive) holdDay(ctx context.Context, v *view, sieve *scan.Sieve, files []file) (*held, error) {
	day := files[0].day
	for range reopenings {
		h, err := a.hold(ctx, files)
		if !errors.Is(err, fs.ErrNotExist) {
			return h, err
		}
		now := new(view)
		now.stored, err = a.listBeside(ctx, v.waiting, day, day)
		if err != nil {
			return nil, err
		}
		files = now.withStored(slices.DeleteFunc(slices.Clone(files), func(f file) bool { return f.encoded == nil }), sieve)
	}
	return nil, errChanging
}

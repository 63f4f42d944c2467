package archive

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// runClicks is about the most that are taken from the inbox at once.
	runClicks = 250_000
	// offHold is how long an archive that is off leaves clicks in the inbox, for those who follow the list of clicks.
	offHold = time.Minute
)

// Write moves the clicks that had arrived when it began from the inbox to files.
func (a *Archive) Write(ctx context.Context) error { return a.write(ctx, offHold) }

func (a *Archive) write(ctx context.Context, hold time.Duration) error {
	progress, err := a.config.Store.Progress(ctx)
	if err != nil {
		return fmt.Errorf("read the inbox: %w", err)
	}
	if a.config.Off {
		return a.passOver(ctx, progress.Archived, hold)
	}
	for after := progress.Archived; after < progress.Received; {
		run, err := a.config.Inbox.Read(ctx, after, runClicks, nil)
		if err != nil || run.Last.ID == 0 {
			return err
		}
		if err := a.deleteUnfinished(ctx, run.First); err != nil {
			return fmt.Errorf("write the archive: %w", err)
		}
		had := a.highest.Load()
		if err := a.writeRun(ctx, run); err != nil {
			return fmt.Errorf("write the archive: %w", err)
		}
		a.noteWritten(after, run.Last.ID, had)
		if err := a.config.Store.MarkArchived(ctx, run.Last.ID); err != nil {
			return fmt.Errorf("note what is archived: %w", err)
		}
		after = run.Last.ID
	}
	return nil
}

// passOver lets the inbox forget the deliveries that it has held for long enough.
func (a *Archive) passOver(ctx context.Context, after uint64, hold time.Duration) error {
	through := after
	now := a.config.Now()
	err := a.config.Store.Deliveries(ctx, after, func(d store.Delivery) bool {
		if now.Sub(d.At).Abs() < hold {
			return false
		}
		through = d.ID
		return true
	})
	if err != nil || through == after {
		return err
	}
	return a.config.Store.MarkArchived(ctx, through)
}

func (a *Archive) writeRun(ctx context.Context, run *inbox.Run) error {
	for day, entries := range inFileOrder(run.Entries) {
		if a.expired(dayStart(day + 1)) {
			continue
		}
		if _, err := a.put(ctx, day, func(w *table.Writer) error { return writeEntries(w, entries) }); err != nil {
			return err
		}
	}
	return nil
}

// deleteUnfinished is for a leader's first write, since the leader before may have been of an earlier release.
func (a *Archive) deleteUnfinished(ctx context.Context, first store.Delivery) error {
	if a.tookOver.Load() {
		return nil
	}
	files, err := a.listAll(ctx)
	if err != nil {
		return err
	}
	err = a.delete(ctx, slices.DeleteFunc(files, func(f file) bool { return !f.isUnfinished(first) }))
	a.tookOver.Store(err == nil)
	return err
}

// inFileOrder sorts entries, and yields each day's.
func inFileOrder(entries []inbox.Entry) iter.Seq2[int64, []inbox.Entry] {
	slices.SortFunc(entries, func(x, y inbox.Entry) int {
		if order := cmp.Or(cmp.Compare(dayOf(x.Time), dayOf(y.Time)), cmp.Compare(x.Link, y.Link), cmp.Compare(x.Time, y.Time)); order != 0 {
			return order
		}
		return inbox.ByArrival(x, y)
	})
	return inbox.Groups(entries, func(e *inbox.Entry) int64 { return dayOf(e.Time) })
}

func writeEntries(w *table.Writer, entries []inbox.Entry) error {
	for i := range entries {
		row := rowOf(&entries[i])
		if err := w.Write(&row); err != nil {
			return err
		}
	}
	return nil
}

func rowOf(e *inbox.Entry) table.Row {
	c := e.Click()
	return table.RowOf(&c, e.Key(), e.PoP(), int64(e.Delivery()))
}

func encode(out io.Writer, day int64, fill func(*table.Writer) error) (file, error) {
	w := table.NewWriter(out)
	if err := fill(w); err != nil {
		return file{}, err
	}
	extent, err := w.Close()
	return newFile(day, extent), err
}

// put stores a new file. One that has its name already has the same clicks.
func (a *Archive) put(ctx context.Context, day int64, fill func(*table.Writer) error) (file, error) {
	scratch, err := a.config.Files.Create()
	if err != nil {
		return file{}, err
	}
	f, err := encode(scratch, day, fill)
	if err != nil {
		objects.Discard(scratch)
		return f, err
	}
	return f, a.config.Files.Put(ctx, f.name, scratch)
}

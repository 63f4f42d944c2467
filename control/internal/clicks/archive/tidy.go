package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
)

const (
	// FileRows is the most in a merged file. It bounds the work of a page of the list of clicks, and of a late batch.
	FileRows = 4 << 20
	// A day that still gets clicks has its files merged once leastInputs of them are of like size.
	leastInputs = 8
	mostInputs  = 16
	// A day is closed once it has ended, and has had no delivery for this long.
	closedAfter = 10 * time.Minute
	// deleteWait is how long a node that stops leading may take to delete the files that it has merged.
	deleteWait = 5 * time.Second
)

// Tidy expires old files, and merges the others as far as is due. One day's failure does not hold up the rest.
func (a *Archive) Tidy(ctx context.Context) error {
	files, err := a.listAll(ctx)
	if err != nil {
		return err
	}
	var kept, expired []file
	for _, f := range files {
		if a.expired(f.end()) {
			expired = append(expired, f)
		} else if !f.isVersion1() {
			kept = append(kept, f)
		}
	}
	err = a.delete(ctx, expired)
	for day, own := range byDay(kept) {
		if failure := a.compact(ctx, day, own); failure != nil && err == nil {
			err = fmt.Errorf("compact %s: %w", dayFolder(day), failure)
		}
	}
	return err
}

func (a *Archive) expired(end time.Time) bool {
	return a.config.Retention > 0 && a.config.Now().Sub(end) > a.config.Retention
}

func (a *Archive) delete(ctx context.Context, files []file) error {
	for _, f := range files {
		if err := a.config.Files.Delete(ctx, f.name); err != nil {
			return fmt.Errorf("delete from the archive: %w", err)
		}
	}
	return nil
}

func (a *Archive) compact(ctx context.Context, day int64, files []file) error {
	quietSince := max(dayStart(day+1).UnixMilli(), highestIn(files))
	closed := a.config.Now().UnixMilli()-quietSince >= closedAfter.Milliseconds()
	for {
		inputs := slices.Clone(nextMerge(files, closed))
		if len(inputs) == 0 {
			return nil
		}
		merged, err := a.merge(ctx, day, inputs)
		if errors.Is(err, fs.ErrNotExist) { // a former leader has merged them
			return nil
		}
		if err != nil {
			return err
		}
		files = slices.DeleteFunc(files, func(f file) bool { return slices.ContainsFunc(inputs, f.is) || f.is(merged) })
		files = append(files, merged)
		slices.SortFunc(files, inOrder)
	}
}

func (f file) is(other file) bool { return f.name == other.name }

// nextMerge picks neighbours among a day's files, or none. Overlaps come first, as other programs count them twice.
func nextMerge(files []file, closed bool) []file {
	for cluster := range clusters(files) {
		if len(cluster) > 1 {
			return cluster[:min(len(cluster), mostInputs)]
		}
	}
	// Files of like size come before the rest, so that a click is written only a few times however many files there are.
	if run := firstRun(files, leastInputs, areAlike); run != nil || !closed {
		return run
	}
	return firstRun(files, 2, func([]file) bool { return true })
}

func areAlike(files []file) bool {
	third := rowsIn(files) / 3
	return !slices.ContainsFunc(files, func(f file) bool { return f.Rows > third })
}

// firstRun finds the earliest neighbours that suit and fit in one file, and takes as many as it can.
func firstRun(files []file, least int, suits func([]file) bool) []file {
	for start := range files {
		for end := min(start+mostInputs, len(files)); end >= start+least; end-- {
			if run := files[start:end]; rowsIn(run) <= FileRows && suits(run) {
				return run
			}
		}
	}
	return nil
}

func (a *Archive) merge(ctx context.Context, day int64, inputs []file) (file, error) {
	held, err := a.hold(ctx, inputs)
	if err != nil {
		return file{}, err
	}
	defer held.close()
	tables := make([]*table.File, len(inputs))
	for i, source := range held.sources {
		tables[i], err = source.Open()
		if err != nil {
			return file{}, fmt.Errorf("read %s: %w", source.Name, err)
		}
	}
	merged, err := a.put(ctx, day, func(w *table.Writer) error { return table.Merge(ctx, w, tables) })
	if err != nil {
		return merged, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteWait)
	defer cancel()
	return merged, a.delete(ctx, slices.DeleteFunc(slices.Clone(inputs), merged.is))
}

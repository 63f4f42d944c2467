package archive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
)

// Errors of Scan and List.
var (
	// ErrTooMuch means that a selection would read too many clicks. A shorter range, or fewer links, reads less.
	ErrTooMuch = errors.New("that would read too many clicks")
	// ErrBusy means that other reports used the budget for too long, or that the archive is far behind. It may be asked again.
	ErrBusy = errors.New("the archive of clicks is busy")
	// ErrCursor means that a cursor is not one that List or End gave.
	ErrCursor = errors.New("that is not a cursor of the list of clicks")

	errChanging = fmt.Errorf("%w: its files keep changing", ErrBusy)
)

const (
	// mostRows is the most clicks that a report reads.
	mostRows = 250_000_000
	// mostFiles is the most whose indexes are read to learn how many clicks some links have.
	mostFiles = 4000
	// scanWait is for what no estimate foresees, such as a slow bucket.
	scanWait = 2 * time.Minute
)

// Scan sums a selection of all the clicks that have arrived, those still in the inbox too. Any node may call it, at any time.
func (a *Archive) Scan(ctx context.Context, q scan.Query) (*scan.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, scanWait, fmt.Errorf("%w: it had not ended after %s", ErrTooMuch, scanWait))
	defer cancel()
	turn, err := a.budget.take(ctx)
	if err != nil {
		return nil, err
	}
	defer turn.end()
	result, err := a.scan(ctx, turn, q)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, err
}

func (a *Archive) scan(ctx context.Context, turn *turn, q scan.Query) (*scan.Result, error) {
	counter := scan.NewCounter(q)
	if counter.From >= counter.To {
		return counter.Result(), nil
	}
	counted, err := a.expectedDays(ctx, counter.Sieve) // first, so that the view has all that they count
	if err != nil {
		return nil, err
	}
	v, err := a.look(ctx, dayOf(counter.From), dayOf(counter.To-1))
	if err != nil {
		return nil, err
	}
	files, err := v.selected(counter.Sieve)
	if err != nil {
		return nil, err
	}
	work, err := a.estimate(ctx, v, counter.Sieve, files)
	if err != nil {
		return nil, err
	}
	if err := turn.allow(ctx, work); err != nil {
		return nil, err
	}
	if err := a.count(ctx, v, counter, files); err != nil {
		return nil, err
	}
	result := counter.Result()
	result.Since, err = a.wholeSince(ctx, v, counter.Sieve, counted)
	if err != nil {
		return nil, err
	}
	result.DetailSince, err = a.detailSince(ctx, files)
	return result, err
}

func (a *Archive) count(ctx context.Context, v *view, counter *scan.Counter, files []file) error {
	var names []string
	for _, f := range files {
		if f.encoded == nil {
			names = append(names, f.name)
		}
	}
	a.config.Files.Prefetch(ctx, names)
	for day, own := range byDay(files) {
		held, err := a.holdDay(ctx, v, counter.Sieve, own)
		if err != nil {
			return err
		}
		err = counter.AddDay(ctx, day, held.sources)
		held.close()
		if err != nil {
			return err
		}
	}
	return nil
}

// estimate returns how many clicks a report must read, or ErrTooMuch. Names tell it, unless the
// report is on some links of a large archive: then the files' indexes tell which pages have those.
func (a *Archive) estimate(ctx context.Context, v *view, sieve *scan.Sieve, files []file) (int64, error) {
	all, err := a.countRows(ctx, files)
	if err != nil {
		return 0, err
	}
	work := all
	if all > lightRows && sieve.HasLinks() && len(files) <= mostFiles && !a.config.Files.ReadsWholeFiles() {
		work, err = a.workByIndex(ctx, v, sieve, files)
	}
	if work > mostRows {
		return 0, fmt.Errorf("%w: the range has %s, and a report reads up to %s", ErrTooMuch, humanize.Comma(all), humanize.Comma(mostRows))
	}
	return work, err
}

// workByIndex stops once it has passed mostRows.
func (a *Archive) workByIndex(ctx context.Context, v *view, sieve *scan.Sieve, files []file) (work int64, err error) {
	for _, own := range byDay(files) {
		held, err := a.holdDay(ctx, v, sieve, own)
		if err != nil {
			return 0, err
		}
		rows, err := sieve.Work(held.sources)
		held.close()
		work += rows
		if err != nil || work > mostRows {
			return work, err
		}
	}
	return work, nil
}

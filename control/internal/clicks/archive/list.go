package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/shared/click"
)

// MaxPage is the most clicks in a Page.
const MaxPage = 10_000

const (
	// One step through the clicks reads about this many from the inbox, and from files.
	stepClicks = 50_000
	stepRows   = 10_000_000
	stepFiles  = 200
	// searchTime is how long List takes steps that find nothing.
	searchTime = 3 * time.Second
)

// Click is a click as the archive keeps it, which is without its Owner.
type Click struct {
	click.Click
	// Domain and Code are the link's when it was clicked. The default domain is empty.
	Domain, Code string
	PoP          string
	// ID is the same whenever the click is listed with the same filters, and no other click's.
	ID string
}

// Page is some clicks, in order of arrival.
type Page struct {
	Clicks []Click
	// Cursor is never empty. It works on any node, and for as long as the clicks are kept.
	Cursor string
	// More says that the page ended before the clicks that have arrived did. It
	// may then be empty, if a very great many clicks were passed over.
	More bool
	// Missed says that the page may have passed over clicks that this node cannot read. They
	// are in another node's own folder, or have expired or been lost, or the archive is off.
	Missed bool
}

// End returns the cursor that follows every click that has arrived.
func (a *Archive) End(ctx context.Context) (string, error) {
	progress, err := a.config.Store.Progress(ctx)
	if err != nil {
		return "", fmt.Errorf("read the inbox: %w", err)
	}
	if a.highest.Load() < 0 { // after a restore, the files are ahead of the inbox
		if _, err := a.listAll(ctx); err != nil {
			return "", err
		}
	}
	return cursor{Place: scan.Place{Delivery: max(int64(progress.Received), a.highest.Load()) + 1}}.String(), nil
}

// List returns up to limit selected clicks that arrived after a cursor. The empty cursor is the beginning.
func (a *Archive) List(ctx context.Context, s scan.Selection, after string, limit int) (*Page, error) {
	from, err := parseCursor(after)
	if err != nil {
		return nil, err
	}
	turn, err := a.budget.take(ctx)
	if err != nil {
		return nil, err
	}
	defer turn.end()
	l := &lister{Archive: a, sieve: scan.NewSieve(s), at: from, limit: min(max(limit, 1), MaxPage)}
	l.page.More = true
	deadline := time.Now().Add(searchTime)
	for restarts := 0; l.page.More && len(l.page.Clicks) == 0 && time.Now().Before(deadline); {
		err := l.step(ctx)
		if errors.Is(err, fs.ErrNotExist) { // a file was merged meanwhile
			restarts++
			err = nil
		}
		if err != nil {
			return nil, err
		}
		if restarts == reopenings {
			return nil, errChanging
		}
	}
	if !a.config.Off {
		if l.page.Missed, err = l.passesGap(ctx, from.Place); err != nil {
			return nil, err
		}
	}
	l.page.Cursor = l.at.String()
	return &l.page, nil
}

// lister fills one page.
type lister struct {
	*Archive
	sieve *scan.Sieve
	at    cursor
	limit int
	page  Page
	// archived is the last delivery that may have left the inbox while the page was read.
	archived int64
}

// stretch is where to look for the clicks from a cursor on. It has all of those before end.
type stretch struct {
	waiting *inbox.Run
	files   []file
	end     scan.Place
	// last says that nothing had arrived from end on.
	last bool
}

func (l *lister) step(ctx context.Context) error {
	s, err := l.nextStretch(ctx)
	if err != nil {
		return err
	}
	finder := scan.NewFinder(l.sieve, l.at.Place, s.end, int(l.at.passed)+l.limit+1)
	for i := range s.waiting.Entries {
		e := &s.waiting.Entries[i]
		if finder.Wants(scan.Place{Delivery: int64(e.Delivery()), Time: e.Time, Link: int64(e.Link)}) && finder.MayAdmit(e.Time, int64(e.Link)) {
			finder.AddRow(rowOf(e), i)
		}
	}
	opened := new(held)
	defer opened.close()
	if err := l.search(ctx, finder, opened, s.files); err != nil {
		return err
	}
	rows, err := finder.Rows()
	if err != nil {
		return err
	}
	for passed := l.at.passed; passed > 0 && len(rows) > 0 && scan.PlaceOf(&rows[0]) == l.at.Place; passed-- {
		rows = rows[1:]
	}
	whole := len(rows) <= l.limit && !finder.Full()
	for _, row := range rows[:min(len(rows), l.limit)] {
		l.at = l.at.after(scan.PlaceOf(&row))
		l.page.Clicks = append(l.page.Clicks, Click{Click: row.Click(), Domain: row.Domain, Code: row.Code, PoP: row.PoP, ID: l.at.String()})
	}
	l.page.More = !whole || finder.End != s.end || !s.last
	if whole && finder.End.Compare(l.at.Place) > 0 {
		l.at = cursor{Place: finder.End}
	}
	return nil
}

// nextStretch reads the inbox, and lists the files unless the inbox has all that follows the cursor.
func (l *lister) nextStretch(ctx context.Context) (*stretch, error) {
	before, err := l.config.Store.Progress(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	waiting, err := l.config.Inbox.Read(ctx, max(before.Archived, uint64(max(l.at.Delivery-1, 0))), stepClicks, nil)
	if err != nil {
		return nil, err
	}
	through := waiting.Last.ID
	if !waiting.More {
		through = max(through, before.Received)
	}
	s := &stretch{waiting: waiting, end: scan.Place{Delivery: int64(through) + 1}, last: !waiting.More}
	after, err := l.config.Store.Progress(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	l.archived = int64(after.Archived)
	if l.config.Off && l.at.Delivery > 1 && l.at.Delivery <= int64(after.Archived) {
		l.page.Missed = true
	}
	if highest := l.highest.Load(); highest >= 0 && l.at.Delivery > max(highest, int64(after.Archived)) {
		return s, nil
	}
	return s, l.addFiles(ctx, s)
}

func (l *lister) addFiles(ctx context.Context, s *stretch) error {
	files, err := l.listAll(ctx)
	if err != nil {
		return err
	}
	// A file that is ahead of the inbox was either written just now, and its
	// deliveries may not be whole yet, or is from before the database was restored.
	if highest := highestIn(files); s.last && highest >= s.end.Delivery {
		now, err := l.config.Store.Progress(ctx)
		if err != nil {
			return fmt.Errorf("read the inbox: %w", err)
		}
		s.last = int64(now.Received) < s.end.Delivery
		if s.last {
			s.end.Delivery = highest + 1
		}
	}
	s.files = slices.DeleteFunc(files, func(f file) bool {
		return f.isUnfinished(s.waiting.First) || !f.mayHave(l.sieve.From, l.sieve.To) || f.endPlace().Compare(l.at.Place) <= 0
	})
	slices.SortStableFunc(s.files, func(x, y file) int { return x.startPlace().Compare(y.startPlace()) })
	return nil
}

// startPlace is not after any of the file's clicks.
func (f file) startPlace() scan.Place {
	if f.isVersion1() {
		return scan.Place{Time: f.hour.UnixMilli()}
	}
	return scan.Place{Delivery: f.First}
}

// endPlace is after them all.
func (f file) endPlace() scan.Place {
	if f.isVersion1() {
		return scan.Place{Time: f.end().UnixMilli()}
	}
	return scan.Place{Delivery: f.Last + 1}
}

// search looks through files until the rest are too late to matter. Once it has done a step's work, it ends the step before the next.
func (l *lister) search(ctx context.Context, finder *scan.Finder, opened *held, files []file) error {
	var work int64
	for i, f := range files {
		start := f.startPlace()
		if start.Compare(finder.End) >= 0 {
			return nil
		}
		if (work >= stepRows || i >= stepFiles) && start.Compare(l.at.Place) > 0 {
			finder.EndAt(start)
			return nil
		}
		source, err := opened.add(ctx, l.Archive, f)
		if err != nil {
			return fmt.Errorf("open %s: %w", f.name, err)
		}
		rows, err := finder.AddFile(ctx, source)
		if err != nil {
			return err
		}
		work += rows
	}
	return nil
}

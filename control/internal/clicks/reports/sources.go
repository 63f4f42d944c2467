package reports

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// The rollups of single links are added up for at most so many clicked links, and so many days of them in all.
	maxSummedLinks = 5000
	maxSummedDays  = 500_000

	// AutoDetail reads the archive for at most so many clicks, on so many links, for so long.
	autoClicks = 5_000_000
	autoLinks  = 20_000
	autoWait   = 10 * time.Second
)

var (
	errNoArchive = problem.New(problem.InvalidRequest,
		"this needs the archive of clicks, and the server runs with --no-archive: only tag, domain, owner and q can narrow a report")
	errManyClicks = problem.New(problem.TooBroad,
		"that would read too many clicks: shorten the range with from and to, or choose fewer links with tag, owner or q")
	errManyRollups = problem.New(problem.TooBroad,
		"that covers too many clicked links to add up their days one by one: shorten the range with from and to, or choose fewer links with tag or q")
	errBusy = problem.New(problem.Unavailable, "the archive of clicks is busy with other reports: try again in a few seconds")
)

// question is a report in the making.
type question struct {
	*Service
	*choice
	// asked is the query's range, and window that less what lies before the first click.
	asked, window stats.Window
	top           int
	compares      bool
	// subjects are the links or groups whose rollups make up the choice, if they have been clicked.
	// It is nil if rollups cannot answer, and noRollups then says why.
	subjects  map[uint64]store.Total
	noRollups error
	// first is no later than the first click that was chosen.
	first rollup.Quarter
}

// report takes whichever source can give the whole answer, and failing that the archive's part of it.
func (s *Service) report(ctx context.Context, c *choice, query Query) (*Report, error) {
	asked, err := query.Window(s.config.Now())
	if err != nil {
		return nil, err
	}
	q := &question{Service: s, choice: c, asked: asked, top: min(query.Top, MaxTop), compares: query.From != ""}
	grouped, err := q.findSubjects(ctx)
	if err != nil {
		return nil, err
	}
	switch {
	case len(c.clicks) > 0:
		return q.archiveAlone(ctx)
	case grouped || c.link != nil || q.noRollups == nil && (s.config.NoArchive || query.Detail == NoDetail):
		return q.rollupsFirst(ctx, query.Detail)
	case s.config.NoArchive:
		return nil, q.noRollups
	default:
		return q.archiveFirst(ctx, query.Detail)
	}
}

// findSubjects reports whether they are groups, which cost the same however many links they have.
func (q *question) findSubjects(ctx context.Context) (grouped bool, err error) {
	var ids []uint64
	if q.byOwnersAlone() {
		if ids, err = q.config.Stats.Groups(ctx, q.owners); err != nil {
			return false, err
		}
	}
	grouped = len(ids) > 0
	if !grouped {
		ids, err = q.linksToSum(ctx)
		if err != nil {
			return false, err
		}
	}
	if q.subjects, err = q.config.Stats.TotalsByID(ctx, ids); err != nil {
		return false, err
	}
	q.first = rollup.QuarterAt(q.config.Now().UnixMilli())
	if q.link != nil {
		q.first = rollup.QuarterAt(q.link.CreatedAt.UnixMilli())
	}
	var days rollup.Quarter
	for _, total := range q.subjects {
		q.first = min(q.first, total.First)
		own := q.asked.Since(total.First)
		days += (own.To-own.From)/rollup.Slots + 1
	}
	q.window = q.asked.Since(q.first)
	if len(q.subjects) > maxSummedLinks || days > maxSummedDays {
		q.noRollups = errManyRollups
	}
	return grouped, nil
}

// linksToSum returns the chosen links. Whole domains that have too many are left to the archive,
// and the group of all links then serves only to say when clicks began.
func (q *question) linksToSum(ctx context.Context) ([]uint64, error) {
	limit := maxLinks
	if !q.needsIDs() && !q.config.NoArchive {
		limit = autoLinks
	}
	err := q.lookUp(ctx, q.choice, limit)
	switch {
	case !errors.Is(err, errManyLinks):
		return q.ids, err
	case q.byOwnersAlone() && !slices.Contains(q.owners, store.Admin):
		return nil, problem.New(problem.Unavailable, "the clicks of links that changed hands are still being moved: try again shortly")
	case q.needsIDs():
		return nil, err
	default:
		q.noRollups = err
		return []uint64{rollup.AllLinks}, nil
	}
}

func (q *question) archiveAlone(ctx context.Context) (*Report, error) {
	found, err := q.scan(ctx, q.asked, maxLinks, false)
	if err != nil {
		return nil, err
	}
	return q.fromArchive(ctx, found)
}

// archiveFirst is for a set of links, of which one scan is quicker than a read of each link's rollups.
func (q *question) archiveFirst(ctx context.Context, detail Detail) (*Report, error) {
	found, scanErr := q.scan(ctx, q.asked, maxLinks, false)
	switch {
	case scanErr == nil && (found.Since.IsZero() || q.noRollups != nil):
		return q.fromArchive(ctx, found)
	case scanErr != nil && (q.noRollups != nil || detail == FullDetail):
		return nil, scanErr
	}
	sums, err := q.config.Stats.Sum(ctx, q.subjects, q.window)
	if err != nil {
		return nil, err
	}
	return q.fromRollups(ctx, sums, found, scanErr)
}

func (q *question) rollupsFirst(ctx context.Context, detail Detail) (*Report, error) {
	sums, err := q.config.Stats.Sum(ctx, q.subjects, q.window)
	if err != nil {
		return nil, err
	}
	switch {
	case detail == NoDetail:
		return q.fromRollups(ctx, sums, nil, nil)
	case detail == FullDetail:
		found, err := q.scan(ctx, q.asked, maxLinks, false)
		if err != nil {
			return nil, err
		}
		return q.fromRollups(ctx, sums, found, nil)
	case sums.People+sums.Bots > autoClicks && !q.config.NoArchive:
		return q.fromRollups(ctx, sums, nil, errManyClicks)
	default:
		briefly, cancel := context.WithTimeout(ctx, autoWait)
		defer cancel()
		found, scanErr := q.scan(briefly, q.asked, autoLinks, false)
		return q.fromRollups(ctx, sums, found, scanErr)
	}
}

// scan reads the choice's clicks in a window. A gap in the archive from before the first of them is none to it.
func (q *question) scan(ctx context.Context, w stats.Window, linkLimit int, totalsOnly bool) (*scan.Result, error) {
	if q.config.NoArchive {
		return nil, errNoArchive
	}
	selection, err := q.selection(ctx, q.choice, linkLimit)
	if err != nil {
		return nil, err
	}
	selection.From = w.From.Start()
	selection.To = w.To.Start()
	found, err := q.config.Archive.Scan(ctx, scan.Query{Selection: selection, TotalsOnly: totalsOnly})
	if err != nil {
		return nil, explain(err)
	}
	if !found.Since.After(q.first.Start()) {
		found.Since = time.Time{}
	}
	if !found.DetailSince.After(q.first.Start()) {
		found.DetailSince = time.Time{}
	}
	return found, nil
}

// explain turns the archive's errors into refusals.
func explain(err error) error {
	switch {
	case errors.Is(err, archive.ErrTooMuch):
		return errManyClicks
	case errors.Is(err, archive.ErrBusy), errors.Is(err, context.DeadlineExceeded):
		return errBusy
	case errors.Is(err, archive.ErrCursor):
		return problem.New(problem.InvalidRequest, "the cursor is not one that a list of clicks gave")
	default:
		return fmt.Errorf("read the archive: %w", err)
	}
}

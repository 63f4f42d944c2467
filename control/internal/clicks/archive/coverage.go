package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
)

// The rollups count every click for ever, so the archive is whole wherever it has as many as they do.
// That finds every kind of gap alike: expiry, a time when it was off, a lost disk, another node's folder.

// mostOldFiles bounds Archive.oldFiles. It is two years of hours.
const mostOldFiles = 20_000

// countedDay is what the rollups have of all links on one day.
type countedDay struct {
	day    int64
	clicks int64
	slots  []rollup.Slot
}

// expectedDays returns the days of a range of time, the latest first, as they will be once the inbox is counted.
// Without its clicks a gap among them would not show, and they could make up the number for an earlier one.
func (a *Archive) expectedDays(ctx context.Context, sieve *scan.Sieve) ([]countedDay, error) {
	days, err := a.countedDays(ctx, sieve)
	if err != nil {
		return nil, err
	}
	progress, err := a.config.Store.Progress(ctx) // afterwards, so that no click is expected twice
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	uncounted, err := a.config.Inbox.Read(ctx, progress.Folded, stepClicks, nil)
	if err != nil {
		return nil, err
	}
	quarters := map[rollup.Quarter]uint64{}
	for i := range uncounted.Entries {
		if at := uncounted.Entries[i].Time; dayOf(at) >= dayOf(sieve.From) && dayOf(at) <= dayOf(sieve.To-1) {
			quarters[rollup.QuarterAt(at)]++
		}
	}
	for quarter, clicks := range quarters {
		p := quarter.Period()
		at := slices.IndexFunc(days, func(c countedDay) bool { return c.day == p.Day })
		if at < 0 {
			at = len(days)
			days = append(days, countedDay{day: p.Day})
		}
		days[at].add(p.Slot, clicks)
	}
	slices.SortFunc(days, func(x, y countedDay) int { return int(y.day - x.day) })
	return days, nil
}

func (c *countedDay) add(slot int, clicks uint64) {
	at, found := slices.BinarySearchFunc(c.slots, slot, func(s rollup.Slot, slot int) int { return s.Slot - slot })
	if !found {
		c.slots = slices.Insert(c.slots, at, rollup.Slot{Slot: slot})
	}
	c.slots[at].People += clicks
	c.clicks += int64(clicks)
}

// countedDays returns those of a range of time.
func (a *Archive) countedDays(ctx context.Context, sieve *scan.Sieve) (days []countedDay, err error) {
	totals, err := a.config.Store.Totals(ctx, []uint64{rollup.AllLinks})
	if err != nil {
		return nil, fmt.Errorf("read totals: %w", err)
	}
	// A store looks each day up, so the range is cut to those that can have clicks.
	total, clicked := totals[rollup.AllLinks]
	first := max(dayOf(sieve.From), total.First.Period().Day)
	last := min(dayOf(sieve.To-1), dayOf(a.config.Now().UnixMilli())+1)
	if !clicked || first > last {
		return nil, nil
	}
	block := rollup.Block{First: rollup.Period{Day: first}.Whole(), Last: rollup.Period{Day: last}.Whole()}
	err = a.config.Store.Rollups(ctx, rollup.AllLinks, block, func(p rollup.Period, r *rollup.Rollup) {
		days = append(days, countedDay{day: p.Day, clicks: int64(r.People + r.Bots), slots: r.Slots})
	})
	if err != nil {
		return nil, fmt.Errorf("read rollups: %w", err)
	}
	return days, nil
}

// wholeSince returns the end of the last quarter of an hour in the range that lacks clicks, or zero.
func (a *Archive) wholeSince(ctx context.Context, v *view, sieve *scan.Sieve, counted []countedDay) (time.Time, error) {
	stored := map[int64][]file{}
	highest := map[int64]int64{}
	for day, own := range byDay(v.stored) {
		stored[day] = own
		highest[day] = highestIn(own)
	}
	waiting := map[int64]int64{}
	for i := range v.waiting.Entries {
		e := &v.waiting.Entries[i]
		if day := dayOf(e.Time); int64(e.Delivery()) > highest[day] {
			waiting[day]++
		}
	}
	for _, c := range counted {
		rows, err := a.countRows(ctx, stored[c.day])
		if err != nil {
			return time.Time{}, err
		}
		rows += waiting[c.day]
		if rows >= c.clicks && !overlap(stored[c.day]) {
			continue
		}
		end, err := a.lastGap(ctx, v, sieve, c, rows)
		if now := a.config.Now(); end.After(now) {
			end = now
		}
		if err != nil || !end.IsZero() {
			return end, err
		}
	}
	return time.Time{}, nil
}

// overlap reports whether a day's files, if it is small enough to look into, may count some clicks twice.
func overlap(files []file) bool {
	for cluster := range clusters(files) {
		if len(cluster) > 1 {
			return rowsIn(files) <= lightRows
		}
	}
	return false
}

// lastGap looks into a day that may lack clicks. A day that is too large for that is taken to lack them to its end.
func (a *Archive) lastGap(ctx context.Context, v *view, sieve *scan.Sieve, c countedDay, rows int64) (time.Time, error) {
	have := map[rollup.Quarter]uint64{}
	if rows > 0 && rows <= lightRows {
		counter := scan.NewCounter(scan.Query{Selection: scan.Selection{From: dayStart(c.day), To: dayStart(c.day + 1)}, TotalsOnly: true})
		files, err := v.selected(counter.Sieve)
		if err != nil {
			return time.Time{}, err
		}
		if err := a.count(ctx, v, counter, files); err != nil {
			return time.Time{}, err
		}
		for _, point := range counter.Result().Series {
			have[point.Quarter] = point.People + point.Bots
		}
	}
	for _, slot := range slices.Backward(c.slots) {
		quarter := rollup.Period{Day: c.day}.Quarter(slot.Slot)
		end := (quarter + 1).Start()
		if have[quarter] < slot.People+slot.Bots && quarter.Start().UnixMilli() < sieve.To && end.UnixMilli() > sieve.From {
			return end, nil
		}
	}
	return time.Time{}, nil
}

// oldClicks is what is known of a file with clicks that an earlier release took.
type oldClicks struct {
	// rows counts all the file's clicks.
	rows int64
	// end is just after the last of the old ones, in Unix milliseconds.
	end int64
}

// countRows has to read the files of version 1, whose names do not say.
func (a *Archive) countRows(ctx context.Context, files []file) (int64, error) {
	rows := rowsIn(files)
	for _, f := range files {
		if f.isVersion1() {
			old, err := a.readOld(ctx, f)
			if err != nil {
				return 0, err
			}
			rows += old.rows
		}
	}
	return rows, nil
}

// detailSince returns the time after the last click that an earlier release took, or zero.
func (a *Archive) detailSince(ctx context.Context, files []file) (time.Time, error) {
	var end int64
	for _, f := range files {
		if f.First < firstTimedID {
			old, err := a.readOld(ctx, f)
			if err != nil {
				return time.Time{}, err
			}
			end = max(end, old.end)
		}
	}
	if end == 0 {
		return time.Time{}, nil
	}
	return time.UnixMilli(end).UTC(), nil
}

func (a *Archive) readOld(ctx context.Context, f file) (oldClicks, error) {
	a.mu.Lock()
	old, known := a.oldFiles[f.name]
	a.mu.Unlock()
	if known {
		return old, nil
	}
	held, err := a.hold(ctx, []file{f})
	if errors.Is(err, fs.ErrNotExist) { // it has just expired, or been merged
		return oldClicks{end: min(f.end().UnixMilli(), a.config.Now().UnixMilli())}, nil
	}
	if err != nil {
		return old, err
	}
	defer held.close()
	old, err = findOld(held.sources[0], f.isVersion1())
	if err != nil {
		return old, fmt.Errorf("read %s: %w", f.name, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.oldFiles) >= mostOldFiles {
		clear(a.oldFiles)
	}
	a.oldFiles[f.name] = old
	return old, nil
}

func findOld(source scan.Source, allAreOld bool) (old oldClicks, err error) {
	defer table.Recover(&err)
	opened, err := source.Open()
	if err != nil {
		return old, err
	}
	old.rows = opened.Rows()
	for number := range opened.Groups() {
		g := opened.Group(number)
		if _, last := g.Times(); allAreOld {
			old.end = max(old.end, last+1)
			continue
		}
		for _, span := range g.Spans(nil) {
			times := g.Time.In(span)
			for i, delivery := range g.Deliveries(span) {
				if delivery < firstTimedID {
					old.end = max(old.end, times[i]+1)
				}
			}
		}
		g.Close()
		if g.Err() != nil {
			return old, g.Err()
		}
	}
	return old, nil
}

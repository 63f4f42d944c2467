package archive

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// The folders are named as Hive partitions, which query engines prune by.
	dateLayout = "date=2006-01-02"
	// wholeDay stands where version 1 has an hour, since query engines need the same folders above every file.
	wholeDay   = "hour=all"
	nameLayout = "%d-%d-%d.parquet"
	hourLayout = dateLayout + "/hour=15"

	dayMillis = 24 * 60 * 60 * 1000
	// lastDay is the last with a year of four digits.
	lastDay = 2_932_895
	// firstTimedID is under every delivery's ID that is a time, and above those of the release that numbered them from 1.
	firstTimedID = 1_000_000_000_000
	// listings is how many are made at most, in search of one during which no file was replaced.
	listings = 10
)

// file is what a name tells of a file.
type file struct {
	name string
	day  int64
	// Extent is zero in version 1.
	table.Extent
	// hour is the start of the hour that a file of version 1 holds, and is otherwise zero.
	hour time.Time
	// encoded is the content of a file that was made from the inbox, and is only in memory.
	encoded []byte
}

func dayOf(millis int64) int64 { return min(millis/dayMillis, lastDay) }

func dayStart(day int64) time.Time { return time.UnixMilli(day * dayMillis).UTC() }

func dayFolder(day int64) string { return dayStart(day).Format(dateLayout) }

// FileName names a file of a UTC day since 1970.
func FileName(day int64, e table.Extent) string {
	return path.Join(dayFolder(day), wholeDay, fmt.Sprintf(nameLayout, e.First, e.Last, e.Rows))
}

func newFile(day int64, e table.Extent) file {
	return file{name: FileName(day, e), day: day, Extent: e}
}

// parseName refuses whatever is not named as the archive names things.
func parseName(name string) (file, bool) {
	folder, base := path.Split(name)
	if hour, err := time.Parse(hourLayout+"/", folder); err == nil {
		isData := strings.HasSuffix(base, ".parquet") && !strings.HasPrefix(base, ".")
		return file{name: name, day: dayOf(hour.UnixMilli()), hour: hour}, isData && hour.Unix() >= 0
	}
	date, _, _ := strings.Cut(folder, "/")
	start, err := time.Parse(dateLayout, date)
	if err != nil || start.Unix() < 0 {
		return file{}, false
	}
	var e table.Extent
	_, err = fmt.Sscanf(base, nameLayout, &e.First, &e.Last, &e.Rows)
	f := newFile(dayOf(start.UnixMilli()), e)
	return f, err == nil && f.name == name && e.First > 0 && e.Last >= e.First && e.Rows > 0
}

func (f file) isVersion1() bool { return !f.hour.IsZero() }

// end is after every click in the file.
func (f file) end() time.Time {
	if f.isVersion1() {
		return f.hour.Add(time.Hour)
	}
	return dayStart(f.day + 1)
}

// mayHave reports whether the file can have a click in a range of Unix milliseconds.
func (f file) mayHave(from, to int64) bool {
	if f.First >= firstTimedID && f.Last < from { // no click is later than its delivery
		return false
	}
	return f.end().UnixMilli() > from && cmp.Or(f.hour, dayStart(f.day)).UnixMilli() < to
}

// isUnfinished reports whether the file is one that version 1 was still adding to, given
// the first delivery that is not marked as archived. All its clicks are then in the inbox.
func (f file) isUnfinished(first store.Delivery) bool {
	return f.isVersion1() && path.Base(f.name) == fmt.Sprintf("%s-%d.parquet", first.At.Format("20060102T150405Z"), first.ID)
}

// inOrder puts a day's files in order of arrival, and a file before those that it contains.
func inOrder(a, b file) int {
	return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.First, b.First), cmp.Compare(b.Last, a.Last), cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.name, b.name))
}

// list returns the files of some days, in order. A listing is not of one moment, and could miss
// both a merged file and those that it replaced. So one is trusted only if it has all of the one before.
func (a *Archive) list(ctx context.Context, first, last int64) ([]file, error) {
	var before []string
	for attempt := range listings {
		names, err := a.config.Files.List(ctx, dayFolder(first), dayFolder(last+1))
		if err != nil {
			return nil, fmt.Errorf("list the archive: %w", err)
		}
		slices.Sort(names)
		isGone := func(name string) bool {
			_, found := slices.BinarySearch(names, name)
			return !found
		}
		if attempt > 0 && !slices.ContainsFunc(before, isGone) {
			return parseNames(names), nil
		}
		before = names
	}
	return nil, errChanging
}

func parseNames(names []string) (files []file) {
	for _, name := range names {
		if f, ours := parseName(name); ours {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, inOrder)
	return files
}

// listAll also notes the highest delivery.
func (a *Archive) listAll(ctx context.Context) ([]file, error) {
	files, err := a.list(ctx, 0, lastDay)
	if err == nil {
		a.highest.Store(highestIn(files))
	}
	return files, err
}

func highestIn(files []file) (highest int64) {
	for _, f := range files {
		highest = max(highest, f.Last)
	}
	return highest
}

// byDay yields each day of some files that are in order.
func byDay(files []file) iter.Seq2[int64, []file] {
	return func(yield func(int64, []file) bool) {
		for rest := files; len(rest) > 0; {
			end := 1
			for end < len(rest) && rest[end].day == rest[0].day {
				end++
			}
			if !yield(rest[0].day, rest[:end:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// clusters yields a day's files, which are in order, in runs whose deliveries overlap. Most runs are of one file.
func clusters(files []file) iter.Seq[[]file] {
	return func(yield func([]file) bool) {
		for rest := files; len(rest) > 0; {
			end := 1
			for last := rest[0].Last; end < len(rest) && last > 0 && rest[end].First <= last; end++ {
				last = max(last, rest[end].Last)
			}
			if !yield(rest[:end:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

func rowsIn(files []file) (rows int64) {
	for _, f := range files {
		rows += f.Rows
	}
	return rows
}

package synthetic

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
)

const (
	// PoP is where Scatter's clicks were made.
	PoP = "made-up"

	scatteredLinks = 1000
	// firstLink is above the IDs of the links that a test makes.
	firstLink = 1 << 40
)

// Scatter leaves the clicks of one UTC day in many files, as the archive has them before it is compacted. It returns their sum.
func Scatter(ctx context.Context, to objects.Store, day time.Time, files, clicksEach int) (sum rollup.Counts, err error) {
	start := day.Truncate(24 * time.Hour).UnixMilli()
	traffic := New(uint64(start), scatteredLinks)
	span := dayMillis / int64(files)
	rows := make([]table.Row, clicksEach)
	for n := range int64(files) {
		for i := range rows {
			c := traffic.Click(start+n*span+traffic.Int64N(span), firstLink+traffic.Link())
			rows[i] = table.RowOf(&c, strconv.FormatUint(c.Link, 36), PoP, start+(n+1)*span)
			sum.Add(rollup.One(&c))
		}
		slices.SortFunc(rows, func(a, b table.Row) int { return table.Compare(&a, &b) })
		if err := Put(ctx, to, start/dayMillis, slices.Values(rows)); err != nil {
			return sum, err
		}
	}
	return sum, nil
}

// Put adds a file to an archive. The rows must be of one UTC day since 1970, and in the order of table.Compare.
func Put(ctx context.Context, to objects.Store, day int64, rows iter.Seq[table.Row]) error {
	scratch, err := to.Create()
	if err != nil {
		return err
	}
	defer objects.Discard(scratch)
	w := table.NewWriter(scratch)
	for row := range rows {
		if err := w.Write(&row); err != nil {
			return err
		}
	}
	extent, err := w.Close()
	if err != nil {
		return err
	}
	return to.Put(ctx, archive.FileName(day, extent), scratch)
}

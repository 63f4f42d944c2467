package store

import (
	"context"
	"errors"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/shared/click"
)

// ErrFull means that the inbox takes nothing more until some of it is dealt with.
var ErrFull = errors.New("the inbox of clicks is full")

// Clicks is the database of clicks, which is apart from that of links. It is safe
// for concurrent use, and a write that returns nil is on disk.
//
// Batches wait in an inbox until they have been both folded into rollups and archived.
type Clicks interface {
	// Receive appends to the inbox, unless the PoP has already delivered that
	// number, or a later one, of that boot. The delivery keeps its ID if that is
	// above the last, and otherwise gets the next.
	Receive(ctx context.Context, d Delivery, h click.Header) (fresh bool, err error)
	// Deliveries calls take for each after an ID, in order, until it returns false.
	Deliveries(ctx context.Context, after uint64, take func(Delivery) bool) error
	Progress(ctx context.Context) (Progress, error)
	// Fold runs fn, and notes that it covers the deliveries after one ID and through another,
	// in one transaction. fn may be run again. Unless the last fold ended at after, it is ErrStale.
	Fold(ctx context.Context, after, through uint64, fn func(RollupTx) error) error
	// FoldLimit is about how many clicks one Fold should be given at most, and on how many links.
	FoldLimit() (clicks, links int)
	MarkArchived(ctx context.Context, through uint64) error

	// Rollups calls take for each of a link's rollups in a block.
	Rollups(ctx context.Context, link uint64, b rollup.Block, take func(rollup.Period, *rollup.Rollup)) error
	// Sum adds up their counts.
	Sum(ctx context.Context, link uint64, b rollup.Block) (rollup.Counts, error)
	// Daily has, for each of these links that was clicked in so many UTC days from first on, its people in each.
	Daily(ctx context.Context, links []uint64, first int64, days int) (map[uint64][]uint64, error)
	// Totals has an entry for each of these links that has been clicked.
	Totals(ctx context.Context, links []uint64) (map[uint64]Total, error)
	// Warm pages through the links from an ID on that have at least some heat, lowest ID first.
	Warm(ctx context.Context, from uint64, least rollup.Heat, limit int) ([]Warmth, error)
	// Dropped counts, by PoP, the clicks that batches have said were lost.
	Dropped(ctx context.Context) (map[string]uint64, error)

	// AllRollups and AllTotals call take for each, groups' too, in any order, until it fails.
	// They read in pages, and so are of one moment only while nothing is folded.
	AllRollups(ctx context.Context, take func(link uint64, p rollup.Period, r *rollup.Rollup) error) error
	AllTotals(ctx context.Context, take func(link uint64, t Total, heat rollup.Heat) error) error
	// Boots returns what Receive remembers, by PoP and then the least recently heard from first.
	Boots(ctx context.Context) ([]Boot, error)
	// Resume puts back Boots and Dropped, in place of what there is.
	Resume(ctx context.Context, boots []Boot, dropped map[string]uint64) error
	Close() error
}

// Boot is the last batch that one start of a PoP has delivered.
type Boot struct {
	PoP          string
	Boot, Number uint64
}

// Delivery is a batch in the inbox. IDs grow in commit order, and are not reused.
type Delivery struct {
	ID    uint64
	PoP   string
	At    time.Time
	Count int // of clicks
	Batch []byte
}

// Progress names the last delivery to have reached each stage.
type Progress struct{ Received, Folded, Archived uint64 }

// RollupTx is a transaction on rollups.
type RollupTx interface {
	// Expect names the links whose rollups in some periods are about to be asked for, so that
	// an engine may read them all at once. It changes no result.
	Expect(links []uint64, periods []rollup.Period) error
	// Rollup returns an empty one if there is none.
	Rollup(link uint64, p rollup.Period) (*rollup.Rollup, error)
	PutRollup(link uint64, p rollup.Period, r *rollup.Rollup) error
	AddTotal(link uint64, t Total, heat rollup.Heat) error
}

// Total is all of a link's clicks.
type Total struct {
	rollup.Counts
	First rollup.Quarter
}

// Warmth is a link's heat.
type Warmth struct {
	Link uint64
	Heat rollup.Heat
}

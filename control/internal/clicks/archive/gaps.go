package archive

import (
	"context"
	"math"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
)

// usualDelay is how long before a cursor a gap is looked for, as its clicks may have arrived after the cursor.
const usualDelay = time.Minute

// stint is the deliveries after one and through another, which this node has written with no other leader between them.
type stint struct {
	after, through int64
	// had is the last delivery that was in its files before.
	had int64
}

// noteWritten must come before the run is marked as archived.
func (a *Archive) noteWritten(after, through uint64, had int64) {
	next := stint{after: int64(after), through: int64(through), had: had}
	if last := a.written.Load(); last.through > 0 && last.through >= next.after {
		next.after = last.after
		next.had = last.had
	}
	a.written.Store(&next)
}

// passesGap reports whether the page, which began at a place, may have passed over clicks that are counted and
// are not in this node's files. Another node may have them in a folder of its own, or they are lost.
func (l *lister) passesGap(ctx context.Context, from scan.Place) (bool, error) {
	own := l.written.Load()
	highest := l.highest.Load()
	allInInbox := from.Delivery > max(highest, l.archived)
	allWrittenHere := own.through > 0 && from.Delivery > max(own.after, own.had) && l.archived <= own.through
	if allInInbox || allWrittenHere {
		return false, nil
	}
	// Where deliveries are known to be in no file, their clicks may be of any age.
	crosses := func(after, through int64) bool {
		return max(after+1, from.Delivery) <= min(through, l.at.Delivery)
	}
	clicked := scan.NewSieve(scan.Selection{})
	clicked.From = l.sieve.From
	if !crosses(highest, l.archived) && !crosses(own.had, own.after) {
		clicked.From = max(clicked.From, timeAt(from, 0)-usualDelay.Milliseconds())
	}
	if l.config.Retention > 0 && from == (scan.Place{}) { // the list begins with what is kept
		clicked.From = max(clicked.From, l.config.Now().Add(-l.config.Retention).UnixMilli())
	}
	clicked.To = l.sieve.To
	if l.page.More {
		clicked.To = min(clicked.To, timeAt(l.at.Place, math.MaxInt64-1)+1)
	}
	return l.hasGap(ctx, clicked)
}

// timeAt is when the clicks at a place arrived, as near as the place tells.
func timeAt(p scan.Place, unknown int64) int64 {
	switch {
	case p.Delivery >= firstTimedID:
		return p.Delivery
	case p.Delivery == 0:
		return p.Time
	default:
		return unknown
	}
}

func (a *Archive) hasGap(ctx context.Context, clicked *scan.Sieve) (bool, error) {
	if clicked.From >= clicked.To {
		return false, nil
	}
	expected, err := a.expectedDays(ctx, clicked)
	if err != nil || len(expected) == 0 {
		return false, err
	}
	v, err := a.look(ctx, dayOf(clicked.From), dayOf(clicked.To-1))
	if err != nil {
		return false, err
	}
	since, err := a.wholeSince(ctx, v, clicked, expected)
	return !since.IsZero(), err
}

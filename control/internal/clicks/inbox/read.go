package inbox

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
)

const (
	// A click older than this, or from after its delivery, shows a wrong clock at
	// the PoP, and is given the time of delivery.
	maxAge = 400 * 24 * time.Hour

	// leastWeight is what a small batch counts for in a Read, as each costs memory of its own.
	leastWeight = 50
)

// Run is consecutive deliveries, and their clicks.
type Run struct {
	// First and Last are zero if the run is empty. They lack their batches.
	First, Last store.Delivery
	Entries     []Entry
	// More says that the run ended before the inbox did.
	More bool
}

// Entry is a click in a batch, with what it is sorted by.
type Entry struct {
	Time  int64 // Unix milliseconds
	Link  uint64
	from  *source
	index int32
}

type source struct {
	*click.Batch
	pop      string
	delivery uint64
}

// Click returns the whole click.
func (e *Entry) Click() click.Click {
	c := e.from.At(int(e.index))
	c.Time = e.Time
	return c
}

// PoP is where the click was made.
func (e *Entry) PoP() string { return e.from.pop }

// Delivery is the ID of the click's batch.
func (e *Entry) Delivery() uint64 { return e.from.delivery }

// ByArrival orders entries as Read returns them.
func ByArrival(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.from.delivery, b.from.delivery), cmp.Compare(a.index, b.index))
}

// Key is the key of the click's link.
func (e *Entry) Key() string { return e.from.Key(int(e.index)) }

// Read returns the deliveries after an ID, until they hold about maxClicks or one
// does not belong with the first. From the same ID it always gives the same run,
// or a longer one that begins with it. belongs may be nil.
func (in *Inbox) Read(ctx context.Context, after uint64, maxClicks int, belongs func(first, next store.Delivery) bool) (*Run, error) {
	var deliveries []store.Delivery
	run := new(Run)
	weight := 0
	clicks := 0
	err := in.config.Store.Deliveries(ctx, after, func(d store.Delivery) bool {
		run.More = weight >= maxClicks || len(deliveries) > 0 && belongs != nil && !belongs(deliveries[0], d)
		if !run.More {
			deliveries = append(deliveries, d)
			weight += max(d.Count, leastWeight)
			clicks += d.Count
		}
		return !run.More
	})
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	run.Entries = make([]Entry, 0, clicks)
	for i, d := range deliveries {
		if batch, err := click.Decode(d.Batch); err == nil {
			run.add(d, batch)
		} else if err := in.setAside(d.PoP, d.Batch, err); err != nil { // damaged since it was taken
			return nil, err
		}
		d.Batch = nil
		if i == 0 {
			run.First = d
		}
		run.Last = d
	}
	return run, nil
}

func (r *Run) add(d store.Delivery, batch *click.Batch) {
	from := &source{Batch: batch, pop: d.PoP, delivery: d.ID}
	earliest := d.At.Add(-maxAge).UnixMilli()
	latest := d.At.UnixMilli()
	for i := range batch.Len() {
		c := batch.At(i)
		if c.Time < earliest || c.Time > latest {
			c.Time = latest
		}
		r.Entries = append(r.Entries, Entry{Time: c.Time, Link: c.Link, from: from, index: int32(i)})
	}
}

// LimitLinks ends the run with the delivery that brings it to so many links. Its entries must be as Read left them.
// Last then has only its ID.
func (r *Run) LimitLinks(most int) {
	if len(r.Entries) <= most {
		return
	}
	links := map[uint64]bool{}
	taken := 0
	for delivery, entries := range Groups(r.Entries, (*Entry).Delivery) {
		for i := range entries {
			links[entries[i].Link] = true
		}
		taken += len(entries)
		if len(links) >= most && taken < len(r.Entries) {
			r.Entries = r.Entries[:taken]
			r.Last = store.Delivery{ID: delivery}
			r.More = true
			return
		}
	}
}

// Groups yields the stretches of sorted entries that share a key.
func Groups[Key comparable](entries []Entry, key func(*Entry) Key) iter.Seq2[Key, []Entry] {
	return func(yield func(Key, []Entry) bool) {
		for rest := entries; len(rest) > 0; {
			shared := key(&rest[0])
			end := 1
			for end < len(rest) && key(&rest[end]) == shared {
				end++
			}
			if !yield(shared, rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

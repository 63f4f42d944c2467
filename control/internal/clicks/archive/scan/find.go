package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
)

// Place is where a click comes in the order of arrival. It does not depend on the file that holds the click.
type Place struct{ Delivery, Time, Link int64 }

// PlaceOf returns a row's place. Rows that share one keep the order that they had in their batch.
func PlaceOf(r *table.Row) Place { return Place{r.Delivery(), r.Time, r.LinkID} }

// Compare orders places.
func (p Place) Compare(other Place) int {
	if p.Delivery != other.Delivery {
		return cmp.Compare(p.Delivery, other.Delivery)
	}
	return cmp.Or(cmp.Compare(p.Time, other.Time), cmp.Compare(p.Link, other.Link))
}

// Finder keeps the first selected clicks from one place up to another, out of sources in any order.
type Finder struct {
	*Sieve
	start Place
	// End is the place that no click is wanted from. It draws nearer as clicks are found.
	End     Place
	limit   int
	found   []find
	sources []Source
}

// find is a click in a source, or one that was given whole.
type find struct {
	Place
	source, group int
	row           int64
	whole         *table.Row
}

// NewFinder returns a finder of up to limit clicks.
func NewFinder(s *Sieve, start, end Place, limit int) *Finder {
	return &Finder{Sieve: s, start: start, End: end, limit: limit}
}

// EndAt brings End nearer.
func (f *Finder) EndAt(p Place) {
	if p.Compare(f.End) < 0 {
		f.End = p
	}
}

// Full reports whether Rows returned as many as the limit, so that there may be more before End.
func (f *Finder) Full() bool { return len(f.found) == f.limit }

// Wants reports whether a click in that place may be among the first.
func (f *Finder) Wants(p Place) bool { return p.Compare(f.End) < 0 && p.Compare(f.start) >= 0 }

// AddRow takes a click that is in no file. Those of one batch must come in its order.
func (f *Finder) AddRow(r table.Row, number int) {
	if f.Admits(&r) {
		f.add(find{Place: PlaceOf(&r), source: -1, row: int64(number), whole: &r})
	}
}

// AddFile looks through a file, and returns how many rows that took.
func (f *Finder) AddFile(ctx context.Context, source Source) (work int64, err error) {
	f.sources = append(f.sources, source)
	err = f.eachGroup(source, func(group int, g *table.Group, spans []table.Span) error {
		work += rowsOf(spans)
		return f.eachSpan(ctx, g, spans, func(span table.Span, rows []uint16) {
			deliveries := g.Deliveries(span)
			times := g.Time.In(span)
			links := g.Link.In(span)
			for _, row := range rows {
				if place := (Place{deliveries[row], times[row], links[row]}); f.Wants(place) {
					f.add(find{Place: place, source: len(f.sources) - 1, group: group, row: span.From + int64(row)})
				}
			}
		})
	})
	f.trim()
	return work, err
}

func (f *Finder) add(one find) {
	f.found = append(f.found, one)
	if len(f.found) >= 2*f.limit {
		f.trim()
	}
}

func inFileOrder(a, b *find) int {
	return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.group, b.group), cmp.Compare(a.row, b.row))
}

// trim sorts the finds and keeps the first. A delivery's clicks in one place come from one source alone.
func (f *Finder) trim() {
	slices.SortFunc(f.found, func(a, b find) int { return cmp.Or(a.Compare(b.Place), inFileOrder(&a, &b)) })
	kept := f.found[:0]
	for _, one := range f.found {
		last := len(kept) - 1
		repeated := last >= 0 && one.Delivery != 0 && one.Place == kept[last].Place && one.source != kept[last].source
		if !repeated && len(kept) < f.limit {
			kept = append(kept, one)
		}
	}
	f.found = kept
	if len(kept) == f.limit {
		next := kept[len(kept)-1].Place
		next.Link++
		f.EndAt(next)
	}
}

// Rows returns, in order, the clicks that were found before End.
func (f *Finder) Rows() (rows []table.Row, err error) {
	f.found = slices.DeleteFunc(f.found, func(one find) bool { return !f.Wants(one.Place) })
	f.trim()
	rows = make([]table.Row, len(f.found))
	wanted := make([][]*find, len(f.sources))
	for i := range f.found {
		one := &f.found[i]
		if one.whole != nil {
			rows[i] = *one.whole
			continue
		}
		one.whole = &rows[i]
		wanted[one.source] = append(wanted[one.source], one)
	}
	for i, finds := range wanted {
		if err := fetch(f.sources[i], finds); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// fetch fills in the whole row of each find.
func fetch(source Source, finds []*find) (err error) {
	if len(finds) == 0 {
		return nil
	}
	defer source.explain(&err)
	defer table.Recover(&err)
	file, err := source.Open()
	if err != nil {
		return err
	}
	slices.SortFunc(finds, inFileOrder)
	for len(finds) > 0 {
		number := finds[0].group
		g := file.Group(number)
		for ; len(finds) > 0 && finds[0].group == number; finds = finds[1:] {
			row := finds[0].whole
			g.Read(finds[0].row, row)
			row.Detach()
		}
		g.Close()
		if g.Err() != nil {
			return g.Err()
		}
	}
	return nil
}

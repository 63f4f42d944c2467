package scan

import (
	"context"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
)

// Sieve finds the rows of a Selection. It is for one goroutine.
type Sieve struct {
	// From and To are in Unix milliseconds.
	From, To int64
	// links is sorted, or nil for all.
	links   []int64
	filters []filter
	// rows is the buffer for a span's selected rows.
	rows []uint16
}

type filter struct {
	dimension Dimension
	names     []string
	// passes has 1 for each entry of the dictionary in hand that is among the names.
	passes []uint8
}

func (f *filter) admits(name string) bool {
	if f.dimension == Destination || f.dimension == UTMSource || f.dimension == UTMMedium || f.dimension == UTMCampaign {
		return slices.Contains(f.names, name)
	}
	return slices.ContainsFunc(f.names, func(wanted string) bool { return strings.EqualFold(wanted, name) })
}

// NewSieve keeps nothing of s that may change.
func NewSieve(s Selection) *Sieve {
	sieve := &Sieve{To: math.MaxInt64, rows: make([]uint16, table.PageRows)}
	if !s.From.IsZero() {
		sieve.From = max(s.From.UnixMilli(), 0)
	}
	if !s.To.IsZero() {
		sieve.To = s.To.UnixMilli()
	}
	if s.Links != nil {
		sieve.links = make([]int64, len(s.Links))
		for i, id := range s.Links {
			sieve.links[i] = int64(id)
		}
		slices.Sort(sieve.links)
	}
	for dimension := range Dimensions {
		if names := s.Filters[dimension]; len(names) > 0 {
			sieve.filters = append(sieve.filters, filter{dimension: dimension, names: slices.Clone(names)})
		}
	}
	return sieve
}

// MayAdmit is the part of Admits that needs no more of a click than its time and its link.
func (s *Sieve) MayAdmit(time, link int64) bool {
	_, listed := slices.BinarySearch(s.links, link)
	return time >= s.From && time < s.To && (listed || s.links == nil)
}

// Admits reports whether one row is selected.
func (s *Sieve) Admits(r *table.Row) bool {
	texts := r.Texts()
	for i := range s.filters {
		if !s.filters[i].admits(*texts[s.filters[i].dimension]) {
			return false
		}
	}
	return s.MayAdmit(r.Time, r.LinkID)
}

// HasLinks reports whether only some links are selected.
func (s *Sieve) HasLinks() bool { return s.links != nil }

// Work is the number of rows in the pages that must be read.
func (s *Sieve) Work(sources []Source) (rows int64, err error) {
	for _, source := range sources {
		err := s.eachGroup(source, func(_ int, _ *table.Group, spans []table.Span) error {
			rows += rowsOf(spans)
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return rows, nil
}

func rowsOf(spans []table.Span) (rows int64) {
	for _, span := range spans {
		rows += span.To - span.From
	}
	return rows
}

// eachGroup passes over the groups that have none of the links, or nothing in the range of time.
func (s *Sieve) eachGroup(source Source, visit func(number int, g *table.Group, spans []table.Span) error) (err error) {
	defer source.explain(&err)
	defer table.Recover(&err)
	f, err := source.Open()
	if err != nil {
		return err
	}
	for number := range f.Groups() {
		g := f.Group(number)
		if first, last := g.Times(); last < s.From || first >= s.To {
			continue
		}
		if spans := g.Spans(s.links); len(spans) > 0 {
			err = visit(number, g, spans)
		}
		g.Close()
		if err != nil {
			return err
		}
		if g.Err() != nil {
			return g.Err()
		}
	}
	return nil
}

// eachSpan gives take the selected rows of each span that has any, counted from the span's start. take may change them.
func (s *Sieve) eachSpan(ctx context.Context, g *table.Group, spans []table.Span, take func(span table.Span, rows []uint16)) error {
	if !s.readDictionaries(g) {
		return nil
	}
	first, last := g.Times()
	cutByTime := first < s.From || last >= s.To
	for _, span := range spans {
		if err := ctx.Err(); err != nil {
			return err
		}
		runtime.Gosched() // so that on a busy core other work waits for one span, and not for a time slice
		rows := s.ofLinks(g, span)
		for i := 0; i < len(s.filters) && len(rows) > 0; i++ {
			rows = s.filters[i].keep(rows, g.Texts[s.filters[i].dimension].In(span))
		}
		if cutByTime && len(rows) > 0 {
			times := g.Time.In(span)
			rows = slices.DeleteFunc(rows, func(row uint16) bool { return times[row] < s.From || times[row] >= s.To })
		}
		if len(rows) > 0 && g.Err() == nil {
			take(span, rows)
		}
	}
	return nil
}

// readDictionaries reports whether any row of the group can pass the filters.
func (s *Sieve) readDictionaries(g *table.Group) bool {
	for i := range s.filters {
		f := &s.filters[i]
		names := &g.Texts[f.dimension]
		f.passes = make([]uint8, names.Len())
		for index := range f.passes {
			if f.admits(names.Name(index)) {
				f.passes[index] = 1
			}
		}
		if !slices.Contains(f.passes, 1) {
			return false
		}
	}
	return true
}

// keep has no branch in its loop, since half of them would be mispredicted.
func (f *filter) keep(rows []uint16, indexes []int32) []uint16 {
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += int(f.passes[indexes[row]])
	}
	return rows[:kept]
}

func (s *Sieve) ofLinks(g *table.Group, span table.Span) []uint16 {
	if s.links == nil {
		rows := s.rows[:span.To-span.From]
		for i := range rows {
			rows[i] = uint16(i)
		}
		return rows
	}
	links := g.Link.In(span)
	rows := s.rows[:0]
	if g.Sorted {
		return s.ofSortedLinks(rows, links)
	}
	for i, link := range links {
		if _, listed := slices.BinarySearch(s.links, link); listed {
			rows = append(rows, uint16(i))
		}
	}
	return rows
}

// ofSortedLinks searches each of the two lists for the other's next, so that the shorter sets the cost.
func (s *Sieve) ofSortedLinks(rows []uint16, links []int64) []uint16 {
	wanted := s.links
	for row := 0; row < len(links); {
		passed, _ := slices.BinarySearch(wanted, links[row])
		wanted = wanted[passed:]
		if len(wanted) == 0 {
			break
		}
		passed, _ = slices.BinarySearch(links[row:], wanted[0])
		for row += passed; row < len(links) && links[row] == wanted[0]; row++ {
			rows = append(rows, uint16(row))
		}
	}
	return rows
}

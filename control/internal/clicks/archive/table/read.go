package table

import (
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// File is an open file, of any version. It is for one goroutine.
type File struct {
	file *parquet.File
	from *io.SectionReader
}

// Open reads a file's footer.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer Recover(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"time", "link_id", "code", "bot"} {
		if _, found := file.Schema().Lookup(name); !found {
			return nil, fmt.Errorf("it has no column %q", name)
		}
	}
	return &File{file: file, from: io.NewSectionReader(r, 0, size)}, nil
}

// Recover turns a panic into an error when it is deferred. Damage that no checksum covers can cause one in reading.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

// Rows is the number of clicks.
func (f *File) Rows() int64 { return f.file.NumRows() }

// Groups is the number of row groups.
func (f *File) Groups() int { return len(f.file.RowGroups()) }

// Group reads one row group. Each column reads only the pages that are asked for, and is fastest
// from front to back. A failure gives zeros, and is kept for Err.
type Group struct {
	Rows int64
	// Sorted says that the rows are in the order of Compare, as they are since version 2.
	Sorted              bool
	Time, Link, Visitor Numbers
	Texts               [Texts]Names
	Bot                 Column[bool]
	delay               Numbers
	code                Column[string]
	deliveries          []int64
	err                 error
	from                *io.SectionReader
	// times and links have the bounds of those columns.
	times, links *parquet.FileColumnChunk
	closers      []func()
}

// Group returns a row group, which must be closed.
func (f *File) Group(i int) *Group {
	source := f.file.RowGroups()[i]
	indexed := func(name string) *parquet.FileColumnChunk {
		leaf, _ := f.file.Schema().Lookup(name)
		return source.ColumnChunks()[leaf.ColumnIndex].(*parquet.FileColumnChunk)
	}
	g := &Group{Rows: source.NumRows(), from: f.from, times: indexed("time"), links: indexed("link_id")}
	chunk := func(name string) *format.ColumnChunk {
		leaf, found := f.file.Schema().Lookup(name)
		if !found {
			return nil
		}
		return &f.file.Metadata().RowGroups[i].Columns[leaf.ColumnIndex]
	}
	g.Time = Numbers{group: g, chunk: chunk("time"), kind: numberKind}
	g.Link = Numbers{group: g, chunk: chunk("link_id"), kind: numberKind}
	g.Visitor = Numbers{group: g, chunk: chunk("visitor"), kind: numberKind}
	g.delay = Numbers{group: g, chunk: chunk("delay"), kind: numberKind}
	g.Bot = Column[bool]{group: g, chunk: chunk("bot"), kind: flagKind}
	g.code = Column[string]{group: g, chunk: chunk("code"), kind: stringKind}
	for text := range Texts {
		g.Texts[text].Column = Column[int32]{group: g, chunk: chunk(text.String()), kind: indexKind}
	}
	g.Sorted = g.delay.chunk != nil
	g.Texts[Trigger].absent = TriggerLink
	return g
}

// Err is the first failure in reading the group.
func (g *Group) Err() error { return g.err }

func (g *Group) fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

// Close gives the group's buffers back.
func (g *Group) Close() {
	for _, closeColumn := range g.closers {
		closeColumn()
	}
	g.closers = nil
}

// Span is the rows from From up to, but without, To. It is at most PageRows long.
type Span struct{ From, To int64 }

// Spans returns, in order, the parts of the group that may have any of some sorted links. Nil is every link.
func (g *Group) Spans(links []int64) (spans []Span) {
	add := func(from, to int64) {
		for ; from < to; from += PageRows {
			spans = append(spans, Span{from, min(from+PageRows, to)})
		}
	}
	if links == nil {
		add(0, g.Rows)
		return spans
	}
	within := func(least, most parquet.Value) bool {
		at, _ := slices.BinarySearch(links, least.Int64())
		return at < len(links) && links[at] <= most.Int64()
	}
	if least, most, known := g.links.Bounds(); known && !within(least, most) {
		return nil
	}
	bounds, err := g.links.ColumnIndex()
	if err != nil || !g.Link.open() {
		g.fail(err)
		return nil
	}
	for page := range bounds.NumPages() {
		if within(bounds.MinValue(page), bounds.MaxValue(page)) {
			add(g.Link.firstRow(page), g.Link.firstRow(page+1))
		}
	}
	return spans
}

// Times returns the first and the last time of a click in the group.
func (g *Group) Times() (first, last int64) {
	least, most, _ := g.times.Bounds()
	return least.Int64(), most.Int64()
}

// Deliveries returns Row.Delivery for each row of a span, until the next call.
func (g *Group) Deliveries(s Span) []int64 {
	g.deliveries = append(g.deliveries[:0], g.delay.In(s)...)
	if g.delay.chunk != nil {
		for i, time := range g.Time.In(s) {
			g.deliveries[i] += time
		}
	}
	return g.deliveries
}

// Read fills in a whole row.
func (g *Group) Read(row int64, r *Row) {
	r.Time = g.Time.at(row)
	r.LinkID = g.Link.at(row)
	r.Code = g.code.at(row)
	r.Bot = g.Bot.at(row)
	r.Visitor = g.Visitor.at(row)
	r.Delay = g.delay.at(row)
	if g.delay.chunk == nil {
		r.Delay = -r.Time
	}
	for text, field := range r.Texts() {
		names := &g.Texts[text]
		*field = names.text(names.at(row))
	}
}

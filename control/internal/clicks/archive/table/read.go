package table

import (
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// File is an open file, of any version. It is for one goroutine.
type File struct {
	file *parquet.File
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
	return &File{file: file}, nil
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
	opened              []*parquet.FilePages
}

// Group returns a row group, which must be closed.
func (f *File) Group(i int) *Group {
	source := f.file.RowGroups()[i]
	g := &Group{Rows: source.NumRows()}
	chunk := func(name string) *parquet.FileColumnChunk {
		leaf, found := f.file.Schema().Lookup(name)
		if !found {
			return nil
		}
		return source.ColumnChunks()[leaf.ColumnIndex].(*parquet.FileColumnChunk)
	}
	g.Time = Numbers{group: g, chunk: chunk("time"), decode: decodeNumbers}
	g.Link = Numbers{group: g, chunk: chunk("link_id"), decode: decodeNumbers}
	g.Visitor = Numbers{group: g, chunk: chunk("visitor"), decode: decodeNumbers}
	g.delay = Numbers{group: g, chunk: chunk("delay"), decode: decodeNumbers}
	g.Bot = Column[bool]{group: g, chunk: chunk("bot"), decode: decodeFlags}
	g.code = Column[string]{group: g, chunk: chunk("code"), decode: decodeStrings}
	for text := range Texts {
		g.Texts[text].Column = Column[int32]{group: g, chunk: chunk(text.String()), decode: decodeIndexes}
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
	for _, pages := range g.opened {
		_ = pages.Close() // it only releases memory
	}
	g.opened = nil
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
	if least, most, known := g.Link.chunk.Bounds(); known && !within(least, most) {
		return nil
	}
	bounds, err := g.Link.chunk.ColumnIndex()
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
	least, most, _ := g.Time.chunk.Bounds()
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

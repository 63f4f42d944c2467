package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// kind is a type of column.
type kind[V any] struct {
	// decode gives the values of a page that should have count of them.
	decode func(spare []V, page []byte, e encoding.Encoding, count int) ([]V, error)
	// idle has the buffers of closed columns.
	idle sync.Pool
}

type buffers[V any] struct {
	pages
	decoded []V
}

var (
	numberKind = &kind[int64]{decode: decodeNumbers}
	indexKind  = &kind[int32]{decode: decodeIndexes}
	flagKind   = &kind[bool]{decode: decodeFlags}
	stringKind = &kind[string]{decode: decodeStrings}
)

// Column is one column of a Group. One that the file lacks is all zeros.
type Column[V any] struct {
	group *Group
	chunk *format.ColumnChunk
	kind  *kind[V]

	// own is nil unless the column is open.
	own *buffers[V]
	// values are those of the page in hand, whose first row is first. They last until another is read.
	values []V
	first  int64
	joined []V
}

// Numbers is a column of integers.
type Numbers = Column[int64]

// open reports whether the column can be read.
func (c *Column[V]) open() bool {
	if c.chunk == nil || c.group.err != nil {
		return false
	}
	if c.own == nil {
		var reused bool
		if c.own, reused = c.kind.idle.Get().(*buffers[V]); !reused {
			c.own = new(buffers[V])
		}
		c.group.closers = append(c.group.closers, c.close)
		c.group.fail(c.own.open(c.group.from, c.chunk))
	}
	return c.group.err == nil
}

func (c *Column[V]) close() {
	c.own.from = nil
	c.own.chunk = nil
	c.kind.idle.Put(c.own)
	c.own = nil
	c.values = nil
}

func (c *Column[V]) firstRow(page int) int64 {
	if page == len(c.own.locations) {
		return c.group.Rows
	}
	return c.own.locations[page].FirstRowIndex
}

// pageOf returns the number and the rows of the page that has a row.
func (c *Column[V]) pageOf(row int64) (number int, rows Span) {
	number = sort.Search(len(c.own.locations), func(i int) bool { return c.firstRow(i) > row }) - 1
	return number, Span{c.firstRow(number), c.firstRow(number + 1)}
}

func (c *Column[V]) holds(row int64) bool {
	return row >= c.first && row < c.first+int64(len(c.values))
}

// from returns the values from a row to the end of its page.
func (c *Column[V]) from(row int64) []V {
	if !c.holds(row) && (!c.open() || !c.load(row)) {
		c.first = row
		c.values = make([]V, PageRows)
	}
	return c.values[row-c.first:]
}

func (c *Column[V]) load(row int64) bool {
	number, rows := c.pageOf(row)
	count := int(rows.To - rows.From)
	page, err := c.own.data(number, int64(count))
	if err == nil {
		c.own.decoded, err = c.kind.decode(c.own.decoded[:0], page, parquet.LookupEncoding(c.own.header.DataPageHeaderV2.V.Encoding), count)
	}
	if err == nil && len(c.own.decoded) < count {
		err = fmt.Errorf("a page has %d values in place of %d", len(c.own.decoded), count)
	}
	if err != nil {
		c.group.fail(err)
		return false
	}
	c.first = rows.From
	c.values = c.own.decoded[:count]
	return true
}

func (c *Column[V]) at(row int64) V { return c.from(row)[0] }

// In returns the values of a span, until the column is next used. They must not be changed.
func (c *Column[V]) In(s Span) []V {
	length := int(s.To - s.From)
	if values := c.from(s.From); len(values) >= length {
		return values[:length]
	}
	c.joined = c.joined[:0] // in a file of version 1, each column's pages end elsewhere
	for len(c.joined) < length {
		values := c.from(s.From + int64(len(c.joined)))
		c.joined = append(c.joined, values[:min(len(values), length-len(c.joined))]...)
	}
	return c.joined
}

func decodeNumbers(spare []int64, page []byte, e encoding.Encoding, _ int) ([]int64, error) {
	return e.DecodeInt64(spare, page)
}

func decodeIndexes(spare []int32, page []byte, _ encoding.Encoding, _ int) ([]int32, error) {
	return parquet.RLEDictionary.DecodeInt32(spare, page)
}

func decodeFlags(flags []bool, page []byte, e encoding.Encoding, count int) ([]bool, error) {
	bits, err := e.DecodeBoolean(nil, page)
	count = min(count, 8*len(bits))
	flags = slices.Grow(flags, count)[:count]
	for i := range uint(count) {
		flags[i] = bits[i/8]&(1<<(i%8)) != 0
	}
	return flags, err
}

func decodeStrings(texts []string, page []byte, e encoding.Encoding, count int) ([]string, error) {
	bytes, offsets, err := e.DecodeByteArray(make([]byte, 0, len(page)), page, make([]uint32, 0, min(count, PageRows)+1))
	if err != nil {
		return nil, err
	}
	all := string(bytes)
	for i := range len(offsets) - 1 {
		texts = append(texts, all[offsets[i]:offsets[i+1]])
	}
	return texts, nil
}

// lengthBytes come before each name in a dictionary.
const lengthBytes = 4

// Names is a Text column. Its values are indexes into a dictionary, which is the row group's own.
type Names struct {
	Column[int32]
	// absent is every row's text if the file lacks the column.
	absent string
	// Name i of the dictionary is from ends[i] to ends[i+1] in all, with its length.
	all  string
	ends []uint32
}

// Len is the size of the dictionary.
func (n *Names) Len() int {
	if n.ends == nil {
		n.readDictionary()
	}
	return len(n.ends) - 1
}

func (n *Names) readDictionary() {
	n.all = string(make([]byte, lengthBytes)) + n.absent
	n.ends = []uint32{0, uint32(len(n.all))}
	if !n.open() {
		return
	}
	page, err := n.own.dictionary()
	if err != nil {
		n.group.fail(err)
		return
	}
	count := int(n.own.header.DictionaryPageHeader.V.NumValues)
	ends := make([]uint32, 1, 1+min(max(count, 0), len(page)))
	end := 0
	for end+lengthBytes <= len(page) {
		end += lengthBytes + int(binary.LittleEndian.Uint32(page[end:]))
		ends = append(ends, uint32(end))
	}
	if end != len(page) || len(ends) != count+1 {
		n.group.fail(errors.New("a dictionary is damaged"))
		return
	}
	n.all = string(page)
	n.ends = ends
}

// Among is In for a caller that looks at only some rows, which are in order and counted from the span's start.
func (n *Names) Among(s Span, rows []uint16) []int32 {
	const few = PageRows / 8 // more are quicker to decode with the whole page
	if len(rows) > few || n.holds(s.From) || !n.open() {
		return n.In(s)
	}
	number, whole := n.pageOf(s.From)
	if whole != s {
		return n.In(s)
	}
	n.values = nil
	n.own.decoded = slices.Grow(n.own.decoded[:0], PageRows)[:s.To-s.From]
	page, err := n.own.data(number, s.To-s.From)
	if err == nil {
		err = pickIndexes(n.own.decoded, page, rows)
	}
	if err != nil {
		n.group.fail(err)
		clear(n.own.decoded)
	}
	return n.own.decoded
}

// Name returns an entry of the dictionary, once Len has been called. Whoever keeps it keeps the whole dictionary in memory.
func (n *Names) Name(index int) string { return n.all[n.ends[index]+lengthBytes : n.ends[index+1]] }

func (n *Names) text(index int32) string {
	if int(index) >= n.Len() {
		n.group.fail(fmt.Errorf("a dictionary has no entry %d", index))
		return ""
	}
	return n.Name(int(index))
}

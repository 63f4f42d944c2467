package table

import (
	"fmt"
	"slices"
	"sort"

	"github.com/parquet-go/parquet-go"
)

// Column is one column of a Group. One that the file lacks is all zeros.
type Column[V any] struct {
	group  *Group
	chunk  *parquet.FileColumnChunk
	decode func(page parquet.Page, spare []V) []V

	pages   *parquet.FilePages
	offsets parquet.OffsetIndex
	// values are those of the page in hand, whose first row is first. They last until another is read.
	values []V
	first  int64
	joined []V
}

// Numbers is a column of integers.
type Numbers = Column[int64]

func (c *Column[V]) open() bool {
	if c.pages != nil {
		return true
	}
	offsets, err := c.chunk.OffsetIndex()
	if err != nil {
		c.group.fail(err)
		return false
	}
	c.offsets = offsets
	c.pages = c.chunk.Pages().(*parquet.FilePages)
	c.group.opened = append(c.group.opened, c.pages)
	return true
}

func (c *Column[V]) firstRow(page int) int64 {
	if page == c.offsets.NumPages() {
		return c.group.Rows
	}
	return c.offsets.FirstRowIndex(page)
}

// from returns the values from a row to the end of its page.
func (c *Column[V]) from(row int64) []V {
	if row < c.first || row >= c.first+int64(len(c.values)) {
		if c.chunk == nil || c.group.err != nil || !c.open() || !c.load(row) {
			c.first = row
			c.values = make([]V, PageRows)
		}
	}
	return c.values[row-c.first:]
}

func (c *Column[V]) load(row int64) bool {
	number := sort.Search(c.offsets.NumPages(), func(i int) bool { return c.offsets.FirstRowIndex(i) > row }) - 1
	c.first = c.firstRow(number)
	if err := c.pages.SeekToRow(c.first); err != nil {
		c.group.fail(err)
		return false
	}
	page, err := c.pages.ReadPage()
	if err != nil {
		c.group.fail(err)
		return false
	}
	c.values = c.decode(page, c.values[:0])
	parquet.Release(page) // c.pages holds on to the last page that it has read
	if want := c.firstRow(number+1) - c.first; int64(len(c.values)) != want {
		c.group.fail(fmt.Errorf("a page has %d values in place of %d", len(c.values), want))
		return false
	}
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

func decodeNumbers(page parquet.Page, _ []int64) []int64 {
	data := page.Data()
	return data.Int64()
}

func decodeIndexes(page parquet.Page, _ []int32) []int32 {
	data := page.Data()
	return data.Int32()
}

func decodeFlags(page parquet.Page, flags []bool) []bool {
	data := page.Data()
	bits := data.Boolean()
	flags = slices.Grow(flags, int(page.NumValues()))[:page.NumValues()]
	for i := range flags {
		flags[i] = bits[i/8]&(1<<(i%8)) != 0
	}
	return flags
}

func decodeStrings(page parquet.Page, texts []string) []string {
	data := page.Data()
	bytes, offsets := data.ByteArray()
	all := string(bytes)
	for i := range len(offsets) - 1 {
		texts = append(texts, all[offsets[i]:offsets[i+1]])
	}
	return texts
}

// Names is a Text column. Its values are indexes into a dictionary, which is the row group's own.
type Names struct {
	Column[int32]
	// absent is every row's text if the file lacks the column.
	absent string
	// Name i of the dictionary is from ends[i] to ends[i+1] in all.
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
	n.all = n.absent
	n.ends = []uint32{0, uint32(len(n.absent))}
	if n.chunk == nil || !n.open() {
		return
	}
	dictionary, err := n.pages.ReadDictionary()
	if err != nil {
		n.group.fail(err)
		return
	}
	data := dictionary.Page().Data()
	bytes, ends := data.ByteArray()
	n.all = string(bytes)
	n.ends = ends
}

// Name returns an entry of the dictionary, once Len has been called. Whoever keeps it keeps the whole dictionary in memory.
func (n *Names) Name(index int) string { return n.all[n.ends[index]:n.ends[index+1]] }

func (n *Names) text(index int32) string {
	if int(index) >= n.Len() {
		n.group.fail(fmt.Errorf("a dictionary has no entry %d", index))
		return ""
	}
	return n.Name(int(index))
}

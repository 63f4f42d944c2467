package search

import (
	"cmp"
	"errors"
	"iter"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// blockBytes is about 50 links. Their filter is then about a third full.
	blockBytes = 8 << 10
	filterLog  = 13
	// maxReaders share a search, as one that no filter narrows reads the whole file.
	maxReaders = 4
)

// filter has a bit for each run of three bytes in a block.
type filter [1 << filterLog / 64]uint64

func (f *filter) add(text []byte) {
	var run uint32
	for i, c := range text {
		run = (run<<8 | uint32(c)) & 0xffffff
		if i >= 2 {
			bit := run * 0x9e3779b1 >> (32 - filterLog)
			f[bit/64] |= 1 << (bit % 64)
		}
	}
}

// block is a run of lines, and the link of each.
type block struct {
	offset      int64
	size        int
	ids         []uint64
	least, most uint64
	filter      filter
}

// blocks are lines in a file that has no name, and so ends with the process. They
// are only added to: an edited link has a line for each state that it has been in.
type blocks struct {
	file  *os.File
	all   []*block
	size  int64
	lines int
	// open is the text of the last block, until that is full.
	open []byte
}

func newBlocks(dir string) (*blocks, error) {
	file, err := os.CreateTemp(dir, "search")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &blocks{file: file}, nil
}

func (bs *blocks) addAll(links iter.Seq2[*link.Link, error]) error {
	for l, err := range links {
		if err != nil {
			return err
		}
		if err := bs.add(l); err != nil {
			return err
		}
	}
	return nil
}

func (bs *blocks) add(l *link.Link) error {
	if len(bs.open) >= blockBytes {
		if _, err := bs.file.WriteAt(bs.open, bs.size); err != nil {
			return err
		}
		bs.size += int64(len(bs.open))
		bs.open = bs.open[:0]
	}
	if len(bs.open) == 0 {
		bs.all = append(bs.all, &block{offset: bs.size, least: l.ID})
	}
	b := bs.all[len(bs.all)-1]
	bs.open = append(appendLine(bs.open, l), lineEnd)
	b.filter.add(bs.open[b.size:])
	b.size = len(bs.open)
	b.ids = append(b.ids, l.ID)
	b.least = min(b.least, l.ID)
	b.most = max(b.most, l.ID)
	bs.lines++
	return nil
}

// word is 64 bits of a filter.
type word struct {
	at   int
	bits uint64
}

func wordsOf(terms Terms) (words []word) {
	var f filter
	for _, term := range terms.all {
		f.add(term)
	}
	for at, bits := range f {
		if bits != 0 {
			words = append(words, word{at, bits})
		}
	}
	return words
}

// ranking turns IDs into ranks, which rise in a page's order, and back.
type ranking struct {
	// turn has every bit set if the newest come first.
	turn  uint64
	from  uint64
	limit int
}

func (r ranking) first(b *block) uint64 { return min(b.least^r.turn, b.most^r.turn) }
func (r ranking) last(b *block) uint64  { return max(b.least^r.turn, b.most^r.turn) }

// candidates returns the first page.Limit links, in the page's order, that have ever matched.
func (bs *blocks) candidates(terms Terms, page store.Page) ([]uint64, error) {
	r := ranking{from: page.From, limit: page.Limit}
	if !page.Oldest {
		r.turn = ^r.turn
		r.from = ^page.Before + 1
		if page.Before == 0 {
			return nil, nil
		}
	}
	if len(terms.all) == 0 {
		terms.all = allOf{[]byte(ownerMark)} // a scan needs one, and every line has this
	}
	var likely []*block
	words := wordsOf(terms)
	for _, b := range bs.all {
		if r.last(b) >= r.from && !slices.ContainsFunc(words, func(w word) bool { return b.filter[w.at]&w.bits != w.bits }) {
			likely = append(likely, b)
		}
	}
	slices.SortFunc(likely, func(a, b *block) int { return cmp.Compare(r.first(a), r.first(b)) })
	shares := make([][]*block, min(runtime.GOMAXPROCS(0), maxReaders))
	for i, b := range likely {
		shares[i%len(shares)] = append(shares[i%len(shares)], b)
	}
	var readers errgroup.Group
	found := make([][]uint64, len(shares))
	for i, share := range shares {
		readers.Go(func() (err error) {
			found[i], err = bs.read(share, Terms{all: slices.Clone(terms.all), owners: terms.owners}, r)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	ids := slices.Concat(found...)
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for i := range ids {
		ids[i] ^= r.turn
	}
	return ids[:min(len(ids), r.limit)], nil
}

// read returns the lowest ranks that match in some blocks, which are sorted by their first. It reorders the terms.
func (bs *blocks) read(share []*block, terms Terms, r ranking) (ranks []uint64, err error) {
	var buffer []byte
	for _, b := range share {
		if len(ranks) == r.limit && r.first(b) > ranks[len(ranks)-1] {
			break
		}
		text := bs.open
		if b.offset < bs.size {
			buffer = slices.Grow(buffer[:0], b.size)[:b.size]
			if _, err := bs.file.ReadAt(buffer, b.offset); err != nil {
				return nil, err
			}
			text = buffer
		}
		terms.eachLine(text, func(line int) {
			rank := b.ids[line] ^ r.turn
			if at, listed := slices.BinarySearch(ranks, rank); !listed && rank >= r.from {
				ranks = slices.Insert(ranks, at, rank)
				ranks = ranks[:min(len(ranks), r.limit)]
			}
		})
	}
	return ranks, nil
}

package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io"
	"iter"
	"math/bits"
	"runtime"
	"slices"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sys/unix"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

// A slot of the index holds an entry's offset in its low bits, and part of the
// key's hash above them. The header lies at offset 0, so 0 is an empty slot.
const (
	slotSize = 6
	slotMask = 1<<(8*slotSize) - 1
	// A slot is read as a whole word, so the last has some bytes after it.
	indexPadding = 8 - slotSize
	offsetBits   = 40
	offsetMask   = 1<<offsetBits - 1
)

// Table is a snapshot in memory, ready for lookups from any goroutine.
//
// The file's bytes and a flat index live in one anonymous mapping, which the
// garbage collector neither scans nor counts. It is a copy of the file, not a
// view of it, so the bytes that were checked are the bytes that are served,
// and no redirect waits for a page to come back from disk.
type Table struct {
	memory []byte
	data   []byte
	index  []byte
	slots  uint64
	seed   maphash.Seed
	sum    Checksum
}

// LoadInSteps reads a file, checks it against its manifest and indexes it. It
// calls rest every fraction of a millisecond.
func LoadInSteps(path string, m wire.Manifest, rest func()) (*Table, error) {
	return load(path, m, 0, rest)
}

// Checksum is a CRC-32C of a snapshot whose SHA-256 has been checked. It finds
// later damage in a small part of the time, which is most of a restart on a
// processor with no SHA instructions.
type Checksum uint32

// Checksum is for Reload.
func (t *Table) Checksum() Checksum { return t.sum }

// Reload loads, without resting, a file that had this checksum when it was last loaded. With 0 its SHA-256 is checked.
func Reload(path string, m wire.Manifest, sum Checksum) (*Table, error) {
	return load(path, m, sum, func() {})
}

func load(path string, m wire.Manifest, sum Checksum, rest func()) (*Table, error) {
	if m.Count < 0 || int64(m.Count) > m.Size || m.Size > offsetMask {
		return nil, fmt.Errorf("%w: %d entries cannot take %d bytes", ErrDamaged, m.Count, m.Size)
	}
	f, err := openSized(path, m)
	if err != nil {
		return nil, err
	}
	defer f.Close()

	t := &Table{slots: uint64(m.Count + m.Count/3 + 1), seed: maphash.MakeSeed()}
	indexSize := int(t.slots*slotSize) + indexPadding
	t.memory, err = unix.Mmap(-1, 0, indexSize+int(m.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("reserve memory for the snapshot: %w", err)
	}
	adviseHugePages(t.memory)
	t.index = t.memory[:indexSize]
	if err = t.read(f, t.memory[indexSize:], m, sum, rest); err == nil {
		err = t.build(m, rest)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Table) read(r io.Reader, file []byte, m wire.Manifest, sum Checksum, rest func()) error {
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	for part := range slices.Chunk(file, 256<<10) { // summed while it is in the cache
		if _, err := io.ReadFull(r, part); err != nil {
			return fmt.Errorf("read the snapshot: %w", err)
		}
		t.sum = Checksum(crc32.Update(uint32(t.sum), castagnoli, part))
		rest()
	}
	var whole bool
	t.data, whole = bytes.CutSuffix(file, encodeTrailer(m))
	if !whole || (sum == 0 || sum != t.sum) && hashOf(t.data, rest) != m.Hash {
		return errHash
	}
	return nil
}

func hashOf(data []byte, rest func()) wire.Hash {
	hash := sha256.New()
	for part := range slices.Chunk(data, 32<<10) {
		hash.Write(part)
		rest()
	}
	return wire.Hash(hash.Sum(nil))
}

func (t *Table) build(m wire.Manifest, rest func()) error {
	var h header
	unread, err := cbor.UnmarshalFirst(t.data, &h)
	if err != nil || h.Magic != magic || h.Seq != m.Seq {
		return fmt.Errorf("%w: its header does not match", ErrDamaged)
	}
	if h.Version != version {
		return fmt.Errorf("the snapshot has version %d, and this release reads version %d", h.Version, version)
	}
	// Slots are filled in runs, so that their cache misses overlap.
	var r poplink.Record
	run := make([]placement, 0, 64)
	for n := range m.Count {
		offset := uint64(len(t.data) - len(unread))
		key, next, ok := readEntry(unread, &r)
		if !ok {
			return fmt.Errorf("%w: entry %d is malformed", ErrDamaged, n)
		}
		i, tag := t.home(key)
		run = append(run, placement{i, tag | offset})
		if len(run) == cap(run) || n == m.Count-1 {
			t.place(run)
			run = run[:0]
			rest()
		}
		unread = next
	}
	if len(unread) != 0 {
		return fmt.Errorf("%w: it has more than %d entries", ErrDamaged, m.Count)
	}
	return nil
}

type placement struct{ home, slot uint64 }

func (t *Table) place(run []placement) {
	for _, p := range run {
		i := p.home
		for t.slot(i) != 0 {
			i = t.next(i)
		}
		word := t.index[i*slotSize:]
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|p.slot)
	}
}

// home returns the slot where the search for key begins, and the key's tag.
func (t *Table) home(key []byte) (slot, tag uint64) {
	hash := maphash.Bytes(t.seed, key)
	slot, _ = bits.Mul64(hash, t.slots)
	return slot, hash << offsetBits & slotMask
}

func (t *Table) slot(i uint64) uint64 {
	return binary.LittleEndian.Uint64(t.index[i*slotSize:]) & slotMask
}

func (t *Table) next(i uint64) uint64 {
	i++
	if i == t.slots {
		return 0
	}
	return i
}

// Find copies the link under key into r, all but its Key. It allocates nothing
// once r's buffer has grown. A nil Table holds nothing.
func (t *Table) Find(key []byte, r *poplink.Record) bool {
	if t == nil {
		return false
	}
	for i, tag := t.home(key); ; i = t.next(i) {
		slot := t.slot(i)
		if slot == 0 {
			return false
		}
		if slot&^offsetMask != tag {
			continue
		}
		var entry poplink.Record
		if found, _, _ := readEntry(t.data[slot&offsetMask:], &entry); bytes.Equal(found, key) {
			r.CopyFrom(&entry)
			return true
		}
	}
}

// Prefetch brings the entries of some keys into the processor's cache. Find waits for
// memory twice, one wait after the other; here the waits of many keys overlap.
func (t *Table) Prefetch(keys [][]byte) {
	if t == nil {
		return
	}
	const cacheLine = 64
	var places [32]placement
	var sum byte
	for some := range slices.Chunk(keys, len(places)) {
		run := places[:len(some)]
		for i, key := range some {
			run[i].home, _ = t.home(key)
		}
		for i := range run {
			run[i].slot = t.slot(run[i].home)
		}
		for _, p := range run {
			entry := t.data[p.slot&offsetMask:]
			sum += entry[0] + entry[min(cacheLine, len(entry)-1)] + entry[min(2*cacheLine, len(entry)-1)]
		}
	}
	runtime.KeepAlive(sum)
}

// All yields each key and the rest of its link, in no order. Both last only until the next.
func (t *Table) All() iter.Seq2[[]byte, *poplink.Record] {
	return func(yield func([]byte, *poplink.Record) bool) {
		var r poplink.Record
		for i := uint64(0); t != nil && i < t.slots; i++ {
			if slot := t.slot(i); slot != 0 {
				if key, _, _ := readEntry(t.data[slot&offsetMask:], &r); !yield(key, &r) {
					return
				}
			}
		}
	}
}

// Close gives the memory back. No Find may be running, or follow.
func (t *Table) Close() error {
	if t == nil {
		return nil
	}
	return unix.Munmap(t.memory)
}

package rollup

import (
	"encoding/binary"
	"errors"
)

// A rollup's detail, which is all but its Counts, is stored as three lists, each
// after its length: the breakdowns, the slots and the leaders. Then comes the owner, unless
// that is 0. Every number is a varint, and a name follows its length. CBOR would take most of a report's time.

var errDetail = errors.New("a rollup is damaged")

// AppendDetail appends the stored form of r.
func (r *Rollup) AppendDetail(data []byte) []byte {
	put := func(numbers ...uint64) {
		for _, n := range numbers {
			data = binary.AppendUvarint(data, n)
		}
	}
	put(uint64(len(r.By)))
	for _, breakdown := range r.By {
		put(uint64(len(breakdown)))
		for _, share := range breakdown {
			put(uint64(len(share.Name)))
			data = append(data, share.Name...)
			put(share.Clicks, share.Inherited)
		}
	}
	put(uint64(len(r.Slots)))
	for _, s := range r.Slots {
		put(uint64(s.Slot), s.People, s.Bots)
	}
	put(uint64(len(r.Leaders)))
	for _, l := range r.Leaders {
		put(l.Link, l.People)
	}
	if r.Owner != 0 {
		put(r.Owner)
	}
	return data
}

// ReadDetail is the inverse of AppendDetail. It keeps none of data's memory.
func (r *Rollup) ReadDetail(data []byte) error {
	in := reader{data: data, text: string(data)}
	r.By = list[Breakdown](&in)
	for d := range r.By {
		r.By[d] = list[Share](&in)
		for i := range r.By[d] {
			r.By[d][i] = Share{Name: in.name(), Clicks: in.number(), Inherited: in.number()}
		}
	}
	r.Slots = list[Slot](&in)
	for i := range r.Slots {
		slot := in.number()
		r.Slots[i] = Slot{Slot: int(slot), People: in.number(), Bots: in.number()}
		in.failed = in.failed || slot >= Slots
	}
	r.Leaders = list[Leader](&in)
	for i := range r.Leaders {
		r.Leaders[i] = Leader{Link: in.number(), People: in.number()}
	}
	r.Owner = 0
	if in.at < len(data) {
		r.Owner = in.number()
		in.failed = in.failed || r.Owner == 0
	}
	if in.failed || in.at != len(data) {
		return errDetail
	}
	return nil
}

// reader gives zeros once it has failed.
type reader struct {
	data   []byte
	text   string // the same, for names to share
	at     int
	failed bool
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.data[r.at:])
	r.failed = r.failed || size <= 0
	if r.failed {
		return 0
	}
	r.at += size
	return n
}

// length is never more than the bytes that are left.
func (r *reader) length() int {
	n := r.number()
	r.failed = r.failed || n > uint64(len(r.data)-r.at)
	if r.failed {
		return 0
	}
	return int(n)
}

func (r *reader) name() string {
	size := r.length()
	r.at += size
	return r.text[r.at-size : r.at]
}

func list[Item any](r *reader) []Item {
	if n := r.length(); n > 0 {
		return make([]Item, n)
	}
	return nil
}

package clicks

import (
	"net/netip"
	"sync"
	"time"
	"unsafe"

	"github.com/edgehop/edgehop/edge/internal/visitor"
)

const (
	// queueBytes holds about 150,000 clicks from browsers. There are two buffers of it at most.
	queueBytes = 32 << 20
	// wakeBytes is how much is queued before the recorder is woken. Where it shares a core with
	// an event loop, visitors wait while it works, so that is kept to some tens of microseconds.
	wakeBytes = 32 << 10
	// keptBytes is the largest buffer that is used again.
	keptBytes = 1 << 20

	// maxReferer is enough of the header to hold its host.
	maxReferer = 300
)

// Visit is a redirect, as the server saw it.
type Visit struct {
	Time        time.Time
	Link, Owner uint64
	Key         []byte
	Address     netip.Addr
	// Automatic says that no person asked for this request, whatever its user agent.
	Automatic          bool
	UserAgent, Referer []byte
	// Country is what a trusted proxy said, if anything.
	Country []byte
	// Destination is the label of the one that a rule chose: see click.AppendLabel.
	Destination []byte
	// Query is the visit's, and Location where it was sent. Only their UTM values are kept.
	Query, Location []byte
	QR              bool
}

// queued is a Visit with no pointers in it. Its texts follow one another in buffer.text.
type queued struct {
	time                                 int64
	link, owner                          uint64
	address                              [16]byte
	key, userAgent, referer, destination uint16
	tags                                 [len(visitor.Tags{})]uint16
	// visitorsTag says which of the tags came with the visit.
	visitorsTag   [len(visitor.Tags{})]bool
	country       [2]byte
	automatic, qr bool
}

type buffer struct {
	visits []queued
	text   []byte
}

// texts is what is left to read of a buffer's text.
type texts []byte

func (t *texts) next(size uint16) []byte {
	field := (*t)[:size]
	*t = (*t)[size:]
	return field
}

func (b *buffer) size() int { return len(b.visits)*int(unsafe.Sizeof(queued{})) + len(b.text) }

// queue takes visits from any goroutine, and hands them to one.
type queue struct {
	limit int
	wake  chan struct{}

	mu      sync.Mutex
	filling buffer
}

// push copies a visit, and reports whether there was room. Once the buffers
// have grown it allocates nothing.
func (q *queue) push(v *Visit) bool {
	userAgent := v.UserAgent[:min(len(v.UserAgent), visitor.MaxUserAgent)]
	referer := v.Referer[:min(len(v.Referer), maxReferer)]
	e := queued{
		time: v.Time.UnixMilli(), link: v.Link, owner: v.Owner, address: v.Address.As16(), automatic: v.Automatic, qr: v.QR,
		key: uint16(len(v.Key)), userAgent: uint16(len(userAgent)), referer: uint16(len(referer)), destination: uint16(len(v.Destination)),
	}
	if len(v.Country) == len(e.country) {
		e.country = [2]byte(v.Country)
	}
	var tags visitor.Tags
	tags.Fill(v.Query)
	for i := range tags {
		e.visitorsTag[i] = len(tags[i]) > 0
	}
	tags.FillFromURL(v.Location)

	q.mu.Lock()
	b := &q.filling
	before := b.size()
	if before < q.limit {
		b.text = append(b.text, v.Key...)
		b.text = append(b.text, userAgent...)
		b.text = append(b.text, referer...)
		b.text = append(b.text, v.Destination...)
		for i := range tags {
			if len(tags[i]) > 0 {
				e.tags[i] = uint16(len(tags[i]))
				b.text = append(b.text, tags[i]...)
			}
		}
		b.visits = append(b.visits, e)
	}
	due := before < wakeBytes && b.size() >= wakeBytes
	q.mu.Unlock()

	if due {
		select {
		case q.wake <- struct{}{}:
		default:
		}
	}
	return before < q.limit
}

// swap returns what is queued, in exchange for a buffer that is done with.
func (q *queue) swap(spare buffer) buffer {
	spare = buffer{visits: spare.visits[:0], text: spare.text[:0]}
	if cap(spare.text) > keptBytes { // give back what a burst took
		spare = buffer{}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	filled := q.filling
	q.filling = spare
	return filled
}

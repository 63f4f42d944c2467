package click

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

const (
	// MaxClicks is the most clicks in a batch.
	MaxClicks = 1 << 15
	// MaxBytes is above the size of any batch, and under the NATS payload limit.
	MaxBytes = 960 << 10
	// fullBytes leaves room for one more click of the largest size.
	fullBytes = MaxBytes - 8<<10
	// The most that CBOR spends on a number, and on an index or a short length.
	numberBytes = 9
	indexBytes  = 3
	// clickBytes is the most that a click adds to the columns: a time, seven indexes, a visitor and a QR mark.
	clickBytes = numberBytes + 7*indexBytes + VisitorBytes + 1
)

// Builder collects clicks into batches. The zero Builder is empty. Once it has
// grown, Add allocates nothing.
type Builder struct {
	times  []int64
	links  table[uint64]
	agents table[Agent]
	// agentGuesses has, by the lengths of an agent's names, where it may be in agents.
	agentGuesses [256]uint16
	referrers    table[string]
	countries    table[string]
	destinations table[string]
	places       table[place]
	campaigns    table[campaign]
	qr           []byte
	visitors     []byte
	keys         []byte
	owners       []uint64
	last         int64
	bytes        int
}

// table is a column of indexes, with the distinct values that they stand for.
type table[V comparable] struct {
	column []uint16
	values []V
	index  map[V]uint16
}

func (t *table[V]) add(value V) (isNew bool) {
	if n := len(t.column); n > 0 && t.values[t.column[n-1]] == value { // most columns seldom change
		t.column = append(t.column, t.column[n-1])
		return false
	}
	at, known := t.index[value]
	if !known {
		if t.index == nil {
			t.index = map[V]uint16{}
		}
		at = uint16(len(t.values))
		t.index[value] = at
		t.values = append(t.values, value)
	}
	t.column = append(t.column, at)
	return !known
}

// dropIfEmpty leaves the column out of the batch if no click has a value in it.
func (t *table[V]) dropIfEmpty() {
	var empty V
	if len(t.values) == 1 && t.values[0] == empty {
		t.reset()
	}
}

func (t *table[V]) reset() {
	t.column = t.column[:0]
	t.values = t.values[:0]
	clear(t.index)
}

// Add appends a click on the link with this key. The builder must not be Full.
// Names are cut to MaxName, and invalid UTF-8 is left out, so that no click can
// make its batch unreadable.
func (b *Builder) Add(c *Click, key []byte) {
	b.times = append(b.times, c.Time-b.last)
	b.last = c.Time
	b.bytes += clickBytes
	if b.links.add(c.Link) {
		b.keys = append(append(b.keys, key...), keyEnd...)
		b.owners = append(b.owners, c.Owner)
		b.bytes += 2*numberBytes + len(key) + len(keyEnd)
	}
	b.addAgent(&c.Agent)
	if b.referrers.add(c.Referrer) {
		b.cleanNames(&b.referrers.values[len(b.referrers.values)-1])
	}
	if b.countries.add(c.Country) {
		b.cleanNames(&b.countries.values[len(b.countries.values)-1])
	}
	if b.destinations.add(c.Destination) {
		b.cleanNames(&b.destinations.values[len(b.destinations.values)-1])
	}
	if b.places.add(place{City: c.City, Region: c.Region}) {
		p := &b.places.values[len(b.places.values)-1]
		b.bytes += numberBytes
		b.cleanNames(&p.City, &p.Region)
	}
	if b.campaigns.add(campaign{Source: c.UTMSource, Medium: c.UTMMedium, Name: c.UTMCampaign}) {
		u := &b.campaigns.values[len(b.campaigns.values)-1]
		b.bytes += numberBytes
		b.cleanNames(&u.Source, &u.Medium, &u.Name)
	}
	b.addQR(c.QR)
	b.visitors = binary.LittleEndian.AppendUint64(b.visitors, c.Visitor)[:b.Len()*VisitorBytes]
}

// addAgent first tries a guess, which costs far less than hashing four names.
func (b *Builder) addAgent(agent *Agent) {
	t := &b.agents
	guess := &b.agentGuesses[uint8(len(agent.Device)+5*len(agent.OS)+29*len(agent.Browser)+101*len(agent.App))]
	if int(*guess) < len(t.values) && t.values[*guess] == *agent {
		t.column = append(t.column, *guess)
		return
	}
	if t.add(*agent) {
		a := &t.values[len(t.values)-1]
		b.bytes += numberBytes
		b.cleanNames(&a.Device, &a.OS, &a.Browser, &a.App)
	}
	*guess = t.column[len(t.column)-1]
}

func (b *Builder) addQR(scanned bool) {
	at := b.Len() - 1
	if at%8 == 0 {
		b.qr = append(b.qr, 0)
	}
	if scanned {
		b.qr[at/8] |= 1 << (at % 8)
	}
}

// unlessZero returns nothing in place of a column of zeros.
func unlessZero[V byte | uint64](column []V) []V {
	if slices.ContainsFunc(column, func(value V) bool { return value != 0 }) {
		return column
	}
	return nil
}

func (b *Builder) cleanNames(names ...*string) {
	for _, name := range names {
		*name = strings.ToValidUTF8((*name)[:min(len(*name), MaxName)], "")
		b.bytes += indexBytes + len(*name)
	}
}

// Len is the number of clicks added.
func (b *Builder) Len() int { return len(b.times) }

// Full reports whether Finish must come before the next Add.
func (b *Builder) Full() bool { return b.Len() == MaxClicks || b.bytes >= fullBytes }

// Finish encodes the batch, and empties the builder.
func (b *Builder) Finish(h Header) []byte {
	b.destinations.dropIfEmpty()
	b.places.dropIfEmpty()
	b.campaigns.dropIfEmpty()
	body, err := cbor.Marshal(&columns{
		Header: h, IDs: b.links.values, Owners: unlessZero(b.owners), Keys: strings.ToValidUTF8(string(b.keys), ""),
		Agents: b.agents.values, Referrers: b.referrers.values, Countries: b.countries.values,
		Time: b.times, Link: b.links.column, Agent: b.agents.column, Referrer: b.referrers.column, Country: b.countries.column,
		Destinations: b.destinations.values, Destination: b.destinations.column,
		Places: b.places.values, Place: b.places.column, Campaigns: b.campaigns.values, Campaign: b.campaigns.column,
		QR: unlessZero(b.qr), Visitors: unlessZero(b.visitors),
	})
	if err != nil {
		panic(err) // numbers and strings always encode
	}
	b.times = b.times[:0]
	b.keys = b.keys[:0]
	b.owners = b.owners[:0]
	b.last = 0
	b.bytes = 0
	b.links.reset()
	b.agents.reset()
	b.referrers.reset()
	b.countries.reset()
	b.destinations.reset()
	b.places.reset()
	b.campaigns.reset()
	b.qr = b.qr[:0]
	b.visitors = b.visitors[:0]

	data := append(append(make([]byte, 0, 1+len(body)+crc32.Size), version), body...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Package click is the form in which clicks leave a PoP. It has no place for a
// visitor's address.
//
// A batch is a version byte, CBOR with integer keys, and a CRC-32 of both. The
// same bytes lie in the PoP's spool, cross NATS and wait in the control plane's inbox.
package click

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/edgehop/edgehop/shared/poplink"
)

const (
	version = 1
	// MaxName is the most bytes in any text of a Click.
	MaxName = 253
	// maxNumber keeps IDs and counts within what databases store.
	maxNumber = 1 << 53
	// keyEnd follows each key. No key has a control character in it.
	keyEnd = "\n"
	// VisitorBytes is the size of a Click's Visitor.
	VisitorBytes = 6
)

// Agent is what made a request. An empty field is not known.
type Agent struct {
	Bot     bool   `cbor:"1,keyasint,omitempty"`
	Device  string `cbor:"2,keyasint,omitempty"`
	OS      string `cbor:"3,keyasint,omitempty"`
	Browser string `cbor:"4,keyasint,omitempty"`
	// App is the app whose built-in browser it is, such as Instagram.
	App string `cbor:"5,keyasint,omitempty"`
}

// Click is one redirect.
type Click struct {
	Time int64 // Unix milliseconds
	Link uint64
	// Owner is the link's, as the PoP held it.
	Owner uint64
	Agent
	Referrer string // a host
	Country  string // ISO 3166-1 alpha-2
	// Destination is the Label of the one that was chosen, for a link with rules.
	Destination string
	// City and Region are English names, such as Porto and Norte.
	City   string
	Region string
	// These three are from the visit's query, or else from the destination's.
	UTMSource   string
	UTMMedium   string
	UTMCampaign string
	// QR is true if the visit came from scanning one of Edgehop's QR codes.
	QR bool
	// Visitor is the same for one address and browser during one UTC day. It holds
	// 48 bits, and 0 is not known.
	Visitor uint64
}

type place struct {
	City   string `cbor:"1,keyasint,omitempty"`
	Region string `cbor:"2,keyasint,omitempty"`
}

type campaign struct {
	Source string `cbor:"1,keyasint,omitempty"`
	Medium string `cbor:"2,keyasint,omitempty"`
	Name   string `cbor:"3,keyasint,omitempty"`
}

// AppendLabel appends what a destination is counted under: itself or, if it is too
// long for a name, its beginning and a checksum of the whole.
func AppendLabel(out, destination []byte) []byte {
	if len(destination) <= MaxName {
		return append(out, destination...)
	}
	const shown = MaxName - len("...[01234567]")
	return fmt.Appendf(append(out, destination[:shown]...), "...[%08x]", crc32.ChecksumIEEE(destination))
}

// Header identifies a batch among those of its PoP.
type Header struct {
	// Boot is drawn when the PoP starts. Number counts that boot's batches from 1,
	// and they are sent in order.
	Boot   uint64 `cbor:"1,keyasint"`
	Number uint64 `cbor:"2,keyasint"`
	// Dropped counts the clicks that were lost since the batch before.
	Dropped uint64 `cbor:"3,keyasint,omitempty"`
}

// columns is a batch as it is encoded: tables of the distinct values, and for
// each click a time and an index into each table.
type columns struct {
	Header
	IDs       []uint64 `cbor:"4,keyasint"`
	Keys      string   `cbor:"5,keyasint"`            // one for each of IDs
	Owners    []uint64 `cbor:"14,keyasint,omitempty"` // likewise, unless all are 0
	Agents    []Agent  `cbor:"6,keyasint"`
	Referrers []string `cbor:"7,keyasint"`
	Countries []string `cbor:"8,keyasint"`

	Time     []int64 `cbor:"9,keyasint"` // each as the step from the one before
	Link     indexes `cbor:"10,keyasint"`
	Agent    indexes `cbor:"11,keyasint"`
	Referrer indexes `cbor:"12,keyasint"`
	Country  indexes `cbor:"13,keyasint"`

	// The rest are left out if no click has a value for them.
	Destinations []string   `cbor:"15,keyasint,omitempty"`
	Destination  indexes    `cbor:"16,keyasint,omitzero"`
	Places       []place    `cbor:"17,keyasint,omitempty"`
	Place        indexes    `cbor:"18,keyasint,omitzero"`
	Campaigns    []campaign `cbor:"19,keyasint,omitempty"`
	Campaign     indexes    `cbor:"20,keyasint,omitzero"`
	QR           []byte     `cbor:"21,keyasint,omitempty"` // a bit for each click, lowest first
	Visitors     []byte     `cbor:"22,keyasint,omitempty"` // VisitorBytes for each click, lowest first
}

// Batch is a decoded batch.
type Batch struct {
	Header
	c    columns // with whole times
	keys []string
}

// ErrDamaged means that a batch is not Intact.
var ErrDamaged = errors.New("the batch is damaged: its checksum does not match")

// Intact reports whether a batch is as it was written.
func Intact(data []byte) bool {
	cut := len(data) - crc32.Size
	return cut > 0 && crc32.ChecksumIEEE(data[:cut]) == binary.BigEndian.Uint32(data[cut:])
}

// Decode checks a batch whole, so that nothing which reads it can fail.
func Decode(data []byte) (*Batch, error) {
	if !Intact(data) {
		return nil, ErrDamaged
	}
	if data[0] != version {
		return nil, fmt.Errorf("the batch has version %d, and this release reads version %d", data[0], version)
	}
	b := new(Batch)
	if err := cbor.Unmarshal(data[1:len(data)-crc32.Size], &b.c); err != nil {
		return nil, fmt.Errorf("decode the batch: %w", err)
	}
	b.Header = b.c.Header
	b.keys = strings.SplitN(b.c.Keys, keyEnd, len(b.c.IDs)+2)
	b.c.fillAbsent()
	if err := b.check(); err != nil {
		return nil, fmt.Errorf("the batch is malformed: %w", err)
	}
	for i := 1; i < len(b.c.Time); i++ {
		b.c.Time[i] += b.c.Time[i-1]
	}
	return b, nil
}

// fillAbsent gives empty values to the columns that were left out.
func (c *columns) fillAbsent() {
	if len(c.Owners) == 0 {
		c.Owners = make([]uint64, len(c.IDs))
	}
	if len(c.Destinations) == 0 {
		c.Destinations = []string{""}
		c.Destination = make([]uint16, len(c.Time))
	}
	if len(c.Places) == 0 {
		c.Places = []place{{}}
		c.Place = make([]uint16, len(c.Time))
	}
	if len(c.Campaigns) == 0 {
		c.Campaigns = []campaign{{}}
		c.Campaign = make([]uint16, len(c.Time))
	}
	if len(c.QR) == 0 {
		c.QR = make([]byte, (len(c.Time)+7)/8)
	}
	if len(c.Visitors) == 0 {
		c.Visitors = make([]byte, len(c.Time)*VisitorBytes)
	}
}

func (b *Batch) check() error {
	c := &b.c
	large := func(number uint64) bool { return number > maxNumber }
	long := func(name string) bool { return len(name) > MaxName }
	inTable := func(column []uint16, table int) bool {
		return len(column) == len(c.Time) && (len(column) == 0 || int(slices.Max(column)) < table)
	}
	switch {
	case c.Number == 0 || c.Number > maxNumber || c.Dropped > maxNumber || slices.ContainsFunc(c.IDs, large) || slices.ContainsFunc(c.Owners, large):
		return errors.New("a number is out of range")
	case len(c.Time) > MaxClicks:
		return fmt.Errorf("it has over %d clicks", MaxClicks)
	case len(c.Owners) != len(c.IDs) || len(b.keys) != len(c.IDs)+1 || slices.ContainsFunc(b.keys, func(key string) bool { return len(key) > poplink.MaxSpelling }):
		return errors.New("its keys or owners do not match its links")
	case !inTable(c.Link, len(c.IDs)) || !inTable(c.Agent, len(c.Agents)) || !inTable(c.Referrer, len(c.Referrers)) || !inTable(c.Country, len(c.Countries)),
		!inTable(c.Destination, len(c.Destinations)) || !inTable(c.Place, len(c.Places)) || !inTable(c.Campaign, len(c.Campaigns)):
		return errors.New("a column does not match its table")
	case len(c.QR) != (len(c.Time)+7)/8 || len(c.Visitors) != len(c.Time)*VisitorBytes:
		return errors.New("its QR marks or visitors do not match its clicks")
	case slices.ContainsFunc(c.Referrers, long) || slices.ContainsFunc(c.Countries, long) || slices.ContainsFunc(c.Destinations, long) ||
		slices.ContainsFunc(c.Agents, func(a Agent) bool { return long(a.Device) || long(a.OS) || long(a.Browser) || long(a.App) }) ||
		slices.ContainsFunc(c.Places, func(p place) bool { return long(p.City) || long(p.Region) }) ||
		slices.ContainsFunc(c.Campaigns, func(u campaign) bool { return long(u.Source) || long(u.Medium) || long(u.Name) }):
		return fmt.Errorf("a name has over %d bytes", MaxName)
	default:
		return nil
	}
}

// Len is the number of clicks.
func (b *Batch) Len() int { return len(b.c.Time) }

// At returns click i.
func (b *Batch) At(i int) Click {
	c := &b.c
	where := &c.Places[c.Place[i]]
	utm := &c.Campaigns[c.Campaign[i]]
	var visitor [8]byte
	copy(visitor[:VisitorBytes], c.Visitors[i*VisitorBytes:])
	return Click{
		Time: c.Time[i], Link: c.IDs[c.Link[i]], Owner: c.Owners[c.Link[i]],
		Agent: c.Agents[c.Agent[i]], Referrer: c.Referrers[c.Referrer[i]], Country: c.Countries[c.Country[i]],
		Destination: c.Destinations[c.Destination[i]], City: where.City, Region: where.Region,
		UTMSource: utm.Source, UTMMedium: utm.Medium, UTMCampaign: utm.Name,
		QR: c.QR[i/8]>>(i%8)&1 == 1, Visitor: binary.LittleEndian.Uint64(visitor[:]),
	}
}

// Key returns the key of click i's link.
func (b *Batch) Key(i int) string { return b.keys[b.c.Link[i]] }

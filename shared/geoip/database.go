// Package geoip says where an address is, from an mmdb file in MaxMind's layout (which DB-IP
// shares) or a flat one (IPinfo's, and those of the free databases).
package geoip

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	// sampled is how many of a file's networks are read to find its layout.
	sampled = 10_000
	// sampledInPart is how many of each /8 are read to find damage.
	sampledInPart = 200
	// maxName is the most characters in the name of a city, a region or a database.
	maxName = 60
)

// Info describes a database.
type Info struct {
	// Type is the name that its maker gave it, such as GeoLite2-City.
	Type    string
	BuiltAt time.Time
	Cities  bool
}

// Database is an open file. It is safe for concurrent use, and needs no closing: the
// garbage collector unmaps it, so a lookup never races with a swap.
type Database struct {
	Info
	reader *maxminddb.Reader
	layout layout
	// serial tells a Locator that what it remembers is of another database, without keeping that one mapped.
	serial uint64
}

// Map opens a file without reading it into the heap. The file may be removed, but not written to.
func Map(path string) (*Database, error) {
	return describe(maxminddb.Open(path))
}

// Load copies a file into memory, for one that an operator may write an update over.
func Load(path string) (*Database, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return describe(maxminddb.OpenBytes(data))
}

// Inspect checks a file, and is done with it when it returns.
func Inspect(path string) (Info, error) {
	reader, err := maxminddb.Open(path)
	if err == nil {
		defer reader.Close()
	}
	d, err := describe(reader, err)
	if err != nil {
		return Info{}, err
	}
	return d.Info, findDamage(reader)
}

// findDamage reads some networks from each part of the IPv4 addresses. The format has no checksum, and the library's
// Verify refuses files that it can read, such as those with no description.
func findDamage(reader *maxminddb.Reader) error {
	for part := range 256 {
		seen := 0
		for network := range reader.NetworksWithin(netip.PrefixFrom(netip.AddrFrom4([4]byte{byte(part)}), 8)) {
			if err := network.Decode(&struct{}{}); err != nil {
				return fmt.Errorf("it is damaged, so download it again: %w", err)
			}
			if seen++; seen == sampledInPart {
				break
			}
		}
	}
	return nil
}

// ErrNotMMDB means that a file is of another format, or is cut short.
var ErrNotMMDB = errors.New("it is not a whole mmdb database")

func describe(reader *maxminddb.Reader, err error) (*Database, error) {
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrNotMMDB, err)
	}
	d := &Database{reader: reader, serial: rand.Uint64()} //nolint:gosec // need only differ from the last
	d.Type = plaintext.Line(reader.Metadata.DatabaseType, maxName)
	d.BuiltAt = time.Unix(int64(min(reader.Metadata.BuildEpoch, 1<<32-1)), 0).UTC()
	seen := 0
	for network := range reader.Networks() {
		if d.layout == nil {
			d.layout = layoutOf(network)
		}
		d.Cities = d.layout != nil && d.layout.place(network).City != ""
		seen++
		if d.Cities || seen == sampled {
			break
		}
	}
	if d.layout == nil {
		return nil, fmt.Errorf("it is a %q database, with no country.iso_code, country_code or country in it", d.Type)
	}
	return d, nil
}

// Source is the database that is in use, if any. The zero Source has none. It is safe for concurrent use.
type Source struct {
	// Damaged, if not nil, is called when the file cannot be read, and has been put out of use.
	Damaged func()

	current atomic.Pointer[Database]
}

// Set puts a database, or none, in place of the last.
func (s *Source) Set(d *Database) { s.current.Store(d) }

// Use is Set for a file, which it maps. An empty path is none. On an error the last stays in use.
func (s *Source) Use(path string) error {
	if path == "" {
		s.Set(nil)
		return nil
	}
	d, err := Map(path)
	if err == nil {
		s.Set(d)
	}
	return err
}

// Loaded reports whether there is a database.
func (s *Source) Loaded() bool { return s.current.Load() != nil }

// Position returns where an address is on the globe, as far as the database says. It remembers nothing.
func (s *Source) Position(address netip.Addr) Position {
	d := s.current.Load()
	if d == nil {
		return Position{}
	}
	defer s.survive(d, debug.SetPanicOnFault(true))
	return d.layout.position(d.reader.Lookup(address.Unmap()))
}

// PositionWithin is Position for a network's first address or, if that is unknown, for the first part of it that is known.
func (s *Source) PositionWithin(network netip.Prefix) Position {
	position := s.Position(network.Addr())
	d := s.current.Load()
	if position != (Position{}) || d == nil || network.IsSingleIP() {
		return position
	}
	defer s.survive(d, debug.SetPanicOnFault(true))
	for part := range d.reader.NetworksWithin(network) {
		return d.layout.position(part)
	}
	return position
}

// survive is deferred around a read of the map, which faults if the file was cut short or the disk fails.
func (s *Source) survive(d *Database, panicOnFault bool) {
	debug.SetPanicOnFault(panicOnFault)
	if recover() != nil && s.current.CompareAndSwap(d, nil) && s.Damaged != nil {
		s.Damaged()
	}
}

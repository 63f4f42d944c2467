package geoip

import (
	"net/netip"
	"runtime/debug"
)

// maxRecords bounds the records that a Locator remembers, to about 6 MB. A database of countries has far fewer.
const maxRecords = 1 << 16

// Locator finds visitors' places, and allocates nothing for one that it has met. It is for one goroutine.
type Locator struct {
	source   *Source
	serial   uint64
	byRecord map[uintptr]Place
	claims   map[[2]byte]string
}

// NewLocator returns a locator that follows the source's swaps.
func NewLocator(source *Source) *Locator {
	return &Locator{source: source, byRecord: map[uintptr]Place{}, claims: map[[2]byte]string{}}
}

// Place says where a visitor is. The country that a proxy claims, if it is one, comes before the
// database, whose city is then used only if it lies in that country.
func (l *Locator) Place(address netip.Addr, claimed [2]byte) Place {
	place := l.lookUp(address)
	if claimed == [2]byte{} {
		return place
	}
	country, known := l.claims[claimed]
	if !known {
		country = twoLetters(string(claimed[:]))
		l.claims[claimed] = country
	}
	if country == "" || country == place.Country {
		return place
	}
	return Place{Country: country}
}

func (l *Locator) lookUp(address netip.Addr) Place {
	d := l.source.current.Load()
	if d == nil {
		return Place{}
	}
	if d.serial != l.serial {
		l.serial = d.serial
		clear(l.byRecord)
	}
	defer l.source.survive(d, debug.SetPanicOnFault(true))
	result := d.reader.Lookup(address)
	if !result.Found() {
		return Place{}
	}
	place, known := l.byRecord[result.Offset()]
	if !known {
		if len(l.byRecord) == maxRecords {
			clear(l.byRecord)
		}
		place = d.layout.place(result)
		l.byRecord[result.Offset()] = place
	}
	return place
}

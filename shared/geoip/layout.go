package geoip

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/edgehop/edgehop/shared/plaintext"
)

// Place is what a click says of where it came from. An empty field is not known.
type Place struct {
	Country      string // ISO 3166-1 alpha-2
	Region, City string // in English
}

// Position is what choosing the nearest PoP needs. An empty field is not known.
type Position struct {
	Country   string // ISO 3166-1 alpha-2
	Continent string // AF, AN, AS, EU, NA, OC or SA
	// Located says that Latitude and Longitude are known, as they are only in a database of cities.
	Located             bool
	Latitude, Longitude float64
}

// layout reads the records of one kind of file. What cannot be decoded is left unknown.
type layout interface {
	place(maxminddb.Result) Place
	position(maxminddb.Result) Position
}

// layoutOf returns the layout in which a record has a country, or nil.
func layoutOf(record maxminddb.Result) layout {
	for _, l := range []layout{nested{}, flat{}} {
		if l.place(record).Country != "" {
			return l
		}
	}
	return nil
}

type named struct {
	Names struct {
		English string `maxminddb:"en"`
	} `maxminddb:"names"`
}

type country struct {
	Code string `maxminddb:"iso_code"`
}

// nested is MaxMind's layout.
type nested struct{}

func (nested) place(result maxminddb.Result) Place {
	var record struct {
		Country      country `maxminddb:"country"`
		City         named   `maxminddb:"city"`
		Subdivisions []named `maxminddb:"subdivisions"`
	}
	_ = result.Decode(&record)
	region := ""
	if len(record.Subdivisions) > 0 {
		region = record.Subdivisions[0].Names.English
	}
	return newPlace(record.Country.Code, region, record.City.Names.English)
}

func (nested) position(result maxminddb.Result) Position {
	var record struct {
		Country   country `maxminddb:"country"`
		Continent struct {
			Code string `maxminddb:"code"`
		} `maxminddb:"continent"`
		Location struct {
			Latitude  float64 `maxminddb:"latitude"`
			Longitude float64 `maxminddb:"longitude"`
		} `maxminddb:"location"`
	}
	_ = result.Decode(&record)
	return newPosition(record.Country.Code, record.Continent.Code, record.Location.Latitude, record.Location.Longitude)
}

// flat is IPinfo's layout. Where there is a country_code, a country beside it is the
// country's name, and likewise for the continent.
type flat struct{}

type flatRecord struct {
	CountryCode   string `maxminddb:"country_code"`
	Country       string `maxminddb:"country"`
	ContinentCode string `maxminddb:"continent_code"`
	Continent     string `maxminddb:"continent"`
	Region        string `maxminddb:"region"`
	State         string `maxminddb:"state1"`
	City          string `maxminddb:"city"`
}

func (flat) place(result maxminddb.Result) Place {
	var record flatRecord
	_ = result.Decode(&record)
	return newPlace(cmp.Or(record.CountryCode, record.Country), cmp.Or(record.Region, record.State), record.City)
}

func (flat) position(result maxminddb.Result) Position {
	var record flatRecord
	_ = result.Decode(&record)
	latitude := degrees(result, "latitude", "lat")
	longitude := degrees(result, "longitude", "lng")
	return newPosition(cmp.Or(record.CountryCode, record.Country), cmp.Or(record.ContinentCode, record.Continent), latitude, longitude)
}

// degrees reads the first of some fields that there is. IPinfo writes its numbers as text.
func degrees(result maxminddb.Result, fields ...string) (number float64) {
	for _, field := range fields {
		var text string
		if result.DecodePath(&number, field) != nil && result.DecodePath(&text, field) == nil {
			number, _ = strconv.ParseFloat(text, 64)
		}
		if number != 0 {
			break
		}
	}
	return number
}

func newPlace(country, region, city string) Place {
	return Place{Country: twoLetters(country), Region: plaintext.Line(region, maxName), City: plaintext.Line(city, maxName)}
}

func newPosition(country, continent string, latitude, longitude float64) Position {
	p := Position{Country: twoLetters(country), Continent: twoLetters(continent)}
	if (latitude != 0 || longitude != 0) && math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180 {
		p.Located = true
		p.Latitude = latitude
		p.Longitude = longitude
	}
	return p
}

// twoLetters returns a code in capitals. It refuses all but two letters, and XX and ZZ, which stand for "unknown".
func twoLetters(text string) string {
	code := strings.ToUpper(text)
	if len(code) != 2 || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" || code == "XX" || code == "ZZ" {
		return ""
	}
	return code
}

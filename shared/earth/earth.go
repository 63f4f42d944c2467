// Package earth has places on the globe: how far apart they are, where each country is, and where they fall on a map.
package earth

import (
	_ "embed"
	"fmt"
	"math"
	"strings"
	"sync"
)

// The size of the map that OnMap projects to.
const (
	MapWidth  = 2000
	MapHeight = 900
)

// Point is a place, in degrees north and east.
type Point struct {
	Latitude  float64 `json:"latitude" cbor:"1,keyasint" minimum:"-90" maximum:"90"`
	Longitude float64 `json:"longitude" cbor:"2,keyasint" minimum:"-180" maximum:"180"`
}

// Valid reports whether there is such a place.
func (p Point) Valid() bool { return math.Abs(p.Latitude) <= 90 && math.Abs(p.Longitude) <= 180 }

// String gives the latitude and then the longitude, with a comma between.
func (p Point) String() string { return fmt.Sprintf("%g,%g", p.Latitude, p.Longitude) }

// Vector is a Point on a sphere of radius 1, in the form that is quickest to compare.
type Vector struct{ x, y, z float64 }

// Vector converts a point.
func (p Point) Vector() Vector {
	sinLatitude, cosLatitude := math.Sincos(radians(p.Latitude))
	sinLongitude, cosLongitude := math.Sincos(radians(p.Longitude))
	return Vector{x: cosLatitude * cosLongitude, y: cosLatitude * sinLongitude, z: sinLatitude}
}

// Kilometres is the distance to another place, along the surface.
func (v Vector) Kilometres(to Vector) float64 {
	const radius = 6371
	return radius * math.Acos(max(-1, min(1, v.x*to.x+v.y*to.y+v.z*to.z)))
}

func radians(degrees float64) float64 { return degrees * math.Pi / 180 }

// OnMap is the Natural Earth projection, from the top left corner. The map is cut in the Bering Strait, and has no Antarctica.
func (p Point) OnMap() (x, y float64) {
	const (
		middle  = 11.3
		scale   = 364
		equator = 510
	)
	east := radians(math.Remainder(p.Longitude-middle, 360))
	north := radians(p.Latitude)
	n2 := north * north
	n4 := n2 * n2
	x = east * (0.8707 - 0.131979*n2 + n4*(-0.013791+n4*(0.003971*n2-0.001529*n4)))
	y = north * (1.007226 + n2*(0.015085+n4*(-0.044475+0.028874*n2-0.005916*n4)))
	return MapWidth/2 + scale*x, equator - scale*y
}

// countries.txt is made by scripts/worldmap from Natural Earth, which is in the public domain.
//
//go:embed countries.txt
var countriesFile string

var countries = sync.OnceValue(func() map[string]Point {
	all := map[string]Point{}
	for line := range strings.Lines(countriesFile) {
		var code string
		var p Point
		if _, err := fmt.Sscan(line, &code, &p.Latitude, &p.Longitude); err != nil {
			panic(err) // the file is built in
		}
		all[code] = p
	}
	return all
})

// Country returns a place that stands for a country, given its ISO 3166 code in capitals.
func Country(code string) (Point, bool) {
	p, ok := countries()[code]
	return p, ok
}

// Continent returns a place that stands for a continent, given the code that GeoIP files have for it.
func Continent(code string) (Point, bool) {
	switch code {
	case "AF":
		return Point{Latitude: 5, Longitude: 20}, true
	case "AS":
		return Point{Latitude: 26, Longitude: 100}, true
	case "EU":
		return Point{Latitude: 50, Longitude: 12}, true
	case "NA":
		return Point{Latitude: 37, Longitude: -93}, true
	case "OC":
		return Point{Latitude: -32, Longitude: 150}, true
	case "SA":
		return Point{Latitude: -15, Longitude: -57}, true
	default:
		return Point{}, false
	}
}

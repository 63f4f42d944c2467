// Package worldmap draws the world as inline SVG, with countries shaded and places marked. Its colours are
// in the kit's static/map.css.
//
// The outlines are from Natural Earth (naturalearthdata.com), which is in the public domain. scripts/worldmap makes them.
package worldmap

import (
	_ "embed"
	"html/template"
	"math"
	"strings"

	"github.com/edgehop/edgehop/shared/earth"
)

// shades is how many the style sheet has.
const shades = 5

var (
	//go:embed outlines.txt
	outlines string
	//go:embed map.html
	source  string
	drawing = template.Must(template.New("").Parse(source))
)

// Map is what to draw. To a screen reader it is one picture, so the page must also list what it shows.
type Map struct {
	// Label says what the picture is of. A picture cannot hold links, so a map with those has no label, and is hidden from screen readers.
	Label     string
	Countries []Country
	Markers   []Marker
}

// Country is one to shade. One that is too small for an outline is a dot, and an unknown one is left out.
type Country struct {
	// Code is its ISO 3166 code, in capitals.
	Code string
	// Value sets the shade, against the greatest on the map.
	Value uint64
	// Title shows under the pointer. Link, if not empty, is where a click leads.
	Title, Link string
}

// Marker is a named place.
type Marker struct {
	earth.Point
	Name, Title string
	// Tone is one of the kit's: good, warn, bad or accent. With none it is grey.
	Tone string
}

type shape struct {
	Country
	Shade int
	// Outline is empty for a dot, which is at X and Y.
	Outline string
	X, Y    int
}

type pin struct {
	Marker
	X, Y int
	// NameY is lower for each earlier marker nearby, and Leftward is for names near the right edge.
	NameY    int
	Leftward bool
}

// SVG draws the map. A template calls it as {{.Map.SVG}}.
func (m Map) SVG() (template.HTML, error) {
	land, shapes := m.shapes()
	var out strings.Builder
	err := drawing.Execute(&out, struct {
		Label, Land   string
		Width, Height int
		Shapes        []shape
		Pins          []pin
	}{m.Label, land, earth.MapWidth, earth.MapHeight, shapes, m.pins()})
	return template.HTML(out.String()), err //nolint:gosec // a template escaped it
}

// shapes returns one path for all that is not shaded, and a shape for each of the rest, with the dots on top.
func (m Map) shapes() (land string, shapes []shape) {
	var most uint64
	waiting := map[string]Country{}
	for _, c := range m.Countries {
		most = max(most, c.Value)
		waiting[c.Code] = c
	}
	var plain strings.Builder
	for line := range strings.Lines(outlines) {
		code, outline, _ := strings.Cut(strings.TrimSpace(line), " ")
		if c, shaded := waiting[code]; shaded {
			shapes = append(shapes, shape{Country: c, Shade: shade(c.Value, most), Outline: outline})
			delete(waiting, code)
		} else {
			plain.WriteString(outline)
		}
	}
	for _, c := range m.Countries {
		_, small := waiting[c.Code]
		if at, known := earth.Country(c.Code); small && known {
			x, y := position(at)
			shapes = append(shapes, shape{Country: c, Shade: shade(c.Value, most), X: x, Y: y})
		}
	}
	return plain.String(), shapes
}

// shade goes by the square root, as one country often has most of the clicks.
func shade(value, most uint64) int {
	return max(1, int(math.Ceil(shades*math.Sqrt(float64(value)/float64(max(most, 1))))))
}

func (m Map) pins() []pin {
	const nameWidth, nameHeight = 130, 30
	var pins []pin
	for _, marker := range m.Markers {
		x, y := position(marker.Point)
		p := pin{Marker: marker, X: x, Y: y, NameY: y, Leftward: x > earth.MapWidth-2*nameWidth}
		for _, earlier := range pins {
			if math.Abs(float64(earlier.X-x)) < nameWidth && math.Abs(float64(earlier.NameY-p.NameY)) < nameHeight {
				p.NameY = earlier.NameY + nameHeight
			}
		}
		pins = append(pins, p)
	}
	return pins
}

// position keeps a place in the far south on the map's edge.
func position(p earth.Point) (x, y int) {
	exactX, exactY := p.OnMap()
	return int(exactX), min(int(exactY), earth.MapHeight-15)
}

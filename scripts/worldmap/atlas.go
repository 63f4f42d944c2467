package main

import (
	"encoding/json"
	"os"
	"slices"

	"golang.org/x/text/language"

	"github.com/edgehop/edgehop/shared/earth"
)

// ring is a closed line.
type ring []earth.Point

// topology is a TopoJSON file, in which shapes are made of shared arcs.
type topology struct {
	Transform struct{ Scale, Translate [2]float64 }
	Arcs      [][][2]float64
	Objects   struct {
		Countries struct{ Geometries []geometry }
	}
}

type geometry struct {
	ID, Type   string
	Arcs       json.RawMessage
	Properties struct{ Name string }
}

// unnumbered has the codes that GeoIP files give to shapes with no ISO number.
var unnumbered = map[string]string{"Kosovo": "XK", "N. Cyprus": "CY", "Somaliland": "SO"}

// readAtlas returns each country's rings, by its code.
func readAtlas(path string) (map[string][]ring, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var t topology
	if err := json.Unmarshal(data, &t); err != nil {
		return nil, err
	}
	countries := map[string][]ring{}
	for _, g := range t.Objects.Countries.Geometries {
		code := unnumbered[g.Properties.Name]
		if region, err := language.ParseRegion(g.ID); err == nil {
			code = region.Canonicalize().String()
		}
		if code == "" {
			continue
		}
		polygons := make([][][]int, 1)
		if g.Type == "Polygon" {
			err = json.Unmarshal(g.Arcs, &polygons[0])
		} else {
			err = json.Unmarshal(g.Arcs, &polygons)
		}
		if err != nil {
			return nil, err
		}
		for _, arcs := range slices.Concat(polygons...) {
			countries[code] = append(countries[code], t.ring(arcs))
		}
	}
	return countries, nil
}

// ring joins arcs. A negative index is the complement of one that runs backwards.
func (t *topology) ring(indexes []int) (joined ring) {
	for _, index := range indexes {
		var arc ring
		var x, y float64
		for _, step := range t.Arcs[max(index, ^index)] {
			x += step[0]
			y += step[1]
			arc = append(arc, earth.Point{
				Longitude: x*t.Transform.Scale[0] + t.Transform.Translate[0],
				Latitude:  y*t.Transform.Scale[1] + t.Transform.Translate[1],
			})
		}
		if index < 0 {
			slices.Reverse(arc)
		}
		joined = append(joined, arc...)
	}
	return joined
}

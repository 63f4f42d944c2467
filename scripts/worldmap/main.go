// Worldmap makes the dashboard's outlines of countries, and the table of where each is, from Natural Earth
// (naturalearthdata.com, public domain) as the npm package world-atlas has it. At the module's root:
//
//	npm install --prefix ../atlas world-atlas@2
//	go run ./scripts/worldmap ../atlas/node_modules/world-atlas
package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/shared/earth"
)

// places are for countries whose people live far from their middle, and for those that the atlas draws as part of another.
var places = map[string][2]float64{
	"AU": {-33, 146}, "BR": {-19, -45}, "CA": {46, -82}, "CN": {32, 114}, "DZ": {35, 3}, "RU": {55, 43}, "US": {38, -90},
	"BQ": {12.2, -68.3}, "CC": {-12.2, 96.9}, "CX": {-10.5, 105.6}, "GF": {4.5, -53}, "GP": {16.2, -61.6}, "MQ": {14.6, -61},
	"RE": {-21.1, 55.5}, "SJ": {78.2, 15.6}, "TK": {-9.2, -171.8}, "YT": {-12.8, 45.2},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the folder of world-atlas")
	}
	coarse, coarseErr := readAtlas(filepath.Join(os.Args[1], "countries-110m.json"))
	fine, fineErr := readAtlas(filepath.Join(os.Args[1], "countries-10m.json"))
	if err := errors.Join(coarseErr, fineErr); err != nil {
		log.Fatal(err)
	}
	delete(coarse, "AQ")
	outlines := map[string]string{}
	for code, rings := range coarse {
		outlines[code] = outline(rings)
	}
	middles := map[string]string{}
	for code, rings := range fine {
		p := middle(rings)
		middles[code] = fmt.Sprintf("%.1f %.1f", p.Latitude, p.Longitude)
	}
	for code, p := range places {
		middles[code] = fmt.Sprintf("%.1f %.1f", p[0], p[1])
	}
	err := errors.Join(write("control/internal/dashboard/worldmap/outlines.txt", outlines), write("shared/earth/countries.txt", middles))
	if err != nil {
		log.Fatal(err)
	}
}

func write(path string, byCode map[string]string) error {
	var text strings.Builder
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		fmt.Fprintln(&text, code, byCode[code])
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}

// outline is an SVG path in whole, relative steps. Points snap to a grid, so that neighbours keep a common border.
func outline(rings []ring) string {
	const grid = 2
	var path strings.Builder
	for _, r := range rings {
		var lastX, lastY int
		for i, p := range r {
			exactX, exactY := p.OnMap()
			x := grid * int(math.Round(exactX/grid))
			y := grid * int(math.Round(exactY/grid))
			switch {
			case i == 0:
				fmt.Fprintf(&path, "M%d %dl0 0", x, y)
			case x == lastX && y == lastY, max(x-lastX, lastX-x) > earth.MapWidth/2: // the same point, or one across the cut
				continue
			default:
				fmt.Fprintf(&path, " %d %d", x-lastX, y-lastY)
			}
			lastX = x
			lastY = y
		}
		path.WriteString("z")
	}
	return strings.NewReplacer("l0 0 ", "l", " -", "-").Replace(path.String())
}

// middle is the centroid of the largest ring, so that far islands do not pull it into the sea.
func middle(rings []ring) (best earth.Point) {
	largest := -1.0
	for _, r := range rings {
		var area, east, north float64
		for i, a := range r[:len(r)-1] {
			b := r[i+1]
			aEast := math.Remainder(a.Longitude-r[0].Longitude, 360)
			bEast := math.Remainder(b.Longitude-r[0].Longitude, 360)
			cross := aEast*b.Latitude - bEast*a.Latitude
			area += cross
			east += (aEast + bEast) * cross
			north += (a.Latitude + b.Latitude) * cross
		}
		if math.Abs(area) <= largest {
			continue
		}
		largest = math.Abs(area)
		best = r[0]
		if largest > 1e-6 {
			best = earth.Point{Latitude: north / (3 * area), Longitude: math.Remainder(r[0].Longitude+east/(3*area), 360)}
		}
	}
	return best
}

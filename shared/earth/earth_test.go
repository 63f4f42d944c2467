package earth_test

import (
	"math"
	"testing"

	"github.com/edgehop/edgehop/shared/earth"
)

func TestDistancesRunAlongTheSurfaceAndAcrossTheDateLine(t *testing.T) {
	for _, c := range []struct {
		from, to earth.Point
		want     float64
	}{
		{earth.Point{Latitude: 51.5, Longitude: -0.13}, earth.Point{Latitude: 40.71, Longitude: -74.01}, 5570},
		{earth.Point{Longitude: 179.5}, earth.Point{Longitude: -179.5}, 111},
		{earth.Point{Latitude: 38.72, Longitude: -9.14}, earth.Point{Latitude: 38.72, Longitude: -9.14}, 0},
	} {
		if got := c.from.Vector().Kilometres(c.to.Vector()); !(math.Abs(got-c.want) < 5) {
			t.Errorf("%v to %v is %g km, want %g", c.from, c.to, got, c.want)
		}
	}
}

func TestACountryIsNearWhereItsPeopleLive(t *testing.T) {
	for code, city := range map[string]earth.Point{
		"FR": {Latitude: 48.9, Longitude: 2.4},
		"RU": {Latitude: 55.8, Longitude: 37.6},
		"SG": {Latitude: 1.3, Longitude: 103.8},
		"FJ": {Latitude: -18.1, Longitude: 178.4},
		"RE": {Latitude: -20.9, Longitude: 55.5},
		"XK": {Latitude: 42.7, Longitude: 21.2},
	} {
		if p, ok := earth.Country(code); !ok || p.Vector().Kilometres(city.Vector()) > 600 {
			t.Errorf("%s is at %v, far from %v", code, p, city)
		}
	}
}

package worldmap_test

import (
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/dashboard/worldmap"
	"github.com/edgehop/edgehop/shared/earth"
)

func TestAMapShadesLinksAndMarksAndKeepsTextAsText(t *testing.T) {
	svg, err := worldmap.Map{
		Label: "Clicks by country",
		Countries: []worldmap.Country{
			{Code: "PT", Value: 100, Title: "Portugal", Link: "/overview?country=PT"},
			{Code: "SG", Value: 1, Title: "<b>Singapore"},
			{Code: "ZZ", Value: 1, Title: "Nowhere"},
		},
		Markers: []worldmap.Marker{{Point: earth.Point{Latitude: 38.7, Longitude: -9.1}, Name: "lis", Tone: "good"}},
	}.SVG()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`<a href="/overview?country=PT" tabindex="-1"><g class="shade-5" data-country="PT"><title>Portugal</title><path d="M`,
		`<g class="shade-1" data-country="SG"><title>&lt;b&gt;Singapore</title><circle`,
		`<g class="marker good">`,
	} {
		if !strings.Contains(string(svg), want) {
			t.Errorf("the map lacks %s", want)
		}
	}
	if strings.Contains(string(svg), "Nowhere") {
		t.Error("an unknown country was drawn")
	}
}

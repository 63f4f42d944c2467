package fleetpages

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/dashboard/worldmap"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/wire"
)

// editing is the page of one PoP's placement, or of one domain's records.
type editing struct {
	Name string
	Form dashboard.Form
}

func valuesOf(p wire.Placement) url.Values {
	values := url.Values{"publicAddresses": {strings.Join(p.Addresses, " ")}, "location": {""}, "draining": {""}}
	if p.Location != nil {
		values.Set("location", p.Location.String())
	}
	if p.Draining {
		values.Set("draining", "on")
	}
	return values
}

func changesOf(form dashboard.Form) (fleet.Changes, error) {
	location, err := fleet.ParseLocation(form.Text("location"))
	addresses := strings.Fields(strings.ReplaceAll(form.Text("publicAddresses"), ",", " "))
	return fleet.Changes{Addresses: &addresses, Location: location, NoLocation: location == nil, Draining: new(form.Checked("draining"))}, err
}

func (p *pages) showPoP(c *dashboard.Call) error {
	views, err := p.Fleet.List(c.Context())
	if err != nil {
		return err
	}
	name := c.R.PathValue("name")
	i := slices.IndexFunc(views, func(v fleet.View) bool { return v.Name == name })
	if i < 0 {
		return problem.New(problem.NotFound, "there is no PoP named %.63q", name)
	}
	return p.showPlacement(c, dashboard.Editing(valuesOf(views[i].Placement)))
}

func (p *pages) showPlacement(c *dashboard.Call, form dashboard.Form) error {
	name := c.R.PathValue("name")
	return p.popView.Page(c, name, editing{name, form})
}

func (p *pages) place(c *dashboard.Call, posted dashboard.Form) error {
	form := posted
	name := c.R.PathValue("name")
	roster, err := p.Fleet.Edit(c.Context(), c.Actor, name, func(current wire.Placement) (_ fleet.Changes, err error) {
		form, err = posted.Merge(valuesOf(current))
		if err != nil {
			return fleet.Changes{}, err
		}
		return changesOf(form)
	})
	if err != nil {
		return c.ShowAgain(form, problem.FieldOf(err), err, p.showPlacement)
	}
	return c.RolledOut(fleetPath, fmt.Sprintf("Saved %s.", name), roster)
}

// Map has the PoPs that have a location.
func (s overview) Map() worldmap.Map {
	m := worldmap.Map{Label: "Where the PoPs are. The table lists them."}
	for _, p := range s.PoPs {
		if p.Placement.Location == nil {
			continue
		}
		marker := worldmap.Marker{Point: *p.Placement.Location, Name: p.Name}
		switch {
		case !p.Joined:
			marker.Title = p.Name + ": not started"
		case !p.Connected:
			marker.Title = p.Name + ": disconnected"
			marker.Tone = "bad"
		case p.Placement.Draining:
			marker.Title = p.Name + ": draining"
			marker.Tone = "warn"
		default:
			marker.Title = p.Name + ": connected"
			marker.Tone = "good"
		}
		m.Markers = append(m.Markers, marker)
	}
	return m
}

func (p *pages) showMap(c *dashboard.Call) error {
	s, err := p.overview(c)
	if err != nil {
		return err
	}
	if !c.Live() {
		return c.Redirect(fleetPath)
	}
	return p.mapView.Fragment(c, s)
}

// Package fleetpages is the dashboard's page of PoPs: how and where each stands, adding and revoking them,
// and what is left to do for a public service.
package fleetpages

import (
	"embed"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
)

const fleetPath = "/fleet"

//go:embed templates static
var files embed.FS

// Config holds the use cases that the pages offer.
type Config struct {
	Fleet   *fleet.Fleet
	Domains *domains.Service
	Doctor  *doctor.Doctor
	Storage func() storage.Status
}

type pages struct {
	Config
	fleetView            dashboard.View[whole]
	liveView, mapView    dashboard.View[overview]
	popView, recordsView dashboard.View[editing]
	addView              dashboard.View[adding]
	joinView             dashboard.View[joining]
	arrivalView          dashboard.View[pop]
}

// Mount adds the pages to a site.
func Mount(site *dashboard.Site, config Config) {
	area := site.Area(files, template.FuncMap{"rate": rate, "space": space, "lag": lag})
	p := &pages{
		Config: config, fleetView: dashboard.NewView[whole](area, "fleet"),
		liveView: dashboard.NewView[overview](area, "standing"), mapView: dashboard.NewView[overview](area, "map"),
		popView: dashboard.NewView[editing](area, "placement"), recordsView: dashboard.NewView[editing](area, "records"),
		addView: dashboard.NewView[adding](area, "add"), joinView: dashboard.NewView[joining](area, "join"), arrivalView: dashboard.NewView[pop](area, "arrival"),
	}
	site.Handle("GET "+fleetPath, dashboard.Watchers, p.show)
	site.Handle("GET "+fleetPath+"/add", dashboard.Admins, p.showAdd)
	site.Handle("POST "+fleetPath+"/add", dashboard.Admins, dashboard.Posted(p.add))
	site.Handle("GET "+fleetPath+"/arrival", dashboard.Admins, p.showArrival)
	site.Handle("POST "+fleetPath+"/pops/{name}/revoke", dashboard.Admins, p.revoke)
	site.Handle("GET "+fleetPath+"/map", dashboard.Watchers, p.showMap)
	site.Handle("GET "+fleetPath+"/pops/{name}", dashboard.Admins, p.showPoP)
	site.Handle("POST "+fleetPath+"/pops/{name}", dashboard.Admins, dashboard.Posted(p.place))
	site.Handle("GET "+fleetPath+"/check", dashboard.Admins, func(c *dashboard.Call) error { return c.Redirect(fleetPath) })
	site.Handle("POST "+fleetPath+"/check", dashboard.Admins, dashboard.Posted(p.probe))
	site.Handle("GET "+fleetPath+"/records/{host}", dashboard.Admins, p.showRecords)
	site.Handle("POST "+fleetPath+"/records/{host}", dashboard.Admins, dashboard.Posted(p.setRecords))
}

// overview is the fleet at one moment.
type overview struct {
	Storage                             storage.Status
	PoPs                                []pop
	Connected, Disconnected, NotStarted int
	// The rest are of the connected PoPs.
	Behind                     int
	MostLag                    uint64
	RequestRate, hitsPerSecond float64
}

// HitRate weighs each PoP's hit rate by its requests, of which there must be some.
func (s overview) HitRate() float64 { return s.hitsPerSecond / s.RequestRate }

func (s *overview) count(v fleet.View) {
	switch {
	case !v.Joined:
		s.NotStarted++
	case !v.Connected:
		s.Disconnected++
	default:
		s.Connected++
		s.MostLag = max(s.MostLag, v.Lag)
		if v.Lag > 0 {
			s.Behind++
		}
		if v.RequestRate != nil && v.HitRate != nil {
			s.RequestRate += *v.RequestRate
			s.hitsPerSecond += *v.RequestRate * *v.HitRate
		}
	}
}

type pop struct {
	fleet.View
	// Running is the module's name, and Failure why that is the built-in one.
	Running, Failure string
}

func (p pop) BuiltIn() bool { return p.Name == fleet.Local }

// Stamp tells the PoP from an earlier one of its name.
func (p pop) Stamp() string { return strconv.FormatInt(p.CreatedAt.UnixMilli(), 10) }

func (p *pages) overview(c *dashboard.Call) (s overview, err error) {
	s.Storage = p.Storage()
	views, err := p.Fleet.List(c.Context())
	for _, v := range views {
		running, failure := modules.Running(v.Module)
		s.PoPs = append(s.PoPs, pop{v, running, failure})
		s.count(v)
	}
	return s, err
}

func (p *pages) show(c *dashboard.Call) error {
	if !c.Live() {
		return p.showWhole(c, dashboard.Form{}, nil)
	}
	s, err := p.overview(c)
	if err != nil {
		return err
	}
	return p.liveView.Fragment(c, s)
}

func (p *pages) revoke(c *dashboard.Call) error {
	name := c.R.PathValue("name")
	s, err := p.overview(c)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(s.PoPs, func(other pop) bool { return other.Name == name && !c.Saw(other.Stamp()) }) {
		return c.Failed(fleetPath, problem.New(problem.Outdated, "the PoP that you saw is revoked already, and a new one is named %s", name))
	}
	if err := p.Fleet.Revoke(c.Context(), c.Actor, name); err != nil {
		return c.Failed(fleetPath, err)
	}
	return c.Done(fleetPath, fmt.Sprintf("Revoked %s. It stops redirecting as soon as it reaches this server.", name))
}

// rate keeps a decimal only where it tells something.
func rate(perSecond float64) string {
	if perSecond > 0 && perSecond < 10 {
		return fmt.Sprintf("%.1f/s", perSecond)
	}
	return humanize.Comma(int64(perSecond+0.5)) + "/s"
}

func space(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func lag(d time.Duration) string { return d.Round(time.Second).String() }

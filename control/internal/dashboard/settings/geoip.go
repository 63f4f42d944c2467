package settings

import (
	"io"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/geofile"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const geoIPPath = "/settings/geoip"

type geoIPPage struct {
	*geofile.State
	PoPs    []fleet.PoPGeoIP
	Form    dashboard.Form
	Receipt *dashboard.Receipt
}

type geoIPPages struct {
	Config
	page, pops dashboard.View[geoIPPage]
}

func mountGeoIP(site *dashboard.Site, area *dashboard.Area, c Config) {
	p := &geoIPPages{Config: c, page: dashboard.NewView[geoIPPage](area, "geoip"), pops: dashboard.NewView[geoIPPage](area, "geoip-pops")}
	site.Handle("GET "+geoIPPath, dashboard.Watchers, dashboard.Blank(p.show))
	site.HandleUpload("POST "+geoIPPath+"/upload", dashboard.Admins, geofile.MaxBytes+dashboard.UploadSlack, p.upload)
	site.Handle("POST "+geoIPPath+"/subscribe", dashboard.Admins, dashboard.Posted(p.subscribe))
	site.Handle("POST "+geoIPPath+"/refresh", dashboard.Admins, p.refresh)
	site.Handle("POST "+geoIPPath+"/remove", dashboard.Admins, p.remove)
}

func (p *geoIPPages) show(c *dashboard.Call, form dashboard.Form) error {
	state, err := p.GeoIP.State(c.Context())
	if err != nil {
		return err
	}
	page := geoIPPage{State: state, PoPs: p.Fleet.GeoIP(state.Asset), Form: form, Receipt: c.AskedReceipt()}
	if c.Live() {
		return p.pops.Fragment(c, page)
	}
	return p.page.Page(c, "GeoIP", page)
}

func (p *geoIPPages) upload(c *dashboard.Call) error {
	var state *geofile.State
	form, err := c.Upload(func(_ dashboard.Form, file io.Reader) (err error) {
		state, err = p.GeoIP.Upload(c.Context(), c.Actor, file)
		return err
	})
	if err != nil {
		return c.ShowAgain(form, dashboard.FileField, err, p.show)
	}
	return c.RolledOut(geoIPPath, "The PoPs are getting "+state.File.Type+".", state.Asset)
}

func (p *geoIPPages) subscribe(c *dashboard.Call, form dashboard.Form) error {
	state, err := p.GeoIP.Subscribe(c.Context(), c.Actor, form.Text("url"), form.Text("refresh"))
	if err != nil {
		return c.ShowAgain(form, problem.FieldOf(err), err, p.show)
	}
	return c.RolledOut(geoIPPath, "Subscribed. The PoPs are getting "+state.File.Type+".", state.Asset)
}

func (p *geoIPPages) refresh(c *dashboard.Call) error {
	state, err := p.GeoIP.Refresh(c.Context(), c.Actor)
	if problem.KindOf(err) == geofile.InvalidFile {
		return c.Partly(geoIPPath, "The refresh failed, so the old database stays.", 0)
	}
	if err != nil {
		return c.Failed(geoIPPath, err)
	}
	return c.RolledOut(geoIPPath, "The database is up to date.", state.Asset)
}

func (p *geoIPPages) remove(c *dashboard.Call) error {
	state, err := p.GeoIP.Remove(c.Context(), c.Actor, func(now *geofile.State) error {
		if c.Saw(store.NumberKey(now.File.ID)) {
			return nil
		}
		return problem.New(problem.Outdated, "the database has been replaced since you opened the page")
	})
	if err != nil {
		return c.Failed(geoIPPath, err)
	}
	return c.RolledOut(geoIPPath, "The database is removed.", state.Asset)
}

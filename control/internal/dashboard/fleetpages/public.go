package fleetpages

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// whole is the Fleet page.
type whole struct {
	Now overview
	// Diagnosis is nil except for an admin.
	Diagnosis *doctor.Diagnosis
	// Domains are the short domains that can have static records.
	Domains []string
	Form    dashboard.Form
}

// showWhole reviews the installation, unless it is given a diagnosis.
func (p *pages) showWhole(c *dashboard.Call, form dashboard.Form, diagnosis *doctor.Diagnosis) (err error) {
	page := whole{Diagnosis: diagnosis, Form: form}
	if page.Now, err = p.overview(c); err != nil {
		return err
	}
	if diagnosis == nil && c.Actor.IsAdmin() {
		if page.Diagnosis, err = p.Doctor.Review(c.Context()); err != nil {
			return err
		}
	}
	for _, d := range p.Domains.Zones().Domains {
		page.Domains = append(page.Domains, d.Name)
	}
	return p.fleetView.Page(c, "Fleet", page)
}

func (p *pages) probe(c *dashboard.Call, form dashboard.Form) error {
	diagnosis, err := p.Doctor.Probe(c.Context(), form.Text("resolver"))
	if err != nil {
		return c.ShowAgain(form, "resolver", err, func(c *dashboard.Call, form dashboard.Form) error { return p.showWhole(c, form, nil) })
	}
	return p.showWhole(c, form, diagnosis)
}

func (p *pages) showRecords(c *dashboard.Call) error {
	text, err := p.Domains.Records(c.R.PathValue("host"))
	if err != nil {
		return err
	}
	return p.showRecordsForm(c, dashboard.Editing(url.Values{"records": {text}}))
}

func (p *pages) showRecordsForm(c *dashboard.Call, form dashboard.Form) error {
	return p.recordsView.Page(c, "DNS records", editing{c.R.PathValue("host"), form})
}

func (p *pages) setRecords(c *dashboard.Call, posted dashboard.Form) error {
	posted.Set("records", strings.ReplaceAll(posted.Get("records"), "\r\n", "\n")) // as they are stored
	form := posted
	host := c.R.PathValue("host")
	asset, err := p.Domains.SetRecords(c.Context(), c.Actor, host, func(current string) (_ string, err error) {
		form, err = posted.Merge(url.Values{"records": {current}})
		return form.Get("records"), err
	})
	if err != nil {
		return c.ShowAgain(form, problem.FieldOf(err), err, p.showRecordsForm)
	}
	return c.RolledOut(fleetPath, fmt.Sprintf("Saved the records of %s.", host), asset)
}

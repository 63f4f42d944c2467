package settings

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const domainsPath = "/settings/domains"

type domainsPage struct {
	Domains []domain
	// Targets are the domains that a new host can be an alias of.
	Targets []dashboard.Option
	// HTTPS says that some domain has a certificate, or is to get one.
	HTTPS   bool
	Form    dashboard.Form
	Receipt *dashboard.Receipt
}

type domainPage struct {
	domain
	// AllTeams are those that it can be kept to.
	AllTeams       []store.Profile
	Files          []store.DomainFile
	Form, FileForm dashboard.Form
	Receipt        *dashboard.Receipt
}

type domain struct {
	domains.Domain
	// Certificate is nil if the control plane knows of none.
	Certificate *certificates.Status
}

// Path is that of the domain's page.
func (d domain) Path() string { return domainsPath + "/" + url.PathEscape(d.Host) }

// Stamp tells the domain from an earlier one of its name.
func (d domain) Stamp() string { return strconv.FormatInt(d.CreatedAt.UnixMilli(), 10) }

func (d domain) hostname() string { return (&url.URL{Host: d.Host}).Hostname() }

func (p *pages) domains() (all []domain) {
	known := p.Certificates.List()
	for _, listed := range p.Domains.ListWithAliases() {
		d := domain{Domain: listed}
		host := d.hostname()
		_, parent, _ := strings.Cut(host, ".")
		if i := slices.IndexFunc(known, func(c certificates.Status) bool {
			return c.Source != certificates.FromACMEOwn && (slices.Contains(c.Names, host) || slices.Contains(c.Names, "*."+parent))
		}); i >= 0 {
			d.Certificate = &known[i]
		}
		all = append(all, d)
	}
	return all
}

// domainOf returns the domain that the path names.
func (p *pages) domainOf(c *dashboard.Call) (domain, error) {
	for _, d := range p.domains() {
		if d.Host == c.R.PathValue("host") {
			return d, nil
		}
	}
	return domain{}, problem.New(problem.NotFound, "there is no short domain named %.253q", c.R.PathValue("host"))
}

func (p *pages) showDomains(c *dashboard.Call, form dashboard.Form) error {
	page := domainsPage{Domains: p.domains(), Form: form, Receipt: c.AskedReceipt()}
	page.HTTPS = slices.ContainsFunc(page.Domains, func(d domain) bool { return d.Certificate != nil })
	for _, d := range p.Domains.List() {
		page.Targets = append(page.Targets, dashboard.Option{Value: d.Host, Label: "Those of " + d.Host})
	}
	return p.domainsView.Page(c, "Domains", page)
}

func (p *pages) addDomain(c *dashboard.Call, form dashboard.Form) error {
	added, err := p.Domains.AddAlias(c.Context(), c.Actor, form.Text("name"), form.Text("aliasOf"), domains.Settings{})
	if err != nil {
		return c.ShowAgain(form, "name", err, p.showDomains)
	}
	what := added.Host
	if added.Target != "" {
		what += ", as an alias of " + added.Target
	}
	return c.RolledOut(domainsPath, fmt.Sprintf("Added %s. Point its DNS at your PoPs.", what), added.Asset)
}

// showDomain shows what is stored, unless the form has what was typed.
func (p *pages) showDomain(c *dashboard.Call, form dashboard.Form) error {
	return p.showDomainForms(c, form, dashboard.Form{})
}

func (p *pages) showDomainForms(c *dashboard.Call, form, fileForm dashboard.Form) error {
	d, err := p.domainOf(c)
	if err != nil {
		return err
	}
	if form.Values == nil {
		form.Values = dashboard.Editing(fieldsOf(d.Domain)).Values
	}
	return p.domainView.Page(c, d.Host, domainPage{
		domain: d, AllTeams: p.Accounts.Teams(c.Actor), Files: p.Domains.Files(d.Domain), Form: form, FileForm: fileForm, Receipt: c.AskedReceipt(),
	})
}

func fieldsOf(d domains.Domain) url.Values {
	return url.Values{
		"root": {d.RootURL}, "rootStatus": {permanence(d.RootStatus)}, "notFound": {d.NotFoundURL}, "notFoundStatus": {permanence(d.NotFoundStatus)},
		"brandName": {d.BrandName}, "brandColor": {d.BrandColor},
	}
}

// permanence is the value of the box that makes a redirect a 301.
func permanence(status int) string {
	if status == http.StatusMovedPermanently {
		return "on"
	}
	return ""
}

func statusIn(form dashboard.Form, name string) *int {
	if form.Checked(name) {
		return new(http.StatusMovedPermanently)
	}
	return new(http.StatusFound)
}

func (p *pages) editDomain(c *dashboard.Call, posted dashboard.Form) error {
	form := posted
	edited, err := p.Domains.Revise(c.Context(), c.Actor, c.R.PathValue("host"), func(current domains.Domain) (settings domains.Settings, err error) {
		form, err = posted.Merge(fieldsOf(current))
		// One that stays as it is is not judged again, as it may have been blocked since.
		if root := form.Get("root"); root != current.RootURL {
			settings.RootURL = &root
		}
		if notFound := form.Get("notFound"); notFound != current.NotFoundURL {
			settings.NotFoundURL = &notFound
		}
		settings.RootStatus = statusIn(form, "rootStatus")
		settings.NotFoundStatus = statusIn(form, "notFoundStatus")
		settings.BrandName = new(form.Get("brandName"))
		settings.BrandColor = new(form.Get("brandColor"))
		return settings, err
	})
	if err != nil {
		inputs := map[string]string{"rootUrl": "root", "notFoundUrl": "notFound", "brandName": "brandName", "brandColor": "brandColor"}
		return c.ShowAgain(form, inputs[problem.FieldOf(err)], err, p.showDomain)
	}
	return c.RolledOut(domainsPath, fmt.Sprintf("Saved the settings of %s.", edited.Host), edited.Asset)
}

func (p *pages) removeDomain(c *dashboard.Call) error {
	d, err := p.domainOf(c)
	if err != nil {
		return c.Failed(domainsPath, err)
	}
	if !c.Saw(d.Stamp()) {
		return c.Failed(d.Path(), problem.New(problem.Outdated, "this domain has been removed and added again since you opened the page"))
	}
	asset, err := p.Domains.Remove(c.Context(), c.Actor, d.Host)
	if err != nil {
		return c.ShowAgain(dashboard.Form{}, "", err, p.showDomain)
	}
	return c.RolledOut(domainsPath, fmt.Sprintf("Removed %s.", d.Host), asset)
}

func (p *pages) renewCertificate(c *dashboard.Call) error {
	d, err := p.domainOf(c)
	if err != nil {
		return err
	}
	err = p.Certificates.Renew(c.Context(), c.Actor, d.hostname())
	if err != nil {
		return c.ShowAgain(dashboard.Form{}, "", err, p.showDomain)
	}
	return c.Done(d.Path(), "A new certificate is being ordered. Reload in a minute to see how that went.")
}

const certificatesPath = "/settings/certificates"

type certificatesPage struct {
	Certificates []certificates.Status
	// Renewable says that some are from ACME.
	Renewable bool
	Form      dashboard.Form
}

func (p *pages) showCertificates(c *dashboard.Call, form dashboard.Form) error {
	page := certificatesPage{Certificates: p.Certificates.List(), Form: form}
	page.Renewable = slices.ContainsFunc(page.Certificates, func(s certificates.Status) bool { return s.Source != certificates.FromFile })
	return p.certificatesView.Page(c, "HTTPS", page)
}

func (p *pages) renewCertificates(c *dashboard.Call) error {
	if err := p.Certificates.Renew(c.Context(), c.Actor, c.Query("name")); err != nil {
		return c.ShowAgain(dashboard.Form{}, "", err, p.showCertificates)
	}
	return c.Done(certificatesPath, "The order is placed now, or when a pause that the authority has asked for is over. Reload in a minute to see how it went.")
}

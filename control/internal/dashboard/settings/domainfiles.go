package settings

import (
	"fmt"
	"io"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

func fileOptions() (options []dashboard.Option) {
	for _, name := range wire.DomainFileNames() {
		options = append(options, dashboard.Option{Value: string(name), Label: string(name)})
	}
	return options
}

// fileStamp tells a file from an earlier one of its name.
func fileStamp(f store.DomainFile) string { return strconv.FormatInt(f.UpdatedAt.UnixMilli(), 10) }

func (p *pages) putDomainFile(c *dashboard.Call) error {
	var changed *domains.Changed
	form, err := c.Upload(func(form dashboard.Form, file io.Reader) (err error) {
		changed, err = p.Domains.PutFile(c.Context(), c.Actor, c.R.PathValue("host"), form.Text("name"), file)
		return err
	})
	if c.Refused(&form, dashboard.FileField, err) {
		return p.showDomainForms(c, dashboard.Form{}, form)
	}
	if err != nil {
		return err
	}
	return c.RolledOut(domain{Domain: changed.Domain}.Path(), fmt.Sprintf("Saved the %s of %s.", form.Text("name"), changed.Host), changed.Asset)
}

func (p *pages) removeDomainFile(c *dashboard.Call) error {
	d, err := p.domainOf(c)
	if err != nil {
		return c.Failed(domainsPath, err)
	}
	name := c.R.PathValue("name")
	file, err := p.Domains.File(c.Actor, d.Host, name)
	if err != nil {
		return c.Failed(d.Path(), err)
	}
	if !c.Saw(fileStamp(*file)) {
		return c.Failed(d.Path(), problem.New(problem.Outdated, "the %s has been replaced since you opened the page", name))
	}
	changed, err := p.Domains.RemoveFile(c.Context(), c.Actor, d.Host, name)
	if err != nil {
		return err
	}
	return c.RolledOut(d.Path(), fmt.Sprintf("Removed the %s of %s.", name, d.Host), changed.Asset)
}

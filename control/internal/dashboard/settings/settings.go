// Package settings is the dashboard's pages for domains, certificates, webhooks, GeoIP and the redirect module.
package settings

import (
	"context"
	"embed"
	"html/template"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/fleet/geofile"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/webhooks"
)

//go:embed templates static
var files embed.FS

// Certificates are those that the control plane knows. There are none where HTTPS is off.
type Certificates interface {
	List() []certificates.Status
	Renew(ctx context.Context, actor access.Actor, name string) error
}

// Config holds the use cases that the pages offer.
type Config struct {
	Accounts     *accounts.Service
	Domains      *domains.Service
	Certificates Certificates
	Webhooks     *webhooks.Service
	Modules      *modules.Service
	GeoIP        *geofile.Service
	Fleet        *fleet.Fleet
}

type pages struct {
	Config
	domainsView             dashboard.View[domainsPage]
	domainView              dashboard.View[domainPage]
	certificatesView        dashboard.View[certificatesPage]
	webhooksView            dashboard.View[webhooksPage]
	moduleView, runningView dashboard.View[modulePage]
}

// Mount adds the pages to a site.
func Mount(site *dashboard.Site, c Config) {
	area := site.Area(files, template.FuncMap{
		"moduleName": modules.Name, "deploymentStamp": deploymentStamp, "canaryStamp": canaryStamp, "eventTypes": webhooks.Choices,
		"fileOptions": fileOptions, "fileStamp": fileStamp,
	})
	p := &pages{
		Config: c, domainsView: dashboard.NewView[domainsPage](area, "domains"), domainView: dashboard.NewView[domainPage](area, "domain"),
		webhooksView: dashboard.NewView[webhooksPage](area, "webhooks"), certificatesView: dashboard.NewView[certificatesPage](area, "certificates"),
		moduleView: dashboard.NewView[modulePage](area, "module"), runningView: dashboard.NewView[modulePage](area, "running"),
	}
	site.Handle("GET "+domainsPath, dashboard.Admins, dashboard.Blank(p.showDomains))
	site.Handle("POST "+domainsPath, dashboard.Admins, dashboard.Posted(p.addDomain))
	site.Handle("GET "+domainsPath+"/{host}", dashboard.Admins, dashboard.Blank(p.showDomain))
	site.Handle("POST "+domainsPath+"/{host}", dashboard.Admins, dashboard.Posted(p.editDomain))
	site.Handle("POST "+domainsPath+"/{host}/remove", dashboard.Admins, p.removeDomain)
	site.Handle("POST "+domainsPath+"/{host}/teams", dashboard.Admins, dashboard.Posted(p.keepDomainToTeams))
	site.Handle("POST "+domainsPath+"/{host}/renew", dashboard.Admins, p.renewCertificate)
	site.HandleUpload("POST "+domainsPath+"/{host}/files", dashboard.Admins, domains.MaxFile+dashboard.UploadSlack, p.putDomainFile)
	site.Handle("POST "+domainsPath+"/{host}/files/{name}/remove", dashboard.Admins, p.removeDomainFile)
	site.Handle("GET "+certificatesPath, dashboard.Admins, dashboard.Blank(p.showCertificates))
	site.Handle("POST "+certificatesPath+"/renew", dashboard.Admins, p.renewCertificates)

	site.Handle("GET "+webhooksPath, dashboard.Admins, func(c *dashboard.Call) error { return p.showWebhooks(c, webhooksPage{}) })
	site.Handle("POST "+webhooksPath, dashboard.Admins, dashboard.Posted(p.addWebhook))
	site.Handle("POST "+webhooksPath+"/{id}/test", dashboard.Admins, p.testWebhook)
	site.Handle("POST "+webhooksPath+"/{id}/enable", dashboard.Admins, p.enableWebhook)
	site.Handle("POST "+webhooksPath+"/{id}/remove", dashboard.Admins, p.removeWebhook)

	site.Handle("GET "+modulePath, dashboard.Watchers, dashboard.Blank(p.showModule))
	site.HandleUpload("POST "+modulePath, dashboard.Admins, modules.MaxBytes+dashboard.UploadSlack, p.pushModule)
	site.Handle("POST "+modulePath+"/rollback", dashboard.Admins, p.rollBackModule)
	site.Handle("POST "+modulePath+"/reset", dashboard.Admins, p.resetModule)

	mountGeoIP(site, area, c)
}

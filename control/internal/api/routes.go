package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links/qr"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists/listformat"
)

// endpoint is a route, and who may call it.
type endpoint struct {
	id, method, path, summary string
	who                       audience
}

// option adjusts an operation.
type option func(*huma.Operation)

func status(code int) option { return func(op *huma.Operation) { op.DefaultStatus = code } }

// route registers an operation whose handler returns the errors of the use cases.
// If its input has a Wait, that is read first, so that nothing changes when it is refused.
func route[In, Out any](s *server, tag string, e endpoint, handle func(context.Context, *In) (*Out, error), options ...option) {
	op := huma.Operation{
		OperationID: e.id, Method: e.method, Path: e.path, Summary: e.summary, Tags: []string{tag},
		Description: "For " + string(e.who) + ".", Metadata: map[string]any{audienceKey: e.who},
		MaxBodyBytes: maxBody, BodyReadTimeout: bodyReadTimeout,
	}
	for _, adjust := range options {
		adjust(&op)
	}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		if w, ok := any(in).(interface{ parseWait() error }); ok {
			if err := w.parseWait(); err != nil {
				return nil, s.translate(err)
			}
		}
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.translate(err)
		}
		return out, nil
	})
}

func (s *server) mountLinks() {
	route(s, "Links", endpoint{"createLink", http.MethodPost, "/v1/urls", "Create a link", writers}, s.createLink, needs(access.LinksCreate), status(http.StatusCreated))
	route(s, "Links", endpoint{"shorten", http.MethodPost, "/api/v1/shorten", "Create a link (the same as POST /v1/urls)", writers}, s.createLink, needs(access.LinksCreate), status(http.StatusCreated))
	route(s, "Links", endpoint{"createLinks", http.MethodPost, "/v1/bulk/urls", "Create up to 1,000 links", writers}, s.createLinks, needs(access.LinksCreate), inLane(budget.Bulk), func(op *huma.Operation) {
		op.MaxBodyBytes = maxBulkBody
		op.SkipValidateBody = true // each item is judged by itself
	})
	route(s, "Links", endpoint{"listLinks", http.MethodGet, "/v1/urls", "List and search links", everyone}, s.listLinks, needs(access.LinksRead))
	route(s, "Links", endpoint{"getLink", http.MethodGet, "/v1/urls/{code}", "Get a link, dead or alive", everyone}, s.getLink, needs(access.LinksRead), inLane(budget.Small))
	route(s, "Links", endpoint{"editLink", http.MethodPatch, "/v1/urls/{code}", "Edit a link", writers}, s.editLink, needs(access.LinksWrite))
	route(s, "Links", endpoint{"deleteLink", http.MethodDelete, "/v1/urls/{code}", "Delete a link", writers}, s.deleteLink, needs(access.LinksWrite))
	s.mountLinkChanges()
	route(s, "Links", endpoint{"getQRCode", http.MethodGet, "/v1/urls/{code}/qr", "Draw a link's short URL as a QR code", everyone},
		s.getQRCode, needs(access.LinksRead), answers(binaryContent(qr.PNG.MediaType(), qr.SVG.MediaType())))

	route(s, "Domains", endpoint{"listDomains", http.MethodGet, "/v1/domains", "List the short domains and their aliases", everyone}, s.listDomains, needs(access.Scopes()...))
	route(s, "Domains", endpoint{"addDomain", http.MethodPost, "/v1/domains", "Add a short domain, or an alias of one", admins}, s.addDomain, status(http.StatusCreated))
	route(s, "Domains", endpoint{"editDomain", http.MethodPatch, "/v1/domains/{domain}", "Set where a domain's root and unknown codes lead, and its brand", admins}, s.editDomain)
	route(s, "Domains", endpoint{"removeDomain", http.MethodDelete, "/v1/domains/{domain}", "Remove an alias, or a domain that has no links", admins}, s.removeDomain)
	s.mountDomainFiles()

	route(s, "Analytics", endpoint{"getLinkAnalytics", http.MethodGet, "/v1/urls/{code}/analytics", "Sum up a link's clicks", everyone},
		s.linkAnalytics, needs(access.ClicksRead), answersReport[LinkAnalytics](s))
	route(s, "Analytics", endpoint{"analytics", http.MethodGet, "/api/v1/analytics/{code}", "Sum up a link's clicks (the same as GET /v1/urls/{code}/analytics)", everyone},
		s.linkAnalytics, needs(access.ClicksRead), answersReport[LinkAnalytics](s))
	route(s, "Analytics", endpoint{"getOverview", http.MethodGet, "/v1/analytics", "Sum up any slice of the clicks on the links that you see, and rank those", everyone},
		s.overview, needs(access.ClicksRead), answersReport[Overview](s))
	route(s, "Analytics", endpoint{"listClicks", http.MethodGet, "/v1/clicks", "List single clicks, in order of arrival", everyone}, s.listClicks, needs(access.ClicksRead))

	schemas := s.api.OpenAPI().Components.Schemas
	text := &huma.Schema{Type: huma.TypeString}
	route(s, "Import and export", endpoint{"importLinks", http.MethodPost, "/v1/import", "Make links from another shortener's export, a list of redirects, a spreadsheet, or our own export", writers},
		s.importLinks, needs(access.LinksCreate), fileBody(transfer.MaxBytes+1), answers(map[string]*huma.MediaType{
			"application/json": {Schema: schemas.Schema(reflect.TypeFor[transfer.Summary](), true, "")},
			JSONLines:          {Schema: schemas.Schema(reflect.TypeFor[ImportEvent](), true, "")},
		}))
	route(s, "Import and export", endpoint{"exportLinks", http.MethodGet, "/v1/export", "Stream every link, or those that the list's filters select", everyone},
		s.exportLinks, needs(access.LinksRead), inLane(budget.Files), answers(map[string]*huma.MediaType{"text/csv": {Schema: text}, JSONLines: {Schema: text}}))
	route(s, "Import and export", endpoint{"backUp", http.MethodPost, "/v1/backup", "Stream a backup of the whole installation, its keys included", admins},
		s.backUp, inLane(budget.Files), answers(binaryContent(BackupType)))

	route(s, "Webhooks", endpoint{"addWebhook", http.MethodPost, "/v1/webhooks", "Have changes to links, or clicks, posted to a URL", admins}, s.addWebhook, status(http.StatusCreated))
	route(s, "Webhooks", endpoint{"listWebhooks", http.MethodGet, "/v1/webhooks", "List webhooks, and how far behind each is", admins}, s.listWebhooks)
	route(s, "Webhooks", endpoint{"testWebhook", http.MethodPost, "/v1/webhooks/{webhook}/test", "Post a test event now", admins}, s.testWebhook)
	route(s, "Webhooks", endpoint{"enableWebhook", http.MethodPost, "/v1/webhooks/{webhook}/enable", "Resume a disabled webhook", admins}, s.enableWebhook, status(http.StatusNoContent))
	route(s, "Webhooks", endpoint{"removeWebhook", http.MethodDelete, "/v1/webhooks/{webhook}", "Remove a webhook", admins}, s.removeWebhook, status(http.StatusNoContent))
}

// mountLinkChanges adds what programs keep their links up to date with.
func (s *server) mountLinkChanges() {
	writes := needs(access.LinksWrite)
	route(s, "Links", endpoint{"putLink", http.MethodPut, "/v1/urls/{code}", "Make a link with this alias, or replace its settings", writers}, s.putLink, writes)
	s.alsoCreated("/v1/urls/{code}")
	route(s, "Links", endpoint{"restoreLink", http.MethodPost, "/v1/urls/{code}/restore", "Undo a delete or, as an admin, a takedown", writers}, s.restoreLink, writes)
	selection := func(op *huma.Operation) { op.MaxBodyBytes = maxSelectionBody }
	route(s, "Links", endpoint{"editLinks", http.MethodPatch, "/v1/bulk/urls", "Make one edit to up to 1,000 links", writers}, s.editLinks, writes, selection)
	route(s, "Links", endpoint{"deleteLinks", http.MethodPost, "/v1/bulk/delete", "Delete up to 1,000 links", writers}, s.deleteLinks, writes, selection)
	applied := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Applied](), true, "")
	route(s, "Import and export", endpoint{"applyLinks", http.MethodPost, "/v1/apply", "Make the links match a file, in any format that an import reads", writers},
		s.applyLinks, writes, fileBody(transfer.MaxBytes+1), answers(map[string]*huma.MediaType{"application/json": {Schema: applied}}))

	route(s, "Tags", endpoint{"listTags", http.MethodGet, "/v1/tags", "List the tags in use, with their counts", everyone}, s.listTags, needs(access.LinksRead))
	route(s, "Tags", endpoint{"renameTag", http.MethodPatch, "/v1/tags/{tag}", "Rename a tag, or merge it into another", writers}, s.renameTag, writes)
	route(s, "Tags", endpoint{"removeTag", http.MethodDelete, "/v1/tags/{tag}", "Take a tag off every link", writers}, s.removeTag, writes)
}

func (s *server) mountFleet() {
	route(s, "PoPs", endpoint{"addPoP", http.MethodPost, "/v1/pops", "Make a join token for a new PoP", admins}, s.addPoP, status(http.StatusCreated))
	route(s, "PoPs", endpoint{"listPoPs", http.MethodGet, "/v1/pops", "List PoPs", watchers}, s.listPoPs)
	route(s, "PoPs", endpoint{"editPoP", http.MethodPatch, "/v1/pops/{name}", "Set a PoP's public addresses and location, or drain it", admins}, s.editPoP)
	route(s, "PoPs", endpoint{"revokePoP", http.MethodDelete, "/v1/pops/{name}", "Revoke a PoP's token, and disconnect it", admins}, s.revokePoP, status(http.StatusNoContent))
	route(s, "PoPs", endpoint{"getDiagnosis", http.MethodGet, "/v1/doctor", "Say what is left to do for a public service, with no request to anyone", admins}, s.getDiagnosis)
	route(s, "PoPs", endpoint{"probe", http.MethodPost, "/v1/doctor", "Say the same, after trying DNS and the PoPs' ports", admins}, s.probe)
	route(s, "PoPs", endpoint{"publishHotSet", http.MethodPost, "/v1/hotset/publish", "Build the hot set now", admins}, s.publishHotSet)

	route(s, "Domains", endpoint{"getDNSRecords", http.MethodGet, "/v1/domains/{domain}/records", "Get a domain's static DNS records", watchers}, s.getDNSRecords)
	route(s, "Domains", endpoint{"setDNSRecords", http.MethodPut, "/v1/domains/{domain}/records", "Replace a domain's static DNS records", admins}, s.setDNSRecords)

	route(s, "Modules", endpoint{"getModule", http.MethodGet, "/v1/module", "Say which module each PoP runs", watchers}, s.getModule)
	route(s, "Modules", endpoint{"pushModule", http.MethodPut, "/v1/module", "Try a module, and send it to PoPs", admins}, s.pushModule, fileBody(modules.MaxBytes))
	route(s, "Modules", endpoint{"rollBackModule", http.MethodPost, "/v1/module/rollback", "End the canary, or go back to the module before", admins}, s.rollBackModule)
	route(s, "Modules", endpoint{"resetModule", http.MethodDelete, "/v1/module", "Go back to the built-in module", admins}, s.resetModule)
	route(s, "Modules", endpoint{"explainLink", http.MethodGet, "/v1/urls/{code}/explain", "Say where a visit would go, and why", everyone}, s.explainLink, needs(access.LinksRead))

	route(s, "Certificates", endpoint{"listCertificates", http.MethodGet, "/v1/certificates", "List certificates, their expiry and last error", watchers}, s.listCertificates)
	route(s, "Certificates", endpoint{"renewCertificates", http.MethodPost, "/v1/certificates/renew", "Order certificates again now, with new keys", admins},
		s.renewCertificates, status(http.StatusAccepted))
}

func (s *server) mountSafety() {
	route(s, "Takedowns", endpoint{"takeDownLink", http.MethodPost, "/v1/urls/{code}/takedown", "Take a link down", admins}, s.takeDownLink)
	route(s, "Takedowns", endpoint{"takeDownAccount", http.MethodPost, "/v1/accounts/{name}/takedown", "Suspend an account, and take down all its links", admins}, s.takeDownAccount)
	route(s, "Takedowns", endpoint{"listReports", http.MethodGet, "/v1/reports", "List the links that visitors have reported, the most reported first", admins}, s.listReports)
	route(s, "Takedowns", endpoint{"dismissReports", http.MethodDelete, "/v1/reports/{code}", "Dismiss the reports on a link", admins}, s.dismissReports, status(http.StatusNoContent))
	route(s, "Takedowns", endpoint{"listReserved", http.MethodGet, "/v1/reserved", "List the aliases that are reserved since a restore", admins}, s.listReserved)
	route(s, "Takedowns", endpoint{"releaseReserved", http.MethodDelete, "/v1/reserved", "Free a reserved alias, or all of them", admins}, s.releaseReserved)

	route(s, "Blocklists", endpoint{"addBlock", http.MethodPost, "/v1/blocks", "Block or allow a host or a path", admins}, s.addBlock)
	route(s, "Blocklists", endpoint{"removeBlock", http.MethodDelete, "/v1/blocks", "Remove an entry that was added by hand", admins}, s.removeBlock)
	route(s, "Blocklists", endpoint{"listBlocks", http.MethodGet, "/v1/blocks", "List the entries that were added by hand", admins}, s.listBlocks)
	route(s, "Blocklists", endpoint{"checkBlock", http.MethodGet, "/v1/blocks/check", "Say whether a host or URL is blocked, and why", admins}, s.checkBlock)
	route(s, "Blocklists", endpoint{"listBlocklists", http.MethodGet, "/v1/blocklists", "List the named lists", admins}, s.listBlocklists)
	route(s, "Blocklists", endpoint{"uploadBlocklist", http.MethodPut, "/v1/blocklists/{name}", "Make or replace a list from a file", admins}, s.uploadBlocklist, fileBody(listformat.MaxBytes))
	route(s, "Blocklists", endpoint{"subscribeBlocklist", http.MethodPut, "/v1/blocklists/{name}/subscription", "Make or replace a list from a URL", admins}, s.subscribeBlocklist)
	route(s, "Blocklists", endpoint{"refreshBlocklist", http.MethodPost, "/v1/blocklists/{name}/refresh", "Fetch a subscribed list now", admins}, s.refreshBlocklist)
	route(s, "Blocklists", endpoint{"deleteBlocklist", http.MethodDelete, "/v1/blocklists/{name}", "Remove a list", admins}, s.deleteBlocklist)
}

func (s *server) mountAccounts() {
	route(s, "Accounts", endpoint{"getMe", http.MethodGet, "/v1/me", "Get your own account", everyone}, s.getMe, needs(access.Scopes()...))
	route(s, "Accounts", endpoint{"addAccount", http.MethodPost, "/v1/accounts", "Make an account, with no key yet", admins}, s.addAccount, status(http.StatusCreated))
	route(s, "Accounts", endpoint{"listAccounts", http.MethodGet, "/v1/accounts", "List accounts", admins}, s.listAccounts)
	route(s, "Accounts", endpoint{"editAccount", http.MethodPatch, "/v1/accounts/{name}", "Rename an account, change its role or limit, or suspend it", admins}, s.editAccount)
	route(s, "Accounts", endpoint{"withdrawInvitation", http.MethodDelete, "/v1/accounts/{name}/invitation", "Remove an account that has never been used, with its sign-in link", admins},
		s.withdrawInvitation, status(http.StatusNoContent))
	route(s, "Accounts", endpoint{"addKey", http.MethodPost, "/v1/accounts/{name}/keys", "Make an API key", writers}, s.addKey, status(http.StatusCreated))
	route(s, "Accounts", endpoint{"listKeys", http.MethodGet, "/v1/accounts/{name}/keys", "List API keys", writers}, s.listKeys)
	route(s, "Accounts", endpoint{"revokeKey", http.MethodDelete, "/v1/accounts/{name}/keys/{id}", "Revoke an API key, and all that it made", writers}, s.revokeKey, status(http.StatusNoContent))
	route(s, "Accounts", endpoint{
		"addLoginLink", http.MethodPost, "/v1/accounts/{name}/login-link", "Make a one-time link to the dashboard: your own, or as an admin anyone's", everyone,
	}, s.addLoginLink, status(http.StatusCreated))
	route(s, "Accounts", endpoint{"listAudit", http.MethodGet, "/v1/audit", "List who changed what, newest first", admins}, s.listAudit)
}

package settings_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
)

const domainsPath, goPath = "/settings/domains", "/settings/domains/go.example"

func TestADomainIsAddedEditedAndRemovedWithReceipts(t *testing.T) {
	s := start(t)
	s.Join("lis")
	page := s.admin.Post(domainsPath, form("name", " Go.Example ")).Follow().Want(http.StatusOK, "Added go.example.", "Confirmed by 0 of 1").Lacks("Certificate")
	s.Fleet.TakeStatus("lis", s.Synced())
	s.admin.Get(s.Path(page, "/fleet/receipts/")).Want(http.StatusOK, "Confirmed by every PoP")

	s.admin.Post(goPath, form("root", "https://example.com/home", "notFound", "https://example.com/lost")).Follow().Want(http.StatusOK, "example.com/home", "example.com/lost", "Confirmed by 0 of 1")
	s.admin.Post(goPath, form("root", "", "notFound", "https://example.com/lost")).Follow()
	s.admin.Get(goPath).Want(http.StatusOK, `value="https://example.com/lost"`).Lacks("example.com/home")

	s.admin.Post(goPath+"/remove", nil).Follow().Want(http.StatusOK, "Removed go.example.")
	s.WantAudited("domain.remove", "go.example")
	s.admin.Get(goPath).Want(http.StatusNotFound)
	s.admin.Post(goPath, form("root", "")).Want(http.StatusNotFound)
}

func TestAnAliasIsAddedAndMustBeRemovedBeforeItsDomain(t *testing.T) {
	s := start(t)
	s.admin.Post(domainsPath, form("name", "go.example")).Follow().Want(http.StatusOK, "Those of go.example")
	s.admin.Post(domainsPath, form("name", "g.example", "aliasOf", "go.example")).Follow().
		Want(http.StatusOK, "Added g.example, as an alias of go.example.", "Alias of go.example").Lacks("Those of g.example")
	s.admin.Get(domainsPath+"/g.example").Want(http.StatusOK, "It answers the links of go.example")
	s.admin.Post(goPath+"/remove", nil).Want(http.StatusUnprocessableEntity, "still has aliases")
	s.admin.Post(domainsPath+"/g.example/remove", nil).Follow().Want(http.StatusOK, "Removed g.example.")
	s.admin.Post(goPath+"/remove", nil).Follow().Want(http.StatusOK, "Removed go.example.")
}

func TestABadDomainOrRedirectIsRefusedBesideItsField(t *testing.T) {
	s := start(t)
	const path = domainsPath + "/sho.example"
	s.admin.Post(domainsPath, form("name", "sho.example")).Want(http.StatusConflict, errorAt("name"), `value="sho.example"`)
	s.admin.Post(domainsPath, form("name", markup)).Want(http.StatusUnprocessableEntity, errorAt("name"), escaped).Lacks(markup)
	s.admin.Post(path, form("root", markup, "notFound", "https://example.com/lost")).
		Want(http.StatusUnprocessableEntity, errorAt("root"), escaped, `value="https://example.com/lost"`).Lacks(markup, errorAt("notFound"))
	s.admin.Post(path, form("root", "https://example.com/home", "notFound", "https://sho.example/loop")).
		Want(http.StatusUnprocessableEntity, errorAt("notFound"), `value="https://example.com/home"`).Lacks(errorAt("root"))
	s.admin.Get(path).Want(http.StatusOK).Lacks("example.com/home", "/remove")
}

func TestADomainWithLinksStaysAndSaysWhy(t *testing.T) {
	s := start(t)
	s.admin.Post(domainsPath, form("name", "go.example")).Follow()
	s.shorten("go.example")
	s.admin.Post(goPath+"/remove", nil).Want(http.StatusUnprocessableEntity, "still has links", "Redirects")
}

func TestEachDomainShowsTheCertificateThatCoversIt(t *testing.T) {
	s := start(t)
	s.admin.Post(domainsPath, form("name", "go.example")).Follow()
	s.admin.Post(domainsPath, form("name", "a.wild.example")).Follow()
	s.authority.known = []certificates.Status{
		{Names: []string{"sho.example"}, Source: certificates.FromACMEOwn, State: certificates.Expired},
		{Names: []string{"go.example"}, Source: certificates.FromACME, State: certificates.Failed, LastError: markup},
		{Names: []string{"*.wild.example"}, Source: certificates.FromFile, File: "wild.pem", State: certificates.Valid, ExpiresAt: s.Now().AddDate(0, 1, 0)},
	}
	s.admin.Get(domainsPath).Want(http.StatusOK, ">Failed<", ">Valid<", ">None<").Lacks("Expired")
	s.admin.Get(domainsPath+"/a.wild.example").Want(http.StatusOK, "wild.pem", "2 Apr 2026").Lacks("/renew")
	page := s.admin.Get(goPath).Want(http.StatusOK, escaped).Lacks(markup)
	s.admin.Post(s.Path(page, goPath+"/renew"), nil).Follow().Want(http.StatusOK, "is being ordered")
	if !slices.Equal(s.authority.renewed, []string{"go.example"}) {
		t.Errorf("renewed %q", s.authority.renewed)
	}
}

func TestADomainsBrandAndStatusesAreSavedAndShownAgain(t *testing.T) {
	s := start(t)
	const path = domainsPath + "/sho.example"
	s.admin.Post(path, form("brandColor", "teal")).Want(http.StatusUnprocessableEntity, errorAt("brandColor"))
	s.admin.Post(path, form("brandName", markup, "brandColor", "0A7", "rootStatus", "on")).Follow().Want(http.StatusOK, "Saved the settings")
	s.admin.Get(path).Want(http.StatusOK, escaped, `value="#00aa77"`, `name="rootStatus" checked`).Lacks(markup, `name="notFoundStatus" checked`)
}

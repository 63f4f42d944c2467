package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/testkit"
)

func (c *cluster) defaultHost() string {
	return testkit.Get(c.api.Domains(c.t.Context()))(c.t).Domains[0].Name
}

func (c *cluster) putFile(domain, name, content string) {
	c.t.Helper()
	c.wantPending(testkit.Get(c.api.PutDomainFile(c.t.Context(), domain, name, strings.NewReader(content), patience))(c.t).Purge)
}

func TestADomainsFilesAreServedByAPoPThatIsCutOffAndOutlastARestore(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	c.addDomain(api.NewDomain{Name: "brand.example", DomainChanges: api.DomainChanges{NotFoundURL: new(supper)}})
	c.addDomain(api.NewDomain{Name: "b.example", AliasOf: "brand.example"})
	largest := "[" + strings.Repeat(" ", domains.MaxFile-len("[]")) + "]"
	files := []struct{ name, path, mediaType, content string }{
		{"apple-app-site-association", ".well-known/apple-app-site-association", "application/json", `{"applinks": {}}`},
		{"assetlinks.json", ".well-known/assetlinks.json", "application/json", largest},
		{"security.txt", ".well-known/security.txt", "text/plain; charset=utf-8", "Contact: mailto:security@example.com"},
		{"robots.txt", "robots.txt", "text/plain; charset=utf-8", "Disallow: /"},
		{"favicon.ico", "favicon.ico", "image/x-icon", "<html><script>alert(1)</script>"},
		{"logo", "-/logo", "image/svg+xml", `<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`},
	}
	for _, file := range files {
		c.putFile("brand.example", file.name, file.content)
	}
	c.putFile("b.example", "security.txt", "The alias's own")
	c.putFile(c.defaultHost(), "security.txt", "The default's")
	for name, content := range map[string]string{"assetlinks.json": "{", "logo": "<html><svg>", "robots.txt": "\xff", "index.html": "x", "security.txt": ""} {
		_, err := c.api.PutDomainFile(t.Context(), "brand.example", name, strings.NewReader(content), 0)
		wantProblem(t, err, problem.InvalidRequest)
	}
	_, err := c.api.PutDomainFile(t.Context(), "brand.example", "assetlinks.json", strings.NewReader(largest+" "), 0)
	wantProblem(t, err, problem.TooLarge)

	c.restoreBackup(c.saveBackup())
	nrt := c.join("nrt")
	await(t, "the files", func() bool { return nrt.visitOn("b.example", "-/logo").status == http.StatusOK })
	await(t, "the files again", func() bool { return lis.visitOn("b.example", "-/logo").status == http.StatusOK })
	lis.cutOff()
	lis.restart()
	for _, p := range []*pop{lis, nrt} {
		for _, file := range files {
			got := p.visitOn("WWW.brand.example", file.path).wantStatus(http.StatusOK).wantBody(file.content).
				wantHeader("Content-Type", file.mediaType).wantHeader("X-Content-Type-Options", "nosniff")
			if !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "sandbox;") {
				t.Errorf("%s could run a script", file.name)
			}
		}
		p.visitOn("b.example", "robots.txt").wantBody("Disallow")
		p.visitOn("www.b.example", ".well-known/security.txt").wantBody("The alias's own")
		p.visit(".well-known/security.txt").wantBody("The default's")
		p.visit("robots.txt").wantBody("Allow: /")
		p.wantStatus("favicon.ico", http.StatusNotFound)
	}

	testkit.Get(c.api.RemoveDomain(t.Context(), "b.example", 0))(t)
	testkit.Equal(t, len(testkit.Get(c.api.AddDomain(t.Context(), api.NewDomain{Name: "b.example"}, 0))(t).Files), 0)
	testkit.Get(c.api.RemoveDomainFile(t.Context(), "brand.example", "favicon.ico", 0))(t)
	await(t, "the removal", func() bool { return nrt.visitOn("brand.example", "favicon.ico").status == http.StatusNotFound })
}

func TestADomainHasItsBrandOnEveryPageAndCarriesUnknownPaths(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	c.addDomain(api.NewDomain{Name: "brand.example", DomainChanges: api.DomainChanges{
		RootURL: new(lunch), RootStatus: new(http.StatusMovedPermanently), NotFoundURL: new(supper + "/{path}?from={1}"),
		BrandName: new("Acme <b>"), BrandColor: new("FC0"),
	}})
	c.addDomain(api.NewDomain{Name: "b.example", AliasOf: "brand.example"})
	c.putFile("brand.example", "logo", "GIF89a")
	c.create(api.NewLink{Destination: lunch, CustomAlias: "open", Domain: "brand.example"})
	c.create(api.NewLink{Destination: secret, CustomAlias: "locked", Domain: "brand.example", Patch: link.Patch{Password: new(password)}})
	for _, path := range []string{"open+", "locked", "-/report", "favicon.ico"} {
		lis.visitOn("b.example", path).wantBody("Acme &lt;b&gt;", "background:#ffcc00;color:#000", `src="/-/logo"`).wantNotInBody("<b>")
		lis.visit(path).wantNotInBody("Acme").wantNotInBody("/-/logo")
	}

	lis.visitOn("b.example", "").wantStatus(http.StatusMovedPermanently).wantHeader("Location", lunch).wantHeader("Cache-Control", "no-store")
	lis.visitOn("b.example", "a&b/c+").wantRedirect(supper + "/a&b/c+?from=a%26b")
	lis.visitOn("b.example", "a/%2e%2e/%2e%2e/c").wantStatus(http.StatusNotFound)
	for _, changes := range []api.DomainChanges{{BrandColor: new("red;}")}, {BrandName: new("a\nb")}, {RootStatus: new(http.StatusSeeOther)}} {
		_, err := c.api.EditDomain(t.Context(), "brand.example", changes, 0)
		wantProblem(t, err, problem.InvalidRequest)
	}
	_, err := c.api.EditDomain(t.Context(), "brand.example", api.DomainChanges{NotFoundURL: new("https://{1}.example/")}, 0)
	wantProblem(t, err, problem.InvalidDestination)
}

func TestADomainsStatusesAndBrandAreExportedAndAudited(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	permanent := new(http.StatusMovedPermanently)
	c.addDomain(api.NewDomain{Name: "brand.example", DomainChanges: api.DomainChanges{
		RootURL: new(lunch), RootStatus: permanent, NotFoundURL: new(supper + "/{path}"), NotFoundStatus: permanent, BrandName: new("Acme"), BrandColor: new("#ffcc00"),
	}})
	c.putFile("brand.example", "robots.txt", "Disallow: /")
	audit := testkit.Get(c.api.Audit(t.Context(), api.AuditQuery{Paging: api.Paging{Limit: 2}}))(t).Entries
	testkit.Equal(t, audit[0].Action, "domain.file.put")
	if added := string(audit[1].After); !strings.Contains(added, `"rootStatus":301`) || !strings.Contains(added, `"brandName":"Acme"`) {
		t.Errorf("the audit log has the domain as %s", added)
	}

	c.create(api.NewLink{Destination: lunch, Domain: "brand.example"})
	var file strings.Builder
	testkit.OK(t, c.api.Export(t.Context(), formats.JSONLines, &file))
	other := startCluster(t)
	other.addDomain(api.NewDomain{Name: "brand.example", DomainChanges: api.DomainChanges{RootURL: new(dinner)}})
	other.moveIn(file.String(), api.ImportSettings{}, 0)
	got := testkit.Get(other.api.Domains(t.Context()))(t).Domains[1]
	testkit.Equal(t, got, api.Domain{
		Name: "brand.example", BaseURL: got.BaseURL, CreatedAt: got.CreatedAt,
		RootURL: dinner, NotFoundURL: supper + "/{path}", NotFoundStatus: *permanent, BrandName: "Acme", BrandColor: "#ffcc00",
	})
}

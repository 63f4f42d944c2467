package e2e

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/sandbox/sandboxtest"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const tracker = "https://t.example/browse/PROJ-"

func template(alias, destination string) api.NewLink {
	return api.NewLink{CustomAlias: alias, Destination: destination, Patch: link.Patch{Template: new(true)}}
}

func (c *cluster) wantNoLink(l api.NewLink, kind problem.Kind) {
	c.t.Helper()
	_, err := c.api.Create(c.t.Context(), l)
	wantProblem(c.t, err, kind)
}

func TestATemplateIsFilledAtEveryPoPAndKeepsEveryGuard(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis := c.pop("lis")
	bug := template("bug", tracker+"{1}")
	bug.Rules = &[]rules.Rule{{When: rules.When{Query: map[string]string{"all": "*"}}, LongURL: "https://t.example/{path}"}}
	c.create(bug)
	lis.wantRedirect("bug/123", tracker+"123")
	lis.wantRedirect("Bug/a%2Fb", tracker+"a%2Fb")
	lis.wantRedirect("bug", tracker)
	lis.wantRedirect("bug/a/C++?all", "https://t.example/a/C++")
	lis.wantStatus("bug/%2e%2e/x?all", http.StatusNotFound)
	lis.wantRedirect(c.shorten(tracker+"{1}"), tracker+"{1}")
	testkit.Equal(t, testkit.Get(c.api.Explain(t.Context(), "bug", api.Scenario{Path: "7"}))(t).Location, tracker+"7")
	c.wantNoLink(template("host", "https://{1}.example/"), problem.InvalidDestination)
	c.wantNoLink(template("host", "https://t.example{path}"), problem.InvalidDestination)
	c.wantNoLink(api.NewLink{CustomAlias: "bug/new", Destination: lunch}, problem.AliasTaken)

	t.Log("a password, and a fallback")
	locked := template("locked", secret+"/{1}")
	locked.Password = new(password)
	c.create(locked)
	lis.visit("locked/2").wantSecretKept(http.StatusOK)
	lis.post("locked/2", previewBot, password).wantAdmitted(secret + "/2")
	brief := template("brief", lunch)
	brief.ExpiresAt = new(time.Now().Add(300 * time.Millisecond))
	brief.Fallback = new(dinner + "/{1}")
	c.create(brief)
	await(t, "the fallback", func() bool { return lis.visit("brief/3").header.Get("Location") == dinner+"/3" })

	t.Log("a blocked path, with the built-in module and with uploads")
	c.addBlock(api.NewBlock{Entry: tracker + "666"})
	lis.wantGone("bug/666")
	c.push(dinner, sandboxtest.None, "")
	lis.wantGone("bug/666")
	lis.wantRedirect("bug/1", dinner)
	released := testkit.Must(filepath.Glob("process/testdata/releases/*/module.wasm"))[0]
	module := testkit.Must(os.ReadFile(released))
	c.wantPending(testkit.Get(c.api.PushModule(t.Context(), bytes.NewReader(module), "", patience))(t).Purge)
	explained := testkit.Get(c.api.Explain(t.Context(), "bug", api.Scenario{Path: "5", Query: "q"}))(t).Location
	for _, got := range []string{lis.visit("bug/5?q").header.Get("Location"), explained} {
		if !strings.HasPrefix(got, tracker+"5#q;;") { // the module adds what it was told, as a fragment
			t.Errorf("a module of the first release leads to %q", got)
		}
	}
	testkit.Get(c.api.ResetModule(t.Context(), patience))(t)

	t.Log("from the snapshot, cut off and restarted")
	c.publish()
	lis.cutOff()
	lis.restart()
	lis.wantRedirect("bug/9", tracker+"9").wantHit()
}

func TestWhatAnOlderPoPCannotServeIsRefusedInItsName(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.create(template("bug", tracker+"{1}"))
	old := c.connectAs(c.invite("old"))
	old.report(c, wire.Status{Folder: "one"})
	await(t, "the PoP's report", func() bool { return c.view("old").Connected })

	_, err := c.api.Create(t.Context(), template("docs", tracker+"{1}"))
	wantProblem(t, err, problem.OutdatedPoP)
	if !strings.HasSuffix(err.Error(), ": old") {
		t.Errorf("the refusal is %q, want the PoP's name in it", err)
	}
	_, err = c.api.Edit(t.Context(), "bug", link.Patch{CardTitle: new("Bugs")}, 0)
	wantProblem(t, err, problem.OutdatedPoP)
	_, err = c.api.PutDomainFile(t.Context(), c.defaultHost(), "robots.txt", strings.NewReader("#"), 0)
	wantProblem(t, err, problem.OutdatedPoP)
	_, err = c.api.EditDomain(t.Context(), c.defaultHost(), api.DomainChanges{NotFoundURL: new(lunch + "/{path}")}, 0)
	wantProblem(t, err, problem.OutdatedPoP)
	testkit.Get(c.api.Edit(t.Context(), "bug", link.Patch{Destination: new(lunch + "/{1}")}, 0))(t)

	t.Log("also while it is away, after a restart")
	c.restartControl()
	c.wantNoLink(template("docs", tracker+"{1}"), problem.OutdatedPoP)
	testkit.Equal(t, c.view("old").Outdated, true)

	testkit.OK(t, c.api.RevokePoP(t.Context(), "old"))
	c.create(template("docs", tracker+"{1}"))
}

package process

import (
	"net/http"
	"testing"

	"github.com/edgehop/edgehop/control/e2e/processtest"
)

func TestReleasedPoPNeverServesATemplateOrAnAppLinkWronglyAfterADowngrade(t *testing.T) {
	t.Parallel()
	released := processtest.BuildRelease(t)
	c := startControl(t, "--allow-schemes", "myapp")
	lis := c.startPoP("lis")
	c.awaitConnected("lis")
	c.cli("shorten", "https://t.example/{1}", "--alias", "bug", "--template").succeed(t)
	c.cli("shorten", "myapp://open", "--alias", "app").succeed(t)
	c.cli("shorten", lunch, "--alias", "card", "--card-title", "Lunch").succeed(t)
	wantContains(t, c.cli("hotset", "publish", "--wait", "1m").succeed(t), "Confirmed by lis.")
	c.cli("shorten", "https://t.example/{1}", "--alias", "once", "--template", "--max-visits", "1").succeed(t)
	wantContains(t, c.cli("domain", "add", "go.example.org", "--not-found", "https://t.example/{path}", "--wait", "1m").succeed(t), "Confirmed by lis.")
	current := lis.run.path

	lis.stop()
	lis.run.path = released.Path("edgehop-edge")
	lis.start()
	c.awaitConnected("lis")
	for _, path := range []string{"bug", "bug/1", "Bug/1", "bug+", "app", "once/1"} {
		lis.wantStatus(path, http.StatusServiceUnavailable)
	}
	lis.wantRedirect("card", lunch)
	lis.with(http.Header{"Host": {"go.example.org"}}).wantStatus("unknown", http.StatusNotFound)
	c.cli("shorten", "myapp://other").wantFailure(t, "upgraded or revoked: lis")
	wantContains(t, c.cli("pop", "list").succeed(t), "lis runs an earlier release")
	wantContains(t, c.cli("link", "edit", "bug", "--to", "https://t.example/new/{1}", "--wait", "1m").succeed(t), "Confirmed by lis.")
	wantContains(t, c.cli("link", "delete", "app", "--wait", "1m").succeed(t), "Confirmed by lis.")
	lis.wantStatus("app", http.StatusGone)

	lis.stop()
	c.cli("shorten", "myapp://other").wantFailure(t, "upgraded or revoked: lis")
	lis.run.path = current
	lis.start()
	c.awaitConnected("lis")
	lis.wantRedirect("bug/1", "https://t.example/new/1")
	lis.wantContinue("once/1", "https://t.example/1")
	c.cli("shorten", "myapp://other").succeed(t)
}

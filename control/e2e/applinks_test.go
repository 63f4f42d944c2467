package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/sandbox/sandboxtest"
	"github.com/edgehop/edgehop/shared/scheme"
)

func TestAppLinksRedirectWhileTheirSchemeIsAllowed(t *testing.T) {
	t.Parallel()
	c := startClusterWith(t, func(c *control.Config) { c.Schemes = scheme.Set{"mailto", "myapp", "tel"} }, "lis")
	lis := c.pop("lis")
	call := rules.Rule{When: rules.When{Query: map[string]string{"call": "*"}}, LongURL: "tel:+351123"}
	app := c.shortenWith("myapp://open", link.Patch{ForwardPath: new(true), Rules: &[]rules.Rule{call}})
	mail := c.shortenHeld("mailto:ana@example.com")
	lis.wantRedirect(app+"/item/7", "myapp://open/item/7").wantHit()
	lis.wantRedirect(app+"/7?call", "tel:+351123")
	lis.wantStatus(mail+"+", http.StatusOK).wantBody("opens an app", `href="mailto:ana@example.com"`)
	c.wantNoLink(api.NewLink{Destination: "sms:123"}, problem.InvalidDestination)
	c.wantNoLink(api.NewLink{Destination: " JavaScript:alert(1)"}, problem.InvalidDestination)

	t.Log("a blocked site is not reached through an app")
	through := c.shortenHeld("myapp://" + strings.ToUpper(phishHost) + "/x")
	c.addBlock(api.NewBlock{Entry: phishHost})
	lis.wantGone(through)
	c.wantNoLink(api.NewLink{Destination: "myapp:" + phish}, problem.UnsafeDestination)

	t.Log("an uploaded module may give an allowed scheme, and no forbidden one")
	plain := c.shortenHeld(lunch)
	c.push("myapp://module", sandboxtest.JavaScript, "")
	lis.wantRedirect(plain, "myapp://module")
	lis.wantRedirect(plain+"?f", lunch)
	c.rollBack()

	t.Log("a scheme that is allowed no longer")
	c.config.Schemes = scheme.Set{"myapp"}
	c.restartControl()
	await(t, "the link to end", func() bool { return lis.visit(mail).status == http.StatusGone })
	lis.cutOff()
	lis.restart()
	lis.wantRedirect(app, "myapp://open")
	lis.wantUnavailable(mail)
}

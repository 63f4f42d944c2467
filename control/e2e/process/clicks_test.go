package process

import (
	"net/http"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/listing"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/testkit"
)

const lunch = "https://example.com/lunch"

func (c *controlPlane) clicks(code string) uint64 {
	c.t.Helper()
	return *c.link(code).TotalClicks
}

// wantClicks checks a link's final count. Clicks travel in order, so that is
// known once a later click at the same PoP, on another link, has been counted.
func (c *controlPlane) wantClicks(at site, code string, want uint64) {
	c.t.Helper()
	marker := c.shorten("https://example.com/marker")
	await(c.t, "the PoP to connect", func() bool { return at.get(marker).status == http.StatusFound })
	await(c.t, "the clicks to be counted", func() bool { return c.clicks(marker) > 0 })
	if got := c.clicks(code); got != want {
		c.t.Fatalf("%s has %d clicks, want %d", code, got, want)
	}
}

func TestClicksAreExactAfterKillingTheControlPlaneUnderTraffic(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	lis, code := c.startPoP("lis"), c.shorten(lunch)
	c.publish()
	metrics := c.dashboard().with(withKey(c.api.Key))
	var visits uint64
	visit := func() {
		for range 5 {
			lis.wantRedirect(code, lunch)
			visits++
		}
	}

	for range 3 {
		await(t, "a batch to arrive", func() bool {
			visit()
			return !strings.Contains(metrics.get("metrics").body, "\nedgehop_clicks_received_total 0\n")
		})
		c.kill()
		await(t, "a batch to wait in the spool", func() bool {
			visit()
			return !strings.Contains(lis.admin.get("metrics").body, "\nedgehop_pop_clicks_spooled 0\n")
		})
		c.start()
	}
	c.wantClicks(lis.site, code, visits)
}

func TestStoppingServeLosesNoClickOfItsBuiltInPoP(t *testing.T) {
	t.Parallel()
	local := newSite(t)
	c := startControl(t, "--edge-listen", local.address)
	code := c.shorten(lunch)
	await(t, "the built-in PoP to connect", func() bool { return local.get(code).status == http.StatusFound })
	for range 9 {
		local.wantRedirect(code, lunch)
	}
	c.stop()
	local.client.CloseIdleConnections()
	c.start()

	c.wantClicks(local, code, 10)
}

func TestStatsChartsALinkAndAllLinks(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	lis, code := c.startPoP("lis"), c.shorten(lunch)
	wantContains(t, c.cli("stats").succeed(t), "No clicks")
	for range 3 {
		lis.wantRedirect(code, lunch)
	}
	c.wantClicks(lis.site, code, 3)

	wantContains(t, c.cli("stats").succeed(t), "All links", "4 by people", code, lunch)
	wantContains(t, c.cli("stats", baseURL+"/"+code).succeed(t), lunch, "3 by people, 0 by bots", "UTC", "█", "(direct)", "Firefox", "100%")
	wantContains(t, c.cli("stats", code, "--hourly", "--tz", "Asia/Kolkata").succeed(t), "Asia/Kolkata", ":00 ", "█")
	wantContains(t, c.cli("stats", code).with("TZ=Asia/Tokyo").succeed(t), "Asia/Tokyo")
	wantContains(t, c.cli("stats", code, "--to", "2020-01-01").succeed(t), "No clicks")
	if report := decodeOutput[api.LinkAnalytics](t, c.cli("stats", code, "--hourly", "--json")); report.TotalClicks != 3 || len(report.ClicksByHour) == 0 {
		t.Errorf("stats printed %+v", report)
	}
}

func TestClicksAreFilteredFollowedAndPostedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	receiver := webhookstest.New(t)
	c := startControl(t)
	lis := c.startPoP("lis")
	receiver.Trust(soleWord(t, c.cli("webhook", "add", receiver.URL, "--events", "link.clicked").succeed(t)))
	c.cli("shorten", lunch, "--alias", "sale", "--tag", "spring", "--tag", "mail,web").succeed(t)
	following := c.cli("clicks", "--follow", "--from", "1h", "--utm-source", "mail").start(t)
	lis.wantRedirect("sale", lunch)
	lis.wantRedirect("sale?utm_source=mail&utm_campaign=first", lunch)
	following.awaitPrinted("utm mail/first")
	c.stop()
	c.start()
	lis.wantRedirect("sale?utm_source=mail&utm_campaign=second", lunch)
	following.awaitPrinted("utm mail/second")
	following.stop()
	testkit.Equal(t, strings.Count(following.stdout.String(), baseURL+"/sale"), 2)

	wantContains(t, c.cli("stats", "--tag", "spring", "--utm-source", "mail").succeed(t), "Only tag spring; utmSource mail", "2 by people", "Unique visitors", "second")
	wantContains(t, c.cli("stats", "sale", "--utm-source", "(none)", "--csv").succeed(t), "\nutmSource,(none),1,,\n")
	c.cli("stats", "--device", "phone").wantFailure(t, "mobile")
	testkit.Equal(t, decodeOutput[listing.Click](t, c.cli("clicks", "--json", "--limit", "1")).ShortCode, "sale")
	await(t, "the webhook to have every click", func() bool {
		return decodeOutput[api.WebhookList](t, c.cli("webhook", "list", "--json")).Webhooks[0].Clicks.Delivered == 3
	})
	wantContains(t, receiver.Seen()[len(receiver.Seen())-1].Body, `"type":"link.clicked"`, `"utmCampaign":"second"`)
	wantContains(t, c.cli("webhook", "list").succeed(t), "link.clicked", "ok")
}

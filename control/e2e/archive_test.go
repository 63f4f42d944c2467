package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/parquet-go/parquet-go"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/edge"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestTheArchiveHoldsEachClickOnceAcrossRestarts(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	lis, code := c.pop("lis"), c.alias("promo", lunch)
	lis.clickWith("Promo", "Referer", "https://news.example/item")
	c.awaitCounted()
	c.restartControl()
	lis.request(http.MethodHead, code, nil).wantRedirect(lunch)
	c.awaitCounted()
	c.stopControl()

	var got []table.Row
	for _, file := range filesMatching(t, c.control.dir, "archive/date=*/hour=*/*.parquet") {
		rows, err := parquet.ReadFile[table.Row](file)
		testkit.OK(t, err)
		for _, row := range rows {
			if row.Code == code {
				got = append(got, row)
			}
		}
	}
	want := []table.Row{
		{Code: code, PoP: "lis", Referrer: "news.example", Device: "desktop", OS: "Linux", Browser: "Firefox", Trigger: "link"},
		{Code: code, PoP: "lis", Bot: true, Trigger: "link"},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(table.Row{}, "Time", "LinkID", "Visitor", "Delay")); diff != "" {
		t.Error(diff)
	}
}

func TestAVisitorsAddressIsWrittenNowhere(t *testing.T) {
	t.Parallel()
	address := netip.MustParseAddr("2001:db8:1234:5678:9abc:def0:1357:2468")
	c := startCluster(t)
	lis := c.joinWith("lis", edge.Flags{TrustedProxies: proxies(), RedirectRate: 1000})
	code := c.shortenHeld(lunch)
	lis.clickWith(code, forwardedFor, address.String())
	c.wantClicks(code, 1, 0)
	c.stopControl()
	lis.clickWith(code, forwardedFor, address.String()) // this one stays in the spool
	lis.stop()

	for _, n := range []*node{c.control, lis.node} {
		if n.log.contains(address.String()) {
			t.Errorf("%s logged the address", n.name)
		}
		folder := os.DirFS(n.dir)
		testkit.OK(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(folder, path)
			if bytes.Contains(data, []byte(address.String())) || bytes.Contains(data, address.AsSlice()) {
				t.Errorf("%s has the address in %s", n.name, path)
			}
			return err
		}))
	}
}

package e2e

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestASharedReportEndsWithItsKeyAndARestoreDoesNotBringItBack(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx := t.Context()
	leaked := testkit.Get(c.api.AddKey(ctx, "admin", "leaked"))(t)
	everything := api.NewSharedReport{SharedQuery: api.SharedQuery{Name: "Everything"}}
	kept := testkit.Get(c.api.Share(ctx, everything))(t)
	revoked := testkit.Get(c.api.Share(ctx, everything))(t)
	stolen := testkit.Get(c.as(leaked.Key).Share(ctx, everything))(t)
	want := func(status int, shares ...*api.SharedReport) {
		t.Helper()
		for _, share := range shares {
			path := testkit.Get(url.Parse(share.URL))(t).Path
			testkit.Get(fetch(t, http.MethodGet, c.api.URL+path, nil, ""))(t).wantStatus(status)
		}
	}
	want(http.StatusOK, kept, revoked, stolen)
	file := c.saveBackup()

	testkit.OK(t, c.api.RevokeShare(ctx, revoked.ID), c.api.RevokeKey(ctx, "admin", leaked.ID, false))
	want(http.StatusNotFound, revoked, stolen)
	c.takeDown(c.shorten(lunch), api.Grounds{Reason: "Its receipt covers the ledger so far"})

	c.restoreBackup(file)
	testkit.Equal(t, len(testkit.Get(c.api.Shares(ctx))(t).Shares), 1)
	want(http.StatusOK, kept)
	want(http.StatusNotFound, revoked, stolen)
}

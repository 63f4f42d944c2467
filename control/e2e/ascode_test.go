package e2e

import (
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/testkit"
)

// applySite applies rows of an alias and a destination as the set "site", and prunes it.
func (c *cluster) applySite(rows ...string) *api.Applied {
	c.t.Helper()
	file := strings.NewReader("alias,url\n" + strings.Join(rows, "\n"))
	return testkit.Get(c.api.Apply(c.t.Context(), file, api.ApplySettings{Name: "site", Prune: true}, patience))(c.t)
}

func TestEachChangeToManyLinksHasOneReceiptThatCoversThemAll(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx, lis := t.Context(), c.pop("lis")
	c.applySite("menu,"+lunch, "sale,"+lunch, "jobs,"+lunch)

	applied := c.applySite("menu,"+dinner, "jobs,"+lunch)
	testkit.Equal(t, applied.Purge.Confirmed, []string{"lis"})
	lis.wantRedirect("menu", dinner)
	lis.wantGone("sale")

	both := api.Selection{URLs: []api.Selected{{ShortCode: "menu"}, {ShortCode: "jobs"}}}
	edit := api.BulkEdit{Selection: both, Changes: api.LinkChanges{Destination: new(dinner)}, AddTags: []string{"old"}}
	c.wantPending(testkit.Get(c.api.EditAll(ctx, edit, patience))(t).Purge)
	lis.wantRedirect("jobs", dinner)
	testkit.Equal(t, testkit.Get(c.api.RenameTag(ctx, "old", "new", "", patience))(t).Links, 2)
	testkit.Equal(t, testkit.Get(c.api.Tags(ctx, api.TagQuery{}))(t).Counts, []api.TagCount{{Name: "new", Links: 2}})

	lis.cutOff()
	c.wantPending(testkit.Get(c.api.DeleteAll(ctx, both, 0))(t).Purge, "lis")
	// A run that changes nothing must not vouch for a PoP that lacks an earlier change.
	for range 2 {
		file := strings.NewReader("alias,url\nmenu," + lunch)
		c.wantPending(*testkit.Get(c.api.Apply(ctx, file, api.ApplySettings{Name: "site"}, 0))(t).Purge, "lis")
	}
}

func TestWebhooksAndBackupsHaveWhatProgramsKeepAndPoPsDoNot(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx, lis := t.Context(), c.pop("lis")
	receiver := webhookstest.New(t)
	receiver.Trust(testkit.Get(c.api.AddWebhook(ctx, api.NewWebhook{URL: receiver.URL}))(t).Secret)
	const id, metadata = "confidential-17", link.Metadata(`{"customer":"confidential"}`)
	wanted := api.NewLink{Destination: lunch, CustomAlias: "order", Patch: link.Patch{ExternalID: new(id), Metadata: new(metadata)}}
	c.create(wanted)
	await(t, "a delivery", func() bool { return len(receiver.Seen()) > 0 })
	testkit.Equal(t, receiver.Seen()[0].Data.ExternalID, id)
	testkit.Equal(t, receiver.Seen()[0].Data.Metadata, metadata)

	c.delete("order")
	lis.wantGone("order")
	wanted.Destination = dinner
	c.create(wanted)
	c.awaitSynced()
	lis.wantRedirect("order", dinner)
	c.applySite("sale," + lunch)
	c.publish()
	lis.stop()
	testkit.Alike(t, lis.filesWith("confidential"), nil)
	if len(lis.filesWith("dinner")) == 0 {
		t.Error("the PoP's files do not show even a destination, so they prove nothing")
	}

	lis.start()
	c.restoreBackup(c.saveBackup())
	found := testkit.Get(c.api.Links(ctx, api.LinkQuery{Paging: api.Paging{Limit: 9}, LinkFilter: api.LinkFilter{ExternalID: id}}))(t).URLs
	testkit.Equal(t, len(found), 1)
	testkit.Equal(t, found[0].Metadata, metadata)
	testkit.Equal(t, c.applySite("jobs,"+lunch).Deleted, 1)
}

func TestARestoreLetsNoOwnerUndoATakedown(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx := t.Context()
	ana := c.member("ana")
	for _, code := range []string{"honest", "fraud"} {
		ana.alias(code, lunch)
		ana.delete(code)
	}
	file := c.saveBackup()
	for _, code := range []string{"fraud", "later"} {
		ana.alias(code, dinner)
		c.takeDown(code, api.Grounds{Reason: "Fraud"})
	}

	c.restoreBackup(file)

	ana = &cluster{t: t, api: c.as(ana.api.Key)}
	_, err := ana.api.Restore(ctx, "fraud", 0)
	wantProblem(t, err, problem.Forbidden)
	for _, code := range []string{"fraud", "later"} {
		_, err = ana.api.Put(ctx, code, api.WholeLink{NewLink: api.NewLink{Destination: dinner}}, 0)
		wantProblem(t, err, problem.AliasTaken)
		testkit.Equal(t, ana.applySite(code+","+dinner).Refused, 1)
	}
	testkit.Get(ana.api.Restore(ctx, "honest", patience))(t)
	c.awaitSynced()
	c.pop("lis").wantRedirect("honest", lunch)
	c.pop("lis").wantGone("fraud")
}

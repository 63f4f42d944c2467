package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/yourls"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestARestoreReopensNothingOfTeamsAndKeys(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx := t.Context()
	ann, bob, ed := c.member("ann"), c.member("bob"), c.member("ed")
	testkit.Get(c.api.EditAccount(ctx, "ed", api.AccountSettings{Role: new("editor")}))(t)
	testkit.Get(c.api.AddAccount(ctx, api.NewAccount{Name: "typo@example.com"}))(t)
	testkit.Get(c.api.AddTeam(ctx, api.NewTeam{Name: "sales", Groups: []string{"EU", "US"}}))(t)
	testkit.OK(t, c.api.AddMember(ctx, "sales", "ann"), c.api.AddMember(ctx, "sales", "bob"))
	testkit.Get(c.api.AddDomain(ctx, api.NewDomain{Name: "legal.example"}, 0))(t)
	sender := testkit.Get(c.api.AddLimitedKey(ctx, "admin", api.NewKey{Name: "sender", Scopes: []store.Scope{access.LinksCreate}}))(t)
	plan := ann.create(api.NewLink{Destination: lunch, Patch: link.Patch{Owner: new("sales")}})
	file := c.saveBackup()

	testkit.Get(c.api.EditAccount(ctx, "ann", api.AccountSettings{Name: new("anna")}))(t)
	testkit.Get(c.api.EditTeam(ctx, "sales", api.TeamChanges{Name: new("revenue"), Groups: &[]string{"EU"}}))(t)
	testkit.OK(t, c.api.RemoveMember(ctx, "revenue", "anna"), c.api.WithdrawInvitation(ctx, "typo@example.com"))
	testkit.OK(t, c.api.RemoveMember(ctx, "revenue", "bob"), c.api.AddMember(ctx, "revenue", "bob"))
	testkit.Get(c.api.EditAccount(ctx, "ed", api.AccountSettings{Role: new("member")}))(t)
	testkit.Get(c.api.AddTeam(ctx, api.NewTeam{Name: "legal"}))(t)
	testkit.Get(c.api.SetDomainTeams(ctx, "legal.example", []string{"legal"}))(t)
	c.takeDown(c.shorten(lunch), api.Grounds{Reason: "Its receipt covers the ledger so far"})

	c.restoreBackup(file)

	for _, shutOut := range []*cluster{ann, ed} {
		_, err := c.as(shutOut.api.Key).Link(ctx, plan)
		wantProblem(t, err, problem.NotFound)
	}
	testkit.Equal(t, testkit.Get(c.as(bob.api.Key).Link(ctx, plan))(t).Owner, "revenue")
	testkit.Equal(t, testkit.Get(c.api.Team(ctx, "revenue"))(t).Groups, []string{"EU"})
	var names []string
	for _, account := range testkit.Get(c.api.Accounts(ctx))(t).Accounts {
		names = append(names, account.Name)
	}
	testkit.Equal(t, names, []string{"admin", "anna", "bob", "ed"})
	_, err := c.as(bob.api.Key).Create(ctx, api.NewLink{Destination: lunch, Domain: "legal.example"})
	wantProblem(t, err, problem.Forbidden)
	_, err = c.as(sender.Key).Link(ctx, plan)
	wantProblem(t, err, problem.Forbidden)
	testkit.Get(c.as(sender.Key).Create(ctx, api.NewLink{Destination: lunch}))(t)
}

func TestScopesAndTeamsHoldBeyondTheAPI(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx := t.Context()
	mate, outsider := c.member("ann"), c.member("eve")
	testkit.Get(c.api.AddTeam(ctx, api.NewTeam{Name: "sales"}))(t)
	testkit.OK(t, c.api.AddMember(ctx, "sales", "ann"))
	plan := c.create(api.NewLink{Destination: dinner, Patch: link.Patch{Owner: new("sales")}})
	ask := func(key, action string) *answer {
		query := url.Values{"signature": {key}, "action": {action}, "format": {"json"}, "url": {lunch}, "shorturl": {plan}, "limit": {"9"}}
		return testkit.Get(fetch(t, http.MethodGet, c.api.URL+yourls.Path+"?"+query.Encode(), nil, ""))(t)
	}
	for _, action := range []string{"expand", "url-stats", "stats"} {
		ask(mate.api.Key, action).wantBody("dinner")
		ask(outsider.api.Key, action).wantNotInBody("dinner")
	}
	ask(mate.api.Key, "db-stats").wantBody(`"total_links":1,`)
	ask(outsider.api.Key, "db-stats").wantBody(`"total_links":0,`)

	for scope, open := range map[store.Scope][]string{
		access.LinksCreate: {"shorturl"}, access.LinksWrite: {"shorturl"}, access.LinksRead: {"expand"}, access.ClicksRead: {"url-stats", "stats", "db-stats"},
	} {
		key := testkit.Get(c.api.AddLimitedKey(ctx, "admin", api.NewKey{Name: "plugin", Scopes: []store.Scope{scope}}))(t).Key
		for _, action := range []string{"shorturl", "expand", "url-stats", "stats", "db-stats"} {
			want := http.StatusForbidden
			if slices.Contains(open, action) {
				want = http.StatusOK
			}
			ask(key, action).wantStatus(want)
		}
		testkit.Get(fetch(t, http.MethodGet, c.api.URL+"/metrics", http.Header{"Authorization": {"Bearer " + key}}, ""))(t).wantStatus(http.StatusForbidden)
	}
}

func TestAWebhookTellsOfAMoveWithTheOwnerOfThatTime(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "lis")
	ctx := t.Context()
	receiver := webhookstest.New(t)
	receiver.Trust(testkit.Get(c.api.AddWebhook(ctx, api.NewWebhook{URL: receiver.URL}))(t).Secret)
	code := c.member("ann").shorten(lunch)
	testkit.Get(c.api.Transfer(ctx, "ann", "admin"))(t)

	await(t, "both deliveries", func() bool { return len(receiver.Seen()) >= 2 })
	var told []string
	for _, delivery := range receiver.Seen() {
		told = append(told, delivery.Type+" "+delivery.Data.Owner)
	}
	testkit.Equal(t, told, []string{"link.created ann", "link.updated admin"})
	c.pop("lis").wantRedirect(code, lunch)
}

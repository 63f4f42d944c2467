package process

import (
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestATeamKeepsTheLinksOfSomeoneWhoLeaves(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	keyOf := func(account string, flags ...string) string {
		c.cli("account", "add", account).succeed(t)
		made := c.cli(append([]string{"key", "add", "laptop", "--account", account}, flags...)...).succeed(t)
		return "EDGEHOP_KEY=" + strings.TrimSpace(made)
	}
	ana := keyOf("ana")
	bob := keyOf("bob", "--scope", "links:read", "--expires", "90d")
	c.cli("team", "add", "marketing").succeed(t)
	wantContains(t, c.cli("team", "join", "marketing", "ana", "bob").succeed(t), "ana, bob")
	c.cli("shorten", "https://example.com/sale", "--alias", "sale", "--owner", "marketing").with(ana).succeed(t)
	c.cli("shorten", "https://example.com/own", "--alias", "own").with(ana).succeed(t)
	c.cli("link", "show", "own").with(bob).wantFailure(t, "no link")
	c.cli("link", "delete", "sale").with(bob).wantFailure(t, "needs the scope links:write")

	c.cli("shorten", "https://example.com/flyer", "--alias", "flyer", "--tag", "spring").with(ana).succeed(t)
	c.cli("link", "edit-many", "--where-tag", "spring", "--owner", "marketing").with(ana).succeed(t)
	c.cli("link", "show", "flyer").with(bob).succeed(t)

	c.cli("account", "edit", "ana", "--suspended").succeed(t)
	wantContains(t, c.cli("account", "transfer", "ana", "--to", "marketing").succeed(t), "Handed 1 link of ana")
	c.cli("team", "edit", "marketing", "--rename", "growth").succeed(t)
	wantContains(t, c.cli("link", "list", "--owner", "marketing").with(bob).succeed(t), "/sale", "/own", "growth")
	c.cli("team", "remove", "growth").wantFailure(t, "still owns links")

	key := decodeOutput[api.KeyList](t, c.cli("key", "list", "--account", "bob", "--json")).Keys[0]
	testkit.Equal(t, key.LastUsedAt != nil && key.ExpiresAt != nil, true)
	wantContains(t, c.cli("audit", "--account", "ana", "--action", "account", "--from", "1d").succeed(t), "account.transfer", "account.edit")
}

package process

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestLinksAreKeptInAFileAndChangedInBulk(t *testing.T) {
	t.Parallel()
	local := newSite(t)
	c := startControl(t, "--edge-listen", local.address)
	c.awaitConnected("local")
	path := filepath.Join(t.TempDir(), "links.csv")
	apply := func(rows string, flags ...string) command {
		testkit.OK(t, os.WriteFile(path, []byte("alias,url,tags\njobs,https://example.com/jobs,hr\n"+rows), 0o600))
		return c.cli(append([]string{"apply", path, "--name", "site", "--prune", "--wait", "1m"}, flags...)...)
	}
	const sale = "sale,https://example.com/sale,print\n"
	wantContains(t, apply(sale, "--dry-run").succeed(t), "+ create", "Dry run: 2 to create")
	wantContains(t, apply(sale).succeed(t), "Applied: 2 created", "Confirmed by local.")
	wantContains(t, apply(sale).succeed(t), "no changes, 2 unchanged")
	mistyped := apply("sale,ftp://example.com/,\n").start(t)
	testkit.Equal(t, mistyped.wait(), 1)
	wantContains(t, mistyped.stderr.String(), "line 3", "nothing is pruned")
	wantContains(t, apply("").succeed(t), "- delete")
	local.wantStatus("sale", http.StatusGone)

	c.cli("link", "put", "sale", "https://example.com/new", "--external-id", "s-1", "--metadata", `{"a": 1}`, "--wait", "1m").succeed(t)
	local.wantRedirect("sale", "https://example.com/new")
	seen := c.link("sale").ETag
	wantContains(t, c.cli("link", "edit-many", "--where-state", "active", "--add-tag", "web").succeed(t), "Edited 2 links.")
	c.cli("link", "delete", "sale", "--if-match", seen).wantFailure(t, "has changed")
	wantContains(t, c.cli("tag", "rename", "hr", "web").succeed(t), "1 link")
	testkit.Equal(t, strings.Fields(c.cli("tag", "list").succeed(t)), []string{"TAG", "LINKS", "web", "2"})
	testkit.Equal(t, strings.Count(c.cli("export", "--json", "--external-id", "s-1").succeed(t), "\n"), 1)
	c.cli("link", "delete-many").wantFailure(t, "either some codes")
	wantContains(t, c.cli("link", "delete-many", "--where-tag", "web").succeed(t), "Deleted 2 links.")
}

package process

import (
	"archive/zip"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

// TestFreezeThisRelease adds a folder to testdata/releases, whose README says when.
func TestFreezeThisRelease(t *testing.T) {
	name := os.Getenv("EDGEHOP_TEST_FREEZE")
	if name == "" {
		t.Skip("set EDGEHOP_TEST_FREEZE to the name of a new folder")
	}
	r := release(filepath.Join(releases(t), name))
	testkit.OK(t, os.Mkdir(string(r), 0o700))
	save := func(name, text string) { testkit.OK(t, os.WriteFile(r.file(name), []byte(text), 0o600)) }
	tool("wat2wasm", filepath.Join(releases(t), "../module.wat"), "-o", r.file("module.wasm")).succeed(t)

	c := startControl(t, "--edge-listen", anyPort, "--nats-advertise", "control.invalid:4222")
	lis := c.startPoP("lis", "--nats", c.nats)
	run := func(line string, more ...string) string {
		return c.cli(append(strings.Fields(line), more...)...).succeed(t)
	}
	c.awaitConnected("local", "lis")

	run("account add ana")
	save("member.key", run("key add scripts --account ana"))
	save("generated.code", c.shorten("https://example.com/generated")+"\n")
	run("domain add go.example.org --root https://example.org/")
	run("shorten https://example.org/lunch --alias lunch --domain go.example.org")
	run("shorten https://example.com/lunch --alias lunch --title Café --tag food,team")
	run("shorten https://example.com/app --alias app --forward-query --forward-path --status 307 --expires 2999-01-01T00:00:00Z",
		"--rules", `[{"when": {"countries": ["DE"]}, "longUrl": "https://example.com/de"}]`)
	run("shorten https://example.com/sale --alias sale --expires 2s --fallback https://example.com/sale-over")
	run("shorten https://example.com/secret --alias secret --password", frozenPassword)
	run("shorten https://example.com/twice --alias twice --max-visits 2")
	for _, alias := range []string{"edited", "deleted", "withheld", "blocked", "listed"} {
		run("shorten https://" + alias + ".example.com/ --alias " + alias)
	}
	run("team add ops")
	run("team join ops ana")
	save("scoped.key", run("key add reader --account ana --scope links:read"))
	run("shorten https://example.com/browse/{1} --alias bug --template --owner ops --external-id b1 --metadata", `{"desk":"north"}`)
	run("shorten https://example.com/card --alias card --card-title Menu")
	lis.wantStatus("card?_qr&utm_source=poster", http.StatusFound)
	c.awaitClicks("card", 1)
	list := filepath.Join(t.TempDir(), "list")
	testkit.OK(t, os.WriteFile(list, []byte("listed.example.com\n"), 0o600))
	run("blocklist upload malware", list)
	run("block add blocked.example.com")
	run("module push --pop lis", r.file("module.wasm"))
	lis.wantContinue("twice", "https://example.com/twice")
	lis.wantStatus("lunch", http.StatusFound)
	c.awaitClicks("lunch", 1)
	await(t, "the sale to end", func() bool { return c.link("sale").State == "expired" })
	c.publish()

	// These are in the PoPs' journals, and not in their snapshots.
	run("shorten https://example.com/new --alias new")
	run("link edit edited --to https://example.com/edited")
	run("link delete deleted")
	wantContains(t, run("link takedown withheld --legal --reason court"), "Confirmed by lis, local.")

	save("lis.token", lis.token+"\n")
	save("openapi.json", c.dashboard().get("openapi.json").body)
	save("backup", run("backup -"))
	save("export.csv", run("export --format csv"))
	save("export.jsonl", run("export --format jsonl"))
	c.stop()
	lis.wantStatus("lunch", http.StatusFound) // this click stays in the spool
	lis.stop()

	folders := t.TempDir()
	testkit.OK(t, errors.Join(os.Rename(c.data, folders+"/control"), os.Rename(lis.data, folders+"/lis")))
	for _, cache := range []string{"control/pop/cache", "control/reserve", "lis/cache", "lis/modules"} {
		testkit.OK(t, os.RemoveAll(filepath.Join(folders, cache)))
	}
	var data strings.Builder
	archive := zip.NewWriter(&data)
	testkit.OK(t, errors.Join(archive.AddFS(os.DirFS(folders)), archive.Close()))
	save("data.zip", data.String())
}

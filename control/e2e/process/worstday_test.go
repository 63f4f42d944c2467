package process

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

// startWithBuiltInPoP returns once that PoP has confirmed a link, named "menu".
func startWithBuiltInPoP(t *testing.T, flags ...string) (*controlPlane, site) {
	t.Helper()
	visitors := newSite(t)
	data := filepath.Join(t.TempDir(), "data")
	testkit.OK(t, os.Mkdir(data, 0o700))
	testkit.OK(t, os.Rename(newPoPFolder(t), filepath.Join(data, "pop"))) // for its compiled module
	c := startControlIn(t, data, append([]string{"--edge-listen", visitors.address}, flags...)...)
	c.cli("shorten", "https://example.com/menu", "--alias", "menu").succeed(t)
	c.awaitConnected("local")
	c.publish()
	return c, visitors
}

func TestARestoreBesideTheOldFolderReopensNothing(t *testing.T) {
	t.Parallel()
	c, visitors := startWithBuiltInPoP(t)
	home := filepath.Dir(c.data)
	c.cli("shorten", "https://example.com/once", "--alias", "once", "--max-visits", "1").succeed(t)
	c.cli("backup", filepath.Join(home, "monday")).succeed(t)
	visitors.wantContinue("once", "https://example.com/once")
	c.cli("shorten", "https://example.com/promo", "--alias", "promo").succeed(t)
	c.cli("link", "takedown", "menu", "--reason", "Fraud").succeed(t)
	c.stop()

	restore := processtest.Start(t, home, edgehop, []string{"restore", "monday", "--data", "new"}, nil)
	if restore.Wait() != 0 {
		t.Fatal("the restore failed")
	}
	c.serve.args = append(c.serve.args, "--data", filepath.Join(home, "new"))
	c.start()

	wantContains(t, restore.Stdout.String(), "Took the ledger of the old data folder ./data", "took down the link menu")
	carried, err := os.Stat(filepath.Join(home, "new", "pop"))
	testkit.OK(t, err)
	if carried.Mode().Perm() != 0o700 {
		t.Errorf("the built-in PoP's folder, which can hold private keys, has the mode %v", carried.Mode())
	}
	wantContains(t, c.cli("report", "list").succeed(t), "once", "its visits had been used up")
	wantContains(t, c.cli("reserved", "list").succeed(t), "promo")
	c.cli("shorten", "https://example.com/mine", "--alias", "promo").wantFailure(t, "is reserved")
	c.publish()
	visitors.client.CloseIdleConnections()
	visitors.wantStatus("menu", http.StatusGone)
	visitors.wantStatus("once", http.StatusGone)
	wantContains(t, c.cli("reserved", "release", "--all").succeed(t), "Released 1 alias")
	c.cli("shorten", "https://example.com/mine", "--alias", "promo").succeed(t)
}

func TestARestoreWithNothingLeftSaysWhatItCannotKnow(t *testing.T) {
	t.Parallel()
	c, other := startControl(t), startControl(t)
	dir := t.TempDir()
	file := filepath.Join(dir, "monday")
	c.cli("backup", file).succeed(t)

	said := command{path: edgehop, args: []string{"restore", file, "--data", filepath.Join(dir, "a")}}.succeed(t)

	wantContains(t, said, "cannot know what was closed", "open again", "revoked keys", "Check these against your own records")
	command{path: edgehop, args: []string{"restore", file, "--data", filepath.Join(dir, "b"), "--previous", other.data}}.
		wantFailure(t, "not an old data folder of this installation")
}

func TestAnOldFolderFromBeforeTheLedgerGivesNoAllClear(t *testing.T) {
	t.Parallel()
	first := release(filepath.Join(releases(t), "v1"))
	old, _ := first.folders(t)

	said := command{path: edgehop, args: []string{"restore", first.file("backup"), "--data", t.TempDir(), "--previous", old}}.succeed(t)

	wantContains(t, said, "cannot know what was closed", "kept no ledger", "The built-in PoP's links were copied")
}

func TestAUsedFolderWithNoDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	c.shorten("https://example.com/lunch")
	c.stop()
	database := filepath.Join(c.data, "edgehop.db")

	testkit.OK(t, os.Truncate(database, 0))
	c.serve.wantFailure(t, "has been used", "edgehop.db is missing or empty")
	testkit.OK(t, os.Remove(database))
	c.serve.wantFailure(t, "has been used", "edgehop.db is missing or empty")

	other := startControl(t)
	other.stop()
	testkit.OK(t, os.Rename(filepath.Join(other.data, "edgehop.db"), database))
	c.serve.wantFailure(t, "another installation's database")
}

func TestARestoreThatIsKilledAtOnceLeavesAFolderThatIsNotServed(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	dir := t.TempDir()
	file, pipe, data := filepath.Join(dir, "monday"), filepath.Join(dir, "pipe"), filepath.Join(dir, "new")
	c.cli("backup", file).succeed(t)
	testkit.OK(t, syscall.Mkfifo(pipe, 0o600))
	silent, err := os.OpenFile(pipe, os.O_RDWR, 0)
	testkit.OK(t, err)
	defer silent.Close()
	restore := command{path: edgehop, args: []string{"restore", pipe, "--data", data}}.start(t)
	restore.awaitAlive("the folder to have a file", func() bool {
		entries, _ := os.ReadDir(data)
		return len(entries) > 0
	})

	restore.kill()

	serveCommand(data).wantFailure(t, "a restore that has not finished")
	command{path: edgehop, args: []string{"restore", file, "--data", data}}.succeed(t)
	serveCommand(data).start(t).awaitPrinted(bannerEnd)
}

// Promise 4.
func TestTheBuiltInPoPServesWhileTheControlPlaneCannotStart(t *testing.T) {
	t.Parallel()
	c, visitors := startWithBuiltInPoP(t)
	c.stop()
	database := filepath.Join(c.data, "edgehop.db")
	whole, err := os.ReadFile(database)
	testkit.OK(t, err)
	testkit.OK(t, os.WriteFile(database, []byte(strings.Repeat("no database ", 1000)), 0o600))
	c.api.HTTP.CloseIdleConnections()
	visitors.client.CloseIdleConnections()

	c.process = c.serve.start(t)

	c.awaitAlive("the failure to be logged", func() bool { return strings.Contains(c.stderr.String(), "will keep trying") })
	visitors.wantRedirect("menu", "https://example.com/menu")
	visitors.wantStatus("unknown", http.StatusServiceUnavailable)
	c.cli("link", "list").wantFailure(t, "cannot start")

	testkit.OK(t, os.WriteFile(database+".new", whole, 0o600))
	testkit.OK(t, os.Rename(database+".new", database))
	c.awaitPrinted(bannerEnd)
	wantContains(t, c.cli("link", "takedown", "menu", "--reason", "Fraud").succeed(t), "local")
	visitors.client.CloseIdleConnections()
	visitors.wantStatus("menu", http.StatusGone)
	c.stop()
}

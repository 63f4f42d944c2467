package process

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

// fileWith returns the path of a new file.
func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	testkit.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// wantJSONLines returns how many there are.
func wantJSONLines(t *testing.T, text string) (lines int) {
	t.Helper()
	for line := range strings.Lines(text) {
		var entry struct{ Time, Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Time == "" || entry.Level == "" || entry.Msg == "" {
			t.Errorf("not a line of a JSON log: %s", line)
		}
		lines++
	}
	return lines
}

func TestServersRunOnFilesAloneAndLogInJSON(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	api := reservePort(t)
	settings := fileWith(t, "data: "+data+"\nlisten: "+api+"\nnats-listen: "+anyPort+"\nedge-listen: off\nbase-url: "+baseURL+"\nlog-format: json\nlog-level: debug\n")
	serve := command{path: edgehop, args: []string{"serve", "--config", settings}}.start(t)
	serve.awaitPrinted("Edgehop is running")
	cli := func(args ...string) string {
		return command{path: edgehop, args: args}.with("EDGEHOP_URL=http://"+api, "EDGEHOP_KEY_FILE="+filepath.Join(data, "admin.key")).succeed(t)
	}
	wantContains(t, cli("shorten", lunch, "--alias", "lunch"), baseURL+"/lunch")

	visitors := newSite(t)
	settings = fileWith(t, "data: "+newPoPFolder(t)+"\nlisten: "+visitors.address+"\nlog-format: json\nlog-level: debug\n")
	pop := command{path: edgehopEdge}.with("EDGEHOP_CONFIG="+settings, "EDGEHOP_JOIN_FILE="+fileWith(t, cli("pop", "add", "lis"))).start(t)
	pop.awaitPrinted("is listening")
	pop.awaitAlive("a redirect", func() bool { return visitors.get("lunch").status == http.StatusFound })

	second := command{path: edgehop, args: []string{"serve", "--config", fileWith(t, "lisen: :80"), "--log-format", "json"}}.start(t)
	if second.wait() == 0 {
		t.Error("an unknown key was taken")
	}
	wantContains(t, second.stderr.String(), `line 1: unknown key \"lisen\"`)
	pop.stop()
	serve.stop()
	for _, p := range []*process{serve, pop, second} {
		if wantJSONLines(t, p.stdout.String()+p.stderr.String()) == 0 {
			t.Errorf("%s logged nothing", p.Name())
		}
	}
}

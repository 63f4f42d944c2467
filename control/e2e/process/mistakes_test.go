package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestBadTokenIsOneClearLine(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	token := c.token("lis")
	half := len(token) / 2
	typo := "A"
	if strings.HasPrefix(token[half:], typo) {
		typo = "B"
	}
	popCommand(token[:half], t.TempDir()).wantFailure(t, "cut short or mistyped")
	popCommand(token[:half]+typo+token[half+1:], t.TempDir()).wantFailure(t, "cut short or mistyped")
	popCommand(c.api.Key, t.TempDir()).wantFailure(t, "not a join token", "edgehop pop add")

	testkit.OK(t, c.api.RevokePoP(t.Context(), "lis"))
	popCommand(token, newPoPFolder(t)).wantFailure(t, "revoked", "edgehop pop add")
}

func TestTakenPortIsOneClearLine(t *testing.T) {
	t.Parallel()
	taken, token := takenPort(t), startControl(t).token("lis")
	for _, flag := range []string{"--listen", "--edge-listen", "--nats-listen"} {
		serveCommand(t.TempDir(), flag, taken).wantFailure(t, taken, "already in use", flag)
	}
	for _, flag := range []string{"--listen", "--admin-listen"} {
		popCommand(token, t.TempDir(), flag, taken).wantFailure(t, taken, "already in use", flag)
	}
}

// Each command has a second mistake, so that it listens nowhere even if the check is lost.
func TestEmptyAddressIsNotTakenForEveryInterface(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--listen=", "--edge-listen=", "--nats-listen="} {
		serveCommand(t.TempDir(), flag, "--hot-set-size=-1").wantFailure(t, "cannot be empty")
	}
	popCommand("no token", t.TempDir(), "--listen=").wantFailure(t, "cannot be empty")
}

// A restart in place asks the same, and would otherwise end a working server.
func TestCheckRefusesSettingsThatCannotStart(t *testing.T) {
	t.Parallel()
	serveCommand(t.TempDir(), "--admin-listen", "8082", "--check").wantFailure(t, "--admin-listen", "missing port")
	serveCommand(t.TempDir(), "--allow-schemes", "javascript", "--check").wantFailure(t, "--allow-schemes")
}

func TestLockedDataFolderIsOneClearLine(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	lis := c.startPoP("lis")
	serveCommand(c.data).wantFailure(t, c.data, "is locked")
	popCommand(lis.token, lis.data).wantFailure(t, lis.data, "is locked")
	lis.wantRedirect(c.shorten("https://example.com/unharmed"), "https://example.com/unharmed")
}

func TestNewerDataFolderIsOneClearLine(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	testkit.OK(t, os.WriteFile(filepath.Join(data, "format.json"), []byte(`{"version": 9999}`), 0o600))
	serveCommand(data).wantFailure(t, data, "newer Edgehop", "upgrade")
	popCommand(startControl(t).token("lis"), data).wantFailure(t, data, "newer Edgehop", "upgrade")
}

func TestBadCountrySettingIsOneClearLine(t *testing.T) {
	t.Parallel()
	token, missing, zipped := startControl(t).token("lis"), filepath.Join(t.TempDir(), "none.mmdb"), filepath.Join(t.TempDir(), "geo.tar.gz")
	testkit.OK(t, os.WriteFile(zipped, []byte("\x1f\x8b"), 0o600))
	for flag, want := range map[string]string{
		"--geoip=" + missing:            "no such file",
		"--geoip=" + zipped:             "not an mmdb database",
		"--country-header=CF-IPCountry": "--trusted-proxies",
		"--country-header=two words":    "not the name of a header",
	} {
		name, _, _ := strings.Cut(flag, "=")
		for _, server := range []command{serveCommand(t.TempDir(), "--edge-listen", anyPort, flag), popCommand(token, t.TempDir(), flag)} {
			if printed := server.wantFailure(t, name, want); printed != "" {
				t.Errorf("with %s, it first printed %q", flag, printed)
			}
		}
	}
}

func TestClientMistakeIsOneClearLine(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	list, nobody := c.cli("link", "list"), "http://"+reservePort(t)
	list.with("EDGEHOP_KEY=ehk_WRONG").wantFailure(t, "refused the API key", "EDGEHOP_KEY")
	list.with("EDGEHOP_KEY=").wantFailure(t, "admin.key", "EDGEHOP_KEY")
	list.with("EDGEHOP_URL="+nobody).wantFailure(t, "cannot reach the control plane", nobody)
	list.with("EDGEHOP_URL=control.example").wantFailure(t, "is not a URL")
	c.cli("shorten").wantFailure(t, "--help")
	c.cli("shorten", "example.com/x").wantFailure(t, "did you mean https://example.com/x")
	c.cli("shorten", "https://example.com", "--alias", "a", "--random").wantFailure(t, "not both")
	c.cli("shorten", "https://example.com", "--expires", "soon").wantFailure(t, "--expires", "30d")
	c.cli("link", "show", "nothing").wantFailure(t, `no link has the code "nothing"`)
	c.cli("link", "edit", "nothing").wantFailure(t, "nothing to change")
	c.cli("stats", "nothing").wantFailure(t, `no link has the code "nothing"`)
	c.cli("stats", "--tz", "Mars/Olympus").wantFailure(t, "Mars/Olympus", "Europe/Lisbon")
	c.cli("stats", "--from", "lately").wantFailure(t, "lately", "7d")
	c.cli("stats", "--from", "2020-02-01", "--to", "2020-01-01").wantFailure(t, "must be before")
	c.cli("stats", "--top", "0").wantFailure(t, "--top", "1000")
	c.cli("pop", "revoke", "nobody").wantFailure(t, `no PoP named "nobody"`)
}

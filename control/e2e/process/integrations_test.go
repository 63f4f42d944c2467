package process

import (
	"image/color"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links/qr/qrtest"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestQRCodesAreShownAndSavedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	c, file := startControl(t), filepath.Join(t.TempDir(), "poster.SVG")
	c.cli("domain", "add", "print.example").succeed(t)
	short := soleWord(t, c.cli("shorten", "https://example.com/", "--alias", "구글", "--domain", "print.example").succeed(t))

	shown := qrtest.Terminal(t, c.cli("qr", "구글", "--domain", "print.example").succeed(t), color.White, color.Black)
	piped, _ := qrtest.PNG(t, []byte(c.cli("qr", short, "--format", "png").succeed(t)))
	wantContains(t, c.cli("qr", short, "--output", file, "--size", "300").succeed(t), "Saved", short)
	svg, err := os.ReadFile(file)
	testkit.OK(t, err)
	if saved, size := qrtest.SVG(t, svg); shown != poplink.ScanURL(short) || piped != shown || saved != shown || size != 300 {
		t.Errorf("got %q, %q and %q of %d pixels, want %q", shown, piped, saved, size, short)
	}
	c.cli("qr", short, "--output", "poster.gif").wantFailure(t, ".png or .svg")
	c.cli("qr", "구글").wantFailure(t, "no link")
}

func TestWebhookIsAddedTestedListedAndRemovedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	receiver, c := webhookstest.New(t), startControl(t)
	receiver.Trust(soleWord(t, c.cli("webhook", "add", receiver.URL, "--events", "link.deleted,link.created").succeed(t)))
	id := decodeOutput[api.WebhookList](t, c.cli("webhook", "list", "--json")).Webhooks[0].ID
	wantContains(t, c.cli("webhook", "test", id).succeed(t), "Delivered")

	receiver.Answer(webhookstest.Status(http.StatusNotFound))
	c.cli("webhook", "test", id).wantFailure(t, "404")
	c.shorten("https://example.com/")
	c.awaitAlive("a failed delivery", func() bool { return strings.Contains(c.stderr.String(), "a webhook failed") })
	c.stop()
	c.start()
	wantContains(t, c.cli("webhook", "list").succeed(t), id, receiver.URL, "link.created,link.deleted", "failing", "404 Not Found")
	c.cli("webhook", "remove", id).succeed(t)
	wantContains(t, c.cli("webhook", "list").succeed(t), "No webhooks yet")
}

func TestShellsCompleteCommandsFlagsAndChoices(t *testing.T) {
	t.Parallel()
	// Each completes $LINE as at a prompt. zsh does so only at a real one, so its builtins are stood in for.
	for shell, script := range map[string]string{
		"bash": `eval "$(edgehop completion bash)"; complete -p edgehop >/dev/null && COMP_LINE=$LINE && COMP_POINT=${#LINE} && _edgehop edgehop; echo "${COMPREPLY[@]}"`,
		"zsh":  `compdef() { run=$1 }; compset() {}; compadd() { print -- ${(P)2} }; eval "$(edgehop completion zsh)"; words=(${=LINE}); CURRENT=$#words; PREFIX=$words[-1]; $run`,
		"fish": `edgehop completion fish | source; complete -C $LINE`,
	} {
		t.Run(shell, func(t *testing.T) {
			path, err := exec.LookPath(shell)
			if err != nil {
				t.Skip("it is not installed")
			}
			for line, want := range map[string]string{"edgehop webh": "webhook", "edgehop qr x --ou": "--output", "edgehop qr x --format s": "svg"} {
				env := []string{"LINE=" + line, "HOME=" + t.TempDir(), "PATH=" + filepath.Dir(edgehop) + ":/usr/bin:/bin"}
				if got := soleWord(t, command{path: path, args: []string{"-c", script}, env: env}.succeed(t)); got != want {
					t.Errorf("%q completes to %q, want %q", line, got, want)
				}
			}
		})
	}
}

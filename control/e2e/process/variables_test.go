package process

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
)

func TestHelpNamesAVariableForEveryFlag(t *testing.T) {
	t.Parallel()
	helps := []command{{path: edgehopEdge, args: []string{"--help"}}}
	for _, words := range []string{
		"serve", "shorten", "link list", "link show", "link edit", "link delete", "stats", "pop add", "pop edit", "doctor", "pop list", "pop revoke", "hotset publish", "version",
		"link takedown", "block add", "blocklist subscribe", "report list", "account edit", "key add", "audit",
	} {
		helps = append(helps, command{path: edgehop, args: strings.Fields(words + " --help")})
	}
	flagLine := regexp.MustCompile(`(?m)^ {2,6}--(?:\[no-\])?([a-z-]+)(?:=|  )`)
	for _, help := range helps {
		text := help.succeed(t)
		flags := flagLine.FindAllStringSubmatch(text, -1)
		if len(flags) == 0 {
			t.Errorf("no flags in:\n%s", text)
		}
		for _, flag := range flags {
			variable := regexp.MustCompile(`\$EDGEHOP_(EDIT_)?(ACCOUNT_|LIST_|CLICKS_|LINK_|KEY_|AUDIT_)?` + strings.ToUpper(strings.ReplaceAll(flag[1], "-", "_")) + `\)`)
			if flag[1] != "version" && !variable.MatchString(text) {
				t.Errorf("%q names no variable for --%s", help.args, flag[1])
			}
		}
	}
}

// Container images often set EDGEHOP_VERSION, which must not be taken for --version.
func TestServersRunOnVariablesAlone(t *testing.T) {
	t.Parallel()
	data, listen, visitors := t.TempDir(), reservePort(t), newSite(t)
	common := []string{"EDGEHOP_VERSION=1.2.3", "EDGEHOP_JSON=false", "EDGEHOP_TITLE=Mine", "EDGEHOP_URL=http://" + listen, "EDGEHOP_DATA=" + data}
	run := func(words string) command { return command{path: edgehop, args: strings.Fields(words), env: common} }

	run("serve").with("EDGEHOP_LISTEN="+listen, "EDGEHOP_NATS_LISTEN="+anyPort, "EDGEHOP_EDGE_LISTEN=off", "EDGEHOP_BASE_URL="+baseURL).
		start(t).awaitPrinted(bannerEnd)
	token := soleWord(t, run("pop add lis").succeed(t))
	wantContains(t, run("shorten https://example.com/lunch").with("EDGEHOP_ALIAS=lunch", "EDGEHOP_RANDOM=false").succeed(t), baseURL+"/lunch")

	command{path: edgehopEdge, env: common}.with("EDGEHOP_JOIN="+token, "EDGEHOP_DATA="+newPoPFolder(t), "EDGEHOP_LISTEN="+visitors.address).
		start(t).awaitPrinted("is listening")
	await(t, "the PoP to redirect", func() bool { return visitors.get("lunch").status == http.StatusFound })
}

func TestDefaultsForNewLinksDoNotLeakIntoAnEdit(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	defaults := []string{"EDGEHOP_TITLE=Mine", "EDGEHOP_EXPIRES=1d", "EDGEHOP_STATUS=301", "EDGEHOP_JSON=true"}
	made := decodeOutput[api.Link](t, c.cli("shorten", "https://example.com/new").with(defaults...))
	if made.Title != "Mine" || made.ExpiresAt == nil || made.RedirectStatus != http.StatusMovedPermanently {
		t.Errorf("the defaults made %+v", made)
	}
	edit := c.cli("link", "edit", c.shorten("https://example.com/old")).with(defaults...)
	edited := decodeOutput[api.Link](t, edit.with("EDGEHOP_EDIT_DESTINATION=https://example.com/moved"))
	if edited.Destination != "https://example.com/moved" || edited.Title != "" || edited.ExpiresAt != nil || edited.RedirectStatus != http.StatusFound {
		t.Errorf("an edit of the destination left %+v", edited)
	}
}

func TestAnEmptyVariableIsTheDefault(t *testing.T) {
	t.Parallel()
	serveCommand(t.TempDir()).with("EDGEHOP_HOT_SET_SIZE=", "EDGEHOP_CLICK_RETENTION=", "EDGEHOP_NO_ARCHIVE=", "EDGEHOP_TRUSTED_PROXIES=").
		start(t).awaitPrinted(bannerEnd)
}

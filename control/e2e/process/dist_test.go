package process

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

// distFile returns this machine's file of the release that "make check-dist" has built.
func distFile(t *testing.T, extension string) string {
	t.Helper()
	dist := os.Getenv("EDGEHOP_TEST_DIST")
	if dist == "" {
		t.Skip(`run "make check-dist"`)
	}
	files, err := filepath.Glob(filepath.Join(dist, "edgehop_*_linux_"+runtime.GOARCH+extension))
	if testkit.OK(t, err); len(files) != 1 {
		t.Fatalf("want one %s in %s, got %v", extension, dist, files)
	}
	verify := tool("sh", "-c", `cd "$0" && sha256sum --check SHA256SUMS`, dist)
	wantContains(t, verify.succeed(t), filepath.Base(files[0])+": OK")
	return files[0]
}

// tool is one of the system's programs.
func tool(name string, args ...string) command {
	return command{path: name, args: args, env: []string{"PATH=" + os.Getenv("PATH")}}
}

func TestDistArchiveHasStaticExecutablesOfItsVersion(t *testing.T) {
	t.Parallel()
	archive, dir := distFile(t, ".tar.gz"), t.TempDir()
	tool("tar", "-xzf", archive, "--strip-components=1", "-C", dir).succeed(t)
	for _, name := range []string{"edgehop", "edgehop-edge"} {
		path := filepath.Join(dir, name)
		version := strings.Fields(command{path: path, args: []string{"--version"}}.succeed(t))[1]
		wantContains(t, filepath.Base(archive), strings.TrimPrefix(version, "v")+"_linux")

		executable, err := elf.Open(path)
		testkit.OK(t, err)
		if executable.Section(".interp") != nil {
			t.Errorf("%s is linked dynamically", name)
		}
		testkit.OK(t, executable.Close())
	}
}

func TestDistPackageHasSoundUnitsThatShortenAndRedirect(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	tool("dpkg-deb", "--extract", distFile(t, ".deb"), root).succeed(t)
	testkit.OK(t, os.Mkdir(root+"/bin", 0o700))
	install(t, root+"/bin/sh", "") // for ExecReload
	for _, unit := range []string{"edgehop.service", "edgehop-edge.service", "edgehop.socket", "edgehop-edge.socket"} {
		// This root has none of the system's own units. A misspelled setting is only a warning.
		verify := tool("systemd-analyze", "verify", "--root", root, "--recursive-errors=no", "--man=no", unit).start(t)
		if status := verify.wait(); status != 0 || strings.Contains(verify.stderr.String(), unit) {
			t.Errorf("systemd-analyze finds fault with %s", unit)
		}
		if strings.HasSuffix(unit, ".service") {
			tool("systemd-analyze", "security", "--root", root, "--offline=yes", "--threshold=20", unit).succeed(t)
		}
	}

	api, visitors := reservePort(t), newSite(t)
	control := service(t, root, "edgehop").with("EDGEHOP_LISTEN="+api, "EDGEHOP_EDGE_LISTEN=off", "EDGEHOP_NATS_LISTEN="+anyPort).start(t)
	control.awaitPrinted(bannerEnd)
	cli := func(args ...string) string {
		args = append(args, "--url", "http://"+api, "--data", root+"/var/lib/edgehop")
		return soleWord(t, command{path: root + "/usr/bin/edgehop", args: args}.succeed(t))
	}
	cli("shorten", "https://example.com/lunch", "--alias", "lunch")
	pop := service(t, root, "edgehop-edge").
		with("EDGEHOP_JOIN="+cli("pop", "add", "lis"), "EDGEHOP_LISTEN="+visitors.address, "EDGEHOP_ADMIN_LISTEN="+anyPort).start(t)
	pop.awaitPrinted("is listening")
	pop.awaitAlive("a redirect", func() bool { return visitors.get("lunch").header.Get("Location") == "https://example.com/lunch" })

	upgradePackage(t, root, map[string]*process{"edgehop": control, "edgehop-edge": pop})
	visitors.wantRedirect("lunch", "https://example.com/lunch")
	pop.stop()
	control.stop()
}

// systemctl stands in for that and for deb-systemd-invoke. It reads each service's process ID from a file, and runs the unit's own ExecReload.
const systemctl = `#!/bin/sh
for unit; do :; done
case $1 in
show) cat "$ROOT/run/$unit" ;;
reload) eval "MAINPID=$(cat "$ROOT/run/$unit") $(sed -n '/^ExecReload=/ { s/^[^=]*=//; s/\$\$/$/; p; }' "$ROOT/lib/systemd/system/$unit")" ;;
try-restart) echo "stopped and started $unit" ;;
esac
`

// upgradePackage installs the package over the running services beneath root, as dpkg would.
func upgradePackage(t *testing.T, root string, services map[string]*process) {
	t.Helper()
	scripts := t.TempDir()
	tool("dpkg-deb", "--control", distFile(t, ".deb"), scripts).succeed(t)
	for name, text := range map[string]string{"systemctl": systemctl, "deb-systemd-invoke": systemctl, "getent": "#!/bin/sh\n"} {
		install(t, filepath.Join(scripts, name), text)
	}
	testkit.OK(t, os.MkdirAll(root+"/run/systemd/system", 0o700))
	moved := strings.NewReplacer("/run/", root+"/run/", "/usr/bin/", root+"/usr/bin/", "/var/lib/", root+"/var/lib/", " /lib/", " "+root+"/lib/")
	run := func(script, action string) string {
		args := []string{"-c", moved.Replace(readText(t, scripts, script)), script, action, "1.0.0"}
		return command{path: "sh", args: args}.with("ROOT="+root, "PATH="+scripts+":"+os.Getenv("PATH")).succeed(t)
	}

	run("preinst", "upgrade")
	for name, p := range services {
		install(t, root+"/run/"+name+".service", strconv.Itoa(p.cmd.Process.Pid))
		install(t, root+"/usr/bin/"+name, readText(t, root, "usr/bin", name))
	}
	testkit.Equal(t, run("postinst", "configure"), "")
	for name, p := range services {
		testkit.Equal(t, testkit.Must(os.Readlink(fmt.Sprintf("/proc/%d/exe", p.cmd.Process.Pid))), root+"/usr/bin/"+name)
		p.awaitAlive("the restart", func() bool { return strings.Contains(p.stderr.String(), restarted) })
	}

	install(t, root+"/lib/systemd/system/edgehop.service", "[Service]\n") // of a release that cannot reload
	run("preinst", "upgrade")
	testkit.Equal(t, run("postinst", "configure"), "stopped and started edgehop.service\nstopped and started edgehop-edge.service\n")
}

// service is a unit's command with its variables, moved to beneath root.
func service(t *testing.T, root, name string) command {
	t.Helper()
	unit := strings.ReplaceAll(readText(t, root, "lib/systemd/system", name+".service"), "=/", "="+root+"/")
	setting := func(key string) string {
		match := regexp.MustCompile(`(?m)^` + key + `=(.+)$`).FindStringSubmatch(unit)
		if match == nil {
			t.Fatalf("%s.service has no %s", name, key)
		}
		return match[1]
	}
	words := strings.Fields(setting("ExecStart"))
	fromFile := regexp.MustCompile(`(?m)^\w+=.*$`).FindAllString(readText(t, setting("EnvironmentFile")), -1)
	return command{path: words[0], args: words[1:], env: append(fromFile, setting("Environment"))}
}

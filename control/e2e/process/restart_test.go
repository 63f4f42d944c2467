package process

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/quic-go/quic-go/http3"

	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

// What the log says when a restart has ended, one way or another.
const (
	restarted  = "msg=restarted"
	notStarted = "not restarting"
	wentBack   = "the previous executable runs again"
)

// restart sends SIGUSR2, and waits for the log to tell of an outcome once more.
func (p *process) restart(t *testing.T, outcome string) {
	t.Helper()
	before := strings.Count(p.stderr.String(), outcome)
	testkit.OK(t, p.cmd.Process.Signal(syscall.SIGUSR2))
	p.awaitAlive(outcome, func() bool { return strings.Count(p.stderr.String(), outcome) > before })
}

// install puts an executable at a path as a package does, by a rename.
func install(t *testing.T, path, content string) {
	t.Helper()
	syscall.ForkLock.RLock()                                 // a child that inherited the file while it was open could not let it be run
	err := os.WriteFile(path+".new", []byte(content), 0o700) //nolint:gosec // it is an executable
	syscall.ForkLock.RUnlock()
	testkit.OK(t, err, os.Rename(path+".new", path))
}

// follow wants a redirect to lunch.
func follow(ctx context.Context, transport http.RoundTripper, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", firefox)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	if response.Header.Get("Location") != lunch {
		err = fmt.Errorf("%s answered %s", url, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// keptConnection is a client that, unlike Go's, never sends a request again. It dials only when told that its connection closes.
type keptConnection struct{ conn net.Conn }

func (k *keptConnection) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if k.conn == nil {
		k.conn, err = new(net.Dialer).DialContext(request.Context(), "tcp", request.URL.Host)
		if err != nil {
			return nil, err
		}
	}
	if err := request.Write(k.conn); err != nil {
		return nil, err
	}
	response, err = http.ReadResponse(bufio.NewReader(k.conn), request)
	if err == nil && response.Close {
		err = k.conn.Close()
		k.conn = nil
	}
	return response, err
}

// crowd keeps following links, and fails the test at any visit that is not redirected.
type crowd struct {
	t        *testing.T
	visits   atomic.Uint64
	leaving  atomic.Bool
	visitors sync.WaitGroup
}

func (c *crowd) add(transport http.RoundTripper, url string) {
	c.t.Cleanup(func() { c.leave() })
	c.visitors.Go(func() {
		for ; !c.leaving.Load(); time.Sleep(5 * time.Millisecond) {
			if err := follow(c.t.Context(), transport, url); err != nil {
				c.t.Errorf("a visit failed: %v", err)
				return
			}
			c.visits.Add(1)
		}
	})
}

func (c *crowd) leave() (visits uint64) {
	c.leaving.Store(true)
	c.visitors.Wait()
	return c.visits.Load()
}

func TestAPoPRestartsOnItsOwnPortsAndNoVisitOrClickIsLost(t *testing.T) {
	t.Parallel()
	c := startControl(t)
	code := c.shorten(lunch)
	certificate := keyringtest.New()
	files := testkit.Must(certificate.Write(t.TempDir()))
	path := filepath.Join(t.TempDir(), "edgehop-edge")
	testkit.OK(t, os.Symlink(edgehopEdge, path))
	data := newPoPFolder(t)
	run := popCommand(c.token("lis"), data, "--tls-listen", anyPort, "--tls-cert", files.TLSCert[0], "--tls-key", files.TLSKey[0])
	run.path = path
	lis := run.start(t)
	lis.awaitPrinted("is listening")
	urls := regexp.MustCompile(`https?://\S+`).FindAllString(lis.stdout.String(), 2)
	plain := urls[0] + "/" + code
	secure := urls[1] + "/" + code
	c.awaitConnected("lis")
	c.publish()

	trust := &tls.Config{RootCAs: certificate.Roots()}
	visitors := &crowd{t: t}
	visitors.add(&http.Transport{DisableKeepAlives: true}, plain)
	visitors.add(&http.Transport{DisableKeepAlives: true, TLSClientConfig: trust}, secure)
	visitors.add(new(keptConnection), plain)
	lis.restart(t, restarted)

	// An upgrade replaces the file. This one leaves a mark, and a signal that comes during its start is not lost.
	// Its module is not in the cache, and is compiled by the check, while visitors are still answered.
	mark := filepath.Join(t.TempDir(), "mark")
	seal := filepath.Join(data, "cache", "checksum")
	testkit.OK(t, os.Remove(seal))
	install(t, path, fmt.Sprintf("#!/bin/sh\n[ -e %q ] && echo compiled >>%[2]q || echo not yet >>%[2]q\nexec %q \"$@\"\n", seal, mark, edgehopEdge))
	lis.restart(t, "msg=restarting")
	testkit.OK(t, lis.cmd.Process.Signal(syscall.SIGUSR2))
	lis.awaitAlive("both restarts", func() bool { return strings.Count(lis.stderr.String(), restarted) == 3 })
	testkit.Equal(t, readText(t, mark), "not yet\ncompiled\ncompiled\ncompiled\n") // a check and a start for each

	visits := visitors.leave()
	overQUIC := &http3.Transport{TLSClientConfig: trust.Clone()}
	testkit.OK(t, follow(t.Context(), overQUIC, secure), overQUIC.Close())
	c.wantClicks(site{t: t, address: strings.TrimPrefix(urls[0], "http://"), client: newHTTPClient(t)}, code, visits+1)
	lis.stop()
}

func TestAnExecutableThatCannotStartDoesNotCostTheOldOne(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can go back to an executable that has been replaced")
	}
	c := startControl(t)
	code := c.shorten(lunch)
	visitors := newSite(t)
	path := filepath.Join(t.TempDir(), "edgehop-edge")
	good := readText(t, edgehopEdge)
	install(t, path, good)
	data := newPoPFolder(t)
	sound := "listen: " + visitors.address
	settings := fileWith(t, sound)
	lis := command{path: path, args: []string{"--join", c.token("lis"), "--data", data, "--config", settings}}.start(t)
	lis.awaitPrinted("is listening")
	c.awaitConnected("lis")
	c.publish()
	traffic := &crowd{t: t}
	traffic.add(&http.Transport{DisableKeepAlives: true}, "http://"+visitors.address+"/"+code)

	for _, broken := range []string{"", good[:len(good)/4], "#!/bin/sh\nexit 0\n", "#!/bin/sh\necho no such flag >&2\nexit 2\n"} {
		install(t, path, broken)
		lis.restart(t, notStarted)
	}
	testkit.OK(t, os.Remove(path))
	lis.restart(t, notStarted)
	install(t, path, good)
	install(t, settings, "lisen: :80")
	lis.restart(t, notStarted)
	wantContains(t, lis.stderr.String(), "no such flag", "lisen")

	// No check can tell that this port is taken. The old executable comes back with the old settings.
	install(t, settings, sound+"\nadmin-listen: "+takenPort(t))
	lis.restart(t, wentBack)
	wantContains(t, lis.stderr.String(), "address already in use")
	testkit.Equal(t, readText(t, fmt.Sprintf("/proc/%d/comm", lis.cmd.Process.Pid)), "edgehop-edge\n")

	admin := newSite(t)
	install(t, settings, sound+"\nadmin-listen: "+admin.address)
	lis.restart(t, restarted)
	admin.wantStatus("healthz", http.StatusOK)
	c.wantClicks(visitors, code, traffic.leave())
	lis.stop()
}

func TestServeAnswersVisitorsThroughARestartAndUntilTheEndOfAStop(t *testing.T) {
	t.Parallel()
	c, visitors := startWithBuiltInPoP(t, "--nats-listen", anyPort)
	code := c.shorten(lunch)
	c.publish()
	traffic := &crowd{t: t}
	traffic.add(&http.Transport{DisableKeepAlives: true}, "http://"+visitors.address+"/"+code)
	c.restart(t, restarted)
	c.restart(t, restarted)
	c.wantClicks(visitors, code, traffic.leave())

	finishUpload := c.beginUpload(t)
	testkit.OK(t, c.cmd.Process.Signal(syscall.SIGTERM))
	c.awaitAlive("the API's port to close", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(c.api.URL, "http://"))
		return err != nil || conn.Close() != nil
	})
	for range 20 {
		testkit.OK(t, follow(t.Context(), &http.Transport{DisableKeepAlives: true}, "http://"+visitors.address+"/"+code))
		time.Sleep(5 * time.Millisecond)
	}
	finishUpload()
	testkit.Equal(t, c.wait(), 0)
}

func TestServeStaysReadyWhileARestartWaitsForAnUpload(t *testing.T) {
	t.Parallel()
	admin := newSite(t)
	c, _ := startWithBuiltInPoP(t, "--admin-listen", admin.address)
	finishUpload := c.beginUpload(t)
	testkit.OK(t, c.cmd.Process.Signal(syscall.SIGUSR2))
	c.awaitAlive("the API's port to take nobody new", func() bool {
		admin.wantStatus("readyz", http.StatusOK)
		brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(testkit.Must(http.NewRequestWithContext(brief, http.MethodGet, c.api.URL+"/healthz", nil)))
		return err != nil || response.Body.Close() != nil
	})
	admin.wantStatus("readyz", http.StatusOK)
	finishUpload()
}

// beginUpload leaves a request waiting for its body. finish sends that, and wants the link made.
func (c *controlPlane) beginUpload(t *testing.T) (finish func()) {
	t.Helper()
	upload, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(c.api.URL, "http://"))
	testkit.OK(t, err)
	t.Cleanup(func() { _ = upload.Close() })
	body := `{"longUrl":"` + lunch + `"}`
	replies := bufio.NewReader(upload)
	send := func(text string, want int) {
		_, err := io.WriteString(upload, text)
		testkit.OK(t, err)
		response, err := http.ReadResponse(replies, nil)
		testkit.OK(t, err)
		testkit.OK(t, response.Body.Close())
		testkit.Equal(t, response.StatusCode, want)
	}
	send(fmt.Sprintf("POST /v1/urls HTTP/1.1\r\nHost: api\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n",
		c.api.Key, len(body)), http.StatusContinue)
	return func() { send(body, http.StatusCreated) }
}

func TestSystemdsSocketsAreUsedAndKeptAcrossARestart(t *testing.T) {
	t.Parallel()
	activate := needProgram(t, "systemd-socket-activate")
	c := startControl(t)
	code := c.shorten(lunch)
	visitors := newSite(t)
	admin := newSite(t)
	// The first socket is known by its name, and the second by its address.
	run := popCommand(c.token("lis"), newPoPFolder(t), "--admin-listen", admin.address)
	lis := command{path: activate, args: append([]string{"-l", visitors.address, "-l", admin.address, "--fdname=listen:edgehop-edge.socket", run.path}, run.args...)}.start(t)
	lis.awaitAlive("the sockets", func() bool { return strings.Contains(lis.stderr.String(), admin.address) })
	lis.awaitAlive("the PoP to be ready", func() bool { return admin.get("readyz").status == http.StatusOK })
	visitors.wantRedirect(code, lunch)
	lis.restart(t, restarted)
	visitors.wantRedirect(code, lunch)
	lis.stop()
}

// needProgram returns its path, or ends a test that cannot be run here.
func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("EDGEHOP_REQUIRE_PROGRAMS") != "" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skipf("there is no %s on PATH: scripts/install-checkers.sh or scripts/install-proxies.sh installs it", name)
	}
	return path
}

//go:build linux

package regions

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

// binariesVariable is set for the run inside the private network.
const binariesVariable = "EDGEHOP_TEST_BINARIES"

// isolated returns a command that is root of a new network namespace, which has no way out.
func isolated(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd
}

// inPrivateNetwork builds the executables, and runs the test again in such a namespace, where it calls run.
func inPrivateNetwork(t *testing.T, run func(processtest.Binaries)) {
	t.Helper()
	if binaries := os.Getenv(binariesVariable); binaries != "" {
		run(processtest.Binaries(binaries))
		return
	}
	if os.Getenv("EDGEHOP_TEST_STEERING") == "" {
		t.Skip(`run "make test-steering"`)
	}
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	for _, tool := range []string{"ip", "nsenter", "unbound"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Fatalf("%v: run scripts/install-checkers.sh", err)
		}
	}
	trial := isolated(t.Context(), "sh", "-ec", "ip link add one type veth peer name other; echo 1 >/proc/sys/net/ipv4/ip_forward")
	if output, err := trial.CombinedOutput(); err != nil {
		t.Skipf("STEERING WAS NOT TESTED: this user cannot make network namespaces and route between them here (%v) %s", err, output)
	}
	testkit.OK(t, processtest.Build(func(binaries processtest.Binaries) {
		again := isolated(t.Context(), testkit.Must(os.Executable()), "-test.v", "-test.run", "^"+t.Name()+"$")
		again.Env = append(os.Environ(), binariesVariable+"="+string(binaries))
		again.Stdout = t.Output()
		again.Stderr = again.Stdout
		testkit.Alike(t, again.Run(), nil)
	}))
}

// machine is a network namespace, on a link of its own to the router. That is the namespace of the test itself.
type machine struct {
	t         *testing.T
	namespace *os.File
	// subnet is the first three parts of its address.
	subnet string
}

func (m *machine) address() string { return m.subnet + ".2" }

// path names the namespace to other programs.
func (m *machine) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), m.namespace.Fd()) }

// onOwnThread runs a function that changes its thread's namespace. The thread ends with it.
func onOwnThread[T any](run func() (T, error)) (result T, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		result, err = run()
	}()
	<-done
	return result, err
}

func script(t *testing.T, cmd *exec.Cmd, text string) {
	t.Helper()
	cmd.Stdin = strings.NewReader(text)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", text, err, output)
	}
}

func configureRouter(t *testing.T, text string) {
	t.Helper()
	script(t, exec.CommandContext(t.Context(), "ip", "-batch", "-"), text)
}

func (m *machine) configure(text string) {
	m.t.Helper()
	script(m.t, exec.CommandContext(m.t.Context(), "nsenter", "--net="+m.path(), "ip", "-batch", "-"), text)
}

func newMachine(t *testing.T, subnet string) *machine {
	t.Helper()
	m := &machine{t: t, subnet: subnet}
	m.namespace = testkit.Get(onOwnThread(func() (*os.File, error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return nil, err
		}
		return os.Open("/proc/thread-self/ns/net")
	}))(t)
	t.Cleanup(func() { testkit.OK(t, m.namespace.Close()) })
	configureRouter(t, fmt.Sprintf("link add to%[1]s up type veth peer name eth0 netns %[2]s\naddress add %[1]s.1/24 dev to%[1]s\n", subnet, m.path()))
	// Packets that are routed by way of .99 go to a neighbour that is not there.
	m.configure(fmt.Sprintf(`link set lo up
link set eth0 up
address add %[1]s.2/24 dev eth0
route add default via %[1]s.1
neighbour add %[1]s.99 lladdr 02:00:00:00:00:99 dev eth0
`, subnet))
	return m
}

// partition loses all that passes between the machine and some addresses, without a word to either end.
func (m *machine) partition(from ...string) (heal func()) {
	m.t.Helper()
	change := func(verb string) {
		for _, address := range from {
			m.configure(fmt.Sprintf("route %s %s via %s.99\n", verb, address, m.subnet))
			configureRouter(m.t, fmt.Sprintf("rule %s from %s to %s blackhole\n", verb, address, m.address()))
		}
	}
	change("add")
	return func() { change("delete") }
}

func (m *machine) server(ready string, command ...string) *processtest.Server {
	return &processtest.Server{T: m.t, Path: "nsenter", Args: append([]string{"--net=" + m.path()}, command...), Ready: ready}
}

// dial connects from the machine to an IP address and port.
func (m *machine) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return onOwnThread(func() (net.Conn, error) {
		if err := unix.Setns(int(m.namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	})
}

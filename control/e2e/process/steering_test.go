package process

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestSteeringIsSetUpFromTheCommandLineAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	nameServer := reservePort(t)
	c := startControl(t, "--dns-zone", "Edge.Example.", "--edge-listen", anyPort, "--edge-dns-listen", nameServer)
	c.awaitConnected("local")
	edit := func(flags ...string) string {
		return c.cli(append([]string{"pop", "edit", "local", "--wait", "1m"}, flags...)...).succeed(t)
	}
	wantContains(t, edit("--public-address", "127.0.0.1", "--public-address", "::1", "--location=-33.87,151.21"), "127.0.0.1 ::1", "-33.87,151.21", "Confirmed by local")
	c.cli("pop", "edit", "local", "--location", "Sydney").wantFailure(t, "not a location")

	file := filepath.Join(t.TempDir(), "records")
	testkit.OK(t, os.WriteFile(file, []byte("@ MX 10 mail.example.net.\r\n"), 0o600))
	c.cli("domain", "add", "short.example").succeed(t)
	c.cli("domain", "records", "short.example", file, "--wait", "1m").succeed(t)
	wantContains(t, c.cli("domain", "records", "short.example").succeed(t), "@ MX 10 mail.example.net.\n")

	doctor := c.cli("doctor", "--offline").start(t)
	doctor.wait()
	wantContains(t, doctor.stdout.String(), "IN NS local.pop.edge.example.", "IN AAAA ::1", "were not tried")

	// A query is sent only once, so one that a restart lost would fail the test.
	ask := func(network, name string, qtype uint16) string {
		reply, _, err := (&dns.Client{Net: network, Timeout: processtest.Patience}).ExchangeContext(t.Context(), new(dns.Msg).SetQuestion(name, qtype), nameServer)
		testkit.OK(t, err)
		return reply.String()
	}
	testkit.OK(t, c.Cmd.Process.Signal(syscall.SIGUSR2))
	c.awaitAlive("the restart", func() bool {
		wantContains(t, ask("udp", "edge.example.", dns.TypeA), "\tA\t127.0.0.1")
		return strings.Count(c.stdout.String(), bannerEnd) > 1
	})
	wantContains(t, ask("tcp", "short.example.", dns.TypeMX), "10 mail.example.net.")

	c.awaitConnected("local")
	wantContains(t, edit("--public-address", "", "--location", "", "--draining"), "local  -", "yes")
}

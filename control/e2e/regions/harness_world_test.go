//go:build linux

package regions

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates/pebbletest"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	mmdb "github.com/edgehop/edgehop/shared/geoip/geoiptest"
	"github.com/edgehop/edgehop/shared/testkit"
)

// These addresses are the router's. The shared resolver is in no region, and passes on its clients' subnets.
const (
	controlAt = "10.0.0.1"
	rootAt    = "10.0.0.2"
	sharedAt  = "10.0.0.3"
)

// The apex is delegated to the PoPs, and the other short domain is a CNAME of the zone.
const (
	zone    = "edge.hop.example"
	apex    = "sho.example"
	byCNAME = "go.hop.example"
)

// region has a PoP, and in another city some visitors with a resolver of their own.
type region struct {
	name     string
	site     *machine
	pop      *processtest.Server
	visitors *machine
}

type world struct {
	t             *testing.T
	binaries      processtest.Binaries
	data          string
	control       *processtest.Server
	api           *client.Client
	pebble        *pebbletest.Pebble
	lis, nrt, sfo *region
}

func (w *world) regions() []*region { return []*region{w.lis, w.nrt, w.sfo} }

// startWorld does what docs/steering.md tells an operator to.
func startWorld(t *testing.T, binaries processtest.Binaries) *world {
	t.Helper()
	configureRouter(t, fmt.Sprintf("link set lo up\naddress add %s dev lo\naddress add %s dev lo\naddress add %s dev lo\n", controlAt, rootAt, sharedAt))
	testkit.OK(t, os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o600))
	w := &world{t: t, binaries: binaries, data: t.TempDir()}
	w.control = &processtest.Server{T: t, Path: binaries.Path("edgehop"), Ready: "admin.key", Args: []string{
		"serve", "--data", w.data, "--edge-listen", "off", "--nats-listen", controlAt + ":4222", "--base-url", "https://" + apex, "--dns-zone", zone,
	}}
	w.control.Start()
	w.api = &client.Client{URL: "http://127.0.0.1:8081", Key: testkit.Get(secrets.ReadAdminKey(filepath.Join(w.data, secrets.AdminKeyFile)))(t), HTTP: new(http.Client)}
	w.cli("domain", "add", byCNAME)
	w.cli("geoip", "upload", mmdb.File(t, mmdb.Networks(map[string]mmdb.Fields{
		"10.1.1.0/24": mmdb.At("ES", 40.42, -3.70), "10.2.1.0/24": mmdb.At("KR", 37.57, 126.98), "10.3.1.0/24": mmdb.At("US", 47.61, -122.33),
	})))
	w.lis = w.startRegion("lis", "10.1", "38.72,-9.14")
	w.nrt = w.startRegion("nrt", "10.2", "35.77,140.39")
	w.sfo = w.startRegion("sfo", "10.3", "37.62,-122.38")
	w.startDNS()
	w.obtainCertificates()
	return w
}

func (w *world) cli(args ...string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), w.binaries.Path("edgehop"), append(args, "--data", w.data)...)
	cmd.Stderr = w.t.Output()
	output, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("edgehop %s: %v\n%s", args[0], err, output)
	}
	return strings.TrimSpace(string(output))
}

func (w *world) startRegion(name, network, location string) *region {
	r := &region{name: name, site: newMachine(w.t, network+".0"), visitors: newMachine(w.t, network+".1")}
	token := w.cli("pop", "add", name, "--public-address", r.site.address(), "--location", location)
	r.pop = r.site.server("is listening", w.binaries.Path("edgehop-edge"), "--join", token, "--data", w.binaries.PoPFolder(w.t),
		"--listen", ":80", "--tls-listen", ":443", "--dns-listen", ":53", "--admin-listen", ":9090")
	r.pop.Start()
	return r
}

func (w *world) write(name, text string) (path string) {
	path = filepath.Join(w.t.TempDir(), name)
	testkit.OK(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// unbound returns the command for one that listens at an address. Its only root server is the test's.
func (w *world) unbound(address, settings string) []string {
	return []string{testkit.Must(exec.LookPath("unbound")), "-d", "-c", w.write("unbound.conf", fmt.Sprintf(`server:
	interface: %[1]s
	outgoing-interface: %[1]s
	access-control: 10.0.0.0/8 allow
	root-hints: %[2]q
	do-ip6: no
	username: ""
	chroot: ""
	directory: ""
	pidfile: ""
	use-syslog: no
	%[3]s
`, address, w.write("hints", rootRecords), settings))}
}

const (
	unboundReady = "start of service"
	rootRecords  = ". 3600 NS root.example.\nroot.example. 3600 A " + rootAt + "\n"
)

// startDNS enters the doctor's records, as they are, in a zone that stands for all the rest of DNS.
func (w *world) startDNS() {
	var sets []doctor.RecordSet
	processtest.Await(w.t, "every PoP to be a name server", func() bool {
		sets = testkit.Get(w.api.Diagnosis(w.t.Context()))(w.t).Records
		return len(sets) > 0 && len(sets[0].Records) == 2*len(w.regions())
	})
	root := ". 3600 SOA root.example. root.example. 1 7200 1800 1209600 60\n" + rootRecords
	for _, set := range sets {
		root += set.Text() + "\n"
	}
	for _, command := range [][]string{
		w.unbound(rootAt, fmt.Sprintf("module-config: iterator\nauth-zone:\nname: .\nfor-upstream: no\nzonefile: %q", w.write("root.zone", root))),
		w.unbound(sharedAt, "module-config: \"subnetcache iterator\"\nsend-client-subnet: 10.0.0.0/8"),
	} {
		(&processtest.Server{T: w.t, Path: command[0], Args: command[1:], Ready: unboundReady}).Start()
	}
	for _, r := range w.regions() {
		r.visitors.server(unboundReady, w.unbound(r.visitors.address(), "module-config: iterator\nuse-caps-for-id: yes")...).Start()
	}
}

// obtainCertificates turns --acme on. Pebble finds the PoPs through the shared resolver, and dials their port 80.
func (w *world) obtainCertificates() {
	w.pebble = pebbletest.StartBehind(w.t, 90*24*time.Hour, sharedAt+":53")
	w.control.Stop()
	w.control.Args = append(w.control.Args,
		"--acme", "--acme-directory", w.pebble.ACME.Directory, "--acme-ca", w.write("ca.pem", string(w.pebble.DirectoryPEM)), "--acme-resolver", sharedAt)
	w.control.Start()
	for _, r := range w.regions() {
		for _, host := range []string{apex, byCNAME} {
			processtest.Await(w.t, r.name+" to have a certificate", func() bool { return w.get(r, r.site.address()+":443", "https://"+host+"/robots.txt") != 0 })
		}
	}
}

// get returns the status of a URL at an address, for a region's visitor, or 0 if there is none.
func (w *world) get(from *region, address, url string) int {
	transport := &http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: w.pebble.Roots},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return from.visitors.dial(ctx, network, address)
		},
	}
	response, err := transport.RoundTrip(testkit.Must(http.NewRequestWithContext(w.t.Context(), http.MethodGet, url, nil)))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

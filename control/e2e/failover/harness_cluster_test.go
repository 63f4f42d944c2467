package failover

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/fleet/broker"
	"github.com/edgehop/edgehop/shared/testkit"
)

const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

// cluster is three control nodes on one database, their NATS servers and some PoPs.
type cluster struct {
	t        *testing.T
	database database
	http     *http.Client
	nats     []*processtest.Server // empty if they are embedded
	nodes    []*node
	pops     []*pop
	// flags and env are given to every node.
	flags, env []string
}

type node struct {
	processtest.Server
	api *client.Client
}

type pop struct {
	processtest.Server
	name, url, adminURL string
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	return newClusterOn(t, startDatabase(t))
}

func newClusterOn(t *testing.T, db database) *cluster {
	t.Helper()
	c := &cluster{t: t, database: db, http: &http.Client{
		Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 8},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	t.Cleanup(c.http.CloseIdleConnections)
	return c
}

func (c *cluster) threePorts() []string {
	return []string{testkit.ReservePort(c.t), testkit.ReservePort(c.t), testkit.ReservePort(c.t)}
}

// startWithExternalNATS follows docs/scaling.md.
func startWithExternalNATS(t *testing.T) *cluster {
	t.Helper()
	c, dir := newCluster(t), t.TempDir()
	urls := strings.Join(c.threePorts(), ",")
	args := []string{"nats-config", dir, "--store", c.database.url, "--nats-url", urls, "--routes", strings.Join(c.threePorts(), ",")}
	if status := processtest.Start(t, dir, binaries.Path("edgehop"), args, nil).Wait(); status != 0 {
		t.Fatalf("nats-config exited with %d", status)
	}
	for i := range 3 {
		s := &processtest.Server{T: t, Dir: dir, Path: binaries.Path("nats-server"), Args: []string{"-c", broker.ConfigFile(i)}, Ready: "Server is ready"}
		s.Start()
		c.nats = append(c.nats, s)
	}
	c.startNodes(func(int) []string { return []string{"--nats-url", urls} })
	return c
}

func startWithEmbeddedNATS(t *testing.T) *cluster {
	t.Helper()
	c := newCluster(t)
	c.startEmbedded()
	return c
}

func (c *cluster) startEmbedded() {
	c.t.Helper()
	ports := c.threePorts()
	c.startNodes(func(i int) []string {
		return []string{"--nats-listen", ports[i], "--nats-advertise", strings.Join(ports, ",")}
	})
}

// startNodes starts all three at once, on an empty database, and then two PoPs.
func (c *cluster) startNodes(natsFlags func(node int) []string) {
	c.t.Helper()
	for i, listen := range c.threePorts() {
		n := &node{processtest.Server{T: c.t, Dir: c.t.TempDir(), Path: binaries.Path("edgehop"), Ready: "Edgehop is running"}, &client.Client{URL: "http://" + listen, HTTP: c.http}}
		n.Args = append([]string{"serve", "--store", c.database.url, "--listen", listen, "--edge-listen", "off", "--base-url", "https://go.example"}, natsFlags(i)...)
		n.Args = append(n.Args, c.flags...)
		n.Env = c.env
		n.Launch()
		c.nodes = append(c.nodes, n)
	}
	for _, n := range c.nodes {
		n.AwaitListening()
		var err error
		n.api.Key, err = secrets.ReadAdminKey(filepath.Join(n.Dir, "data", secrets.AdminKeyFile))
		testkit.OK(c.t, err)
	}
	c.addPoP("lis", c.nodes[0])
	c.addPoP("nrt", c.nodes[1])
}

func (c *cluster) addPoP(name string, via *node) *pop {
	c.t.Helper()
	invitation, err := via.api.AddPoP(c.t.Context(), name)
	testkit.OK(c.t, err)
	listen, admin := testkit.ReservePort(c.t), testkit.ReservePort(c.t)
	p := &pop{processtest.Server{T: c.t, Dir: binaries.PoPFolder(c.t), Path: binaries.Path("edgehop-edge"), Ready: "is listening"}, name, "http://" + listen, "http://" + admin}
	p.Args = []string{"--join", invitation.Token, "--data", p.Dir, "--listen", listen, "--admin-listen", admin, "--redirect-rate", "0"}
	p.Start()
	p.AwaitAlive(name+" to be ready", func() bool { return c.get(p.adminURL+"/readyz").status == http.StatusOK })
	c.pops = append(c.pops, p)
	return p
}

func (c *cluster) liveNodes() []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n.Frozen || n.HasEnded() })
}

// awaitLeader returns once exactly one node leads.
func (c *cluster) awaitLeader() (leader *node, followers []*node) {
	c.t.Helper()
	await(c.t, "one node to lead", func() bool {
		followers = nil
		live := c.liveNodes()
		for _, n := range live {
			if strings.Contains(c.getWithKey(n.api.URL+"/metrics", n.api.Key).body, "\nedgehop_leader 1\n") {
				leader = n
			} else {
				followers = append(followers, n)
			}
		}
		return len(followers) == len(live)-1
	})
	return leader, followers
}

// answer has the status 0, and the error for its body, if there was none.
type answer struct {
	status         int
	location, body string
}

// get may be called from any goroutine.
func (c *cluster) get(url string) answer { return c.getWithKey(url, "") }

func (c *cluster) getWithKey(url, key string) answer {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, url, nil)
	if err != nil {
		return answer{body: err.Error()}
	}
	request.Header.Set("User-Agent", firefox)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header.Get("Location"), string(body)}
}

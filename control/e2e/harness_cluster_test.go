package e2e

import (
	"context"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/shared/testkit"
)

// cluster is a control plane and its PoPs. Its methods belong to the test's
// goroutine, and fail the test when something goes wrong.
type cluster struct {
	t       *testing.T
	control *node
	// config applies from the next start, which adds the listeners, log and metrics.
	config control.Config
	gates  *gates
	api    *client.Client
	pops   []*pop
	// dashboardRoutes has the pattern of each.
	dashboardRoutes []string
	// natsAddress is nil while the control plane is down, when its port may be anyone's.
	natsAddress atomic.Pointer[string]
}

// option changes the control plane's configuration.
type option func(*control.Config)

func asItIs(*control.Config) {}

// hotSetOfOne leaves every link but the newest out of the snapshot.
func hotSetOfOne(c *control.Config) { c.HotSetSize = 1 }

// startCluster returns a cluster whose PoPs are in sync.
func startCluster(t *testing.T, pops ...string) *cluster {
	t.Helper()
	return startClusterWith(t, asItIs, pops...)
}

func startClusterWith(t *testing.T, configure option, pops ...string) *cluster {
	t.Helper()
	storeURL := newStore(t) // first, so that it is dropped last
	c := &cluster{t: t, control: newNode(t, "control"), gates: &gates{t: t}}
	c.config = control.Config{
		DataDir: c.control.dir, Store: storeURL, NATSListen: "127.0.0.1:0", BaseURL: "https://hop.example", HotSetSize: 1000,
		WrapStore: c.gates.wrap, WrapClicks: c.gates.wrapClicks,
	}
	configure(&c.config)
	c.startControl()
	for _, name := range pops {
		c.addPoP(name).start()
	}
	c.awaitSynced()
	return c
}

func (c *cluster) startControl() {
	c.t.Helper()
	config := c.config
	config.Listener, c.control.adminURL = listen(c.t)
	config.Metrics, config.Log = prometheus.NewRegistry(), c.control.logger()
	var info control.Info
	c.control.launch(func(ctx context.Context, started func()) error {
		config.Started = func(i control.Info) {
			info = i
			started()
		}
		return control.Run(ctx, config)
	})
	c.natsAddress.Store(new(info.NATSAddr.String()))
	key, err := secrets.ReadAdminKey(info.AdminKeyPath)
	testkit.OK(c.t, err)
	c.control.adminKey = key
	c.dashboardRoutes = info.DashboardRoutes
	c.api = &client.Client{URL: c.control.adminURL, Key: key, HTTP: &http.Client{Transport: newTransport(), Timeout: 2 * patience}}
}

// stopControl stops the control plane and NATS with it, and waits for the PoPs to notice.
func (c *cluster) stopControl() {
	c.t.Helper()
	c.natsAddress.Store(nil)
	c.control.stop()
	for _, p := range c.pops {
		if p.running() && !p.relay.Obstructed() {
			p.awaitMetric(0, "edgehop_pop_connected")
		}
	}
}

func (c *cluster) restartControl() {
	c.t.Helper()
	c.stopControl()
	c.startControl()
}

// backUp copies the data folder, between a stop and a start.
func (c *cluster) backUp() (backup string) {
	c.t.Helper()
	if c.config.Store != "" {
		c.t.Skip("only with SQLite is a copy of the data folder a backup")
	}
	backup = c.t.TempDir()
	c.stopControl()
	testkit.OK(c.t, os.CopyFS(backup, os.DirFS(c.control.dir)))
	c.startControl()
	return backup
}

func (c *cluster) restore(backup string) {
	c.t.Helper()
	c.stopControl()
	testkit.OK(c.t, os.RemoveAll(c.control.dir))
	testkit.OK(c.t, os.CopyFS(c.control.dir, os.DirFS(backup)))
	c.startControl()
}

func (c *cluster) pop(name string) *pop {
	c.t.Helper()
	i := slices.IndexFunc(c.pops, func(p *pop) bool { return p.name == name })
	if i < 0 {
		c.t.Fatalf("the cluster has no PoP named %s", name)
	}
	return c.pops[i]
}

// view is how the control plane sees a PoP.
func (c *cluster) view(name string) api.PoP {
	c.t.Helper()
	list, err := c.api.PoPs(c.t.Context())
	testkit.OK(c.t, err)
	i := slices.IndexFunc(list.PoPs, func(p api.PoP) bool { return p.Name == name })
	if i < 0 {
		c.t.Fatalf("the control plane lists no PoP named %s", name)
	}
	return list.PoPs[i]
}

// awaitSynced waits for each running PoP with an open relay to have a snapshot
// and every change on disk.
func (c *cluster) awaitSynced() {
	c.t.Helper()
	for _, p := range c.pops {
		if !p.running() || p.relay.Obstructed() {
			continue
		}
		p.awaitMetric(1, "edgehop_pop_connected")
		await(c.t, p.name+" to be in sync", func() bool {
			view := c.view(p.name)
			return view.Connected && view.Lag == 0 && view.Snapshot != "" && p.ready()
		})
	}
}

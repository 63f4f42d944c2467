//go:build linux

package chaos

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/e2e/chaos/history"
	"github.com/edgehop/edgehop/control/e2e/natstest"
	"github.com/edgehop/edgehop/control/e2e/processtest"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	patience    = processtest.Patience
	defaultHost = "go.example"
	// hotSetSize leaves most links to be found by misses.
	hotSetSize = 100
)

var (
	popNames = []string{"lis", "nrt", "gru", "syd", "yul"}
)

// cluster is the system under test, and the record of what is done to it.
type cluster struct {
	*recorder
	t    *testing.T
	http *http.Client
	api  *client.Client
	// stranger is another account than the one that makes the links.
	stranger    *client.Client
	natsAddress string
	control     *member
	pops        []*pop
	links       links

	// writing is held for reading by each step of a writer, so that an act can hold them all off.
	writing sync.RWMutex
	gaveUp  atomic.Bool
}

// member is a process. One act at a time may start, stop or signal it.
type member struct {
	processtest.Server
	c *cluster
	// name is the one in the history.
	name, adminURL string
	lives          []*processtest.Process
	// fileLimit is nil unless its disk is full.
	fileLimit *uint64
}

type pop struct {
	member
	url   string
	token *wire.Token
	relay *natstest.Relay
	// troubled says that an act has it.
	troubled atomic.Bool
}

func startCluster(t *testing.T, binaries processtest.Binaries, h *history.History) *cluster {
	t.Helper()
	c := &cluster{t: t, recorder: &recorder{began: time.Now(), history: h}, natsAddress: testkit.ReservePort(t), http: &http.Client{
		Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	t.Cleanup(c.http.CloseIdleConnections)

	listen := testkit.ReservePort(t)
	c.control = &member{c: c, name: history.Control, adminURL: "http://" + listen, Server: processtest.Server{
		T: t, Dir: t.TempDir(), Path: binaries.Path("edgehop"), Ready: "Edgehop is running",
		Args: []string{
			"serve", "--listen", listen, "--nats-listen", c.natsAddress, "--edge-listen", "off",
			"--base-url", "https://" + defaultHost, "--hot-set-size", strconv.Itoa(hotSetSize),
		},
	}}
	c.control.start()
	key, err := secrets.ReadAdminKey(filepath.Join(c.data(), secrets.AdminKeyFile))
	testkit.OK(t, err)
	c.api = &client.Client{URL: c.control.adminURL, Key: key, HTTP: c.http}
	testkit.Get(c.api.AddAccount(t.Context(), api.NewAccount{Name: "stranger"}))(t)
	c.stranger = &client.Client{URL: c.api.URL, Key: testkit.Get(c.api.AddKey(t.Context(), "stranger", "chaos"))(t).Key, HTTP: c.http}
	for _, name := range popNames {
		c.addPoP(name, binaries)
	}
	return c
}

// data is the control plane's folder.
func (c *cluster) data() string { return filepath.Join(c.control.Dir, "data") }

func (c *cluster) addPoP(name string, binaries processtest.Binaries) {
	invitation, err := c.api.AddPoP(c.t.Context(), name)
	testkit.OK(c.t, err)
	listen, admin := testkit.ReservePort(c.t), testkit.ReservePort(c.t)
	p := &pop{url: "http://" + listen, relay: natstest.StartRelay(c.t, func() *string { return &c.natsAddress })}
	p.token, err = wire.ParseToken(invitation.Token)
	testkit.OK(c.t, err)
	p.member = member{c: c, name: name, adminURL: "http://" + admin, Server: processtest.Server{
		T: c.t, Dir: binaries.PoPFolder(c.t), Path: binaries.Path("edgehop-edge"), Ready: "is listening",
		Args: []string{"--join", invitation.Token, "--data", ".", "--listen", listen, "--admin-listen", admin, "--nats", p.relay.Address, "--redirect-rate", "0"},
		// Goroutines are scheduled differently on one core.
		Env: []string{"GOMAXPROCS=" + strconv.Itoa(1+len(c.pops)%2)},
	}}
	p.start()
	c.pops = append(c.pops, p)
}

func (m *member) start() {
	m.Launch()
	m.limitFiles()
	m.lives = append(m.lives, m.Process)
	m.AwaitListening()
}

func (c *cluster) members() []*member {
	all := []*member{c.control}
	for _, p := range c.pops {
		all = append(all, &p.member)
	}
	return all
}

func (c *cluster) logs() map[string]string {
	logs := map[string]string{}
	for _, m := range c.members() {
		for i, life := range m.lives {
			logs[m.name] += fmt.Sprintf("--- start %d, in a run that began at %s\n%s", i+1, c.began.UTC().Format(time.StampMilli), &life.Stderr)
		}
	}
	return logs
}

// stuck reports whether there is no point in going on.
func (c *cluster) stuck() bool { return c.gaveUp.Load() || c.t.Failed() }

// persist tries until it succeeds. Giving up ends the run, and it is for the history to say why.
func (c *cluster) persist(try func() bool) bool {
	for deadline := time.Now().Add(patience); !try(); time.Sleep(20 * time.Millisecond) {
		if c.stuck() || time.Now().After(deadline) {
			c.gaveUp.Store(true)
			return false
		}
	}
	return true
}

// await is persist for what only the schedule needs.
func (c *cluster) await(what string, try func() bool) {
	if wasStuck := c.stuck(); !c.persist(try) && !wasStuck {
		c.t.Errorf("gave up waiting for %s", what)
	}
}

// catchUp waits for a PoP to confirm a new change, and so all before it, and to be ready.
func (p *pop) catchUp() {
	c := p.c
	if c.stuck() {
		return
	}
	start := c.now()
	confirms := func() bool { return slices.Contains(c.edit(c.links.beacons[p.name], shortWait).Confirmed, p.name) }
	ready := func() bool { _, status := c.get(p.adminURL + "/readyz"); return status == http.StatusOK }
	// The second receipt shows that a snapshot which has only just come is on disk.
	done := c.persist(confirms) && c.persist(ready) && c.persist(confirms)
	if !c.t.Failed() {
		note(c.recorder, &c.history.Recoveries, history.Recovery{Span: c.since(start), PoP: p.name, Done: done})
	}
}

func (c *cluster) catchUpAll() { together(c.pops, (*pop).catchUp) }

// publish returns once the PoPs have a snapshot that was begun after the call.
func (c *cluster) publish(pops ...*pop) {
	wait := shortWait
	c.await("a snapshot to be loaded", func() bool {
		hotSet, err := c.api.PublishHotSet(c.t.Context(), wait)
		wait = min(2*wait, patience/8)
		return err == nil && !slices.ContainsFunc(pops, func(p *pop) bool { return !slices.Contains(hotSet.Loaded.Confirmed, p.name) })
	})
}

func together[T any](all []T, do func(T)) {
	var group sync.WaitGroup
	for _, one := range all {
		group.Go(func() { do(one) })
	}
	group.Wait()
}

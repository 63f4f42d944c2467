package e2e

import (
	"context"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/e2e/natstest"
	"github.com/edgehop/edgehop/edge"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/testkit"
)

// pop is a PoP that reaches the control plane through its own relay.
type pop struct {
	*node
	// config applies from the next start, which adds the listeners, log and metrics.
	config edge.Config
	relay  *natstest.Relay
	url    string
	// https applies from the next start, which sets tlsAddress.
	https      bool
	tlsAddress string
	// dns applies from the next start, which sets dnsAddress.
	dns        bool
	dnsAddress string
}

// addPoP returns a PoP that has a token, and has not been started.
func (c *cluster) addPoP(name string) *pop {
	c.t.Helper()
	p := &pop{relay: natstest.StartRelay(c.t, c.natsAddress.Load), node: newNode(c.t, name)}
	p.config = edge.Config{Token: c.invite(name), NATS: p.relay.Address, MissTimeout: patience, DataDir: p.dir, Module: sharedModule}
	c.pops = append(c.pops, p)
	return p
}

// join adds a PoP, and returns once it is in sync.
func (c *cluster) join(name string) *pop {
	c.t.Helper()
	p := c.addPoP(name)
	p.start()
	c.awaitSynced()
	return p
}

// start returns once the PoP answers visitors, which may be before it is ready.
func (p *pop) start() {
	p.t.Helper()
	config := p.config
	config.Listener, p.url = listen(p.t)
	if p.https {
		config.TLSListener, _ = listen(p.t)
		p.tlsAddress = config.TLSListener.Addr().String()
	}
	if p.dns {
		var err error
		config.DNSListener, config.DNSConn, err = program.ListenBoth(p.t.Context(), "--dns-listen", "127.0.0.1:0")
		testkit.OK(p.t, err)
		p.dnsAddress = config.DNSListener.Addr().String()
	}
	config.AdminListener, p.adminURL = listen(p.t)
	config.Metrics, config.Log = prometheus.NewRegistry(), p.logger()
	p.launch(func(ctx context.Context, started func()) error {
		config.Started = func(func(context.Context) error) { started() }
		return edge.Run(ctx, config)
	})
}

func (p *pop) restart() {
	p.t.Helper()
	p.stop()
	p.start()
}

// cutOff cuts the relay, and waits for the PoP to notice.
func (p *pop) cutOff() {
	p.t.Helper()
	p.relay.Cut()
	p.awaitMetric(0, "edgehop_pop_connected")
}

// request sends path as it is, after a slash. header may be nil.
func (p *pop) request(method, path string, header http.Header) *answer {
	p.t.Helper()
	a, err := fetch(p.t, method, p.url+"/"+path, header, "")
	testkit.OK(p.t, err)
	return a
}

func (p *pop) visit(path string) *answer {
	p.t.Helper()
	return p.request(http.MethodGet, path, nil)
}

// beginVisit is for a visit that a gate is going to hold.
func (p *pop) beginVisit(path string) (result func() *answer) {
	url := p.url + "/" + path
	return inBackground(p.t, "the answer to "+url, func() (*answer, error) { return fetch(p.t, http.MethodGet, url, nil, "") })
}

// awaitWaiting waits until so many visits are asking for a link, or have joined one that is.
func (p *pop) awaitWaiting(visits int) {
	p.t.Helper()
	await(p.t, strconv.Itoa(visits)+" visits to wait for a miss", func() bool { return p.goroutinesIn("replica.(*Fills).Fetch") == visits })
}

func (p *pop) wantRedirect(path, destination string) *answer {
	p.t.Helper()
	return p.visit(path).wantRedirect(destination)
}

func (p *pop) wantStatus(path string, status int) *answer {
	p.t.Helper()
	return p.visit(path).wantStatus(status)
}

func (p *pop) wantGone(path string) *answer {
	p.t.Helper()
	return p.wantStatus(path, http.StatusGone)
}

func (p *pop) wantUnavailable(path string) *answer {
	p.t.Helper()
	return p.wantStatus(path, http.StatusServiceUnavailable).wantHeader("Retry-After", "5")
}

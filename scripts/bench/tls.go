package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
)

const (
	tlsHost = "go.example.com"
	// stride is the step from one visitor's link to the next one's, so that none stays in the processor's caches.
	stride = 7919
)

// nginxTLS sends no session tickets. A PoP sends none to a client that cannot resume, as this one.
const nginxTLS = `listen %s ssl %s deferred backlog=4096;
        ssl_certificate %s; ssl_certificate_key %s;
        ssl_protocols TLSv1.3; ssl_ecdh_curve X25519;
        ssl_session_tickets off; ssl_session_cache off; ssl_conf_command NumTickets 0;`

// clickKind is a way for a browser to arrive, and the servers that can take it. The first is the PoP.
type clickKind struct {
	name    string
	browser browser
	servers []*server
	// targets are for the PoP's ratio to each peer.
	targets map[*server]target
}

// realClicks runs a PoP, nginx and Caddy in turn on one core, with one certificate, and a
// full handshake for each redirect. The load is not wrk's, which resumes sessions.
func (b *bench) realClicks(ctx context.Context, sys *system) {
	certificate := keyringtest.New(tlsHost)
	files := must(certificate.Write(sys.dir))
	cert := files.TLSCert[0]
	key := files.TLSKey[0]

	edgehop := &server{name: "PoP"}
	freeAddresses(&edgehop.address)
	sys.startControl(ctx, loadCore)
	edgehop.process = sys.addPoP(ctx, serverCore, "pop", "--tls-listen", edgehop.address, "--tls-cert", cert, "--tls-key", key).process
	sys.uploadDomains(ctx, blockedDomains())
	sys.awaitIndexed(ctx)

	nginx := &server{name: "nginx"}
	nginxHTTP1 := &server{name: "nginx without HTTP/2"}
	freeAddresses(&nginx.address, &nginxHTTP1.address)
	peer, _ := b.startNginx(ctx, sys, nginx.name, bufferedLog,
		fmt.Sprintf(nginxTLS, nginx.address, "http2", cert, key), fmt.Sprintf("listen %s ssl deferred backlog=4096;", nginxHTTP1.address))
	nginx.process = peer.process
	nginxHTTP1.process = peer.process
	caddy := startCaddy(ctx, sys, cert, key)

	check(loadCore.confine(ctx))
	defer func() { _ = bothCores.confine(ctx) }() // it has just worked
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	roots := certificate.Roots()
	for _, kind := range []clickKind{
		{"X25519", newTCPBrowser(roots, tls.X25519, "h2", "http/1.1"), []*server{edgehop, nginx, nginxHTTP1, caddy}, map[*server]target{nginx: atLeast(1.2)}},
		{"X25519MLKEM768", newTCPBrowser(roots, tls.X25519MLKEM768, "h2", "http/1.1"), []*server{edgehop, caddy}, nil},
		{"X25519, HTTP/2 alone", newTCPBrowser(roots, tls.X25519, "h2"), []*server{edgehop}, nil},
		{"HTTP/3, X25519MLKEM768", newQUICBrowser(roots, tls.X25519MLKEM768), []*server{edgehop, caddy}, nil},
	} {
		b.compareClicks(ctx, sys, kind)
	}
}

func (b *bench) compareClicks(ctx context.Context, sys *system, kind clickKind) {
	crowd := &crowd{bench: b, browser: kind.browser, links: b.caseDistinct()}
	for _, s := range kind.servers { // to warm them
		crowd.perCPUSecond(ctx, sys, s, time.Second/2)
	}
	edgehop := kind.servers[0]
	order := slices.Clone(kind.servers)
	for range b.Rounds {
		rates := map[*server]float64{}
		for _, s := range order {
			rates[s] = crowd.perCPUSecond(ctx, sys, s, b.Duration)
			b.report.add(fmt.Sprintf("new connection, %s: %s, clicks per CPU-second", kind.name, s.name), rates[s], target{})
		}
		for _, peer := range kind.servers[1:] {
			b.report.add(fmt.Sprintf("new connection, %s: PoP / %s", kind.name, peer.name), rates[edgehop]/rates[peer], kind.targets[peer])
		}
		slices.Reverse(order)
	}
}

// crowd is visitors who each connect, follow one link, and leave.
type crowd struct {
	*bench
	browser browser
	links   []int
}

func (c *crowd) perCPUSecond(ctx context.Context, sys *system, s *server, duration time.Duration) float64 {
	before, _ := s.usage()
	var visits atomic.Int64
	visitors, visiting := errgroup.WithContext(ctx)
	end := time.Now().Add(duration)
	for range connections {
		visitors.Go(step(func() {
			for time.Now().Before(end) {
				c.visit(visiting, s, c.links[int(visits.Add(1))*stride%len(c.links)])
			}
		}))
	}
	during(s.name, func() { check(visitors.Wait()) })
	sys.awaitCounted(ctx)
	after, _ := s.usage()
	return float64(visits.Load()) / (after - before)
}

func (c *crowd) visit(ctx context.Context, s *server, link int) {
	want := s.fixedLocation
	if want == "" {
		want = destination(link)
	}
	got := c.browser.follow(ctx, s.address, c.codes[link])
	if got != want {
		failf("/%s led to %q", c.codes[link], got)
	}
}

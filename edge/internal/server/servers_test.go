package server

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

// setup is how a test's server listens.
type setup struct {
	tls bool
	// noLoops hides the listener's type, as a wrapper does, so that the event loops leave it alone.
	noLoops bool
	// connections is the limit on them, if not 0.
	connections int
	// http3 serves that alone.
	http3     bool
	configure func(*Handler)
	// configureTLS, if not nil, changes the server's settings.
	configureTLS func(*tls.Config)
	// stop, if not nil, ends with the cause for which the server is to stop.
	stop context.Context
}

// listen runs a server on loopback until the test ends, and returns its address and a client's settings for TLS.
func listen(t *testing.T, s setup) (string, *tls.Config) {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testkit.OK(t, err)
	port := Port{Listener: l}
	if s.noLoops {
		port.Listener = struct{ *net.TCPListener }{l}
	}
	certificate := keyringtest.New()
	if s.tls {
		ring, err := keyring.Open(keyring.Flags{}, nil)
		testkit.OK(t, err)
		testkit.OK(t, ring.SetIssued([]wire.KeyPair{certificate.KeyPair}))
		port.TLS = ring.Config()
	}
	if s.configureTLS != nil {
		s.configureTLS(port.TLS)
	}
	ctx, stop := context.WithCancel(cmp.Or(s.stop, context.WithoutCancel(t.Context())))
	served := make(chan error)
	handler := newTestHandler(t)
	if s.configure != nil {
		s.configure(handler)
	}
	address := l.Addr()
	connections := cmp.Or(s.connections, 1000)
	if s.http3 {
		testkit.OK(t, l.Close())
		conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		testkit.OK(t, err)
		address = conn.LocalAddr()
		go func() { served <- serveHTTP3(ctx, handler, conn, port.TLS, connections) }()
	} else {
		go func() { served <- serve(ctx, handler, slog.New(slog.DiscardHandler), []Port{port}, connections) }()
	}
	t.Cleanup(func() {
		stop()
		testkit.OK(t, <-served)
	})
	return address.String(), &tls.Config{RootCAs: certificate.Roots()}
}

type dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// onEveryServer runs a test on the event loops, where there are any, and on fasthttp's server alone, each with and without TLS.
func onEveryServer(t *testing.T, test func(t *testing.T, dial func() *visit)) {
	t.Helper()
	onEveryServerWith(t, nil, test)
}

func onEveryServerWith(t *testing.T, configure func(*Handler), test func(t *testing.T, dial func() *visit)) {
	t.Helper()
	for name, s := range map[string]setup{
		"loops": {}, "goroutines": {noLoops: true}, "tls on loops": {tls: true}, "tls on goroutines": {tls: true, noLoops: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.configure = configure
			address, config := listen(t, s)
			var d dialer = new(net.Dialer)
			if s.tls {
				d = &tls.Dialer{Config: config}
			}
			test(t, func() *visit {
				conn, err := d.DialContext(t.Context(), "tcp", address)
				testkit.OK(t, err)
				t.Cleanup(func() { _ = conn.Close() })
				testkit.OK(t, conn.SetDeadline(time.Now().Add(time.Minute)))
				return &visit{t, conn, bufio.NewReader(conn)}
			})
		})
	}
}

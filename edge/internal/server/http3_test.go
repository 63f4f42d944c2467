package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/edgehop/edgehop/shared/testkit"
)

func onlyHTTP3(t *testing.T, config *tls.Config) *http3.Transport {
	transport := &http3.Transport{TLSClientConfig: config}
	t.Cleanup(func() { testkit.OK(t, transport.Close()) })
	return transport
}

//nolint:bodyclose // the sender does
func TestHTTP3RefusesHeadersAndBodiesPastTheLimits(t *testing.T) {
	address, config := listen(t, setup{tls: true, http3: true})
	send := senderOver(t, onlyHTTP3(t, config), address, 3)
	for request, want := range map[string]int{
		get("/a", "Cookie: "+strings.Repeat("c", maxHeaders-200)):                          http.StatusFound,
		get("/a", "Cookie: "+strings.Repeat("c", maxHeaders)):                              http.StatusRequestHeaderFieldsTooLarge,
		"POST" + get("/locked", "Content-Length: 20000")[3:] + strings.Repeat("p", 20_000): http.StatusRequestEntityTooLarge,
	} {
		if response, _ := send(request); response.StatusCode != want {
			t.Errorf("%d bytes were answered with %d, want %d", len(request), response.StatusCode, want)
		}
	}
}

//nolint:bodyclose // the sender does
func TestAVisitorWhoReturnsIsResumedButSendsNoEarlyData(t *testing.T) {
	address, config := listen(t, setup{tls: true, http3: true})
	config.ServerName = "127.0.0.1"
	config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	send := senderOver(t, onlyHTTP3(t, config), address, 3)
	for known := false; !known; _, known = config.ClientSessionCache.Get(config.ServerName) {
		send(get("/a"))
	}

	config.NextProtos = []string{http3.NextProtoH3}
	conn, err := quic.DialAddrEarly(t.Context(), address, config, nil)
	testkit.OK(t, err)
	<-conn.HandshakeComplete()
	if state := conn.ConnectionState(); !state.TLS.DidResume || state.Used0RTT {
		t.Errorf("resumed: %t, with 0-RTT: %t", state.TLS.DidResume, state.Used0RTT)
	}
	testkit.OK(t, conn.CloseWithError(0, ""))
}

func TestAnHTTP3ConnectionPastTheLimitIsRefusedUntilAnotherCloses(t *testing.T) {
	address, config := listen(t, setup{tls: true, http3: true, connections: 1})
	config.NextProtos = []string{http3.NextProtoH3}
	first, err := quic.DialAddr(t.Context(), address, config, nil)
	testkit.OK(t, err)
	_, err = quic.DialAddr(t.Context(), address, config, nil)
	if refusal, ok := errors.AsType[*quic.TransportError](err); !ok || refusal.ErrorCode != quic.ConnectionRefused {
		t.Fatalf("a second connection gave %v", err)
	}
	testkit.OK(t, first.CloseWithError(0, ""))
	for deadline := time.Now().Add(time.Minute); ; {
		second, err := quic.DialAddr(t.Context(), address, config, nil)
		if err == nil {
			testkit.OK(t, second.CloseWithError(0, ""))
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the place was never given up: %v", err)
		}
	}
}

//nolint:bodyclose // the sender does
func TestAnHTTP3ConnectionsMemoryIsFreedWhenTheVisitorClosesIt(t *testing.T) {
	freed := make(chan struct{})
	address, config := listen(t, setup{tls: true, http3: true, configureTLS: func(server *tls.Config) {
		own := server.Clone()
		server.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
			marked := own.Clone()
			marked.ClientCAs = x509.NewCertPool() // which only this connection holds
			runtime.AddCleanup(marked.ClientCAs, func(freed chan struct{}) { close(freed) }, freed)
			return marked, nil
		}
	}})
	transport := &http3.Transport{TLSClientConfig: config}
	senderOver(t, transport, address, 3)(get("/a"))
	testkit.OK(t, transport.Close())
	for deadline := time.After(idleTimeout / 2); ; runtime.GC() {
		select {
		case <-freed:
			return
		case <-deadline:
			t.Fatal("the closed connection is still held")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func TestHTTP3IsAnnouncedOnEveryAnswerOverTLSAlone(t *testing.T) {
	onEveryServerWith(t, func(h *Handler) { h.altSvc = altSvc(8443) }, func(t *testing.T, dial func() *visit) {
		for _, target := range []string{"/a", "/cold", "/nothing", "/locked", "/robots.txt"} {
			v := dial()
			var want []string
			if _, secure := v.conn.(*tls.Conn); secure {
				want = []string{`h3=":8443"; ma=86400`}
			}
			v.send(get(target))
			response, err := http.ReadResponse(v.replies, nil)
			testkit.OK(t, err)
			testkit.OK(t, response.Body.Close())
			if got := response.Header.Values("Alt-Svc"); !slices.Equal(got, want) {
				t.Errorf("%s has Alt-Svc %q, want %q", target, got, want)
			}
		}
	})
}

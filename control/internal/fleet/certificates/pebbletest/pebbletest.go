// Package pebbletest runs Let's Encrypt's test authority in this process, on loopback.
// It validates for real: each name resolves to 127.0.0.1, where a port stands in for port 80.
package pebbletest

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/acme"
	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
)

// Pebble is a running authority. It is safe for concurrent use.
type Pebble struct {
	// ACME leads to it, with short pauses between orders.
	ACME *certificates.ACME
	// Roots trust what it issues.
	Roots *x509.CertPool
	// DirectoryPEM is the certificate in ACME.Roots.
	DirectoryPEM []byte
	// Orders counts those that were placed.
	Orders atomic.Int64
	// Replacements counts those of them that named a certificate to replace.
	Replacements atomic.Int64
	// Network is the one in ACME.
	Network *Network

	memory *db.MemoryStore
	mu     sync.Mutex
	routes map[string]*url.URL
	refuse func(http.ResponseWriter)
}

// Start returns an authority whose certificates last so long.
func Start(t *testing.T, life time.Duration) *Pebble {
	t.Helper()
	p := &Pebble{Roots: x509.NewCertPool(), routes: map[string]*url.URL{}}
	port80 := httptest.NewServer(http.HandlerFunc(p.forward))
	t.Cleanup(port80.Close)
	p.start(t, life, startDNS(t), port80.Listener.Addr().(*net.TCPAddr).Port)
	return p
}

// StartBehind is for a private network. This authority looks names up at a resolver, and dials their real port 80.
func StartBehind(t *testing.T, life time.Duration, resolver string) *Pebble {
	t.Helper()
	p := &Pebble{Roots: x509.NewCertPool()}
	p.start(t, life, resolver, 80)
	return p
}

func (p *Pebble) start(t *testing.T, life time.Duration, resolver string, httpPort int) {
	t.Helper()
	// Pebble reads these from the environment alone, and t.Setenv would rule out parallel tests.
	//nolint:usetesting // see above
	if err := errors.Join(os.Setenv("PEBBLE_VA_NOSLEEP", "1"), os.Setenv("PEBBLE_AUTHZREUSE", "0"), os.Setenv("PEBBLE_WFE_NONCEREJECT", "0"),
		os.Unsetenv("PEBBLE_VA_ALWAYS_VALID")); err != nil {
		t.Fatal(err)
	}

	quiet := log.New(io.Discard, "", 0)
	memory := db.NewMemoryStore()
	p.memory = memory
	p.Network = &Network{pebble: p}
	issuer := ca.New(quiet, memory, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {ValidityPeriod: uint64(life.Seconds())}})
	validator := va.New(quiet, httpPort, 0, false, resolver, memory)
	front := wfe.New(quiet, memory, validator, issuer, []string{"pebble.example"}, false, false, 0, 0)
	handler := front.Handler()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/order-plz" || p.admitOrder(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)

	p.Roots.AddCert(issuer.GetRootCert(0).Cert)
	p.ACME = &certificates.ACME{
		Directory: server.URL + wfe.DirectoryPath, Email: "ops@hop.example", Roots: x509.NewCertPool(), FirstPause: 100 * time.Millisecond, Network: p.Network,
	}
	p.ACME.Roots.AddCert(server.Certificate())
	p.DirectoryPEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// admitOrder counts a new order, and reports whether it is to go on.
func (p *Pebble) admitOrder(w http.ResponseWriter, r *http.Request) bool {
	p.Orders.Add(1)
	body, _ := io.ReadAll(r.Body) // pebble refuses one that is cut short
	r.Body = io.NopCloser(bytes.NewReader(body))
	var signed struct{ Protected, Payload string }
	_ = json.Unmarshal(body, &signed)
	var header struct{ KID string }
	var order acme.Order
	decodePart(signed.Protected, &header)
	decodePart(signed.Payload, &order)
	if order.Replaces != "" {
		p.Replacements.Add(1)
	}
	// Even when it is told to reuse no proof, Pebble reuses one in a hundred.
	for _, name := range order.Identifiers {
		if proof := p.memory.FindValidAuthorization(path.Base(header.KID), name); proof != nil {
			proof.Lock()
			proof.ExpiresDate = time.Time{}
			proof.Unlock()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refuse != nil {
		p.refuse(w)
	}
	return p.refuse == nil
}

// decodePart leaves a malformed request for Pebble to refuse.
func decodePart[T any](part string, into *T) {
	text, _ := base64.RawURLEncoding.DecodeString(part)
	_ = json.Unmarshal(text, into)
}

// RefuseOrders has refuse answer each new order, until it is called with nil.
func (p *Pebble) RefuseOrders(refuse func(http.ResponseWriter)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refuse = refuse
}

// Advise sets the window in which the authority wants a certificate renewed.
func (p *Pebble) Advise(leaf *x509.Certificate, start, end time.Time) error {
	window := fmt.Sprintf(`{"suggestedWindow": {"start": %q, "end": %q}}`, start.Format(time.RFC3339), end.Format(time.RFC3339))
	return p.memory.SetARIResponse(leaf.SerialNumber, window)
}

// routeOf returns nil if a name has none.
func (p *Pebble) routeOf(name string) *url.URL {
	p.mu.Lock()
	defer p.mu.Unlock()
	if target := p.routes[strings.TrimSuffix(name, ".")]; target != nil && target.Host != "" {
		return target
	}
	return nil
}

// Route has a name's challenges land on the server at a loopback URL. With none they get a 502.
func (p *Pebble) Route(name, server string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.routes[name], _ = url.Parse(server)
}

func (p *Pebble) forward(w http.ResponseWriter, r *http.Request) {
	name, _, _ := net.SplitHostPort(r.Host)
	target := p.routeOf(name)
	if target == nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	proxy.ModifyResponse = func(response *http.Response) error {
		response.Header.Del("Location") // pebble would follow it
		return nil
	}
	proxy.ServeHTTP(w, r)
}

func startDNS(t *testing.T) (address string) {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &dns.Server{Listener: l, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		if q := query.Question[0]; q.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IP{127, 0, 0, 1}}}
		}
		_ = w.WriteMsg(reply) // pebble reports a lost reply
	})}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.ActivateAndServe() }) // until l is closed
	t.Cleanup(func() {
		_ = l.Close()
		serving.Wait()
	})
	return l.Addr().String()
}

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/engines"
	"github.com/edgehop/edgehop/shared/testkit"
)

// shortHost is that of a cluster's base URL.
const shortHost = "hop.example"

// joinHTTPS adds a PoP that serves HTTPS, and returns once it is in sync.
func (c *cluster) joinHTTPS(name string) *pop {
	c.t.Helper()
	p := c.addPoP(name)
	p.https = true
	p.start()
	c.awaitSynced()
	return p
}

// secureTransport verifies as a browser does, and finds every host at address.
func secureTransport(address string, roots *x509.CertPool) *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true, ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
}

// awaitHTTPS waits for a certificate that verifies.
func awaitHTTPS(t *testing.T, address string, roots *x509.CertPool, url string) (a *answer, leaf *x509.Certificate) {
	t.Helper()
	await(t, "a certificate for "+url, func() bool {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		testkit.OK(t, err)
		response, err := secureTransport(address, roots).RoundTrip(request)
		if err != nil {
			return false
		}
		testkit.OK(t, response.Body.Close())
		a, leaf = &answer{t: t, request: url, status: response.StatusCode, header: response.Header}, response.TLS.PeerCertificates[0]
		return true
	})
	return a, leaf
}

func (p *pop) awaitSecureRedirect(roots *x509.CertPool, url, destination string) *x509.Certificate {
	p.t.Helper()
	a, leaf := awaitHTTPS(p.t, p.tlsAddress, roots, url)
	a.wantRedirect(destination)
	return leaf
}

// keyFiles returns the modes of the PoP's files that hold a private key.
func (p *pop) keyFiles() (modes []fs.FileMode) {
	p.t.Helper()
	for _, path := range p.filesWith("PRIVATE KEY") {
		info, err := fs.Stat(os.DirFS(p.dir), path)
		testkit.OK(p.t, err)
		modes = append(modes, info.Mode())
	}
	return modes
}

// secrets reads the database of a control plane that has stopped.
func (c *cluster) secrets() (accountKey []byte, issued []store.Certificate) {
	c.t.Helper()
	opened, err := engines.Open(c.t.Context(), c.config.Store, c.control.dir)
	testkit.OK(c.t, err)
	defer func() { testkit.OK(c.t, opened.Close()) }()
	db := opened.Store
	accountKey, err = store.ACMEKey.Keep(c.t.Context(), db, []byte("none"))
	testkit.OK(c.t, err)
	issued, err = store.Certificates.List(c.t.Context(), db)
	testkit.OK(c.t, err)
	return accountKey, issued
}

func (c *cluster) controlAddress() string { return strings.TrimPrefix(c.control.adminURL, "http://") }

package process

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

const (
	shortHost     = "go.example.com"
	dashboardHost = "links.example.com"
)

// recipe returns the first block in a language from the section on proxies.
func recipe(t *testing.T, language string) string {
	t.Helper()
	_, section, _ := strings.Cut(readText(t, moduleRoot, "docs", "configuration.md"), "## Behind a proxy")
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(section)
	if block == nil {
		t.Fatalf("the page has no block of %s", language)
	}
	return block[1]
}

// startProxy runs a recipe, whose own addresses moved replaces, on a loopback address. It returns the roots to trust.
type startProxy func(t *testing.T, address string, moved *strings.Replacer) *x509.CertPool

func startNginx(t *testing.T, address string, moved *strings.Replacer) *x509.CertPool {
	dir := t.TempDir()
	certificate := keyringtest.New(shortHost, dashboardHost)
	testkit.Must(certificate.Write(dir))
	sites := strings.NewReplacer("listen 443", "listen "+address, "/etc/ssl/edgehop", dir).Replace(moved.Replace(recipe(t, "nginx")))
	config := "daemon off; master_process off; pid nginx.pid; events {}\nhttp {\naccess_log off;\n" +
		"client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;\n" + sites + "}\n"
	command{path: needProgram(t, "nginx"), args: []string{"-p", dir, "-e", "stderr", "-c", fileWith(t, config)}}.start(t)
	return certificate.Roots()
}

// startCaddy has it issue certificates itself, so that it asks no authority.
func startCaddy(t *testing.T, address string, moved *strings.Replacer) *x509.CertPool {
	dir := t.TempDir()
	_, port, _ := net.SplitHostPort(address)
	options := "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\nhttps_port " + port + "\nservers {\nprotocols h1 h2\n}\n}\n"
	caddy := command{path: needProgram(t, "caddy"), args: []string{"run", "--adapter", "caddyfile", "--config", fileWith(t, options+moved.Replace(recipe(t, "caddyfile")))}}.
		with("HOME="+dir, "XDG_DATA_HOME="+dir).start(t)
	roots := x509.NewCertPool()
	caddy.awaitAlive("Caddy's root", func() bool {
		root, _ := os.ReadFile(filepath.Join(dir, "caddy/pki/authorities/local/root.crt")) // until it is there
		return roots.AppendCertsFromPEM(root)
	})
	return roots
}

// proxied is a visitor for whom every name leads to the proxy.
type proxied struct {
	t         *testing.T
	transport *http.Transport
}

// throughProxy comes from one of loopback's addresses.
func throughProxy(t *testing.T, from, proxy string, roots *x509.CertPool) proxied {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return dialer.DialContext(ctx, "tcp", proxy)
	}}
	t.Cleanup(transport.CloseIdleConnections)
	return proxied{t, transport}
}

// send leaves the status 0 if there is no answer.
func (p proxied) send(method, address string, header http.Header, body string) answer {
	request, err := http.NewRequestWithContext(p.t.Context(), method, address, strings.NewReader(body))
	testkit.OK(p.t, err)
	maps.Copy(request.Header, header)
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testkit.OK(p.t, err)
	return answer{status: response.StatusCode, header: response.Header, body: string(text)}
}

func (p proxied) visit(path string, header http.Header) answer {
	return p.send(http.MethodGet, "https://"+shortHost+path, header, "")
}

func TestTheRecipesForProxiesWorkAsTheyAreWritten(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the visitors need several loopback addresses")
	}
	c, direct := startWithBuiltInPoP(t, "--config", fileWith(t, recipe(t, "yaml")), "--base-url", "https://"+shortHost, "--redirect-rate", "5")
	long := lunch + "?" + strings.Repeat("x", 30_000)
	c.cli("shorten", long, "--alias", "long").succeed(t)
	c.cli("shorten", "https://example.com/docs", "--alias", "docs", "--forward-path", "--forward-query").succeed(t)
	moved := strings.NewReplacer("127.0.0.1:8080", direct.address, "127.0.0.1:8081", strings.TrimPrefix(c.api.URL, "http://"))

	for i, name := range []string{"nginx", "caddy"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := reservePort(t)
			roots := map[string]startProxy{"nginx": startNginx, "caddy": startCaddy}[name](t, address, moved)
			visitor := func(n int) proxied { return throughProxy(t, fmt.Sprintf("127.0.%d.%d", i+1, n), address, roots) }
			first := visitor(1)
			await(t, "the proxy", func() bool {
				return first.visit("/robots.txt", nil).status != 0 && first.send(http.MethodGet, "https://"+dashboardHost+"/healthz", nil, "").status != 0
			})
			testkit.Equal(t, visitor(2).visit("/long", nil).header.Get("Location"), long)
			testkit.Equal(t, visitor(3).visit("/docs/a//b%2Fc?q=%20+", nil).header.Get("Location"), "https://example.com/docs/a//b%2Fc?q=%20+")

			forged := 0
			await(t, "a visitor who forges addresses to be limited", func() bool {
				forged++
				return first.visit("/docs", http.Header{"X-Forwarded-For": {fmt.Sprint("192.0.2.", forged%250)}}).status == http.StatusTooManyRequests
			})
			for n := range 20 {
				testkit.Equal(t, visitor(10+n).visit("/docs", nil).status, http.StatusFound)
			}
			useTheControlPlane(t, c, visitor(4), name)
		})
	}
}

// useTheControlPlane sends more than nginx takes by default, and signs in by a link.
func useTheControlPlane(t *testing.T, c *controlPlane, through proxied, name string) {
	list := strings.Repeat("# a long comment\n", 100_000) + name + ".bad.example\n"
	if got := through.send(http.MethodPut, "https://"+dashboardHost+"/v1/blocklists/"+name, withKey(c.api.Key), list); got.status/100 != 2 {
		t.Errorf("a large upload got %d: %s", got.status, got.body)
	}
	link := soleWord(t, c.cli("login-link").succeed(t))
	testkit.Equal(t, testkit.Must(url.Parse(link)).Host, dashboardHost)
	testkit.Equal(t, through.send(http.MethodGet, link, nil, "").status, http.StatusOK)
}

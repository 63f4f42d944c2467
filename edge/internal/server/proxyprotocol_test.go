package server

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/forwarded"
	"github.com/edgehop/edgehop/shared/testkit"
)

// proxyHeader has, in version 2, an extension that is longer than the reader's buffer.
func proxyHeader(version byte, source string) string {
	from := net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(source), 4000))
	header := proxyproto.HeaderProxyFromAddrs(version, from, from)
	if err := header.SetTLVs([]proxyproto.TLV{{Type: proxyproto.PP2_TYPE_NOOP, Value: make([]byte, 600)}}); err != nil {
		panic(err)
	}
	return string(testkit.Must(header.Format()))
}

// behindProxy returns a function that sends a header and then a request, and returns the status, or 0 for no answer.
func behindProxy(t *testing.T, secure bool, trusted string) func(header string, more ...string) int {
	address, config := listen(t, setup{tls: secure, configure: func(h *Handler) {
		h.config.ProxyProtocol = true
		h.config.Proxies = forwarded.Proxies{netip.MustParsePrefix(trusted)}
		h.config.Limiter = visitor.NewLimiter(0.1, time.Now())
	}})
	config.ServerName = "127.0.0.1"
	return func(header string, more ...string) int {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		testkit.OK(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, header)
		testkit.OK(t, err)
		if secure {
			conn = tls.Client(conn, config)
		}
		_, _ = io.WriteString(conn, get("/a", more...)) // a refusal shows in the answer
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}
}

func TestATrustedProxyNamesTheVisitorInEitherVersion(t *testing.T) {
	for _, secure := range []bool{false, true} {
		visit := behindProxy(t, secure, "127.0.0.0/8")
		for range 10 {
			visit(proxyHeader(1, "192.0.2.1"))
		}
		for what, c := range map[string]struct{ got, want int }{
			"the same visitor, in version 2": {visit(proxyHeader(2, "192.0.2.1")), http.StatusTooManyRequests},
			"the same, claiming another":     {visit(proxyHeader(1, "192.0.2.1"), "X-Forwarded-For: 192.0.2.9"), http.StatusTooManyRequests},
			"another":                        {visit(proxyHeader(2, "192.0.2.2")), http.StatusFound},
			"one on IPv6":                    {visit(proxyHeader(1, "2001:db8::1")), http.StatusFound},
			"the proxy itself":               {visit(""), http.StatusFound},
		} {
			if c.got != c.want {
				t.Errorf("TLS %t: %s got %d, want %d", secure, what, c.got, c.want)
			}
		}
		if got := visit("PROXY TCP4 nowhere\r\n"); got != 0 && got != http.StatusBadRequest {
			t.Errorf("TLS %t: a malformed header got %d", secure, got)
		}
	}
}

func TestAPROXYHeaderFromAnyoneElseIsRefused(t *testing.T) {
	for _, secure := range []bool{false, true} {
		visit := behindProxy(t, secure, "10.0.0.0/8")
		for _, version := range []byte{1, 2} {
			if got := visit(proxyHeader(version, "192.0.2.1")); got != 0 && got != http.StatusBadRequest {
				t.Errorf("TLS %t: version %d got %d", secure, version, got)
			}
		}
		if got := visit(""); got != http.StatusFound {
			t.Errorf("TLS %t: a direct visit got %d", secure, got)
		}
	}
}

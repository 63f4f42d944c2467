package server

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/testkit"
)

func onlyHTTP2(config *tls.Config) *http.Transport {
	transport := &http.Transport{TLSClientConfig: config.Clone(), Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP2(true)
	return transport
}

func TestABrowserIsGivenHTTP1AndOnlyAClientWithNoChoiceHTTP2(t *testing.T) {
	for _, s := range []setup{{tls: true}, {tls: true, noLoops: true}} {
		address, config := listen(t, s)
		for want, offered := range map[string][]string{"http/1.1": {"h2", "http/1.1"}, "h2": {"h2"}} {
			config.NextProtos = offered
			conn, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", address)
			testkit.OK(t, err)
			if got := conn.(*tls.Conn).ConnectionState().NegotiatedProtocol; got != want {
				t.Errorf("%+v: %v led to %q", s, offered, got)
			}
			testkit.OK(t, conn.Close())
		}
	}
}

// sender sends the text of an HTTP/1.1 request, with its target as it is.
type sender func(text string) (*http.Response, string)

// overHTTP2And3 runs a test on each.
func overHTTP2And3(t *testing.T, test func(t *testing.T, send sender)) {
	t.Run("HTTP/2", func(t *testing.T) {
		address, config := listen(t, setup{tls: true})
		transport := onlyHTTP2(config)
		t.Cleanup(transport.CloseIdleConnections)
		test(t, senderOver(t, transport, address, 2))
	})
	t.Run("HTTP/3", func(t *testing.T) {
		address, config := listen(t, setup{tls: true, http3: true})
		test(t, senderOver(t, onlyHTTP3(t, config), address, 3))
	})
}

func senderOver(t *testing.T, transport http.RoundTripper, address string, version int) sender {
	return func(text string) (*http.Response, string) {
		t.Helper()
		r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
		testkit.OK(t, err)
		r.URL, r.RequestURI = &url.URL{Scheme: "https", Host: address, Opaque: strings.TrimPrefix(r.RequestURI, "http://"+r.Host)}, ""
		response, err := transport.RoundTrip(r)
		testkit.OK(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		testkit.OK(t, err)
		if response.ProtoMajor != version {
			t.Fatalf("the answer came over %s", response.Proto)
		}
		return response, string(body)
	}
}

func TestHTTP2And3AnswerAsTheOthersDo(t *testing.T) { overHTTP2And3(t, answersAsTheOthersDo) }

//nolint:bodyclose // the sender does
func answersAsTheOthersDo(t *testing.T, send sender) {
	endless := "POST" + get("/locked", "Transfer-Encoding: chunked")[3:] + fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", maxBody+1, strings.Repeat("p", maxBody+1))
	for _, c := range append(exchanges(), exchange{request: endless, want: "413"}) {
		if c.closes {
			continue // those are about HTTP/1's framing
		}
		response, _ := send(c.request)
		if got := strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"))); got != c.want {
			t.Errorf("%.40q gave %.60s, want %.60s", c.request, got, c.want)
		}
	}
}

func TestHTTP2And3SendTheSameHeadersAndPages(t *testing.T) {
	overHTTP2And3(t, sendsTheSameHeadersAndPages)
}

//nolint:bodyclose // the sender does
func sendsTheSameHeadersAndPages(t *testing.T, send sender) {
	onEveryServer(t, func(t *testing.T, dial func() *visit) {
		for _, target := range []string{"/a", "/a+", "/nothing", "/robots.txt", "/locked", "/.well-known/acme-challenge/" + openToken} {
			v := dial()
			v.send(get(target))
			want, err := http.ReadResponse(v.replies, nil)
			testkit.OK(t, err)
			page, err := io.ReadAll(want.Body)
			testkit.OK(t, err)
			got, body := send(get(target))
			got.Header.Del("Date")
			want.Header.Del("Date")
			if diff := cmp.Diff(want.Header, got.Header) + cmp.Diff(string(page), body); diff != "" {
				t.Errorf("%s (-HTTP/1.1 +this):\n%s", target, diff)
			}
		}
	})
}

func TestAnHTTP2ConnectionGivesItsPlaceUpWhenItCloses(t *testing.T) {
	address, config := listen(t, setup{tls: true, noLoops: true, connections: 1})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for range 5 {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+"/a", nil)
		testkit.OK(t, err)
		request.Close = true
		response, err := onlyHTTP2(config).RoundTrip(request)
		testkit.OK(t, err)
		testkit.OK(t, response.Body.Close())
	}
}

func TestHTTP2VisitorsAreLimitedEachByTheirOwnAddress(t *testing.T) {
	h := newTestHandler(t)
	h.config.Limiter = visitor.NewLimiter(0.1, time.Now())
	visit := func(from string) int {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/a", nil)
		r.RemoteAddr = from
		newHTTP2Server(h).Handler.ServeHTTP(w, r)
		return w.Code
	}
	for range 100 {
		visit("192.0.2.1:1000")
	}
	if same, other := visit("[::ffff:192.0.2.1]:2000"), visit("192.0.2.2:1000"); same != http.StatusTooManyRequests || other != http.StatusFound {
		t.Errorf("the same visitor got %d, and another %d", same, other)
	}
}

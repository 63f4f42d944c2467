package server

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/edge/internal/clicks"
	"github.com/edgehop/edgehop/edge/internal/domains/domainstest"
	"github.com/edgehop/edgehop/edge/internal/replica"
	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/edge/internal/spool"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/redirect"
)

const site = "https://e.example/"

var huge = site + strings.Repeat("x", poplink.MaxDestination-len(site))

// world stands in for all that is beyond the replica. It knows the codes that begin with "cold".
type world struct{}

func (world) Decide(r *abi.Request, d *abi.Decision) error {
	own := d.Location[:0]
	*d = redirect.Decide(r, nil)
	d.Location = append(own, d.Location...)
	return nil
}

func (w world) DecideBuiltIn(r *abi.Request, d *abi.Decision) error { return w.Decide(r, d) }

func (world) Uploaded() bool { return false }

// Admit knows one password.
func (world) Admit(q *wire.Admit) (*wire.AdmitReply, error) {
	record := &poplink.Record{Key: q.Key, Flags: poplink.Password}
	if q.Claim {
		if string(q.Password) != "open sesame" {
			return &wire.AdmitReply{Admission: wire.WrongPassword}, nil
		}
		record.Destination = []byte(site + q.Key)
	}
	return &wire.AdmitReply{Admission: wire.Answered, Link: record}, nil
}

func (world) Miss(key string) (*wire.MissReply, error) {
	if !strings.HasPrefix(key, "cold") {
		return &wire.MissReply{Verdict: wire.NotFound}, nil
	}
	return &wire.MissReply{Verdict: wire.Found, Link: &poplink.Record{Key: key, Destination: []byte(site + key)}}, nil
}

func (world) Check([]byte) (blocked, known bool) { return false, true }
func (world) Ask([]byte) (bool, error)           { return false, errors.ErrUnsupported }

func newTestHandler(t testing.TB) *Handler {
	t.Helper()
	log, metrics := slog.New(slog.DiscardHandler), prometheus.NewRegistry()
	links, err := replica.Open(t.TempDir(), replica.DefaultLimits(), log)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, links.Close()) })
	for key, destination := range map[string]string{"a": site + "a", "b/c": site + "c", "huge": huge} {
		testkit.OK(t, links.Apply(1, [][]byte{wire.Encode(&wire.Event{Link: &poplink.Record{Key: key, Destination: []byte(destination)}})}))
	}
	for _, record := range []*poplink.Record{
		{Key: "locked", Flags: poplink.Password},
		{Key: "hook", Destination: []byte(site), Status: http.StatusPermanentRedirect},
		{Key: "docs", Flags: poplink.ForwardsPath, Destination: []byte(site), Behaviour: (&abi.Behaviour{ForwardPath: true}).Bytes()},
	} {
		testkit.OK(t, links.Apply(1, [][]byte{wire.Encode(&wire.Event{Link: record})}))
	}
	links.Trust()
	waiting, err := spool.Open(t.TempDir(), 1<<20)
	testkit.OK(t, err)
	hosts := domainstest.Default()
	return NewHandler(Config{
		Domains:     hosts,
		Resolver:    resolver.New(resolver.Config{Domains: hosts, Replica: links, Origin: world{}, Module: world{}, Guard: world{}, Log: log, Metrics: metrics}),
		Clicks:      clicks.New(clicks.Config{Spool: waiting, Log: log, Metrics: metrics}),
		ReportAbuse: func(*wire.AbuseReport) wire.Verdict { return wire.Found }, ChallengeProof: prove, Metrics: metrics,
	})
}

// visit is one connection. Its methods may be called from any goroutine.
type visit struct {
	t       *testing.T
	conn    net.Conn
	replies *bufio.Reader
}

func get(target string, headers ...string) string {
	return "GET " + target + " HTTP/1.1\r\nHost: go.example\r\n" + strings.Join(append(headers, ""), "\r\n") + "\r\n"
}

func (v *visit) send(text string) {
	if _, err := io.WriteString(v.conn, text); err != nil {
		v.t.Error(err)
	}
}

// want reads a response, and compares its status and Location.
func (v *visit) want(method, want string) {
	v.t.Helper()
	response, err := http.ReadResponse(v.replies, &http.Request{Method: method})
	if err != nil {
		v.t.Errorf("no response, want %.60s: %v", want, err)
		return
	}
	_, err = io.Copy(io.Discard, response.Body)
	got := strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location")))
	if err := errors.Join(err, response.Body.Close()); err != nil || got != want {
		v.t.Errorf("got %.60s (%v), want %.60s", got, err, want)
	}
}

const toA = "302 " + site + "a"

// exchange is a request, and what every server makes of it.
type exchange struct {
	request, want string
	closes        bool
}

func exchanges() []exchange {
	const form = "link=a&reason=spam"
	payload := strings.Repeat("p", 10*maxBody)
	return []exchange{
		{request: get("/a"), want: toA},
		{request: get("/a?x=/y#z"), want: toA},
		{request: get("/%61"), want: toA},
		{request: get("/b%2Fc"), want: "302 " + site + "c"},
		{request: get("/b//c"), want: "404"},
		{request: get("/b/../a"), want: "404"},
		{request: get("http://go.example/a"), want: toA},
		{request: get("/cold"), want: "302 " + site + "cold"},
		{request: get("/"), want: "404"},
		{request: get("/a+"), want: "200"},
		{request: get("/robots.txt"), want: "200"},
		{request: get("/-/report?link=a"), want: "200"},
		{request: get("/huge"), want: "302 " + huge},
		{request: get("/a", "Cookie: "+strings.Repeat("c", 10<<10)), want: toA},
		{request: get("/a", "Content-Length: 2") + "hi", want: toA},
		{request: "HEAD /nothing HTTP/1.1\r\nhost: go.example\r\n\r\n", want: "404"},
		{request: "DELETE /a HTTP/1.1\r\nHost: go.example\r\n\r\n", want: "405"},
		{request: "POST" + get("/-/report", "Content-Type: application/x-www-form-urlencoded", fmt.Sprint("Content-Length: ", len(form)))[3:] + form, want: "200"},
		{request: "DELETE" + get("/hook")[3:], want: "308 " + site},
		{request: "POST" + get("/hook", fmt.Sprint("Content-Length: ", len(payload)))[3:] + payload, want: "308 " + site},
		{request: "PUT" + get("/hook", "Transfer-Encoding: chunked")[3:] + fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(payload), payload), want: "308 " + site},
		{request: "POST" + get("/a", fmt.Sprint("Content-Length: ", len(payload)))[3:] + payload, want: "413"},
		{request: get("/a", "connection: close"), want: toA, closes: true},
		{request: get("/cold2", "Connection: close"), want: "302 " + site + "cold2", closes: true},
		{request: "GET /a HTTP/1.0\r\n\r\n", want: toA, closes: true},
		{request: "GET /a HTTP/1.1\r\n\r\n", want: "400", closes: true},
		{request: get("/a", "no colon"), want: "400", closes: true},
		{request: get("/a", "Content-Length: 99999999"), want: "413", closes: true},
		{request: "PUT" + get("/hook", "Content-Length: 99999999", "Expect: 100-continue")[3:], want: "413", closes: true},
		{request: get("/.well-known/acme-challenge/" + openToken), want: "200"},
		{request: get("/.well-known/acme-challenge/" + openToken + "x"), want: "404"},
		{request: get("/.well-known/acme-challenge/" + lostToken), want: "503"},
		{request: get("/.well-known/acme-challenge/" + lostToken + "/.."), want: "404"},
		{request: get("/.well-known/acme-challenge/"), want: "404"},
		{request: get("/a", "Cookie: "+strings.Repeat("c", maxHeaders)), want: "431", closes: true},
	}
}

func TestEveryServerAnswersAlike(t *testing.T) {
	onEveryServer(t, func(t *testing.T, dial func() *visit) {
		for _, c := range exchanges() {
			v := dial()
			v.send(c.request)
			v.want(strings.Fields(c.request)[0], c.want)
			if !c.closes {
				v.send(get("/a"))
				v.want(http.MethodGet, toA)
			} else if _, err := v.replies.ReadByte(); !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) {
				t.Errorf("%.40q left its connection open (%v)", c.request, err)
			}
		}
	})
}

func TestRequestsMayArriveTogetherOrInPieces(t *testing.T) {
	onEveryServer(t, func(_ *testing.T, dial func() *visit) {
		v := dial()
		v.send(get("/cold") + get("/a") + get("/b/c")[:9])
		v.want(http.MethodGet, "302 "+site+"cold")
		v.want(http.MethodGet, "302 "+site+"a")
		v.send(get("/b/c")[9:])
		v.want(http.MethodGet, "302 "+site+"c")
	})
}

func TestAVisitorWhoStopsReadingHoldsUpNoOneAndLosesNothing(t *testing.T) {
	const requests = 300 // whose responses no socket has room for
	onEveryServer(t, func(_ *testing.T, dial func() *visit) {
		slow, other := dial(), dial()
		for range requests {
			slow.send(get("/huge"))
			other.send(get("/a"))
			other.want(http.MethodGet, "302 "+site+"a")
		}
		for range requests {
			slow.want(http.MethodGet, "302 "+huge)
		}
	})
}

func TestManyConnectionsEachGetTheirOwnAnswers(t *testing.T) {
	onEveryServer(t, func(_ *testing.T, dial func() *visit) {
		var visitors sync.WaitGroup
		for n := range 200 {
			v := dial()
			visitors.Go(func() {
				for i := range 10 {
					code := fmt.Sprint("cold", n, "-", i/2) // a miss, and then a hit
					v.send(get("/" + code))
					v.want(http.MethodGet, "302 "+site+code)
				}
			})
		}
		visitors.Wait()
	})
}

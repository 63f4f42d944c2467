package express

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/shared/testkit"
)

const request = "GET / HTTP/1.1\r\nHost: go.example\r\n\r\n"

// handler answers at once, unless it has a gate: then each answer waits to be taken from that, twice.
type handler struct{ gate chan struct{} }

func (h handler) Prefetch([][]byte)  {}
func (h handler) Try(*Exchange) bool { return h.gate == nil }
func (h handler) Answer(*Exchange)   { h.gate <- struct{}{}; h.gate <- struct{}{} }

// start returns a way to send a request on a new connection, and one to begin stopping.
func start(t *testing.T, c Config) (func() net.Conn, func()) {
	t.Helper()
	address, stop := startPort(t, c)
	return func() net.Conn { return visit(t, address) }, stop
}

func listen(t *testing.T) *net.TCPListener {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testkit.OK(t, err)
	return l
}

// startPort gives c's one port, which may be left out, a listener.
func startPort(t *testing.T, c Config) (net.Addr, func()) {
	t.Helper()
	if c.Ports == nil {
		c.Ports = []Port{{}}
	}
	l := listen(t)
	c.Ports[0].Listener = l
	run, err := Listen(c)
	testkit.OK(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	t.Cleanup(func() { testkit.OK(t, <-ended) })
	return l.Addr(), stop
}

func visit(t *testing.T, address net.Addr) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.String())
	testkit.OK(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, request)
	testkit.OK(t, errors.Join(err, conn.SetDeadline(time.Now().Add(time.Minute))))
	return conn
}

func wantAnswerThenClose(t *testing.T, conn net.Conn) {
	t.Helper()
	if all, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(all), "HTTP/1.1 200") {
		t.Fatalf("got %q (%v), want a response and then the end", all, err)
	}
}

func TestConnectionsAreLimitedAndIdleOnesMakeRoom(t *testing.T) {
	t.Parallel()
	h := handler{make(chan struct{})}
	visit, _ := start(t, Config{Handler: h, MaxConnections: 1, IdleTimeout: time.Nanosecond})
	first := visit()
	<-h.gate
	if all, _ := io.ReadAll(visit()); len(all) > 0 {
		t.Fatalf("a connection over the limit got %q", all)
	}
	<-h.gate
	wantAnswerThenClose(t, first)

	next := visit()
	<-h.gate
	<-h.gate
	wantAnswerThenClose(t, next)
}

func TestAConnectionThatIsHandedOverKeepsItsPlaceUntilItCloses(t *testing.T) {
	t.Parallel()
	handed := make(chan net.Conn, 1)
	visit, _ := start(t, Config{Handler: handler{}, Ports: []Port{{HandOver: func(c net.Conn) { handed <- c }}}, MaxConnections: 1, IdleTimeout: time.Hour})
	answered := func(conn net.Conn) bool {
		n, _ := conn.Read(make([]byte, 1<<10))
		return n > 0
	}
	first := visit()
	answered(first)
	_, err := io.WriteString(first, "POST")
	testkit.OK(t, err)
	taken := <-handed
	if answered(visit()) {
		t.Error("a connection over the limit was answered")
	}
	testkit.OK(t, taken.Close())
	if !answered(visit()) {
		t.Error("the place was not given up")
	}
}

func TestARequestInPiecesIsAnsweredByTheLoopsAndCannotTakeForever(t *testing.T) {
	t.Parallel()
	handOver := func(c net.Conn) { t.Error("the connection was handed over", c.Close()) }
	begin := func(timeout time.Duration) net.Conn {
		visit, _ := start(t, Config{Handler: handler{}, Ports: []Port{{HandOver: handOver}}, MaxConnections: 1, FirstTimeout: timeout, IdleTimeout: time.Hour})
		conn := visit()
		_, err := conn.Read(make([]byte, 1<<10))
		testkit.OK(t, err)
		_, err = io.WriteString(conn, "GET / HTTP/1.1\r\n")
		testkit.OK(t, err)
		return conn
	}
	patient, impatient := begin(time.Hour), begin(time.Nanosecond)
	if all, err := io.ReadAll(impatient); err != nil || len(all) > 0 {
		t.Errorf("a request that took too long got %q (%v)", all, err)
	}
	_, err := io.WriteString(patient, "Host: go.example\r\nConnection: close\r\n\r\n")
	testkit.OK(t, err)
	wantAnswerThenClose(t, patient)
}

func TestStoppingFinishesTheRequestInHand(t *testing.T) {
	t.Parallel()
	h := handler{make(chan struct{})}
	visit, stop := start(t, Config{Handler: h, MaxConnections: 10, IdleTimeout: time.Hour})
	conn := visit()
	<-h.gate
	stop()
	<-h.gate
	wantAnswerThenClose(t, conn)
}

func TestStoppingAnswersTheRequestsThatHaveArrived(t *testing.T) {
	t.Parallel()
	l := listen(t)
	run, err := Listen(Config{Handler: handler{}, Ports: []Port{{Listener: l}}, MaxConnections: 1000})
	testkit.OK(t, err)
	conns := make([]net.Conn, 10*maxAccepts)
	for i := range conns {
		conns[i] = visit(t, l.Addr())
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	testkit.OK(t, run(stopped))
	for _, conn := range conns {
		wantAnswerThenClose(t, conn)
	}
}

func TestAnExchangeAllocatesNothing(t *testing.T) {
	m, data := newMessage(), []byte(request)
	allocations := testing.AllocsPerRun(100, func() {
		if m.out.Reset(); !m.parse(data) || !(handler{}).Try(m.begin()) || m.finish(m.out, false) || m.out.Len() == 0 {
			t.Fatal("the request was not answered")
		}
	})
	if allocations > 0 {
		t.Fatalf("%v allocations", allocations)
	}
}

func TestAResponseWithNoBodyIsWhatFasthttpWouldSend(t *testing.T) {
	t.Parallel()
	m, day := newMessage(), time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	send := func(e *Exchange, status int, location string, stopping bool) string {
		m.out.Reset()
		e.AnswerWithNoBody(status, Header{"Location", []byte(location)}, Header{"X-Cache", []byte("HIT")})
		m.finish(m.out, stopping)
		return m.out.String()
	}
	date := regexp.MustCompile("Date: .*")
	for i, status := range []int{302, 302, 302, 301, 303, 307, 308} {
		for _, location := range []string{"https://e.example/?a+b#1", "https://e.example/\r\nSet-Cookie: a=b", "https://e.example/\n", "https://e.example/\r"} {
			m.Time = day.Add(time.Duration(i/2) * time.Hour)
			got := send(m.begin(), status, location, i%2 == 0)
			want := send(&Exchange{Response: m.begin().Response}, status, location, i%2 == 0)
			if date.ReplaceAllString(got, "") != date.ReplaceAllString(want, "") {
				t.Errorf("got %q, want %q", got, want)
			}
			if !strings.ContainsAny(location, "\r\n") && !strings.Contains(got, "\r\nDate: "+m.Time.Format(http.TimeFormat)+"\r\n") {
				t.Errorf("%q is not dated %s", got, m.Time)
			}
		}
	}
}

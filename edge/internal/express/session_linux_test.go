package express

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

const lastRequest = "GET / HTTP/1.1\r\nHost: go.example\r\nConnection: close\r\n\r\n"

// startTLS returns a way to connect, and a client's settings.
func startTLS(t *testing.T, c Config) (func() net.Conn, *tls.Config) {
	t.Helper()
	certificate := keyringtest.New("go.example")
	pair, err := tls.X509KeyPair(certificate.Chain, certificate.Key)
	testkit.OK(t, err)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	handOver := func(c net.Conn) { t.Error("the connection was handed over", c.Close()) }
	c.Ports = []Port{{TLS: &tls.Config{Certificates: []tls.Certificate{pair}}, HandOver: handOver}}
	address, _ := startPort(t, c)
	return func() net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.String())
		testkit.OK(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		testkit.OK(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		return conn
	}, &tls.Config{RootCAs: certificate.Roots(), ServerName: "go.example"}
}

// dripping sends a few bytes at a time.
type dripping struct{ net.Conn }

func (d dripping) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, 7) {
		if _, err := d.Conn.Write(part); err != nil {
			return 0, err
		}
		time.Sleep(50 * time.Microsecond)
	}
	return len(data), nil
}

func TestTheLoopsTakeEveryKindOfHandshakeWholeOrInPieces(t *testing.T) {
	t.Parallel()
	dial, base := startTLS(t, Config{Handler: handler{}, MaxConnections: 100, FirstTimeout: time.Hour, IdleTimeout: time.Hour})
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		config := base.Clone()
		config.MaxVersion = version
		config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		for i, raw := range []net.Conn{dripping{dial()}, dial(), dripping{dial()}} {
			conn := tls.Client(raw, config)
			for _, part := range strings.SplitAfter(lastRequest, "\n") { // a record each
				_, err := io.WriteString(conn, part)
				testkit.OK(t, err)
			}
			wantAnswerThenClose(t, conn)
			if resumed := conn.ConnectionState().DidResume; resumed != (i > 0) {
				t.Errorf("%s, visit %d: resumed is %t", tls.VersionName(version), i, resumed)
			}
		}
	}
}

func TestAHandshakeThatStallsOrIsNoTLSGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	dial, config := startTLS(t, Config{Handler: handler{}, MaxConnections: 1, FirstTimeout: time.Second, IdleTimeout: time.Hour})
	for _, sent := range []string{"\x16\x03\x01\x02\x00\x01", request} {
		conn := dial()
		_, err := io.WriteString(conn, sent)
		testkit.OK(t, err)
		all, err := io.ReadAll(conn)
		if errors.Is(err, os.ErrDeadlineExceeded) || strings.Contains(string(all), "HTTP") {
			t.Fatalf("%q got %q (%v)", sent, all, err)
		}
	}
	conn := tls.Client(dial(), config)
	_, err := io.WriteString(conn, lastRequest)
	testkit.OK(t, err)
	wantAnswerThenClose(t, conn)
}

// lines hands on each line of a log.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestAHandshakeThatIsTooLongIsEndedAndLogged(t *testing.T) {
	t.Parallel()
	logged := make(lines, 1)
	log := slog.New(slog.NewTextHandler(logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	dial, _ := startTLS(t, Config{Handler: handler{}, Log: log, MaxConnections: 1, FirstTimeout: time.Hour, IdleTimeout: time.Hour})
	// Three records of 16 KiB, of a hello that claims 65,535 bytes.
	record := "\x16\x03\x01\x40\x00" + "\x01\x00\xff\xff" + strings.Repeat("\x00", 16<<10-4)
	_, _ = io.WriteString(dial(), strings.Repeat(record, 3)) // it may be cut off
	select {
	case line := <-logged:
		if !strings.Contains(line, errTooMuch.Error()) {
			t.Errorf("the log has %q", line)
		}
	case <-time.After(20 * time.Second):
		t.Error("nothing was logged")
	}
}

func TestAKeptConnectionMaySendMoreInAllThanBetweenAnswers(t *testing.T) {
	t.Parallel()
	dial, config := startTLS(t, Config{Handler: handler{}, MaxConnections: 1, FirstTimeout: time.Hour, IdleTimeout: time.Hour})
	conn := tls.Client(dial(), config)
	replies := bufio.NewReader(conn)
	long := "GET / HTTP/1.1\r\nHost: go.example\r\nCookie: " + strings.Repeat("c", maxRequest/2) + "\r\n\r\n"
	for range 2 * maxUnanswered / len(long) {
		_, err := io.WriteString(conn, long)
		testkit.OK(t, err)
		response, err := http.ReadResponse(replies, nil)
		testkit.OK(t, err)
		testkit.OK(t, response.Body.Close())
	}
}

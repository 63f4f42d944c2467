package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/program"
)

const (
	// maxUnproven is how many handshakes may be under way before a new visitor must first prove
	// their address. That costs a round trip, and keeps forged packets from taking memory.
	maxUnproven = 1000
	// controlStreams are HTTP/3's three, with room for those that clients open to test servers.
	controlStreams = 8
	// fieldOverhead allows for the 32 bytes that HTTP/3 counts for each header. The adapter holds the true limit.
	fieldOverhead = 4 << 10
	// altSvcLife is how long a browser remembers that there is HTTP/3.
	altSvcLife = 24 * time.Hour
	// lastAnswerTime is for the last answers to be sent, before connections are closed.
	lastAnswerTime = 50 * time.Millisecond
)

// altSvc is the header's value that announces HTTP/3, or nil for port 0.
func altSvc(port uint16) []byte {
	if port == 0 {
		return nil
	}
	return fmt.Appendf(nil, `h3=":%d"; ma=%d`, port, int(altSvcLife.Seconds()))
}

// http3Server answers over QUIC, through HTTP/2's adapter and within the same limits.
type http3Server struct {
	adapter        *adapter
	maxConnections int64
	// open counts all connections, and established those whose handshake has ended.
	open, established atomic.Int64
	answering         atomic.Int64
}

// ServeHTTP3 answers on conn until ctx ends, lets requests in flight finish, and closes conn.
func ServeHTTP3(ctx context.Context, h *Handler, conn net.PacketConn, config *tls.Config) error {
	return serveHTTP3(ctx, h, conn, config, connectionLimit(1))
}

func serveHTTP3(ctx context.Context, h *Handler, conn net.PacketConn, config *tls.Config, connections int) error {
	defer conn.Close()
	s := &http3Server{adapter: newAdapter(h), maxConnections: int64(connections)}
	transport := &quic.Transport{Conn: conn, ConnContext: s.admit, VerifySourceAddress: s.wantsProof}
	defer transport.Close()
	// No request is read until its handshake has ended, and 0-RTT is refused. Early data can be
	// replayed, and any visit changes something: a count of clicks, if not a limit on them.
	l, err := transport.Listen(http3.ConfigureTLSConfig(config), &quic.Config{
		Allow0RTT: false, HandshakeIdleTimeout: readTimeout / 2, MaxIdleTimeout: idleTimeout,
		MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: controlStreams,
		InitialStreamReceiveWindow: maxUnread, MaxStreamReceiveWindow: maxUnread,
		InitialConnectionReceiveWindow: maxUnread, MaxConnectionReceiveWindow: maxUnread,
		DisablePathMTUDiscovery: true, // an answer fits the smallest packet
	})
	if err != nil {
		return fmt.Errorf("serve HTTP/3: %w", err)
	}
	server := &http3.Server{Handler: s, ConnContext: s.establish, MaxHeaderBytes: maxHeaders + fieldOverhead, ReadHeaderTimeout: readTimeout}
	served := make(chan error, 1)
	go func() { served <- server.ServeListener(l) }()
	select {
	case err := <-served:
		return fmt.Errorf("serve HTTP/3: %w", errors.Join(err, server.Close()))
	case <-ctx.Done():
	}
	_ = l.Close() // it never fails
	<-served
	s.shutDown(ctx, server)
	return nil
}

// shutDown waits for requests and not for connections, which a browser may keep after it has been told to go away.
func (s *http3Server) shutDown(ctx context.Context, server *http3.Server) {
	grace, end := context.WithTimeout(context.WithoutCancel(ctx), program.Grace(ctx, health.ShutdownGrace))
	defer end()
	var shutdown sync.WaitGroup
	defer shutdown.Wait()
	shutdown.Go(func() {
		_ = server.Shutdown(grace) // it closes what is left when grace ends
		end()
	})
	for busy := true; busy && grace.Err() == nil; {
		busy = s.answering.Load() > 0
		select {
		case <-time.After(lastAnswerTime):
		case <-grace.Done():
		}
	}
	end()
}

func (s *http3Server) wantsProof(net.Addr) bool {
	return s.open.Load()-s.established.Load() >= maxUnproven
}

// admit is called for a connection's first packet, with a context that ends with the connection.
func (s *http3Server) admit(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	if s.open.Add(1) > s.maxConnections {
		s.open.Add(-1)
		return nil, errors.New("too many connections")
	}
	context.AfterFunc(ctx, func() { s.open.Add(-1) })
	return ctx, nil
}

// establish is called when a connection's handshake has ended.
func (s *http3Server) establish(ctx context.Context, conn *quic.Conn) context.Context {
	s.established.Add(1)
	idle := &idleTimer{timer: time.AfterFunc(idleTimeout, func() {
		_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") // it never fails
	})}
	context.AfterFunc(ctx, func() {
		s.established.Add(-1)
		idle.stop()
	})
	return context.WithValue(ctx, idleTimerKey{}, idle)
}

// idleTimer closes a connection that brings no requests, even if it is kept alive. The timer of
// http3.Server outlasts a connection that the visitor closes, and would keep all its memory for a minute.
type idleTimer struct {
	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

type idleTimerKey struct{}

func (t *idleTimer) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.stopped {
		t.timer.Reset(idleTimeout)
	}
}

func (t *idleTimer) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
	t.timer.Stop()
}

func (s *http3Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Context().Value(idleTimerKey{}).(*idleTimer).reset()
	s.answering.Add(1)
	defer s.answering.Add(-1)
	stream := http.NewResponseController(w)
	now := time.Now()
	// These fail only on a stream that has closed.
	_ = stream.SetReadDeadline(now.Add(readTimeout))
	_ = stream.SetWriteDeadline(now.Add(readTimeout + writeTimeout))
	s.adapter.ServeHTTP(w, r)
}

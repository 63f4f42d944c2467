package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/shared/health"
)

// acceptPause is the wait after a failure to accept, such as a lack of files.
const acceptPause = 50 * time.Millisecond

// ordinaryServer serves a port with a goroutine for each connection: all of
// them, or those that the event loops hand over.
type ordinaryServer struct {
	handler  *Handler
	log      *slog.Logger
	http1    *fasthttp.Server
	listener net.Listener
	// These are nil without TLS.
	tls   *tls.Config
	http2 *handOvers
}

func newOrdinaryServer(h *Handler, log *slog.Logger, port Port, connections int) *ordinaryServer {
	s := &ordinaryServer{handler: h, log: log, http1: newServer(h, log, connections), listener: port.Listener}
	if port.TLS == nil {
		return s
	}
	// A click is one request, which HTTP/2 makes no sooner and much dearer. So that is for clients that offer nothing else.
	s.tls = port.TLS.Clone()
	s.tls.NextProtos = []string{"http/1.1", "h2"}
	s.http2 = newHandOvers(port.Listener.Addr())
	s.http1.NextProto("h2", func(conn net.Conn) error {
		s.http2.push(conn)
		<-conn.(*tls.Conn).NetConn().(*watchedConn).closed // fasthttp closes it on return
		return nil
	})
	s.http1.Concurrency *= 2 // the listener holds the limit, as fasthttp would shake hands to refuse
	s.listener = tls.NewListener(watchedListener{netutil.LimitListener(port.Listener, connections)}, s.tls)
	return s
}

// followLoops has s take its connections from the function that it returns, in place of its port.
func (s *ordinaryServer) followLoops() func(net.Conn) {
	http1 := newHandOvers(s.listener.Addr())
	s.listener = http1
	return func(conn net.Conn) {
		secure, isTLS := conn.(*tls.Conn)
		if isTLS && secure.ConnectionState().NegotiatedProtocol == "h2" {
			s.http2.push(conn)
		} else {
			http1.push(conn)
		}
	}
}

func (s *ordinaryServer) run(ctx context.Context) error {
	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error { return run(ctx, s.http1, s.listener, s.log) })
	if s.http2 != nil {
		servers.Go(func() error { return health.Run(ctx, s.http2, newHTTP2Server(s.handler), s.log) })
	}
	return servers.Wait()
}

// watchedListener fails only once it is closed, as any failure ends fasthttp's server.
type watchedListener struct{ net.Listener }

func (l watchedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err == nil {
			return &watchedConn{Conn: conn, closed: make(chan struct{})}, nil
		}
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		time.Sleep(acceptPause)
	}
}

// watchedConn tells when it has been closed.
type watchedConn struct {
	net.Conn
	closed chan struct{}
	once   sync.Once
}

func (c *watchedConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// Package express serves the usual request, a short GET or HEAD, from
// a few event loops with no goroutine for each connection.
//
// A loop reads from every connection that is ready, then answers them all, then
// writes them all. That costs two system calls a request where a goroutine costs
// three, and runs the answering code while it is still in the processor's caches.
// TLS runs on the loops too. A connection that does anything else is handed for good to an ordinary server.
// Both parse with fasthttp.
package express

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"
)

// Exchange is a request, and the place for its response. Header names are as they were sent.
type Exchange struct {
	Request  *fasthttp.Request
	Response *fasthttp.Response
	Peer     netip.Addr
	Time     time.Time
	// Secure is true over TLS.
	Secure bool

	head *head // nil unless the loops made the exchange
}

// Handler answers requests.
type Handler interface {
	// Prefetch sees a round's unparsed requests before any is tried, to warm the processor's caches.
	// It may change the list, but not the bytes.
	Prefetch(requests [][]byte)
	// Try answers without waiting for anything, or does nothing and returns false.
	Try(*Exchange) bool
	// Answer may wait. It is called on a goroutine of its own, if Try has declined.
	Answer(*Exchange)
}

// Port is a listener for the loops to take over.
type Port struct {
	Listener *net.TCPListener
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// HandOver takes a connection that the loops are done with. What they had read of it,
	// and not answered, is read again. One that chose HTTP/2 comes as a *tls.Conn.
	HandOver func(net.Conn)
}

// Config describes the loops.
type Config struct {
	Handler Handler
	Ports   []Port
	// Log hears of failed handshakes, at debug level.
	Log *slog.Logger
	// MaxConnections is for each port. It includes those that were handed over, until they are closed.
	MaxConnections int
	// FirstTimeout is how long a new connection may stay silent, or a handshake or a request take
	// to arrive. IdleTimeout is how long a used connection may stay silent.
	FirstTimeout, IdleTimeout time.Duration
}

package nameserver

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"
)

const (
	maxConnections = 256
	// tcpTimeout is for each query and its reply, and so also for an idle connection.
	tcpTimeout  = 10 * time.Second
	maxTCPQuery = 4096
	acceptPause = 50 * time.Millisecond
)

// ServeTCP answers on l until ctx ends, and closes it.
func (s *Server) ServeTCP(ctx context.Context, l net.Listener) error {
	defer l.Close()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	var serving sync.WaitGroup
	defer serving.Wait()
	open := new(connections)
	for {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			time.Sleep(acceptPause) // as for a lack of files
			continue
		}
		open.add(conn)
		serving.Go(func() {
			defer open.close(conn)
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			s.converse(conn)
		})
	}
}

func (s *Server) converse(conn net.Conn) {
	from := origin{tcp: true}
	if remote, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		from.address = remote.AddrPort().Addr().Unmap().WithZone("")
	}
	framed := &dns.Conn{Conn: conn}
	query := make([]byte, maxTCPQuery)
	for conn.SetDeadline(time.Now().Add(tcpTimeout)) == nil {
		size, err := framed.Read(query)
		if err != nil {
			return
		}
		from.at = time.Now()
		reply := s.respond(query[:size], from, nil)
		if reply == nil {
			return
		}
		if _, err := framed.Write(reply); err != nil {
			return
		}
	}
}

// connections are the open ones, oldest first. The oldest makes way for a new one, so that idlers shut nobody out.
type connections struct {
	mu   sync.Mutex
	open []net.Conn
}

func (c *connections) add(conn net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.open) == maxConnections {
		_ = c.open[0].Close()
		c.open = slices.Delete(c.open, 0, 1)
	}
	c.open = append(c.open, conn)
}

func (c *connections) close(conn net.Conn) {
	_ = conn.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = slices.DeleteFunc(c.open, func(other net.Conn) bool { return other == conn })
}

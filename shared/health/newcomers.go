package health

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// firstRequestWait is how long a server that is stopping waits for a new connection's request.
const firstRequestWait = 250 * time.Millisecond

// newcomers are a server's connections that have yet to send a request. net/http's
// Shutdown waits five seconds for each, and then does not answer it.
type newcomers struct {
	mu    sync.Mutex
	conns map[net.Conn]bool
}

func watchNewcomers(server *http.Server) *newcomers {
	n := &newcomers{conns: map[net.Conn]bool{}}
	next := server.ConnState
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		n.note(conn, state)
		if next != nil {
			next(conn, state)
		}
	}
	return n
}

func (n *newcomers) note(conn net.Conn, state http.ConnState) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if state == http.StateNew {
		n.conns[conn] = true
	} else {
		delete(n.conns, conn)
	}
}

func (n *newcomers) list() []net.Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Keys(n.conns))
}

// dismiss gives them a moment to send a request, and closes those that have not.
func (n *newcomers) dismiss(grace context.Context) {
	moment, cancel := context.WithTimeout(grace, firstRequestWait)
	defer cancel()
	for len(n.list()) > 0 && moment.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	for _, conn := range n.list() {
		_ = conn.Close() // its client may have
	}
}

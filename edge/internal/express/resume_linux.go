package express

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"os"
)

// conn turns s, which no loop watches, into an ordinary connection, which calls closed when it is.
func (s *socket) conn(closed func()) (net.Conn, error) {
	file := os.NewFile(uintptr(s.fd), "")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return &countedConn{Conn: conn, closed: closed}, nil
}

// resume puts the socket's TLS, if it has any, on top of conn, and unread in front of what that reads.
func (s *socket) resume(conn net.Conn, unread []byte) net.Conn {
	if s.session == nil {
		return &resumed{Conn: conn, reader: io.MultiReader(bytes.NewReader(unread), conn)}
	}
	s.session.wire.Conn = conn
	secure := s.session.conn
	if len(unread) == 0 {
		return secure
	}
	return &resumedTLS{Conn: secure, reader: io.MultiReader(bytes.NewReader(unread), secure)}
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}

type resumed struct {
	net.Conn
	reader io.Reader
}

func (r *resumed) Read(buffer []byte) (int, error) { return r.reader.Read(buffer) }

// resumedTLS keeps the methods by which a server knows TLS.
type resumedTLS struct {
	*tls.Conn
	reader io.Reader
}

func (r *resumedTLS) Read(buffer []byte) (int, error) { return r.reader.Read(buffer) }

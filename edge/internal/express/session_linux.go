package express

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// maxUnanswered is how much a visitor may send between one answer and the next, or in a handshake and the first request.
// It covers a request that is just short of maxRequest and then the largest record. Without it, padding and changes of keys could
// hold a loop in one read for as long as they kept coming, and a message that never ends would take 256 KiB.
const maxUnanswered = 32 << 10

var errTooMuch = errors.New("too much was sent with no request in it")

// session is a socket's TLS, which crypto/tls runs without ever waiting.
type session struct {
	conn *tls.Conn
	wire wire
	// handshaker is nil once the handshake has ended.
	handshaker *handshaker
	// failure is why the handshake failed.
	failure error
}

func newSession(fd int, config *tls.Config, h *handshaker) *session {
	s := &session{wire: wire{fd: fd}, handshaker: h}
	s.conn = tls.Server(&s.wire, config)
	return s
}

// receive decrypts all that has arrived, as far as buffer has room: the kernel
// would not tell the loop of what crypto/tls has already taken from the socket.
func (s *session) receive(buffer []byte) (int, unix.Errno) {
	var filled int
	var err error
	for err == nil && filled < len(buffer) {
		var n int
		n, err = s.conn.Read(buffer[filled:])
		filled += n
	}
	switch {
	case !s.wire.flush(): // such as the answer to a change of keys
		return 0, unix.ENOBUFS
	case filled > 0:
		return filled, 0
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, unix.EAGAIN
	default:
		return 0, unix.ECONNRESET
	}
}

// encrypt returns what to send for a response. It lasts until the session is next used.
func (s *session) encrypt(response []byte, last bool) ([]byte, error) {
	s.wire.unanswered = 0
	_, err := s.conn.Write(response)
	if err == nil && last {
		err = s.conn.CloseWrite()
	}
	records := s.wire.unsent
	s.wire.unsent = nil
	return records, err
}

// wire is the connection beneath a session. Its writes are kept for the loop to send. A read of an empty
// socket times out at once, which crypto/tls can go on from, except in a handshake: that is suspended.
type wire struct {
	// Conn is nil until the socket is handed over, and from then on does all the work.
	net.Conn

	fd     int
	unsent []byte
	// unanswered counts the bytes read since the last response.
	unanswered int
	// empty is set by a read that took all there was, and spares the system call that would say so.
	empty bool
	// suspend, during a handshake, returns when the socket is readable again. It is false if the socket is closed.
	suspend func() bool
}

func (w *wire) Read(buffer []byte) (int, error) {
	if w.Conn != nil {
		return w.Conn.Read(buffer)
	}
	if w.unanswered >= maxUnanswered {
		return 0, errTooMuch
	}
	for {
		if !w.empty {
			n, errno := transfer(unix.SYS_RECVFROM, w.fd, buffer, 0)
			w.empty = n < len(buffer)
			if n > 0 {
				w.unanswered += n
				return n, nil
			}
			if errno != unix.EAGAIN {
				return 0, io.EOF
			}
		}
		if w.suspend == nil {
			return 0, os.ErrDeadlineExceeded
		}
		if !w.suspend() {
			return 0, net.ErrClosed
		}
	}
}

func (w *wire) Write(data []byte) (int, error) {
	if w.Conn != nil {
		return w.Conn.Write(data)
	}
	w.unsent = append(w.unsent, data...)
	return len(data), nil
}

// SetWriteDeadline is the one other method that crypto/tls calls on the loops.
func (w *wire) SetWriteDeadline(deadline time.Time) error {
	if w.Conn != nil {
		return w.Conn.SetWriteDeadline(deadline)
	}
	return nil
}

// flush sends the messages of TLS itself. They are far smaller than a socket's
// buffer, so it fails only for a visitor who has left or does not read.
func (w *wire) flush() bool {
	records := w.unsent
	if len(records) == 0 {
		return true
	}
	w.unsent = nil
	n, _ := transfer(unix.SYS_SENDTO, w.fd, records, unix.MSG_NOSIGNAL)
	return n == len(records)
}

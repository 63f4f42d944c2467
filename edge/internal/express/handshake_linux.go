package express

import (
	"cmp"
	"io"
	"iter"
)

// maxIdleHandshakers bounds the coroutines that wait for a connection.
const maxIdleHandshakers = 128

// handshakeState is how far a handshake has come.
type handshakeState int

const (
	handshakeWaiting handshakeState = iota
	handshakeDone
	handshakeFailed
)

// handshaker is a coroutine that runs one handshake after another, as crypto/tls cannot return in the
// middle of one. A loop switches to it directly, which spares the scheduler, the poller and the timers
// that a goroutine would need. It is reused because its stack has grown to fit a handshake.
type handshaker struct {
	session *session
	resume  func() (handshakeState, bool)
	stop    func()
}

func (h *handshaker) run(yield func(handshakeState) bool) {
	suspend := func() bool { return yield(handshakeWaiting) }
	for {
		h.session.wire.suspend = suspend
		state := handshakeDone
		h.session.failure = h.session.conn.Handshake() //nolint:noctx // the loop ends it, and a context would cost a goroutine
		if h.session.failure != nil {
			state = handshakeFailed
		}
		h.session.wire.suspend = nil
		h.session = nil
		if !yield(state) {
			return
		}
	}
}

// handshakers is a pool. It is safe for concurrent use.
type handshakers chan *handshaker

func (p handshakers) take() *handshaker {
	select {
	case h := <-p:
		return h
	default:
		h := new(handshaker)
		h.resume, h.stop = iter.Pull(h.run)
		return h
	}
}

func (p handshakers) put(h *handshaker) {
	select {
	case p <- h:
	default:
		h.stop()
	}
}

// close is for when no handshake is under way.
func (p handshakers) close() {
	for len(p) > 0 {
		(<-p).stop()
	}
}

// shakeHands takes a session's handshake as far as what has arrived allows.
func (p handshakers) shakeHands(s *session) handshakeState {
	h := s.handshaker
	h.session = s
	state, _ := h.resume()
	if state != handshakeWaiting {
		s.handshaker = nil
		p.put(h)
	}
	if !s.wire.flush() {
		s.failure = cmp.Or(s.failure, io.ErrShortWrite)
		return handshakeFailed
	}
	return state
}

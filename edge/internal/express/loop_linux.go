package express

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A round reads from up to maxEvents known connections, and maxAccepts new ones.
	maxEvents  = 128
	maxAccepts = 32

	sweepInterval = time.Second
	// The runtime takes the processor from a goroutine that has not yielded for 10 ms,
	// and then checks on the process every 20 microseconds for a while.
	yieldInterval = 8 * time.Millisecond
	// acceptPause is how long a loop rests when the process is out of descriptors.
	acceptPause = 5 * time.Millisecond
)

// loop serves the sockets that it watches.
type loop struct {
	*group
	epoll int

	// mu is for the goroutines that give the loop sockets to watch.
	mu      sync.Mutex
	watched map[int]*socket
	stopped bool

	// order is nil until the loop has been told to stop. It may then still take what is in the kernel's queue.
	order         *stopOrder
	emptyingQueue bool

	// These buffers are reused by each round.
	events   [maxEvents]unix.EpollEvent
	fresh    [maxAccepts]socket
	calls    []call
	requests [][]byte
	in       []byte
	out      bytes.Buffer
	message  *message
}

// call is one socket's request and response in a round.
type call struct {
	*socket
	request  []byte
	from, to int // its response, in loop.out
	last     bool
}

func newLoop(g *group) (*loop, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &loop{
		group: g, epoll: epoll, watched: map[int]*socket{},
		in: make([]byte, (maxEvents+maxAccepts)*maxRequest), message: newMessage(),
	}, err
}

func (l *loop) watch(fd int, events uint32) error {
	return unix.EpollCtl(l.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
}

func (l *loop) run() error {
	defer l.shut()
	wait := sweepInterval
	swept := time.Now()
	yielded := swept
	for {
		n, err := unix.EpollWait(l.epoll, l.events[:], int(wait.Milliseconds()))
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return fmt.Errorf("wait for requests: %w", err)
		}
		now := time.Now()
		if err := l.gather(l.events[:n]); err != nil {
			return fmt.Errorf("stop taking connections: %w", err)
		}
		stopping := l.order != nil
		if stopping && len(l.calls) == 0 && l.stopIfDone() {
			return nil
		}
		l.read(now)
		l.answer(now, stopping)
		for i := range l.calls {
			c := &l.calls[i]
			l.reply(c.socket, l.out.Bytes()[c.from:c.to], c.last, now)
		}
		if stopping && now.Sub(l.order.given) > stopLimit {
			return nil
		}
		if stopping {
			wait = l.stopWait()
		}
		if now.Sub(yielded) >= yieldInterval {
			runtime.Gosched()
			yielded = now
		}
		if now.Sub(swept) >= sweepInterval {
			l.expire(func(s *socket) bool { return now.After(s.deadline) })
			swept = now
		}
	}
}

// gather makes a call of each socket that is ready or new.
func (l *loop) gather(events []unix.EpollEvent) error {
	l.calls = l.calls[:0]
	l.mu.Lock()
	for _, event := range events {
		s := l.watched[int(event.Fd)]
		if s != nil {
			l.calls = append(l.calls, call{socket: s})
		}
	}
	l.mu.Unlock()
	known := len(l.calls)
	if known == len(events) && !l.emptyingQueue {
		return nil
	}

	ready := func(fd int) bool {
		return slices.ContainsFunc(events, func(event unix.EpollEvent) bool { return int(event.Fd) == fd })
	}
	if ready(l.stop) {
		if err := l.beginStop(); err != nil {
			return err
		}
	}
	for i, p := range l.ports {
		if ready(p.fd) && l.order == nil || l.emptyingQueue {
			share := len(l.fresh) / len(l.ports)
			l.accept(p, l.fresh[i*share:][:share])
		}
	}
	l.emptyingQueue = l.emptyingQueue && len(l.calls) > known
	return nil
}

// accept makes a call of each new connection that there is a place for.
func (l *loop) accept(p *port, places []socket) {
	for i := range places {
		s := &places[i]
		errno := s.accept(p)
		if errno != 0 {
			if errno != unix.EAGAIN && errno != unix.ECONNABORTED && len(l.calls) == 0 {
				time.Sleep(acceptPause)
			}
			return
		}
		if p.open.Add(1) > int64(l.MaxConnections) {
			l.hangUp(s)
			continue
		}
		if p.TLS != nil {
			s.session = newSession(s.fd, p.TLS, l.handshakers.take())
		}
		l.calls = append(l.calls, call{socket: s})
	}
}

// read receives each call's request, and drops the calls that have none.
func (l *loop) read(now time.Time) {
	in := l.in
	kept := l.calls[:0]
	l.requests = l.requests[:0]
	for _, c := range l.calls {
		c.heard = now
		if c.session != nil && !l.secure(c.socket, now) {
			continue
		}
		begun := copy(in, c.begun)
		switch n, errno := c.receive(in[begun:maxRequest]); {
		case errno == unix.EAGAIN:
			l.awaitFirst(c.socket, now)
		case n == 0:
			l.hangUp(c.socket)
		default:
			c.request = in[:begun+n]
			in = in[begun+n:]
			kept = append(kept, c)
			l.requests = append(l.requests, c.request)
		}
	}
	l.calls = kept
}

// secure goes on with a socket's handshake, if it has one, and reports whether a request may now be read.
func (l *loop) secure(s *socket, now time.Time) bool {
	s.session.wire.empty = false
	if s.session.handshaker == nil {
		return true
	}
	switch state := l.handshakers.shakeHands(s.session); {
	case state == handshakeWaiting:
		l.awaitFirst(s, now)
	case state == handshakeFailed:
		l.Log.Debug("a TLS handshake failed", "error", s.session.failure)
		l.hangUp(s)
	case s.session.conn.ConnectionState().NegotiatedProtocol == "h2":
		l.handOver(s, nil, nil, false)
	default:
		return true
	}
	return false
}

// answer runs the handler, and drops the calls that are left to another goroutine or a later round.
func (l *loop) answer(now time.Time, stopping bool) {
	if len(l.requests) > 1 {
		l.Handler.Prefetch(l.requests)
	}
	l.out.Reset()
	kept := l.calls[:0]
	for _, c := range l.calls {
		m := l.message
		m.Peer = c.peer
		m.Time = now
		m.Secure = c.session != nil
		if unfinished(c.request) {
			l.awaitRest(c.socket, c.request, now)
			continue
		}
		c.begun = nil
		switch {
		case !m.parse(c.request):
			l.handOver(c.socket, bytes.Clone(c.request), nil, false)
		case l.Handler.Try(m.begin()):
			c.from = l.out.Len()
			c.last = m.finish(&l.out, stopping)
			c.to = l.out.Len()
			kept = append(kept, c)
		default:
			l.detach(c.socket, m)
			l.message = newMessage()
		}
	}
	l.calls = kept
}

// detach answers on another goroutine, which then gives the socket back.
func (l *loop) detach(from *socket, m *message) {
	s := release(from)
	l.workers.do(func() {
		defer messages.Put(m)
		l.Handler.Answer(m.begin())
		l.mu.Lock()
		stopping := l.stopped
		l.mu.Unlock()
		m.out.Reset()
		last := m.finish(m.out, stopping)
		l.reply(&s, m.out.Bytes(), last, time.Now())
	})
}

// reply may be called from any goroutine that owns s.
func (g *group) reply(s *socket, response []byte, last bool, now time.Time) {
	s.answered = true
	switch unsent, err := s.send(response, last); {
	case err != nil:
		g.hangUp(s)
	case len(unsent) > 0:
		g.handOver(s, nil, bytes.Clone(unsent), last)
	case last:
		g.hangUp(s)
	case s.watcher == nil:
		if !g.nextLoop().adopt(*s, now.Add(g.IdleTimeout)) {
			g.hangUp(s)
		}
	default:
		s.deadline = now.Add(g.IdleTimeout)
	}
}

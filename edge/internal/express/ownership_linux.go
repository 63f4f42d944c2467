package express

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// writeTimeout is how long a visitor may take to read the rest of a response.
const writeTimeout = 10 * time.Second

// adopt has l watch a socket until a deadline, and reports whether it could. It may be called from any goroutine.
func (l *loop) adopt(s socket, deadline time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped || l.watch(s.fd, unix.EPOLLIN) != nil {
		return false
	}
	s.watcher = l
	s.deadline = deadline
	l.watched[s.fd] = &s
	return true
}

// spread gives a socket that is owed an answer to the next loop, or to l if that one has stopped.
func (l *loop) spread(s *socket, deadline time.Time) {
	if !l.nextLoop().adopt(*s, deadline) && !l.adopt(*s, deadline) {
		l.hangUp(s)
	}
}

// awaitFirst has a new socket watched until its first request. It does nothing to one that is watched already.
func (l *loop) awaitFirst(s *socket, now time.Time) {
	if s.watcher == nil {
		l.spread(s, now.Add(l.FirstTimeout))
	}
}

// awaitRest keeps the start of a request, so that a slow sender costs no goroutine. Later bytes do not extend its deadline.
func (l *loop) awaitRest(s *socket, request []byte, now time.Time) {
	if s.begun == nil {
		s.deadline = now.Add(l.FirstTimeout)
	}
	s.begun = append(s.begun, request[len(s.begun):]...)
	if s.watcher == nil {
		l.spread(s, s.deadline)
	}
}

// release takes a socket from the loop that watches it, if any, on that loop's goroutine.
func release(s *socket) socket {
	if l := s.watcher; l != nil {
		_ = unix.EpollCtl(l.epoll, unix.EPOLL_CTL_DEL, s.fd, nil) // it is there
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.watched, s.fd)
	}
	return socket{fd: s.fd, peer: s.peer, port: s.port, session: s.session}
}

func (g *group) hangUp(s *socket) {
	if s.session != nil && s.session.handshaker != nil {
		s.session.handshaker.stop()
	}
	s.port.open.Add(-1)
	_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(release(s).fd), 0, 0) // nothing is to be done about an error
}

// handOver writes what is unsent, and then gives a socket to the ordinary server, unless that was its last.
func (g *group) handOver(from *socket, unread, unsent []byte, last bool) {
	s := release(from)
	g.workers.do(func() {
		closed := sync.OnceFunc(func() { s.port.open.Add(-1) })
		conn, err := s.conn(closed)
		if err != nil {
			closed()
			return
		}
		if len(unsent) > 0 {
			_ = conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // if this fails, so does the write
			_, err = conn.Write(unsent)
		}
		if err != nil || last {
			_ = conn.Close()
			return
		}
		s.port.HandOver(s.resume(conn, unread))
	})
}

// expire hangs up on some of the sockets that l watches.
func (l *loop) expire(due func(*socket) bool) {
	var expired []*socket
	l.mu.Lock()
	for _, s := range l.watched {
		if due(s) {
			expired = append(expired, s)
		}
	}
	l.mu.Unlock()
	for _, s := range expired {
		l.hangUp(s)
	}
}

func (l *loop) shut() {
	l.mu.Lock()
	l.stopped = true
	l.mu.Unlock()
	l.expire(func(*socket) bool { return true })
}

package express

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// drainTime is the longest that a loop goes on once it has been told to stop, unless a restart allows less.
const drainTime = time.Second

// stopOrder says how the loops are to stop.
type stopOrder struct {
	by time.Time
	// leaveQueue is for a restart, after which the callers in the kernel's queue are answered. Otherwise they would be cut off.
	leaveQueue bool
}

// beginStop has the loop woken by its connections alone.
func (l *loop) beginStop() error {
	l.order = l.stopOrder.Load()
	l.emptyingQueue = !l.order.leaveQueue
	err := unix.EpollCtl(l.epoll, unix.EPOLL_CTL_DEL, l.stop, nil)
	for _, p := range l.ports {
		err = errors.Join(err, unix.EpollCtl(l.epoll, unix.EPOLL_CTL_DEL, p.fd, nil))
	}
	return err
}

// stopWait is how long a loop that is stopping waits for its next round.
func (l *loop) stopWait() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.emptyingQueue || !l.expectsRequest() {
		return 0
	}
	return max(time.Until(l.order.by), 0) + time.Millisecond
}

// stopIfDone reports whether nobody is left to answer, and then lets no other loop add a socket.
func (l *loop) stopIfDone() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = !l.emptyingQueue && !l.expectsRequest()
	return l.stopped
}

// expectsRequest reports whether a visitor has begun a request, or has connected to send one. It needs l.mu.
func (l *loop) expectsRequest() bool {
	for _, s := range l.watched {
		if !s.answered || s.begun != nil {
			return true
		}
	}
	return false
}

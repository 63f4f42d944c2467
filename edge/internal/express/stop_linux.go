package express

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// stopPatience is how long a loop that is stopping waits for a visitor's next bytes, unless a restart allows less.
	stopPatience = time.Second
	// stopLimit is how long it goes on for visitors who keep sending.
	stopLimit = 2 * time.Second
)

// stopOrder says how the loops are to stop.
type stopOrder struct {
	given    time.Time
	patience time.Duration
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
	left := l.patienceLeft()
	if l.emptyingQueue || left == 0 {
		return 0
	}
	return left + time.Millisecond
}

// stopIfDone reports whether nobody is left to answer, and then lets no other loop add a socket.
func (l *loop) stopIfDone() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = !l.emptyingQueue && l.patienceLeft() == 0
	return l.stopped
}

// patienceLeft is for the visitors who have begun a request, or have connected to send one. Each has the
// order's patience for every step, so a slow handshake ends, and a silent visitor holds nobody up for long. It needs l.mu.
func (l *loop) patienceLeft() (left time.Duration) {
	now := time.Now()
	for _, s := range l.watched {
		if !s.answered || s.begun != nil {
			silence := min(now.Sub(l.order.given), now.Sub(s.heard))
			left = max(left, l.order.patience-silence)
		}
	}
	return left
}

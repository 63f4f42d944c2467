package program

import (
	"context"
	"errors"
	"sync"
	"time"
)

// A server that is to be restarted first drains: it goes on taking connections, and closes each
// after its answer. It then stops in haste, as new callers wait in the kernel's queue from then on.
const (
	drainTime = 500 * time.Millisecond
	// hasteTime is for the connections that are open when accepting ends. It covers a round trip across an ocean.
	hasteTime = 300 * time.Millisecond
	// leastGrace is for a step of the stop that begins after hasteTime is over.
	leastGrace = 20 * time.Millisecond
)

// restart is the cause with which a context ends for a restart.
type restart struct {
	// deadline is zero until the server has drained.
	deadline time.Time
}

func (*restart) Error() string { return "the server is restarting" }

// ErrRestart is a cause with which to end the context of a server that another will follow on the same sockets.
var ErrRestart error = new(restart)

// Restarting reports whether a context has ended for a restart.
func Restarting(ctx context.Context) bool {
	_, ok := errors.AsType[*restart](context.Cause(ctx))
	return ok
}

// Drain returns a context that ends with ctx, but a little later if that is for a restart. begin is then
// called, to have each connection closed after its next answer: a busy connection that
// is closed between requests would lose the one that is on its way. release ends the context at once.
func Drain(ctx context.Context, begin func()) (drained context.Context, release func()) {
	drained, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var waiter sync.WaitGroup
	waiter.Go(func() {
		select {
		case <-ctx.Done():
		case <-drained.Done():
		}
		if !Restarting(ctx) {
			end(context.Cause(ctx))
			return
		}
		begin()
		select {
		case <-time.After(drainTime):
		case <-drained.Done():
		}
		end(&restart{deadline: time.Now().Add(hasteTime)})
	})
	return drained, func() {
		end(nil)
		waiter.Wait()
	}
}

// Grace returns how long work may take to finish now that ctx has ended. It is less than usual after [Drain] for a restart.
func Grace(ctx context.Context, usual time.Duration) time.Duration {
	if cause, ok := errors.AsType[*restart](context.Cause(ctx)); ok && !cause.deadline.IsZero() {
		return max(time.Until(cause.deadline), leastGrace)
	}
	return usual
}

// Package listener serves HTTP on a control node's ports, also while the node cannot start.
package listener

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/shared/health"
)

// abandonGrace is how long requests in flight get to answer, when they are abandoned.
const abandonGrace = 250 * time.Millisecond

// Intake keeps track of requests, so that none is still running when what they use is closed.
type Intake struct {
	// base is the context of every request.
	base   context.Context
	cancel context.CancelFunc
	// running is held for reading by each request.
	running sync.RWMutex
	closing atomic.Bool
}

// NewIntake returns one whose requests outlast ctx.
func NewIntake(ctx context.Context) *Intake {
	i := new(Intake)
	i.base, i.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return i
}

// Serve answers on l until ctx ends, and then lets requests in flight finish.
func (i *Intake) Serve(ctx context.Context, l net.Listener, handler http.Handler, log *slog.Logger) error {
	server := health.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.running.RLock()
		defer i.running.RUnlock()
		if i.base.Err() != nil {
			panic(http.ErrAbortHandler)
		}
		if i.closing.Load() {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	}))
	budget.LimitConnections(server)
	server.BaseContext = func(net.Listener) context.Context { return context.WithValue(i.base, intakeKey{}, i) }
	stop := context.AfterFunc(i.base, func() { _ = server.Close() })
	defer stop()
	return health.Run(ctx, l, server, log)
}

// CloseAfterAnswers has no connection kept after its next request.
func (i *Intake) CloseAfterAnswers() { i.closing.Store(true) }

type intakeKey struct{}

// Detach returns a request's context, changed so that it goes on when the client hangs up. It still ends with the intake.
func Detach(request context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(request))
	intake, found := request.Value(intakeKey{}).(*Intake)
	if !found {
		return ctx, cancel
	}
	stop := context.AfterFunc(intake.base, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Abandon soon ends the requests in flight, where a stop would wait for them.
func (i *Intake) Abandon() { time.AfterFunc(abandonGrace, i.cancel) }

// Wait ends the requests that outlast their server, and returns once they have.
func (i *Intake) Wait() {
	i.cancel()
	i.running.Lock()
	i.running.Unlock() //nolint:staticcheck // only to wait
}

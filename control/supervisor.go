package control

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"reflect"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/api/listener"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/recovery/history"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	leastRetry, mostRetry = 250 * time.Millisecond, 4 * time.Second
	// slowStart is how long the built-in PoP waits for its control plane, before it serves alone.
	slowStart = 2 * time.Second
)

// Run serves until ctx ends. It then stops the intake, lets requests in flight
// finish, and publishes the last changes. It closes the listeners.
//
// If the database goes backwards or a job fails, all but the built-in PoP is closed and opened
// again. A first start that fails is retried too, if that PoP has links to serve
// meanwhile, and there is no previous executable to go back to.
func Run(ctx context.Context, c Config) (err error) {
	defer closeListeners(c.listeners())
	if _, err := destination.NewChecker(c.BaseURL); err != nil {
		return err
	}
	dir, err := datadir.Open(c.DataDir, datadir.Control, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// From then on callers are refused, where they would wait in the kernel's queue.
	context.AfterFunc(ctx, func() { closeListeners(c.listeners()) })
	s := &supervisor{config: c, dir: dir, metrics: health.NewSlot(c.Metrics), builtIn: &builtIn{pop: c.Local, failed: stop}}
	s.natsFlag = c.NATSListen
	s.resume(ctx)
	err = s.run(ctx)
	return errors.Join(err, s.builtIn.stop())
}

// supervisor is what outlasts one plane.
type supervisor struct {
	config  Config
	dir     *datadir.Dir
	metrics *health.Slot
	builtIn *builtIn
	// standIn is nil unless the last start failed.
	standIn *listener.StandIn
	started bool
	// natsFlag is Config.NATSListen as it was given, perhaps with port 0.
	natsFlag string
	// broken is why the last plane gave up its database, until another has recovered it.
	broken *history.Break
}

func (s *supervisor) run(ctx context.Context) error {
	defer func() { s.standIn.Stop() }()
	var logged string
	for wait := leastRetry; ; wait = min(2*wait, mostRetry) {
		began := time.Now()
		served, err := s.runPlane(ctx)
		if served && time.Since(began) > mostRetry {
			wait = leastRetry
			logged = ""
		}
		if ctx.Err() != nil {
			if !served && (s.standIn != nil || errors.Is(err, net.ErrClosed)) {
				return nil // the failure has been logged, or was the stop's doing
			}
			return err
		}
		if _, lasting := errors.AsType[permanentError](err); lasting || !s.started && (program.OnTrial(ctx) || !s.builtIn.serveAlone(ctx)) {
			return err
		}
		if served {
			s.config.Log.Error("starting the control plane again", "cause", err)
			continue
		}
		if err.Error() != logged {
			logged = err.Error()
			s.config.Log.Error("the control plane cannot start, and will keep trying; PoPs serve the links that they hold", "error", err)
		}
		if s.standIn == nil {
			if s.standIn, err = s.startStandIn(); err != nil {
				return err
			}
		}
		jobs.Pause(ctx, wait)
	}
}

// runPlane opens a plane, serves on it until ctx ends or it fails, and closes it.
func (s *supervisor) runPlane(ctx context.Context) (served bool, err error) {
	p := newPlane(s.config, s.dir)
	p.Metrics = prometheus.NewRegistry()
	p.broken = s.broken
	p.localToken = s.builtIn.token
	defer func() {
		s.metrics.Show(nil)
		err = errors.Join(err, p.close())
		if p.monitor != nil {
			s.broken = p.monitor.Break()
		}
	}()
	if err := p.borrowListeners(); err != nil {
		return false, err
	}
	if err := s.open(ctx, p); err != nil {
		return false, err
	}
	s.standIn.Stop()
	s.standIn = nil
	s.metrics.Show(p.Metrics)
	if p.info.NATSAddr != nil {
		s.config.NATSListen = p.info.NATSAddr.String() // which may have been any free port
	}
	s.noteOpened(ctx, p)
	return true, p.serve(ctx, s.builtIn.stop, func() {
		s.builtIn.use(ctx, p.localToken)
		if !s.started && s.config.Started != nil {
			s.config.Started(p.info)
		}
		s.started = true
	})
}

// open keeps no visitor waiting for a start that is slow, or hangs.
func (s *supervisor) open(ctx context.Context, p *plane) error {
	opened := make(chan error, 1)
	go func() { opened <- p.open(context.WithoutCancel(ctx)) }()
	select {
	case err := <-opened:
		return err
	case <-time.After(slowStart):
		s.builtIn.serveAlone(ctx)
		return <-opened
	}
}

func (s *supervisor) startStandIn() (*listener.StandIn, error) {
	var ring *keyring.Ring
	var err error
	if s.config.HTTPS.TLS {
		if ring, err = keyring.Open(s.config.HTTPS.Files, s.config.Log); err != nil {
			return nil, err
		}
	}
	public, publicErr := program.Borrow(s.config.Listener)
	admin, adminErr := program.Borrow(s.config.AdminListener)
	if err := errors.Join(publicErr, adminErr); err != nil {
		closeListeners([]*net.Listener{&public, &admin})
		return nil, err
	}
	if ring != nil {
		public = tls.NewListener(public, ring.Config())
	}
	return listener.StartStandIn(public, admin, s.config.Metrics), nil
}

// listeners returns the fields that hold one, or nil.
func (c *Config) listeners() []*net.Listener {
	return []*net.Listener{&c.Listener, &c.AdminListener, &c.HTTPS.ChallengeListener}
}

func closeListeners(listeners []*net.Listener) {
	for _, l := range listeners {
		if *l != nil {
			_ = (*l).Close() // its server may have done so
		}
	}
}

// borrowListeners gives the plane its own, so that callers wait in the kernel's queue while it is opened again.
func (p *plane) borrowListeners() error {
	for _, field := range p.listeners() {
		borrowed, err := program.Borrow(*field)
		if err != nil {
			return permanent(err)
		}
		*field = borrowed
		p.closers = append(p.closers, func() error {
			closeListeners([]*net.Listener{&borrowed})
			return nil
		})
	}
	return nil
}

// permanentError is a failure to start that only the operator can mend.
type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// permanent marks an error, if there is one, as not worth another try.
func permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// LocalPoP is a PoP in the control plane's process.
type LocalPoP interface {
	// Run may be called again once it has returned.
	Run(context.Context, *wire.Token) error
	Ready(context.Context) error
	// Offline returns a token with no address, on which Run serves what the PoP
	// holds from an earlier start. It is nil if that is nothing.
	Offline() *wire.Token
}

// builtIn keeps the built-in PoP running, whatever becomes of the rest.
type builtIn struct {
	pop LocalPoP // nil if there is none
	// failed is called if the PoP ends by itself.
	failed func()

	// token and cancel are nil while the PoP is stopped.
	token  *wire.Token
	cancel func()
	done   chan error
	err    error
}

// serveAlone starts the PoP with no control plane, and reports whether it is serving.
func (b *builtIn) serveAlone(ctx context.Context) bool {
	if b.pop != nil && b.token == nil {
		b.use(ctx, b.pop.Offline())
	}
	return b.token != nil
}

// use has the PoP run on a token, unless that is nil.
func (b *builtIn) use(ctx context.Context, token *wire.Token) {
	if token == nil || reflect.DeepEqual(token, b.token) || b.stop() != nil {
		return
	}
	// Visitors are the last to be turned away, so the PoP outlasts ctx until stop.
	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	done := make(chan error, 1)
	b.token = token
	b.cancel = func() {
		// While ctx lasts, the PoP is stopped only to be started again.
		cancel(cmp.Or(context.Cause(ctx), program.ErrRestart))
	}
	b.done = done
	go func() {
		err := b.pop.Run(running, token)
		if err != nil || running.Err() == nil {
			b.failed()
		}
		done <- err
	}()
}

// stop returns the error with which the PoP has ended, if any.
func (b *builtIn) stop() error {
	if b.cancel != nil {
		b.cancel()
		b.err = <-b.done
		b.token = nil
		b.cancel = nil
	}
	return b.err
}

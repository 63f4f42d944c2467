package express

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/edgehop/edgehop/shared/program"
)

// Supported says whether this system has epoll, which the loops need.
const Supported = true

// maxLoops is more than a network card can keep busy.
const maxLoops = 16

// ReserveProcessor adds one to GOMAXPROCS. A loop keeps its processor while it waits
// in the kernel, and there is a loop for all but one; this gives every core a loop,
// and leaves the spare for the rest of the program. Call it once, from main.
func ReserveProcessor() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) }

// DeferAccept has connections accepted with their first bytes already there, which saves waking for each twice.
func DeferAccept(l net.Listener) error {
	tcp, ok := l.(*net.TCPListener)
	if !ok {
		return nil
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return err
	}
	failure := raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1) })
	return errors.Join(failure, err)
}

// group is what the loops share.
type group struct {
	Config
	ports []*port
	stop  int // an eventfd
	loops []*loop

	stopOrder   atomic.Pointer[stopOrder]
	turn        atomic.Uint32
	workers     workers
	handshakers handshakers
}

// port is a listener that has been taken over.
type port struct {
	Port
	fd   int
	open atomic.Int64 // connections
}

// Listen takes over the ports' listeners, and closes them. run serves until its
// context ends, and then finishes the requests in hand.
func Listen(c Config) (run func(context.Context) error, err error) {
	g := &group{Config: c, stop: -1, workers: workers{jobs: make(chan func())}, handshakers: make(handshakers, maxIdleHandshakers)}
	if err := g.setUp(); err != nil {
		g.close()
		return nil, fmt.Errorf("set up the event loops: %w", err)
	}
	return g.run, nil
}

func (g *group) takeOver(from Port) error {
	raw, err := from.Listener.SyscallConn()
	if err != nil {
		return err
	}
	// The copy is unknown to Go's own poller, which would otherwise wake for each connection too.
	p := &port{Port: from}
	failure := raw.Control(func(fd uintptr) { p.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	g.ports = append(g.ports, p)
	return errors.Join(DeferAccept(p.Listener), p.Listener.Close(), unix.SetsockoptInt(p.fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)) // connections inherit it
}

func (g *group) setUp() (err error) {
	for _, p := range g.Ports {
		if err := g.takeOver(p); err != nil {
			return err
		}
	}
	if g.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return err
	}
	for range min(max(runtime.GOMAXPROCS(0)-1, 1), maxLoops) {
		one, err := newLoop(g)
		if err != nil {
			return err
		}
		g.loops = append(g.loops, one)
		err = one.watch(g.stop, unix.EPOLLIN)
		for _, p := range g.ports {
			err = errors.Join(err, one.watch(p.fd, unix.EPOLLIN|unix.EPOLLEXCLUSIVE))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *group) run(ctx context.Context) error {
	defer g.close()
	loops, ctx := errgroup.WithContext(ctx)
	for _, l := range g.loops {
		loops.Go(l.run)
	}
	<-ctx.Done()
	g.stopOrder.Store(&stopOrder{given: time.Now(), patience: program.Grace(ctx, stopPatience), leaveQueue: program.Restarting(ctx)})
	_, err := unix.Write(g.stop, []byte{1, 0, 0, 0, 0, 0, 0, 1}) // any number but 0, in either byte order
	err = errors.Join(err, loops.Wait())
	g.closePorts()
	g.workers.stop()
	g.handshakers.close()
	return err
}

func (g *group) close() {
	for _, l := range g.loops {
		_ = unix.Close(l.epoll)
	}
	g.closePorts()
	if g.stop >= 0 {
		_ = unix.Close(g.stop)
	}
}

func (g *group) closePorts() {
	for _, p := range g.ports {
		_ = unix.Close(p.fd)
	}
	g.ports = nil
}

// nextLoop spreads lasting connections, as the kernel wakes the same loop for most new ones.
func (g *group) nextLoop() *loop { return g.loops[g.turn.Add(1)%uint32(len(g.loops))] }

// Package server speaks HTTP/1.1 to visitors, with or without TLS: on the loops of package
// express where it can, and otherwise on fasthttp's own server. It leaves HTTP/2 to net/http, and HTTP/3 to quic-go.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/edge/internal/express"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/program"
)

// Limits on what a visitor may send.
const (
	maxHeaders     = 16 << 10
	maxBody        = 16 << 10
	maxConnections = 50_000
	readTimeout    = 10 * time.Second
	writeTimeout   = 10 * time.Second
	idleTimeout    = time.Minute
)

func newServer(h *Handler, log *slog.Logger, connections int) *fasthttp.Server {
	return &fasthttp.Server{
		Handler:                      h.serve,
		ErrorHandler:                 refuse,
		HeaderReceived:               markTooLarge,
		Logger:                       logger{log},
		ReadBufferSize:               maxHeaders,
		StreamRequestBody:            true,
		MaxRequestBodySize:           maxBody,
		Concurrency:                  connections,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 writeTimeout,
		IdleTimeout:                  idleTimeout,
		CloseOnShutdown:              true,
		LazyRequestTime:              true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		DisablePreParseMultipartForm: true,
		SecureErrorLogMessage:        true,
	}
}

// Port is a listener for visitors.
type Port struct {
	Listener net.Listener
	// TLS is nil for plain HTTP.
	TLS *tls.Config
}

// Serve answers on the ports until ctx ends, then lets requests in flight finish.
func Serve(ctx context.Context, h *Handler, log *slog.Logger, ports ...Port) error {
	return serve(ctx, h, log, ports, connectionLimit(len(ports)))
}

func serve(ctx context.Context, h *Handler, log *slog.Logger, ports []Port, connections int) error {
	loops := express.Config{Handler: h, Log: log, MaxConnections: connections, FirstTimeout: readTimeout, IdleTimeout: idleTimeout}
	var ordinary []*ordinaryServer
	for _, port := range ports {
		if err := boundBuffers(port.Listener); err != nil {
			return err
		}
		if h.config.ProxyProtocol {
			port.Listener = behindProxies(watchedListener{port.Listener}, h.config.Proxies)
		}
		server := newOrdinaryServer(h, log, port, connections)
		ordinary = append(ordinary, server)
		tcp, isTCP := port.Listener.(*net.TCPListener)
		if isTCP && express.Supported {
			loops.Ports = append(loops.Ports, express.Port{Listener: tcp, TLS: server.tls, HandOver: server.followLoops()})
		}
	}
	runLoops := func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	}
	if len(loops.Ports) > 0 {
		var err error
		runLoops, err = express.Listen(loops)
		if err != nil {
			return err
		}
	}

	// The ordinary servers stop after the loops, which may hand them a connection until then.
	servers, ctx := errgroup.WithContext(ctx)
	afterLoops, loopsEnded := context.WithCancelCause(context.WithoutCancel(ctx))
	servers.Go(func() error {
		defer func() { loopsEnded(context.Cause(ctx)) }()
		return runLoops(ctx)
	})
	for _, server := range ordinary {
		servers.Go(func() error { return server.run(afterLoops) })
	}
	return servers.Wait()
}

func run(ctx context.Context, server *fasthttp.Server, l net.Listener, log *slog.Logger) error {
	served := make(chan error, 1)
	go func() { served <- server.Serve(l) }()
	select {
	case err := <-served:
		return fmt.Errorf("serve redirects: %w", err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), program.Grace(ctx, health.ShutdownGrace))
	defer cancel()
	if err := server.ShutdownWithContext(grace); err != nil {
		log.Warn("leaving connections that did not finish in time", "error", err)
	}
	_ = l.Close() // in case the shutdown came before Serve had taken the listener
	<-served
	return nil
}

// refuse answers a request that could not be read.
func refuse(ctx *fasthttp.RequestCtx, err error) {
	status := http.StatusBadRequest
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		status = http.StatusRequestHeaderFieldsTooLarge
	} else if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		status = http.StatusRequestTimeout
	}
	ctx.Error(http.StatusText(status), status)
}

// logger keeps fasthttp's notes on broken connections at debug level, where a
// scanner cannot fill the log with them.
type logger struct{ log *slog.Logger }

func (l logger) Printf(format string, args ...any) {
	if l.log.Enabled(context.Background(), slog.LevelDebug) {
		l.log.Debug(fmt.Sprintf(format, args...))
	}
}

// socketBuffer is for each direction, and Linux doubles it. Left alone, the
// kernel would keep megabytes for each visitor who asks and does not read.
const socketBuffer = 32 << 10

// boundBuffers sets the buffers that a listener's connections inherit.
func boundBuffers(l net.Listener) error {
	socket, ok := l.(syscall.Conn)
	if !ok {
		return nil
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	failure := raw.Control(func(fd uintptr) {
		err = errors.Join(
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_SNDBUF, socketBuffer),
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, socketBuffer))
	})
	if err := errors.Join(failure, err); err != nil {
		return fmt.Errorf("bound the sockets' buffers: %w", err)
	}
	return nil
}

// connectionLimit is for one listener. A quarter of the process's files are left
// for the PoP's own, and HTTP and HTTPS have equal shares of the rest.
func connectionLimit(listeners int) int {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return maxConnections
	}
	share := uint64(files.Cur-files.Cur/4) / uint64(listeners) //nolint:unconvert // signed on some systems
	return int(min(max(share, 1), maxConnections))
}

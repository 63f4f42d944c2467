// Package health serves the probes and metrics that both sides offer.
package health

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/edgehop/edgehop/shared/program"
)

// ShutdownGrace is how long requests in flight get to finish when a server stops.
const ShutdownGrace = 10 * time.Second

// NewRegistry returns a registry with the metrics of the process itself.
func NewRegistry() *prometheus.Registry {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
}

// BoolGauge registers a gauge that is 1 while something is so, and otherwise 0.
func BoolGauge(registry prometheus.Registerer, name, help string, is func() bool) {
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
		if is() {
			return 1
		}
		return 0
	})
}

// Mount adds /healthz, /readyz and /metrics to mux. ready says why not.
func Mount(mux *http.ServeMux, metrics prometheus.Gatherer, ready func(context.Context) error) {
	MountProbes(mux, ready)
	mux.Handle("GET /metrics", Metrics(metrics))
}

// Metrics answers in Prometheus's format.
func Metrics(metrics prometheus.Gatherer) http.Handler {
	return promhttp.HandlerFor(metrics, promhttp.HandlerOpts{})
}

// MountProbes adds /healthz and /readyz alone. Anyone may read ready's error, so it must name no PoP, domain or address.
func MountProbes(mux *http.ServeMux, ready func(context.Context) error) {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		err := ready(r.Context())
		if warning, isWarning := errors.AsType[Warning](err); isWarning {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			_, _ = io.WriteString(w, "degraded: "+string(warning)+"\n")
			return
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		ok(w, r)
	})
}

// Serve answers on l until ctx ends, then lets requests in flight finish.
func Serve(ctx context.Context, l net.Listener, handler http.Handler, log *slog.Logger) error {
	return Run(ctx, l, NewServer(handler), log)
}

// NewServer returns one with the usual limits, for Run.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
}

// Run is Serve for a server with limits of its own.
func Run(ctx context.Context, l net.Listener, server *http.Server, log *slog.Logger) error {
	server.ErrorLog = slog.NewLogLogger(serverLog{log.Handler()}, slog.LevelWarn)
	silent := watchNewcomers(server)
	served := make(chan error, 1)
	go func() { served <- server.Serve(l) }()
	select {
	case err := <-served:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), program.Grace(ctx, ShutdownGrace))
	defer cancel()
	_ = l.Close() // Serve then returns
	<-served
	silent.dismiss(grace)
	if err := server.Shutdown(grace); err != nil {
		log.Warn("closing connections that did not finish in time", "error", err)
	}
	return server.Close()
}

// serverLog keeps net/http's notes on broken connections at debug level, where a
// scanner cannot fill the log with them.
type serverLog struct{ slog.Handler }

func (l serverLog) Handle(ctx context.Context, r slog.Record) error {
	for _, prefix := range []string{"http: TLS handshake error", "http2: server", "http2: received GOAWAY", "timeout waiting for"} {
		if strings.HasPrefix(r.Message, prefix) {
			r.Level = slog.LevelDebug
		}
	}
	if !l.Enabled(ctx, r.Level) {
		return nil
	}
	return l.Handler.Handle(ctx, r)
}

// Warning is what a readiness check returns for trouble that is no reason to send requests elsewhere.
// /readyz answers 200, with the warning in its body.
type Warning string

func (w Warning) Error() string { return string(w) }

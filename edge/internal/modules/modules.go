// Package modules chooses the WebAssembly module that decides a PoP's redirects: the operator's
// upload, if there is one and it does not keep failing, and otherwise the built-in one.
package modules

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/sandbox"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

const (
	deadline = 50 * time.Millisecond
	// A module is set aside once it has maxFailures recent failures. One is forgotten in each failureDecay.
	maxFailures  = 5
	failureDecay = 10 * time.Second
)

// Switch runs the chosen module. It is safe for concurrent use, but Use is for one goroutine.
type Switch struct {
	builtIn  *sandbox.Sandbox
	schemes  func() scheme.Set
	pop, dir string
	log      *slog.Logger
	failures prometheus.Counter

	// mu is held for reading through each call, so that a swap can close the old module.
	mu      sync.RWMutex
	current atomic.Pointer[uploaded]
}

type uploaded struct {
	*sandbox.Sandbox
	hash         wire.Hash
	push         uint64
	failureLimit *rate.Limiter
	// failure is why it was set aside, if it was.
	failure atomic.Pointer[string]
}

// New returns a switch that is set to the built-in module. schemes gives the app schemes
// that an upload may redirect to. dir is for compiled code.
func New(builtIn *sandbox.Sandbox, schemes func() scheme.Set, pop, dir string, log *slog.Logger, registry prometheus.Registerer) *Switch {
	s := &Switch{builtIn: builtIn, schemes: schemes, pop: pop, dir: dir, log: log, failures: promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "edgehop_pop_uploaded_module_failures_total", Help: "Visits that the built-in module answered because the uploaded one failed.",
	})}
	health.BoolGauge(registry, "edgehop_pop_uploaded_module_set_aside", "1 while the uploaded module is not used, having failed repeatedly.",
		func() bool { return s.Status().Failure != "" })
	return s
}

// Uploaded reports whether an uploaded module is deciding.
func (s *Switch) Uploaded() bool {
	m := s.current.Load()
	return m != nil && m.failure.Load() == nil
}

// Decide asks the uploaded module only about a link that may redirect, so that no
// module can bring back one that is dead, expired or not yet started.
func (s *Switch) Decide(request *abi.Request, decision *abi.Decision) error {
	if s.Uploaded() && request.Active() && s.tryUploaded(request, decision) {
		return nil
	}
	return s.builtIn.Decide(request, decision)
}

// DecideBuiltIn asks the built-in module, whichever is chosen.
func (s *Switch) DecideBuiltIn(request *abi.Request, decision *abi.Decision) error {
	return s.builtIn.Decide(request, decision)
}

func (s *Switch) tryUploaded(request *abi.Request, decision *abi.Decision) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	m := s.current.Load()
	if m == nil {
		return false
	}
	err := m.Decide(request, decision)
	if err == nil {
		return true
	}
	s.failures.Inc()
	cause, _, _ := strings.Cut(err.Error(), "\n") // a trap comes with its stack
	if m.failureLimit.Allow() {
		s.log.Warn("the uploaded module failed, so the built-in one answered", "module", m.hash.String(), "code", string(request.Code), "error", cause)
	} else if m.failure.CompareAndSwap(nil, &cause) {
		s.log.Error("the uploaded module keeps failing: back on the built-in one until another is pushed", "module", m.hash.String(), "error", cause)
	}
	return false
}

// Status says which module is in use, and why an upload was set aside.
func (s *Switch) Status() wire.ModuleStatus {
	m := s.current.Load()
	if m == nil {
		return wire.ModuleStatus{}
	}
	if failure := m.failure.Load(); failure != nil {
		return wire.ModuleStatus{Failure: strings.ToValidUTF8(fmt.Sprintf("%s failed repeatedly: %.200s", m.hash, *failure), "")}
	}
	return wire.ModuleStatus{Hash: m.hash}
}

// Use takes this PoP's module from a file of wire.Modules, or goes back to the
// built-in one if path is empty. The old module decides until the new one is ready.
func (s *Switch) Use(path string) error {
	all, err := wire.ReadAsset[wire.Modules](path)
	if err != nil {
		return err
	}
	mine := all.For(s.pop)
	if old := s.current.Load(); len(mine.Wasm) == 0 {
		return errors.Join(s.swap(nil), s.prune(""))
	} else if old != nil && old.push == mine.Push && old.hash == sha256.Sum256(mine.Wasm) {
		return nil
	}
	next := &uploaded{hash: sha256.Sum256(mine.Wasm), push: mine.Push, failureLimit: rate.NewLimiter(rate.Every(failureDecay), maxFailures-1)}
	next.Sandbox, err = sandbox.Open(context.Background(), mine.Wasm, sandbox.Options{
		CacheDir: filepath.Join(s.dir, next.hash.String()), Deadline: deadline, Schemes: s.schemes,
	})
	if err != nil {
		return err
	}
	s.log.Info("loaded an uploaded module", "module", next.hash.String())
	return errors.Join(s.swap(next), s.prune(next.hash.String()))
}

func (s *Switch) swap(next *uploaded) error {
	s.mu.Lock()
	old := s.current.Swap(next)
	s.mu.Unlock()
	if old == nil {
		return nil
	}
	return old.Close(context.Background())
}

// prune removes the compiled code of all modules but one.
func (s *Switch) prune(keep string) (err error) {
	entries, _ := os.ReadDir(s.dir) // there may be none
	for _, entry := range entries {
		if entry.Name() != keep {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
		}
	}
	return err
}

// Close releases the uploaded module.
func (s *Switch) Close() error { return s.swap(nil) }

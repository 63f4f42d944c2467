// Package sandbox runs a redirect module on wazero.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/wasm/abi"
)

const (
	// maxInstances is enough for any number of cores, as a call lasts under a microsecond.
	maxInstances = 8
	// memoryPages caps an instance at 32 MiB.
	memoryPages = 512
)

// Options say how to run a module.
type Options struct {
	// CacheDir keeps the compiled code, and PoPs may share it. A damaged cache is made
	// anew. With none the module is interpreted, which suits a few calls.
	CacheDir string
	// Deadline is for a module that is not trusted. It bounds each call, and has each
	// decision checked. With 0 the module must be known to return.
	Deadline time.Duration
	// Schemes, if not nil, gives those that a checked decision may have beside http, https and its link's own.
	Schemes func() scheme.Set
}

// Sandbox is a module and a pool of its instances. It is safe for concurrent use.
type Sandbox struct {
	deadline time.Duration
	schemes  func() scheme.Set
	cache    wazero.CompilationCache // nil when interpreting
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	slots    []*slot

	watchdog     sync.WaitGroup
	stopWatching context.CancelFunc
}

// slot is a place in the pool.
type slot struct {
	taken    sync.Mutex
	instance *instance // nil after a failure
	// running is the instance during a call, and waited the watchdog's ticks since that began.
	running atomic.Pointer[instance]
	waited  atomic.Int32
}

// Open checks a module against the ABI, and starts it.
func Open(ctx context.Context, module []byte, o Options) (*Sandbox, error) {
	if !bytes.HasPrefix(module, []byte("\x00asm")) {
		return nil, errors.New("that is not a WebAssembly module: it does not begin as a .wasm file does")
	}
	s := &Sandbox{deadline: o.Deadline, schemes: o.Schemes, stopWatching: func() {}}
	if o.Deadline > 0 {
		var err error
		if module, err = metered(module); err != nil {
			return nil, err
		}
	}
	if o.CacheDir == "" {
		if err := s.open(ctx, module, wazero.NewRuntimeConfigInterpreter().WithCloseOnContextDone(o.Deadline > 0), 1); err != nil {
			return nil, err
		}
		return s, nil
	}
	disk, err := lockCache(o.CacheDir)
	if err == nil {
		defer disk.unlock()
		s.cache, err = wazero.NewCompilationCacheWithDir(disk.code)
	}
	if err != nil {
		return nil, fmt.Errorf("open the compile cache: %w", err)
	}
	if err := s.open(ctx, module, wazero.NewRuntimeConfig().WithCompilationCache(s.cache), min(runtime.GOMAXPROCS(0), maxInstances)); err != nil {
		return nil, err
	}
	if err := disk.seal(); err != nil {
		return nil, errors.Join(fmt.Errorf("write the compile cache: %w", err), s.Close(ctx))
	}
	return s, nil
}

func (s *Sandbox) open(ctx context.Context, module []byte, config wazero.RuntimeConfig, instances int) error {
	s.runtime = wazero.NewRuntimeWithConfig(ctx, config.WithMemoryLimitPages(memoryPages))
	if err := s.load(ctx, module, instances); err != nil {
		return errors.Join(err, s.Close(ctx))
	}
	if s.deadline > 0 {
		ctx, s.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
		s.watchdog.Go(func() { s.watch(ctx) })
	}
	return nil
}

func (s *Sandbox) load(ctx context.Context, module []byte, instances int) (err error) {
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, s.runtime); err != nil {
		return err
	}
	if s.compiled, err = s.runtime.CompileModule(ctx, module); err != nil {
		return fmt.Errorf("compile the module: %w", err)
	}
	for range instances {
		one := new(slot)
		if one.instance, err = s.instantiate(); err != nil {
			return err
		}
		s.slots = append(s.slots, one)
	}
	return nil
}

// Decide runs the module. It reuses decision's Location as a buffer, and so
// allocates nothing once that has grown.
func (s *Sandbox) Decide(request *abi.Request, decision *abi.Decision) (err error) {
	own := s.take()
	defer own.taken.Unlock()
	if own.instance == nil {
		if own.instance, err = s.instantiate(); err != nil {
			return err
		}
	}
	in := own.instance
	if s.deadline == 0 {
		err = in.run(request, decision)
	} else {
		own.waited.Store(0)
		own.running.Store(in)
		err = in.run(request, decision)
		own.running.Store(nil)
		if in.ctx.Err() != nil {
			err = fmt.Errorf("the module did not decide within %s", s.deadline)
		} else if err == nil {
			return s.checkDecision(request, decision)
		}
	}
	if err != nil {
		own.instance = nil
		return errors.Join(err, in.close())
	}
	return nil
}

// take prefers the first slots, whose instances are then still in the processor's caches.
func (s *Sandbox) take() *slot {
	for _, one := range s.slots {
		if one.taken.TryLock() {
			return one
		}
	}
	one := s.slots[rand.IntN(len(s.slots))] //nolint:gosec // only spreads the waiting
	one.taken.Lock()
	return one
}

// Close releases the module. No Decide may be running.
func (s *Sandbox) Close(ctx context.Context) error {
	s.stopWatching()
	s.watchdog.Wait()
	var err error
	for _, one := range s.slots {
		if one.instance != nil {
			err = errors.Join(err, one.instance.close())
			one.instance = nil
		}
	}
	err = errors.Join(err, s.runtime.Close(ctx))
	if s.cache != nil {
		err = errors.Join(err, s.cache.Close(ctx))
	}
	return err
}

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/edgehop/edgehop/wasm/abi"
)

// instance is one running copy of the module, for one goroutine at a time.
type instance struct {
	// ctx is never a visitor's: wazero closes an instance whose context ends.
	ctx                   context.Context
	cancel                context.CancelFunc
	module                api.Module
	memory                api.Memory
	mapping               *mappedMemory
	slices                api.MutableGlobal // of a metered module that is compiled
	decide                api.Function
	requestAt, decisionAt uint32
}

// instantiate gives the module no files, no network and no real clock.
func (s *Sandbox) instantiate() (*instance, error) {
	if _, command := s.compiled.ExportedFunctions()["_start"]; command {
		return nil, errors.New("the module is a program, not a library: in Go, build it with -buildmode=c-shared")
	}
	starting, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	mapping, err := newMappedMemory()
	if err != nil {
		return nil, fmt.Errorf("reserve the module's memory: %w", err)
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return mapping })
	module, err := s.runtime.InstantiateModule(experimental.WithMemoryAllocator(starting, allocator), s.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the module: %w", err), mapping.unmap())
	}
	in := &instance{module: module, mapping: mapping, memory: module.ExportedMemory("memory"), decide: module.ExportedFunction(abi.ExportDecide)}
	in.ctx, in.cancel = context.WithCancel(context.Background())
	if s.deadline > 0 {
		if s.cache != nil { // compiled code does not look at a context, and the interpreter's globals are not for other goroutines
			in.slices, _ = module.ExportedGlobal(slicesExport).(api.MutableGlobal)
		}
		if slices, ok := module.ExportedGlobal(slicesExport).(api.MutableGlobal); ok {
			slices.Set(math.MaxInt64)
		}
		defer time.AfterFunc(startTimeout, func() {
			for !module.IsClosed() {
				in.stop()
				time.Sleep(s.deadline)
			}
		}).Stop()
	}
	if initialize := module.ExportedFunction("_initialize"); initialize != nil {
		if _, err := initialize.Call(in.ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("start the module: %w", err), in.close())
		}
	}
	if err := in.bind(in.ctx); err != nil {
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

// stop ends the call that is running, from any goroutine. It must be repeated until
// that has ended, as the module may be writing its count of slices at the same moment.
func (in *instance) stop() {
	in.cancel()
	if in.slices != nil {
		in.slices.Set(0)
	}
}

func (in *instance) close() error {
	in.cancel()
	return errors.Join(in.module.Close(context.Background()), in.mapping.unmap())
}

func (in *instance) bind(ctx context.Context) error {
	version, err := in.number(ctx, abi.ExportVersion)
	if err != nil {
		return err
	}
	if version != abi.Version {
		return fmt.Errorf("the module has ABI version %d, and this release runs version %d", version, abi.Version)
	}
	if in.memory == nil || in.decide == nil || len(in.decide.Definition().ParamTypes())+len(in.decide.Definition().ResultTypes()) > 0 {
		return fmt.Errorf("the module must export memory, and %s with no arguments and no result", abi.ExportDecide)
	}
	if in.requestAt, err = in.number(ctx, abi.ExportRequest); err != nil {
		return err
	}
	if in.decisionAt, err = in.number(ctx, abi.ExportDecision); err != nil {
		return err
	}
	if size := uint64(in.memory.Size()); uint64(in.requestAt)+abi.RequestSize > size || uint64(in.decisionAt)+abi.DecisionSize > size {
		return fmt.Errorf("the module's memory must have room for a request of %d bytes and a decision of %d, at the addresses that it gives", abi.RequestSize, abi.DecisionSize)
	}
	return nil
}

func (in *instance) number(ctx context.Context, export string) (uint32, error) {
	function := in.module.ExportedFunction(export)
	if function == nil || len(function.Definition().ResultTypes()) != 1 {
		return 0, fmt.Errorf("the module must export %s, returning an i32", export)
	}
	results, err := function.Call(ctx)
	if err != nil {
		return 0, fmt.Errorf("call %s: %w", export, err)
	}
	return api.DecodeU32(results[0]), nil
}

// run takes new views of the memory each time, because growing it moves it.
func (in *instance) run(request *abi.Request, decision *abi.Decision) error {
	buffer, _ := in.memory.Read(in.requestAt, abi.RequestSize)
	if !request.Encode(buffer) {
		return errors.New("the request does not fit the module's buffer")
	}
	if err := in.decide.CallWithStack(in.ctx, nil); err != nil {
		return fmt.Errorf("call %s: %w", abi.ExportDecide, err)
	}
	own := decision.Location[:0]
	buffer, _ = in.memory.Read(in.decisionAt, abi.DecisionSize)
	if !decision.Decode(buffer) {
		return errors.New("the module's decision is malformed")
	}
	decision.Location = append(own, decision.Location...) // copies out of the instance's memory
	return nil
}

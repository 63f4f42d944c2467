package sandbox

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"

	"github.com/edgehop/edgehop/wasm/abi"
)

// deciding assembles a module whose decide has this body, and may call function 3
// with an i32. That calls itself twice with one less, down to 0.
func deciding(body ...byte) []byte {
	section := func(id byte, items ...[]byte) []byte {
		return appendSized([]byte{id}, append([]byte{byte(len(items))}, slices.Concat(items...)...))
	}
	export := func(name string, kind, index byte) []byte { return append(appendSized(nil, []byte(name)), kind, index) }
	twoLocals := []byte{1, 2, 0x7f}
	code := func(body ...byte) []byte { return appendSized(nil, slices.Concat(twoLocals, body, []byte{opEnd})) }
	again := []byte{opLocalGet, 0, opI32Const, 1, opI32Sub, opCall, 3}
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		section(typeSection, []byte{0x60, 0, 1, 0x7f}, []byte{0x60, 0, 0}, []byte{0x60, 1, 0x7f, 0}),
		section(functionSection, []byte{0}, []byte{0}, []byte{1}, []byte{2}),
		section(5, []byte{0, 0x80, 2}), // 16 MiB of memory
		section(exportSection, export("memory", 2, 0), export(abi.ExportVersion, 0, 0),
			export(abi.ExportRequest, 0, 1), export(abi.ExportDecision, 0, 1), export(abi.ExportDecide, 0, 2)),
		section(codeSection, code(opI32Const, abi.Version), code(opI32Const, 0), code(body...),
			code(slices.Concat([]byte{opLocalGet, 0, opIf, noResult}, again, again, []byte{opEnd})...)))
}

func TestAModuleIsStoppedHoweverItSpendsItsTimeAndLetsTheCollectorRun(t *testing.T) {
	fill := []byte{opI32Const, 0, opI32Const, 0, opI32Const, 0x80, 0x80, 0x80, 8, opMisc, 11, 0}
	for name, body := range map[string][]byte{
		"a loop":       {opLoop, noResult, opBranch, 0, opEnd},
		"no loop":      {opI32Const, 60, opCall, 3},
		"bulk filling": slices.Concat([]byte{opLoop, noResult}, fill, []byte{opBranch, 0, opEnd}),
	} {
		for _, cacheDir := range []string{t.TempDir(), ""} {
			s, err := Open(t.Context(), deciding(body...), Options{CacheDir: cacheDir, Deadline: 40 * time.Millisecond})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			var collector sync.WaitGroup
			collector.Go(func() { time.Sleep(5 * time.Millisecond); runtime.GC() })
			if err := s.Decide(new(abi.Request), new(abi.Decision)); err == nil || !strings.Contains(err.Error(), "did not decide within") {
				t.Errorf("%s: got %v, want it stopped at its deadline", name, err)
			}
			collector.Wait()
			if err := s.Close(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestAModuleCannotReachItsOwnMeter(t *testing.T) {
	if _, err := metered(deciding(opI64Const, 1, opGlobalSet, slicesGlobal)); err == nil {
		t.Fatal("a module that sets the global which metering adds was taken")
	}
}

// withoutCustomSections spares wazero the only part whose sizes metering does not check.
func withoutCustomSections(module []byte) []byte {
	in := &reader{data: module}
	out := slices.Clone(in.take(headerSize))
	for len(in.data) > 0 {
		if id, section := in.byte(), in.part(); id != customSection {
			out = appendSized(append(out, id), section.data)
		}
	}
	return out
}

// A valid module must stay valid, unless it is refused.
func FuzzMetered(f *testing.F) {
	f.Add(deciding(opLoop, noResult, opI32Const, 1, opBranchTable, 1, 0, 1, opEnd))
	f.Add(deciding(slices.Concat([]byte{opVector, 12}, make([]byte, 16), []byte{opVector, 21, 3, opDrop})...))
	f.Fuzz(func(t *testing.T, module []byte) {
		rewritten, err := metered(module)
		if err != nil {
			return
		}
		r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer r.Close(t.Context())
		if compiled, err := r.CompileModule(t.Context(), withoutCustomSections(module)); err != nil || len(compiled.ExportedMemories()) == 0 || len(compiled.ExportedFunctions()) == 0 {
			return
		}
		if _, err := r.CompileModule(t.Context(), rewritten); err != nil {
			t.Fatalf("metering broke a valid module: %v", err)
		}
	})
}

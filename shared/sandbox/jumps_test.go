package sandbox

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"

	"github.com/edgehop/edgehop/wasm"
	"github.com/edgehop/edgehop/wasm/abi"
)

// jumpCase is a function with places 0 to 3. It runs first in place 0, and then in place 2
// at its first visit. Each place adds its own digit to the number at address 0.
type jumpCase struct {
	first, then []byte
	shortened   bool
}

func (c jumpCase) body() []byte {
	const load, store, multiply, add = 0x28, 0x36, 0x6c, 0x6a
	place := func(digit byte) []byte {
		return []byte{opEnd, opI32Const, 0, opI32Const, 0, load, 2, 0, opI32Const, 10, multiply, opI32Const, digit, add, store, 2, 0}
	}
	once := slices.Concat([]byte{opI32Const, 4, load, 2, 0, opI32Const, 0, 0x46, opIf, noResult, opI32Const, 4, opI32Const, 1, store, 2, 0}, c.then, []byte{opEnd})
	return slices.Concat([]byte{opLoop, noResult}, bytes.Repeat([]byte{opBlock, noResult}, 4), []byte{opLocalGet, 0, opBranchTable, 3, 0, 1, 2, 3},
		place(1), c.first, place(2), place(3), once, place(4), []byte{opEnd})
}

func jumpCases() map[string]jumpCase {
	jump := func(place byte, depth ...byte) []byte {
		return append([]byte{opI32Const, place, opLocalSet, 0, opBranch}, depth...)
	}
	within := func(op byte, code []byte) []byte { return slices.Concat([]byte{op, noResult}, code, []byte{opEnd}) }
	return map[string]jumpCase{
		"forwards":                      {first: jump(2, 3), shortened: true},
		"past the table's end":          {first: jump(60, 3), shortened: true},
		"with a padded depth":           {first: jump(2, 0x83, 0), shortened: true},
		"out of a loop of another kind": {first: within(opLoop, jump(3, 4)), shortened: true},
		"backwards":                     {then: jump(1, 2)},
		"backwards, past a new block":   {then: within(opBlock, jump(2, 3))},
		"to a negative place":           {first: jump(0x42, 3)},
		"to another label":              {first: jump(3, 1)},
		"on another local":              {then: []byte{opI32Const, 3, opLocalSet, 1, opBranch, 2}},
	}
}

// outcome is the start of the memory after a decision, and nil if there was none in time.
func outcome(t *testing.T, module []byte, limit time.Duration) []byte {
	t.Helper()
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter().WithMemoryLimitPages(memoryPages).WithCloseOnContextDone(true))
	defer r.Close(t.Context())
	instance, err := r.Instantiate(t.Context(), module)
	if err != nil {
		return []byte("invalid")
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	if _, err := instance.ExportedFunction(abi.ExportDecide).Call(ctx); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return []byte("trapped")
	}
	memory, _ := instance.Memory().Read(0, 64)
	return bytes.Clone(memory)
}

func TestOnlyJumpsForwardsAreShortenedAndNoneGoesElsewhere(t *testing.T) {
	for name, c := range jumpCases() {
		module := deciding(c.body()...)
		rewritten := withDirectJumps(module)
		if shortened := !bytes.Equal(rewritten, module); shortened != c.shortened {
			t.Errorf("%s: shortened is %t", name, shortened)
		}
		if got, want := outcome(t, rewritten, time.Minute), outcome(t, module, time.Minute); len(want) != 64 || !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestGoStillCompilesJumpsThatCanBeShortened(t *testing.T) {
	if string(withDirectJumps([]byte(wasm.Redirect))) == wasm.Redirect {
		t.Error("no jump of the built-in module was shortened")
	}
}

// Rewriting changes neither whether a function is valid nor what it computes.
func FuzzDirectJumps(f *testing.F) {
	for _, c := range jumpCases() {
		f.Add(c.body())
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		withDirectJumps(append([]byte("\x00asm\x01\x00\x00\x00"), body...)) // as a whole module, it must at least end
		module := deciding(body...)
		rewritten := withDirectJumps(module)
		if bytes.Equal(rewritten, module) {
			return
		}
		if want := outcome(t, module, 10*time.Millisecond); want != nil {
			if got := outcome(t, rewritten, 5*time.Second); !bytes.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

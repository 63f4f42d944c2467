package modules

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/sandbox"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm"
	"github.com/edgehop/edgehop/wasm/abi"
)

// deadline is longer than a PoP's, as modules are interpreted here.
const deadline = 2 * time.Second

// trials are ordinary visits, and some at the limits.
func trials() []abi.Request {
	rule := abi.Rule{Countries: []byte("DE"), Devices: abi.IOS, Targets: abi.Targets(nil).Append(1, []byte("https://example.com/de"))}
	b := abi.Behaviour{ForwardQuery: true, ForwardPath: true, Rules: abi.Rules(nil).Append(&rule)}
	long := "https://example.com/" + strings.Repeat("x", poplink.MaxDestination-len("https://example.com/"))
	return []abi.Request{
		{Destination: []byte("https://example.com/"), Code: []byte("aB3dE5g")},
		{Destination: []byte("https://example.com/p?a=1#top"), Code: []byte("store/구글"), Query: []byte("b=2&c"), Status: 301, Method: abi.Head, Traits: abi.Bot},
		{
			Destination: []byte("http://example.com"), Code: []byte("docs"), Path: []byte("/a//b"), Query: []byte("q=%20"), Behaviour: b.Bytes(),
			Traits: abi.IOS | abi.Mobile, Country: []byte("DE"), Language: []byte("de-at"),
		},
		{Destination: []byte(long), Code: []byte("long")},
	}
}

// uploadOptions are for running an uploaded module here.
func (c Config) uploadOptions() sandbox.Options {
	return sandbox.Options{Deadline: deadline, Schemes: func() scheme.Set { return c.Schemes }}
}

// try refuses a module that does not keep to the ABI, or fails on an ordinary visit.
func try(ctx context.Context, module []byte, options sandbox.Options) error {
	box, err := sandbox.Open(ctx, module, options)
	if err != nil {
		return problem.New(problem.InvalidModule, "%s", firstLine(err))
	}
	for _, request := range trials() {
		request.Now = time.Now().UnixMilli()
		if err := box.Decide(&request, new(abi.Decision)); err != nil {
			_ = box.Close(ctx) // the refusal is what matters
			return problem.New(problem.InvalidModule, "the module failed a trial call, for the link %q: %s", request.Code, firstLine(err))
		}
	}
	return box.Close(ctx)
}

// firstLine leaves out a trap's stack.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// runner makes one call at a time, and keeps the module of the last loaded.
type runner struct {
	mu   sync.Mutex
	box  *sandbox.Sandbox
	hash wire.Hash
}

// decide takes nil for the built-in module.
func (r *runner) decide(ctx context.Context, c Config, m *store.Module, request *abi.Request, d *abi.Decision) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var hash wire.Hash
	if m != nil {
		hash = m.Hash
	}
	if r.box == nil || r.hash != hash {
		module := []byte(wasm.Redirect)
		options := sandbox.Options{}
		if m != nil {
			options = c.uploadOptions()
			module, err = store.ReadWasm(ctx, c.Store, m.ID)
		}
		if err := errors.Join(err, r.close()); err != nil {
			return err
		}
		box, err := sandbox.Open(context.WithoutCancel(ctx), module, options)
		if err != nil {
			return err
		}
		r.box = box
		r.hash = hash
	}
	return r.box.Decide(request, d)
}

func (r *runner) close() error {
	box := r.box
	r.box = nil
	if box == nil {
		return nil
	}
	return box.Close(context.Background())
}

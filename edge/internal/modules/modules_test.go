package modules_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/edge/internal/modules"
	"github.com/edgehop/edgehop/shared/sandbox"
	"github.com/edgehop/edgehop/shared/sandbox/sandboxtest"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

// Each module redirects to a place of its own, which shows who decided.
const builtIn, uploaded, canary = "https://built-in.example/", "https://uploaded.example/", "https://canary.example/"

var (
	sound    = abi.Request{Destination: []byte("https://e.example/")}
	faulting = abi.Request{Destination: sound.Destination, Query: []byte("f")}
)

type pop struct {
	*modules.Switch
	t *testing.T
}

func start(t *testing.T) pop {
	t.Helper()
	own, err := sandbox.Open(t.Context(), sandboxtest.Guest(builtIn, sandboxtest.None), sandbox.Options{})
	testkit.OK(t, err)
	s := modules.New(own, nil, "lis", t.TempDir(), slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	t.Cleanup(func() {
		testkit.OK(t, s.Close())
		testkit.OK(t, own.Close(context.WithoutCancel(t.Context())))
	})
	return pop{s, t}
}

func trapping(push uint64, location string) wire.Module {
	return wire.Module{Push: push, Wasm: sandboxtest.Guest(location, sandboxtest.Trap)}
}

func (p pop) use(all wire.Modules) error {
	path := filepath.Join(p.t.TempDir(), "modules")
	testkit.OK(p.t, os.WriteFile(path, wire.Encode(&all), 0o600))
	return p.Use(path)
}

func (p pop) want(request abi.Request, location string) {
	p.t.Helper()
	var d abi.Decision
	if err := p.Decide(&request, &d); err != nil || string(d.Location) != location {
		p.t.Errorf("%+v goes to %q (%v), want %s", request, d.Location, err, location)
	}
}

func TestTheBuiltInModuleAnswersForOneThatFails(t *testing.T) {
	for fault := sandboxtest.Spin; fault <= sandboxtest.BadStatus; fault++ {
		p := start(t)
		testkit.OK(t, p.use(wire.Modules{General: wire.Module{Wasm: sandboxtest.Guest(uploaded, fault)}}))
		p.want(faulting, builtIn)
		p.want(sound, uploaded)
	}
}

func TestAModuleThatKeepsFailingIsSetAsideUntilItIsPushedAgain(t *testing.T) {
	p := start(t)
	testkit.OK(t, p.use(wire.Modules{General: trapping(1, uploaded)}))
	for range 20 {
		p.want(faulting, builtIn)
	}
	testkit.OK(t, p.use(wire.Modules{General: trapping(1, uploaded)}))
	p.want(sound, builtIn)
	if status := p.Status(); status.Hash != (wire.Hash{}) || !strings.Contains(status.Failure, "unreachable") {
		t.Errorf("the status is %+v, want the failure alone", status)
	}
	testkit.OK(t, p.use(wire.Modules{General: trapping(2, uploaded)}))
	p.want(sound, uploaded)
}

func TestAnUploadedModuleNeverSeesALinkThatMayNotRedirect(t *testing.T) {
	p := start(t)
	testkit.OK(t, p.use(wire.Modules{General: trapping(1, uploaded)}))
	for state := abi.Deleted; state <= abi.Scheduled; state++ {
		p.want(abi.Request{Destination: sound.Destination, State: state}, builtIn)
	}
	p.want(abi.Request{Destination: sound.Destination, Now: 5, ExpiresAt: 5}, builtIn)
}

func TestACanaryRunsAtItsPoPAlone(t *testing.T) {
	p := start(t)
	for name, want := range map[string]string{"lis": canary, "nrt": uploaded} {
		testkit.OK(t, p.use(wire.Modules{General: trapping(1, uploaded), Canary: trapping(2, canary), CanaryPoP: name}))
		p.want(sound, want)
	}
	testkit.OK(t, p.Use(""))
	p.want(sound, builtIn)
}

func TestAModuleThatCannotStartLeavesTheOldOneDeciding(t *testing.T) {
	p := start(t)
	testkit.OK(t, p.use(wire.Modules{General: trapping(1, uploaded)}))
	if p.use(wire.Modules{General: wire.Module{Push: 2, Wasm: sandboxtest.WithABIVersion(2)}}) == nil {
		t.Error("a module of another ABI version was taken")
	}
	p.want(sound, uploaded)
}

func TestSwapsDropNoVisit(t *testing.T) {
	p := start(t)
	testkit.OK(t, p.use(wire.Modules{General: trapping(0, uploaded)}))
	var visitors sync.WaitGroup
	defer visitors.Wait()
	for push := range uint64(8) {
		visitors.Go(func() {
			for range 500 {
				p.want(sound, uploaded)
			}
		})
		testkit.OK(t, p.use(wire.Modules{General: trapping(push+1, uploaded)}))
	}
}

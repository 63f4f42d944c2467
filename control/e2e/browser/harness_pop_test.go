package browser

import (
	"context"
	"log/slog"
	"net/netip"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/edge"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

// builtInPoP implements control.LocalPoP.
type builtInPoP struct{ config edge.Config }

func (p builtInPoP) Run(ctx context.Context, token *wire.Token) error {
	p.config.Token = token
	return edge.Run(ctx, p.config)
}

func (builtInPoP) Offline() *wire.Token { return nil }

func (builtInPoP) Ready(context.Context) error { return nil }

func (s *system) logger() *slog.Logger { return slog.New(slog.NewTextHandler(s.t.Output(), nil)) }

func (s *system) popConfig(dir string) (config edge.Config, url string) {
	config = edge.Config{DataDir: dir, Module: sharedModule, Metrics: prometheus.NewRegistry(), Log: s.logger()}
	config.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	config.CountryHeader = s.countryHeader
	config.Listener, url = listen(s.t)
	return config, url
}

func (s *system) awaitPoP(name string) {
	s.t.Helper()
	await(s.t, name+" to join", func() bool {
		list, err := s.api.PoPs(s.t.Context())
		testkit.OK(s.t, err)
		return slices.ContainsFunc(list.PoPs, func(p api.PoP) bool { return p.Name == name && p.Connected && p.Snapshot != "" })
	})
}

// otherPoP is one that a test stops and starts.
type otherPoP struct {
	*system
	name, dir string
	token     *wire.Token
}

func (s *system) addPoP(name string) otherPoP {
	s.t.Helper()
	invitation, err := s.api.AddPoP(s.t.Context(), name)
	testkit.OK(s.t, err)
	token, err := wire.ParseToken(invitation.Token)
	testkit.OK(s.t, err)
	return otherPoP{s, name, s.t.TempDir(), token}
}

// start returns once the PoP has joined. It runs until stop, or the end of the test.
func (p otherPoP) start() (stop func()) {
	p.t.Helper()
	config, _ := p.popConfig(p.dir)
	return p.startWith(config)
}

func (p otherPoP) startWith(config edge.Config) (stop func()) {
	p.t.Helper()
	config.Token = p.token
	ctx, cancel := context.WithCancel(p.t.Context())
	exited := make(chan error, 1)
	go func() { exited <- edge.Run(ctx, config) }()
	stop = sync.OnceFunc(func() {
		cancel()
		testkit.OK(p.t, <-exited)
	})
	p.t.Cleanup(stop)
	p.awaitPoP(p.name)
	return stop
}

// Package edge is a point of presence (PoP): it follows a control plane, and answers visitors.
package edge

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/edge/internal/clicks"
	"github.com/edgehop/edgehop/edge/internal/domains"
	"github.com/edgehop/edgehop/edge/internal/express"
	"github.com/edgehop/edgehop/edge/internal/guard"
	"github.com/edgehop/edgehop/edge/internal/modules"
	"github.com/edgehop/edgehop/edge/internal/replica/assets"
	"github.com/edgehop/edgehop/edge/internal/replica/follower"
	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/edge/internal/server"
	"github.com/edgehop/edgehop/edge/internal/spool"
	"github.com/edgehop/edgehop/edge/internal/uplink"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/sandbox"
	"github.com/edgehop/edgehop/shared/visitorkey"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm"
)

// spoolBytes holds about 15 million clicks.
const spoolBytes = 256 << 20

// Config is all that a PoP needs.
type Config struct {
	Flags
	Token *wire.Token
	// NATS, if set, is dialled in place of the token's addresses.
	NATS string
	// MissTimeout is how long a visitor waits for the control plane, before a 503. The default is 2 s.
	MissTimeout time.Duration
	DataDir     string
	// SpoolBytes bounds the clicks that wait on disk. The default is 256 MiB.
	SpoolBytes int64
	// Module, if not nil, is used and left open, so that PoPs in one process load it once.
	Module   *Module
	Listener net.Listener
	// TLSListener, if not nil, answers visitors over HTTPS.
	TLSListener net.Listener
	// QUICConn, if not nil, answers them over HTTP/3. It needs TLSListener.
	QUICConn net.PacketConn
	// AdminListener, if not nil, serves health and metrics.
	AdminListener net.Listener
	// DNSConn and DNSListener, if not nil, answer DNS. They are on one port.
	DNSConn     net.PacketConn
	DNSListener net.Listener
	Metrics     *prometheus.Registry
	Log         *slog.Logger
	// Started, if not nil, is called once visitors are being answered, with the
	// PoP's readiness check.
	Started func(ready func(context.Context) error)
}

// Module is the built-in redirect module, loaded. It is safe for concurrent use.
type Module = sandbox.Sandbox

// OpenModule compiles the built-in module, or takes it from the cache in cacheDir.
func OpenModule(ctx context.Context, cacheDir string) (*Module, error) {
	return sandbox.Open(ctx, []byte(wasm.Redirect), sandbox.Options{CacheDir: cacheDir})
}

// ReserveProcessor suits the Go scheduler to a PoP's event loops. It is for the
// whole process, so a program calls it once, before Run.
func ReserveProcessor() { express.ReserveProcessor() }

// Run serves until ctx ends, and then stops gracefully.
func Run(ctx context.Context, c Config) (err error) {
	closeAtEnd := func(closer func() error) { err = errors.Join(err, closer()) }
	uncancelled := context.WithoutCancel(ctx)
	// These large tables come first, so that they get pages that were never used. Those take no memory until visitors come.
	limits := c.limits(time.Now())

	places, err := c.openPlaces()
	if err != nil {
		return err
	}
	dir, err := datadir.Open(c.DataDir, datadir.PoP, hex.EncodeToString(c.Token.PublicKey))
	if err != nil {
		return err
	}
	defer closeAtEnd(dir.Close)
	module, links, err := c.load(uncancelled, dir)
	if module != nil && c.Module == nil {
		defer closeAtEnd(func() error { return module.Close(uncancelled) })
	}
	if links != nil {
		defer closeAtEnd(links.Close)
	}
	if err != nil {
		return err
	}
	up, err := uplink.Dial(c.Token, c.NATS, cmp.Or(c.MissTimeout, 2*time.Second))
	if err != nil {
		return err
	}
	defer up.Close()
	clickSpool, err := spool.Open(dir.Join("spool"), cmp.Or(c.SpoolBytes, spoolBytes))
	if err != nil {
		return err
	}
	visitorKeys := visitorkey.Open(dir.Join(visitorkey.File), c.Log)
	recorder := clicks.New(clicks.Config{Spool: clickSpool, Send: up.Clicks, Places: places, Keys: visitorKeys, Log: c.Log, Metrics: c.Metrics})
	hosts := domains.New()
	moduleSwitch := modules.New(module, hosts.Schemes, c.Token.PoP, dir.Join("modules"), c.Log, c.Metrics)
	defer closeAtEnd(moduleSwitch.Close)
	ring, certificates, err := c.openCertificates(dir.Join("assets"), up.AssetChunk)
	if err != nil {
		return err
	}
	fleetPlaces, err := c.fleetPlaces(places, dir.Join("assets"), up.AssetChunk)
	if err != nil {
		return err
	}
	steer, err := c.openSteering(dir, ring, places)
	if err != nil {
		return err
	}
	blocks := new(blocklist.Set)
	defer closeAtEnd(blocks.Close)
	assetStore, err := assets.Open(dir.Join("assets"), c.Log, slices.Concat(certificates, fleetPlaces, []assets.Spec{
		{Name: wire.AssetModules, Source: up.AssetChunk, Use: moduleSwitch.Use, Optional: true},
		{Name: wire.AssetDomains, Source: up.UrgentChunk, Use: steer.useDomains(hosts.Put)},
		{Name: wire.AssetRoster, Source: up.UrgentChunk, Use: steer.peers.Use, Optional: true},
		{Name: wire.AssetDomainFiles, Source: up.AssetChunk, Use: hosts.UseFiles, Optional: true},
	}, guard.Specs(blocks, up))...)
	if err != nil {
		return err
	}
	if c.GeoIP == "" {
		places.Damaged = func() { assetStore.Discard(wire.AssetGeoIP) }
	}
	blockGuard := guard.New(blocks, assetStore, up, c.Metrics)
	revoked := new(atomic.Bool)
	resolve := resolver.New(resolver.Config{
		Replica: links, Revoked: revoked, Domains: hosts, Origin: up, Module: moduleSwitch, Guard: blockGuard, ScanLimiter: limits.scans, PasswordLimiter: limits.passwords, Log: c.Log, Metrics: c.Metrics,
	})
	handler := server.NewHandler(server.Config{
		ProxyProtocol: c.ProxyProtocol, HTTP3Port: c.http3Port(), ChallengeProof: up.ChallengeProof, Log: c.Log,
		PeerReply: steer.peers.Answer,
		Resolver:  resolve, Domains: hosts, Clicks: recorder, Limiter: limits.requests, ReportAbuse: up.ReportAbuse, ReportLimiter: limits.reports,
		Profiler: visitor.NewProfiler(places), Proxies: c.TrustedProxies, CountryHeader: c.CountryHeader, Metrics: c.Metrics,
	})
	follow, err := follower.New(follower.Config{
		Revoked: revoked, UntrustedProxy: handler.UntrustedProxy, HTTP3Port: c.http3Port(), Locating: c.locating(),
		Replica: links, Assets: assetStore, Uplink: up, Token: c.Token, Dir: dir, Module: moduleSwitch.Status, Log: c.Log, Metrics: c.Metrics,
		Steering: steer.status,
		Traffic: func() wire.Traffic {
			hits, misses := resolve.Counts()
			return wire.Traffic{Hits: hits, Misses: misses, Spooled: uint64(clickSpool.Usage().Clicks)}
		},
	})
	if err != nil {
		return err
	}

	ctx, release := program.Drain(ctx, handler.CloseAfterAnswers)
	defer release()
	steer.peers.Begin(follow.Progress)
	loaded := follow.Ready
	if program.Restarted(ctx) {
		loaded = patientUntil(time.Now().Add(catchUpTime), loaded)
	}
	ready := steer.ready(loaded)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return steer.run(ctx) })
	// Clicks are recorded until the last visitor has been answered, and the feed is
	// followed until they have been shipped.
	recording, stopRecording := context.WithCancelCause(uncancelled)
	following, stopFollowing := context.WithCancel(uncancelled)
	group.Go(func() error { return follow.Run(following) })
	group.Go(func() error { return assetStore.Run(following) })
	group.Go(func() error { return visitorKeys.Run(following, up) })
	group.Go(func() error {
		defer stopFollowing()
		return recorder.Run(recording)
	})
	group.Go(func() error {
		defer func() { stopRecording(context.Cause(ctx)) }()
		return c.serveVisitors(ctx, handler, ring)
	})
	if c.AdminListener != nil {
		mux := http.NewServeMux()
		health.Mount(mux, c.Metrics, ready)
		group.Go(func() error { return health.Serve(ctx, c.AdminListener, mux, c.Log) })
	}
	if c.Started != nil {
		c.Started(ready)
	}
	return group.Wait()
}

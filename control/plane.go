package control

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/api/listener"
	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/clicks/unknown"
	"github.com/edgehop/edgehop/control/internal/cluster/agreement"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/cluster/leadership"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/dashboard/once"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/fleet/broker"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	"github.com/edgehop/edgehop/control/internal/fleet/geofile"
	"github.com/edgehop/edgehop/control/internal/fleet/hotset"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/recovery"
	"github.com/edgehop/edgehop/control/internal/recovery/folder"
	"github.com/edgehop/edgehop/control/internal/recovery/history"
	"github.com/edgehop/edgehop/control/internal/recovery/ledger"
	"github.com/edgehop/edgehop/control/internal/recovery/replication"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/engines"
	"github.com/edgehop/edgehop/control/internal/store/postgres"
	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/ledgerfile"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/visitorkey"
	"github.com/edgehop/edgehop/shared/wire"
)

// plane is a control plane's parts, as open builds them.
type plane struct {
	Config
	mux *http.ServeMux
	// gatherer has the built-in PoP's metrics too.
	gatherer prometheus.Gatherer
	// workers run on every node, and duties on the one that leads.
	workers, duties jobs.List
	closers         []func() error
	info            Info
	localToken      *wire.Token

	node *leadership.Node
	// hotSet is that of the latest term in which this node led.
	hotSet atomic.Pointer[hotset.HotSet]

	// resumed says that the database is as a restart left it, and restarting that the plane is closing for one.
	resumed, restarting bool
	// broken is why the plane before this one gave up the database, or nil.
	broken  *history.Break
	monitor *history.Monitor
	// unsettled says that the database is known to be a restored one, or to have changed hands.
	unsettled    bool
	ledger       *ledger.Ledger
	reservations *abuse.Reservations
	gate         *recovery.Gate

	dir     *datadir.Dir
	storage *storage.Storage
	store   store.Store
	// bareStore is for readers that run all the time, and so would trip a test's wrapper.
	bareStore    store.Store
	watch        *cache.Watch
	secrets      *secrets.Installation
	allocator    *codes.Allocator
	domains      *domains.Service
	catalog      *catalog.Catalog
	links        *links.Service
	fleet        *fleet.Fleet
	broker       *broker.Broker
	clicks       store.Clicks
	accounts     *accounts.Service
	assets       *assets.Store
	blocklists   *blocklists.Service
	modules      *modules.Service
	abuse        *abuse.Queue
	stats        *stats.Service
	reports      *reports.Service
	shares       *shares.Service
	archive      *archive.Archive
	transfer     *transfer.Service
	backup       *backup.Service
	webhooks     *webhooks.Service
	signIn       *signin.Service
	certificates *certificates.Service
	doctor       *doctor.Doctor
	forms        *once.Store
	geoIP        *geofile.Service
	unknownCodes *unknown.Codes
	visitorKeys  *visitorkey.Keeper
	openAPI      *huma.OpenAPI
}

func newPlane(c Config, dir *datadir.Dir) *plane {
	return &plane{Config: c, dir: dir, gatherer: c.Metrics, mux: http.NewServeMux(), node: leadership.NewNode()}
}

// shared reports whether other control nodes may use the store.
func (p *plane) shared() bool { return p.Store != "" }

func (p *plane) open(ctx context.Context) error {
	destinations, err := destination.NewChecker(p.BaseURL)
	if err != nil {
		return permanent(err)
	}
	destinations.Allow(p.Schemes)
	p.info.BaseURL = destinations.Base()
	openLinks := func(ctx context.Context) error { return p.openLinks(ctx, destinations) }
	for _, step := range []func(context.Context) error{
		p.openVisitorKeys, p.openDatabases, p.checkStore, p.checkResumed, p.recoverStore, p.agreeOnSettings, p.openAllocator, p.openLedger,
		p.openAccounts, p.openBlocklists, openLinks, p.openFleet, p.openGate, p.openClicks, p.openCatalog, p.openReports, p.openUnknownCodes, p.listenForVisitors,
		p.openModules, p.openGeoIP, p.openCertificates, p.openTransfer, p.openWebhooks, p.openBackup, p.openSignIn,
		p.mountAPI, p.mountMetrics, p.mountDashboard, p.markFolder, p.startNode,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *plane) close() (err error) {
	for _, closer := range slices.Backward(p.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (p *plane) openDatabases(ctx context.Context) error {
	if err := folder.Check(p.dir.Path, p.Store); err != nil {
		return permanent(err)
	}
	p.storage = storage.New(storage.Config{Dir: p.dir, Store: p.Store, Replica: p.Replica, Metrics: p.Metrics, Log: p.Log})
	p.closers = append(p.closers, p.storage.Close)
	if err := p.storage.FindReplica(ctx); err != nil {
		return permanent(err)
	}
	databases, err := p.storage.Open(ctx)
	if errors.Is(err, postgres.ErrSharedSessions) {
		return permanent(err)
	}
	if err != nil {
		return err
	}
	p.closers = append(p.closers, databases.Close, p.finishReplica)
	p.store = databases.Store
	p.bareStore = databases.Store
	p.clicks = databases.Clicks
	if p.WrapStore != nil {
		p.store = p.WrapStore(p.store)
	}
	return nil
}

// checkStore refuses a database that is half restored, or is not the data folder's.
func (p *plane) checkStore(ctx context.Context) error {
	err := backup.CheckWhole(ctx, p.store)
	if errors.Is(err, backup.ErrUnfinished) {
		return permanent(err)
	}
	if err != nil {
		return err
	}
	now, err := p.store.Watermarks(ctx)
	if err != nil {
		return fmt.Errorf("read the database: %w", err)
	}
	if err := folder.CheckDatabase(p.dir.Path, now); err != nil {
		return permanent(err)
	}
	if err := engines.MarkFolder(p.Store, p.dir.Path); err != nil {
		return err
	}
	if p.secrets, err = secrets.Load(ctx, p.store); err != nil {
		return err
	}
	return permanent(folder.CheckInstallation(p.dir.Path, p.secrets))
}

// recoverStore comes before any other write, and has the store watched and copied from then on.
func (p *plane) recoverStore(ctx context.Context) error {
	start, err := history.Recover(ctx, p.store, p.broken, p.Log)
	if err != nil {
		return err
	}
	p.unsettled = start.Unsettled
	p.monitor = history.NewMonitor(p.store, start.Watermarks)
	p.store = p.monitor

	err = p.storage.StartReplica(ctx, folder.NameOf(p.secrets), p.bareStore.Head)
	if errors.Is(err, replication.ErrOtherInstallation) {
		return permanent(err)
	}
	p.workers = append(p.workers, p.storage.Jobs()...)
	return err
}

// agreeOnSettings refuses a node whose settings differ from those of the running ones.
func (p *plane) agreeOnSettings(ctx context.Context) error {
	if !p.shared() {
		return nil
	}
	node := &agreement.Node{Leases: p.bareStore, Settings: p.sharedSettings(p.info.BaseURL), Changing: p.Agreement.Changing, Log: p.Log}
	node.Differing = promauto.With(p.Metrics).NewGauge(prometheus.GaugeOpts{
		Name: "edgehop_settings_differing", Help: "Settings that another control node has changed, and that this one has yet to be restarted with.",
	})
	err := node.Join(ctx)
	if _, differs := errors.AsType[*agreement.DifferenceError](err); differs {
		return permanent(err)
	}
	if err != nil {
		return err
	}
	// This is no worker, as those begin only once all is open, and the lease could run out before.
	keeping, stop := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() { node.Keep(keeping) })
	p.closers = append(p.closers, func() error {
		stop()
		keeper.Wait()
		return nil
	})
	return nil
}

func (p *plane) openAllocator(ctx context.Context) (err error) {
	if p.allocator, err = codes.NewAllocator(ctx, p.store, time.Now()); err != nil {
		return err
	}
	if p.shared() {
		p.allocator.Share()
	}
	p.watch = cache.NewWatch(p.store, func(now store.Watermarks) {
		p.node.Observe(now.Position.Term)
		p.allocator.Observe(now.HighWater)
	})
	return nil
}

// openLedger comes before anything is loaded into memory, as it may apply entries.
func (p *plane) openLedger(ctx context.Context) (err error) {
	p.ledger, err = ledger.Open(ctx, ledger.Config{
		Store: p.store, Seed: p.secrets.Seed, Path: p.dir.Join(ledgerfile.Name), Grew: p.node.Hurry, Now: time.Now, Log: p.Log,
	})
	if err != nil {
		return err
	}
	p.closers = append(p.closers, p.ledger.Close)
	p.store = p.ledger.Recording()
	p.watch.Add(p.ledger.Section)

	if p.reservations, err = abuse.OpenReservations(ctx, p.store, time.Now); err != nil {
		return err
	}
	p.watch.Add(p.reservations.Section)
	return nil
}

func (p *plane) openGate(context.Context) error {
	reconciler := &abuse.Reconciler{
		Store: p.store, Reservations: p.reservations, Codec: p.secrets.Codec, Key: p.secrets.PublicKey(),
		DecidedSince: p.ledger.LinksSince, Now: time.Now, Log: p.Log,
	}
	p.gate = recovery.NewGate(recovery.Config{
		Store: p.store, Unsettled: p.unsettled, Ledger: p.ledger, Replica: p.storage.LedgerReplica(), Reconciler: reconciler,
		Fleet: p.fleet, Allocator: p.allocator, Watch: p.watch, Key: p.secrets.SigningKey,
		Admitted: p.node.Admitted(), Hurry: p.node.Hurry, Disconnect: p.broker.Disconnect, Log: p.Log,
	})
	p.workers = append(p.workers, p.gate.Run)
	return nil
}

func (p *plane) markFolder(context.Context) error {
	if err := folder.Mark(p.dir.Path, p.secrets); err != nil {
		p.Log.Warn("cannot mark the data folder as used; the next start tries again", "error", err)
	}
	return nil
}

// serve runs an open plane until ctx ends, its database is found changed, or a job fails. started is called
// once everything listens. If ctx ends, stopLocal is called after the last request, while the plane can still take the PoP's last clicks.
func (p *plane) serve(ctx context.Context, stopLocal func() error, started func()) error {
	working, stopWorking := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorking()
	workers, working := errgroup.WithContext(working)
	p.workers.Start(working, workers)

	requests := listener.NewIntake(ctx)
	drained, release := program.Drain(ctx, requests.CloseAfterAnswers)
	defer release()
	// Requests in flight get their usual time at a restart too, as visitors are answered meanwhile.
	servers, serving := errgroup.WithContext(context.WithoutCancel(ctx))
	serving, stopServing := context.WithCancel(serving)
	defer stopServing()
	// So are a load balancer's checks, or a slow upload would have the built-in PoP taken out.
	checking, stopChecking := context.WithCancel(context.WithoutCancel(ctx))
	defer stopChecking()
	servers.Go(func() error {
		defer stopChecking()
		return requests.Serve(serving, p.Listener, p.handler(), p.Log)
	})
	if p.AdminListener != nil {
		servers.Go(func() error { return requests.Serve(checking, p.AdminListener, p.adminHandler(), p.Log) })
	}
	started()

	select {
	case <-drained.Done():
	case <-serving.Done():
	case <-working.Done():
	case <-p.monitor.Broken():
	}
	p.fleet.Stop()
	stopServing()
	if !program.Restarting(ctx) {
		stopChecking()
	}
	if ctx.Err() == nil {
		requests.Abandon()
	}
	serveErr := servers.Wait()
	requests.Wait()
	if ctx.Err() != nil {
		_ = stopLocal() // Run reports it
	}
	stopWorking()
	workErr := workers.Wait()
	p.restarting = program.Restarting(ctx)
	if p.restarting && p.monitor.Break() == nil {
		p.notePosition(ctx)
	}
	if broken := p.monitor.Break(); broken != nil && ctx.Err() == nil {
		return broken
	}
	return errors.Join(serveErr, workErr)
}

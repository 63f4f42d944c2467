package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/cluster/leadership"
	"github.com/edgehop/edgehop/control/internal/cluster/peers"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/broker"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/fleet/chunks"
	"github.com/edgehop/edgehop/control/internal/fleet/feed"
	"github.com/edgehop/edgehop/control/internal/fleet/hotset"
	"github.com/edgehop/edgehop/control/internal/recovery"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/engines"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

// How many of each kind of message from PoPs are answered at once.
const (
	missWorkers = 16
	// admitWorkers is how many claims can share one commit. unlockWorkers each keep a core busy.
	admitWorkers  = 64
	unlockWorkers = 2
	// fewWorkers is for all that is rare.
	fewWorkers = 4
)

// What the other nodes ask of the leader.
const (
	publishCall peers.Call[struct{}, wire.Manifest]                    = "publish"
	ordersCall  peers.Call[certificates.Question, certificates.Orders] = "orders"
	// publishTimeout is ample for the largest hot set.
	publishTimeout = 30 * time.Minute
)

func (p *plane) openFleet(ctx context.Context) (err error) {
	tokenKey, err := p.secrets.Seed("join tokens 1")
	if err != nil {
		return err
	}
	config := fleet.Config{
		TokenKey: tokenKey, Revoked: p.ledger.TokenRevoked, LedgerHead: p.ledger.Head,
		Assets: p.assets, Store: p.store, Head: p.store.Head, Term: p.node.Term, Now: time.Now, Log: p.Log,
		Disconnect: func(pop string) { p.broker.Disconnect(pop) },
		Invitation: func() wire.Token {
			return wire.Token{Addresses: p.NATSAdvertise, CA: p.secrets.CA, PublicKey: p.secrets.PublicKey()}
		},
	}
	if p.shared() {
		config.FolderID = p.dir.ID
		config.Sync = p.watch.Sync
	}
	if p.fleet, err = fleet.Open(ctx, config); err != nil {
		return err
	}
	p.watch.Add(p.fleet.Section)
	p.duties = append(p.duties, p.fleet.KeepContacts)
	p.Metrics.MustRegister(p.fleet.Collector())
	here, err := p.openBroker()
	if err != nil {
		return err
	}
	if p.localToken, err = p.fleet.SetLocal(ctx, p.Local != nil, p.localToken); err != nil {
		return err
	}
	if p.localToken != nil {
		p.localToken.Addresses = here
	}
	return listen(p, p.broker.Main, wire.TopicStatus, 1, p.takeStatus)
}

// takeStatus raises the counter before it counts the report, which may be the
// one that the first lease is waiting for.
func (p *plane) takeStatus(ctx context.Context, pop string, status *wire.Status) ([]byte, error) {
	if mark := status.Mark; p.allocator.Forgot(mark.Counter) && mark.SignedBy(p.secrets.PublicKey()) {
		if err := p.raise(ctx, pop, mark.Counter); err != nil {
			return nil, err
		}
	}
	p.fleet.TakeStatus(pop, status)
	return nil, nil
}

func (p *plane) raise(ctx context.Context, pop string, mark uint64) error {
	// Most often the mark is only of a lease that this node has yet to hear of.
	if err := p.watch.Sync(ctx); err != nil || !p.allocator.Forgot(mark) {
		return err
	}
	if err := p.allocator.Raise(ctx, mark); err != nil {
		return err
	}
	p.Log.Warn("a PoP has seen codes that this database has not, as after a restore: skipping them", "pop", pop)
	return nil
}

// openBroker returns the addresses at which this machine reaches NATS. It needs the fleet.
func (p *plane) openBroker() (here []string, err error) {
	config := broker.Config{
		Servers: p.NATSCluster.Servers, Listen: p.NATSListen, Secrets: p.secrets,
		Authenticate: p.fleet.Authenticate, Log: p.Log,
		PoPs: func(ctx context.Context) ([]store.PoP, error) { return store.PoPs.List(ctx, p.bareStore) },
	}
	if p.shared() {
		config.RouteListen = cmp.Or(p.NATSCluster.RouteListen, "127.0.0.1:0")
		config.RouteAdvertise = p.NATSCluster.RouteAdvertise
	}
	if p.broker, err = broker.Start(config); err != nil {
		return nil, err
	}
	p.closers = append(p.closers, func() error { p.broker.Close(); return nil })
	here = config.Servers
	if p.info.NATSAddr = p.broker.Addr(); p.info.NATSAddr != nil {
		here = []string{program.Dialable(p.info.NATSAddr)}
	}
	if len(p.NATSAdvertise) == 0 {
		p.NATSAdvertise = here
	}
	return here, nil
}

func (p *plane) listenForVisitors(context.Context) error {
	p.abuse = abuse.New(p.store, p.links.Reported, time.Now, p.Metrics)
	return errors.Join(
		listen(p, p.broker.Main, wire.TopicMiss, missWorkers, synced(p, feed.NewMisses(p.links, p.domains.Digest, p.unknownCodes.Count, p.Metrics).Answer)),
		listen(p, p.broker.Main, wire.TopicAdmit, admitWorkers, synced(p, p.links.Admit)),
		listen(p, p.broker.Main, wire.TopicUnlock, unlockWorkers, synced(p, p.links.Admit)),
		listen(p, p.broker.Main, wire.TopicScreen, fewWorkers, synced(p, p.blocklists.Screen)),
		listen(p, p.broker.Main, wire.TopicReport, fewWorkers, synced(p, p.abuse.Take)),
	)
}

func listen[M wire.Message](p *plane, conn *nats.Conn, topic wire.Topic, workers int, handle broker.Handler[M]) error {
	return p.workers.Add(broker.Listen(conn, topic, workers, p.Log, handle))
}

// synced has a PoP's question see what other nodes did before it. If the database cannot be read, the PoP times out.
func synced[M wire.Message](p *plane, handle broker.Handler[M]) broker.Handler[M] {
	// A node that joins running ones shares their questions at once, and must not keep visitors waiting for no reason.
	if !p.shared() && !p.resumed || p.unsettled {
		handle = recovery.After(p.gate, handle)
	}
	if !p.shared() {
		return handle
	}
	return func(ctx context.Context, pop string, message *M) ([]byte, error) {
		if err := p.watch.Sync(ctx); err != nil {
			return nil, err
		}
		return handle(ctx, pop, message)
	}
}

func (p *plane) takeTakedowns(ctx context.Context, pop string, held *wire.Takedowns) ([]byte, error) {
	lost, err := p.abuse.Compare(ctx, pop, held.Links)
	for _, l := range lost.Undone {
		p.Log.Warn(`a restore has undone a takedown: see "edgehop report list"`, "link", l.Label(), "pop", pop)
	}
	if len(lost.Absent) > 0 {
		p.Log.Warn("a PoP holds takedowns of links that this database lacks, as after a restore: they are now 404", "links", lost.Absent, "pop", pop)
	}
	return wire.Encode(&wire.TakedownsReply{Taken: err == nil}), err
}

func (p *plane) startNode(ctx context.Context) error {
	work, err := p.node.Start(ctx, leadership.Config{
		Store: p.store, Shared: p.shared(), Broker: p.broker, Watch: p.watch, Monitor: p.monitor, Work: p.leaderWork, Metrics: p.Metrics, Log: p.Log,
	})
	p.workers = append(p.workers, work...)
	return err
}

// leaderWork is all that must not run twice: the feed, the hot set and the duties.
func (p *plane) leaderWork(ctx context.Context, term leadership.Term) (jobs.List, error) {
	hotSet, err := hotset.Open(ctx, hotset.Config{
		Source: p.store, Clicks: p.clicks, Dir: p.dir.Join("hotset"), Size: p.HotSetSize, Term: term.ID, KeepChanges: cmp.Or(p.KeepChanges, 1_000_000),
		Announce: p.node.HurryHere, Now: time.Now, Log: p.Log,
	})
	if err != nil {
		return nil, err
	}
	changes, err := feed.New(ctx, feed.Config{
		Log: p.store, Ledger: p.ledger, Committed: term.Committed, Hurry: term.Hurried, Term: term.ID, Key: p.secrets.SigningKey,
		Snapshot: hotSet.Current, Assets: p.assets.Current, Publish: p.broker.Main.Publish, Logger: p.Log,
	})
	if err != nil {
		return nil, err
	}
	p.hotSet.Store(hotSet)
	publish := func(ctx context.Context, _ struct{}) (wire.Manifest, error) { return hotSet.Publish(ctx) }
	work := slices.Concat(p.duties, jobs.List{hotSet.Run, changes.Run})
	err = errors.Join(
		work.Add(broker.Listen(p.broker.Main, wire.TopicCatchUp, fewWorkers, p.Log, recovery.After(p.gate, changes.CatchUp))),
		work.Add(broker.Listen(p.broker.Main, wire.TopicInquiry, fewWorkers, p.Log, p.gate.AnswerInquiry(term.ID))),
		work.Add(broker.Listen(p.broker.Main, wire.TopicHandIn, 1, p.Log, p.gate.TakeHandIn)),
		work.Add(broker.Listen(p.broker.Main, wire.TopicChallenge, 1, p.Log, p.certificates.Answer)),
		work.Add(broker.Listen(p.broker.Bulk, wire.TopicChunk, chunks.Workers, p.Log, hotSet.Chunk)),
		work.Add(broker.Listen(p.broker.Bulk, wire.TopicAsset, chunks.Workers, p.Log, p.assets.Chunk)),
		p.settleVisitorKeys(&work),
		work.Add(publishCall.Serve(p.broker.Main, publish)),
		work.Add(ordersCall.Serve(p.broker.Main, p.certificates.Orders)),
	)
	return work, err
}

// hotSetPublisher builds a snapshot on the node that leads.
type hotSetPublisher struct{ *plane }

func (p hotSetPublisher) Publish(ctx context.Context) (manifest wire.Manifest, err error) {
	if p.node.Leads() {
		return p.hotSet.Load().Publish(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	err = p.node.WithLeader(ctx, func(ctx context.Context) (err error) {
		manifest, err = publishCall.Ask(ctx, p.broker.Main, struct{}{})
		return err
	})
	return manifest, err
}

// WriteNATSConfig fills dir with what the servers of an external cluster need. A shared
// store that is empty gets its identity here, since no node can start before the cluster has.
func WriteNATSConfig(ctx context.Context, storeURL, dataDir, dir string, members []broker.Member) (err error) {
	if storeURL == "" {
		if _, err := os.Stat(filepath.Join(dataDir, "edgehop.db")); err != nil {
			return fmt.Errorf("there is no installation in %s: give the --store or --data that \"edgehop serve\" has", dataDir)
		}
		data, err := datadir.Open(dataDir, datadir.Control, "")
		if err != nil {
			return err
		}
		defer data.Close()
	}
	databases, err := engines.Open(ctx, storeURL, dataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, databases.Close()) }()
	id, err := secrets.Load(ctx, databases.Store)
	if err != nil {
		return err
	}
	return broker.WriteConfig(dir, id, members)
}

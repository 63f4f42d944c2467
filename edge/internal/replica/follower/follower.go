// Package follower keeps a replica in step with the control plane: it applies
// the feed, repairs gaps, fetches snapshots and reports what is safely stored.
package follower

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/edge/internal/replica"
	"github.com/edgehop/edgehop/edge/internal/replica/assets"
	"github.com/edgehop/edgehop/edge/internal/uplink"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/ledgerfile"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

// saveRest is the pause after a save has failed. It is short enough to be over by the next tick.
const saveRest = wire.HeartbeatInterval / 2

// Config holds what a follower depends on.
type Config struct {
	Replica *replica.Replica
	Assets  *assets.Store
	Uplink  *uplink.Uplink
	Token   *wire.Token
	Dir     *datadir.Dir
	// Revoked is set from when the control plane refuses the token until the PoP has caught up again.
	Revoked *atomic.Bool
	// These are passed on in each status.
	HTTP3Port      uint16
	Locating       wire.Locating
	UntrustedProxy func() string
	Module         func() wire.ModuleStatus
	Traffic        func() wire.Traffic
	// Steering is passed on too.
	Steering func() *wire.Steering
	Log      *slog.Logger
	Metrics  prometheus.Registerer
}

// Follower does all its work on the goroutine that calls Run.
type Follower struct {
	config  Config
	metrics *metrics
	release string

	mark       *mark
	revocation *revocation
	ledger     *ledgerfile.File
	// recoveredTerm is the last term in which the control plane was given all that it had lost.
	recoveredTerm uint64
	ledgerHead    wire.LedgerHead // the control plane's
	head          uint64          // the control plane's latest change
	offered       *wire.Manifest  // the control plane's current snapshot
	download      *transfer
	// behind says that the feed cannot be applied until a catch-up succeeds.
	behind   bool
	problems map[activity]string
	// saveFailure is the error of the last save, which was at savedAt.
	saveFailure error
	savedAt     time.Time

	// heartbeat is the last sealed batch that had no events, and heardAt when any was last applied.
	heartbeat []byte
	heardAt   time.Time

	reached               atomic.Pointer[reached]
	caughtUp, hasSnapshot atomic.Bool
}

// New prepares to follow.
func New(c Config) (*Follower, error) {
	mark, err := openMark(c.Dir, c.Token.PublicKey)
	if err != nil {
		return nil, err
	}
	revocation, err := openRevocation(c.Dir, c.Revoked)
	if err != nil {
		return nil, err
	}
	ledger, err := ledgerfile.Open(c.Dir.Join(ledgerfile.Name))
	if err != nil {
		return nil, err
	}
	f := &Follower{
		config: c, metrics: newMetrics(c.Metrics, c.Replica, c.Uplink),
		release: program.Release(), mark: mark, revocation: revocation, ledger: ledger, behind: true, problems: map[activity]string{},
	}
	f.exposeState()
	return f, nil
}

// Ready returns nil if the PoP has a snapshot and the blocklist, and has caught up or found the
// control plane unreachable. It may be called from any goroutine.
func (f *Follower) Ready(context.Context) error {
	failure := f.config.Uplink.Failure()
	switch {
	case f.config.Revoked.Load():
		return uplink.ErrRevoked
	case !f.hasSnapshot.Load():
		return errors.New("no snapshot yet")
	case !f.config.Assets.Complete():
		return errors.New("no blocklist yet")
	case !f.caughtUp.Load() && failure == nil:
		return errors.New("catching up")
	default:
		return nil
	}
}

// Run follows until ctx ends. It gives up only if its token has never worked, and is
// refused or leads to a stranger.
func (f *Follower) Run(ctx context.Context) error {
	defer f.leave()
	ticker := time.NewTicker(wire.HeartbeatInterval)
	defer ticker.Stop()
	for {
		before := f.config.Replica.Saved()
		announce := true
		select {
		case <-ctx.Done():
			return nil
		case <-f.config.Uplink.Changed():
			if err := f.connectionChanged(); err != nil {
				return err
			}
		case msg := <-f.config.Uplink.Feed():
			f.receive(msg.Data)
			for range len(f.config.Uplink.Feed()) { // share one sync among all that is waiting
				f.receive((<-f.config.Uplink.Feed()).Data)
			}
			announce = false
		case <-f.download.finished():
		case <-f.config.Assets.Changed():
		case <-ticker.C:
		}
		if f.behind && f.config.Uplink.Connected() {
			f.logFailure(catchingUp, f.catchUp(ctx))
		}
		installed := f.advanceSnapshot(ctx)
		f.logFailure(saving, f.save())
		if installed {
			f.releaseOldSnapshot()
		}
		f.exposeState()
		if announce || installed || f.config.Replica.Saved() != before {
			f.config.Uplink.SendStatus(f.status())
		}
	}
}

// save rests after a failure. Each further try encodes the whole journal anew, which
// is too much to do for every batch while a disk is full.
func (f *Follower) save() error {
	if f.saveFailure == nil || time.Since(f.savedAt) >= saveRest {
		f.saveFailure = errors.Join(f.revocation.save(), f.ledger.Save(f.ledgerHead), f.config.Replica.Save(), f.mark.save())
		f.savedAt = time.Now()
	}
	return f.saveFailure
}

func (f *Follower) connectionChanged() error {
	f.recoveredTerm = 0
	failure := f.config.Uplink.Failure()
	revoked := errors.Is(failure, uplink.ErrRevoked)
	neverJoined := !f.config.Replica.Trusted() && f.mark.highest.Counter == 0 && f.config.Replica.Position() == wire.Position{}
	if neverJoined && (revoked || errors.Is(failure, uplink.ErrStranger)) {
		return failure
	}
	if revoked && !f.config.Revoked.Swap(true) {
		f.config.Log.Error("this PoP has been revoked, and has stopped redirecting: it would no longer hear of takedowns")
	}
	f.logFailure(connecting, failure)
	if failure == nil {
		// Not sooner: the batches that came just before a connection ended may still be waiting.
		f.behind = true
		f.config.Log.Info("connected to the control plane")
		// The mark must not wait for a long catch-up: the control plane holds
		// its first codes back for it.
		f.config.Uplink.SendStatus(f.status())
	}
	return nil
}

func (f *Follower) status() *wire.Status {
	return &wire.Status{
		Folder:         f.config.Dir.ID,
		Level:          wire.OwnLevel,
		Position:       f.config.Replica.Saved(),
		Mark:           f.mark.highest,
		Snapshot:       f.config.Replica.Snapshot(),
		Entries:        f.config.Replica.Entries().Total,
		Release:        f.release,
		Traffic:        f.config.Traffic(),
		Assets:         f.config.Assets.Held(),
		Module:         f.config.Module(),
		Locating:       f.config.Locating,
		HTTP3Port:      f.config.HTTP3Port,
		UntrustedProxy: f.config.UntrustedProxy(),
		Steering:       f.config.Steering(),
		Recovery:       &wire.Recovery{Told: f.recoveredTerm, Ledger: f.ledger.Saved()},
	}
}

func (f *Follower) leave() {
	f.abandonDownload()
	status := f.status()
	status.Leaving = true
	f.config.Uplink.SendStatus(status)
	f.logFailure(saving, f.ledger.Close())
}

// exposeState shows the follower's state to other goroutines.
func (f *Follower) exposeState() {
	seq := f.config.Replica.Position().Seq
	f.exposeProgress()
	f.caughtUp.Store(!f.behind)
	f.hasSnapshot.Store(f.config.Replica.Snapshot() != wire.Manifest{})
	f.metrics.position.Set(float64(f.config.Replica.Saved().Seq))
	f.metrics.lag.Set(float64(max(f.head, seq) - seq))
}

// activity is something that is retried until it works, worded for the log.
type activity string

const (
	connecting  activity = "connect"
	reading     activity = "read the feed"
	catchingUp  activity = "catch up"
	downloading activity = "fetch the snapshot"
	saving      activity = "write to the data folder, so changes are served but not confirmed"
)

// logFailure logs an activity's failure when it begins or changes, not on every retry.
func (f *Follower) logFailure(a activity, err error) {
	switch {
	case err == nil:
		delete(f.problems, a)
	case errors.Is(err, context.Canceled), f.problems[a] == err.Error():
	default:
		f.problems[a] = err.Error()
		f.config.Log.Warn("cannot "+string(a)+"; will keep trying", "error", err)
	}
}

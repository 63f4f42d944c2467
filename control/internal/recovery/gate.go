package recovery

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/broker"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/recovery/history"
	"github.com/edgehop/edgehop/control/internal/recovery/ledger"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// PoPWait is how long a start waits for known PoPs, and for the replica, to say what its database may have lost.
	PoPWait = 3 * time.Second
	// handInWait is the longest that it waits for those that have begun to.
	handInWait = time.Minute
	// rejoinWait, after a restore or a failover, is for the PoPs that the database does not know. It covers their redialling.
	rejoinWait = time.Second
)

// Config is what a Gate asks, and holds back.
type Config struct {
	Store store.Store
	// Unsettled says that the database is known to be a restored one, or to have changed hands.
	Unsettled bool
	Ledger    *ledger.Ledger
	// Replica is nil if there is none.
	Replica    ledger.Replica
	Reconciler *abuse.Reconciler
	Fleet      *fleet.Fleet
	Allocator  *codes.Allocator
	Watch      *cache.Watch
	Key        ed25519.PrivateKey
	// Admitted is closed once PoPs are let in.
	Admitted   <-chan struct{}
	Hurry      func()
	Disconnect func(pop string)
	Log        *slog.Logger
}

// Gate keeps a node that has just started from using its database, until it has taken back whatever that had lost.
type Gate struct {
	config    Config
	recovered chan struct{}
}

// NewGate returns a closed gate, which Run opens.
func NewGate(c Config) *Gate { return &Gate{config: c, recovered: make(chan struct{})} }

// Run holds keys, visitors' questions and new codes back until the PoPs and the replica have had their say.
func (g *Gate) Run(ctx context.Context) error {
	var keeper sync.WaitGroup
	defer keeper.Wait()
	replicaHeard := make(chan struct{})
	if g.config.Replica == nil {
		close(replicaHeard)
	} else {
		keeper.Go(func() {
			g.config.Ledger.KeepReplica(ctx, g.config.Replica, func(ctx context.Context, pages [][]byte) error {
				err := g.mergeLedger(ctx, pages, "the replica")
				if err == nil {
					close(replicaHeard)
				}
				return err
			})
		})
	}
	select {
	case <-g.config.Admitted:
	case <-ctx.Done():
		return nil
	}
	// A replica that hangs costs an ordinary start little.
	replicaTimeout := time.After(rejoinWait)
	if g.config.Unsettled {
		replicaTimeout = time.After(PoPWait)
		jobs.Pause(ctx, rejoinWait)
	}
	unheard := g.config.Fleet.AwaitRecovery(ctx, PoPWait, handInWait)
	select {
	case <-replicaHeard:
	case <-replicaTimeout:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil // stopping is no failure
	}
	g.config.Allocator.Release()
	close(g.recovered)
	if !g.config.Unsettled {
		return nil
	}
	if len(unheard) > 0 {
		g.config.Log.Warn("these PoPs have yet to say what the database has lost; what only they know is applied when they connect", "pops", unheard)
	}
	if err := history.Settle(ctx, g.config.Store); err != nil && ctx.Err() == nil {
		g.config.Log.Warn("cannot note that the PoPs have been asked; the next start asks again", "error", err)
	}
	return nil
}

// Await returns nil once the database may be used.
func (g *Gate) Await(ctx context.Context) error {
	select {
	case <-g.recovered:
		return nil
	case <-ctx.Done():
		return errors.New("waiting for the PoPs to say what the database may have lost")
	}
}

// IsOpen is Await with no wait.
func (g *Gate) IsOpen() bool {
	select {
	case <-g.recovered:
		return true
	default:
		return false
	}
}

// Hold has requests wait, as a key that the database has may have been revoked since.
func (g *Gate) Hold(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" && g.Await(r.Context()) != nil {
			panic(http.ErrAbortHandler) // the caller has gone, or the node is closing
		}
		next.ServeHTTP(w, r)
	})
}

// After is Hold for a PoP's message.
func After[M wire.Message](g *Gate, handle broker.Handler[M]) broker.Handler[M] {
	return func(ctx context.Context, pop string, message *M) ([]byte, error) {
		if err := g.Await(ctx); err != nil {
			return nil, err
		}
		return handle(ctx, pop, message)
	}
}

// AnswerInquiry tells a PoP what to hand in.
func (g *Gate) AnswerInquiry(term uint64) broker.Handler[wire.Inquiry] {
	return func(ctx context.Context, _ string, inquiry *wire.Inquiry) ([]byte, error) {
		if err := g.config.Watch.Sync(ctx); err != nil {
			return nil, err
		}
		wantsLinks, err := g.config.Reconciler.Wants(ctx, g.proof(inquiry.Checkpoint))
		if err != nil {
			return nil, err
		}
		return wire.Encode(&wire.InquiryReply{Term: term, WantsLedger: !g.config.Ledger.Includes(inquiry.Ledger), WantsLinks: wantsLinks}), nil
	}
}

// proof returns a PoP's checkpoint. One whose journal has none is given one, during the first moments after a known loss.
func (g *Gate) proof(checkpoint *wire.Checkpoint) *wire.Checkpoint {
	if checkpoint == nil && g.config.Unsettled && !g.IsOpen() {
		return wire.SignCheckpoint(g.config.Key, wire.Position{}, time.Now().UnixMilli())
	}
	return checkpoint
}

// TakeHandIn applies what a PoP hands in.
func (g *Gate) TakeHandIn(ctx context.Context, pop string, handIn *wire.HandIn) ([]byte, error) {
	var err error
	if len(handIn.Pages) > 0 {
		err = g.mergeLedger(ctx, handIn.Pages, "the PoP "+pop)
	} else {
		err = g.hearLinks(ctx, pop, handIn)
	}
	return wire.Encode(&wire.HandInReply{Taken: err == nil}), err
}

func (g *Gate) hearLinks(ctx context.Context, pop string, handIn *wire.HandIn) error {
	changed, err := g.config.Reconciler.Hear(ctx, pop, g.proof(handIn.Checkpoint), handIn.Links)
	if !changed {
		return err
	}
	g.config.Hurry()
	return g.config.Watch.Sync(ctx)
}

// mergeLedger returns once this node acts on the pages' entries.
func (g *Gate) mergeLedger(ctx context.Context, pages [][]byte, source string) error {
	outcome, err := g.config.Ledger.Merge(ctx, pages, source)
	if outcome.Foreign > 0 {
		g.config.Log.Warn("passed over pages of the ledger that this installation did not sign", "count", outcome.Foreign, "from", source)
	}
	err = errors.Join(err, g.config.Watch.Sync(ctx))
	for _, name := range outcome.RevokedPoPs {
		g.config.Disconnect(name)
	}
	return err
}

package follower

import (
	"context"
	"errors"
	"time"

	"github.com/edgehop/edgehop/edge/internal/replica"
	"github.com/edgehop/edgehop/shared/wire"
)

// receive applies a batch from the feed if it continues the replica's position.
// Anything else is left to a catch-up, where the control plane judges it.
func (f *Follower) receive(sealed []byte) {
	if f.behind {
		return
	}
	batch, err := wire.Unseal(f.config.Token.PublicKey, sealed)
	f.logFailure(reading, err)
	if err != nil {
		return
	}
	at := f.config.Replica.Position()
	if batch.Term != at.Term || batch.After > at.Seq {
		if batch.Term != f.recoveredTerm {
			f.recoveredTerm = 0
		}
		f.metrics.gaps.Inc()
		f.behind = true
		return
	}
	// Changes at or below the position are skipped, so redelivery is harmless.
	seen := min(at.Seq-batch.After, uint64(len(batch.Events)))
	f.readMetadata(batch)
	if err := f.config.Replica.Apply(batch.Term, batch.Events[seen:]); err != nil {
		f.behind = true
	}
	if len(batch.Events) == 0 {
		f.heartbeat = sealed
	}
	// The pages come by a catch-up, so that the change is confirmed with its entry on disk.
	if batch.Ledger.Pages > f.ledger.Head().Pages {
		f.behind = true
	}
}

// readMetadata takes in all that a batch carries but its events.
func (f *Follower) readMetadata(batch *wire.Batch) {
	f.heardAt = time.Now()
	f.head = max(f.head, batch.Head)
	f.mark.raise(batch.Mark)
	f.config.Replica.SetCheckpoint(batch.Checkpoint)
	f.config.Assets.Offer(batch.Assets)
	if batch.Snapshot != nil && (f.offered == nil || batch.Snapshot.Seq >= f.offered.Seq) {
		f.offered = batch.Snapshot
	}
}

// catchUp asks for changes until the replica has reached the head.
func (f *Follower) catchUp(ctx context.Context) error {
	reported := time.Now()
	for {
		from := f.config.Replica.Position()
		batch, err := f.nextBatch(ctx)
		if err != nil {
			return err
		}
		if batch.Term != from.Term || batch.Reload {
			// What was offered in another term may be from another history.
			f.abandonDownload()
			f.head = 0
			f.offered = nil
		}
		f.readMetadata(batch)
		f.ledgerHead = batch.Ledger
		if batch.LedgerRun != nil {
			f.ledger.Take(batch.LedgerRun)
		}

		switch err := f.applyReply(batch); {
		case err != nil:
			return err
		case batch.Reload && f.offered == nil:
			return nil // a heartbeat will bring the first snapshot
		case !batch.Reload && f.config.Replica.Position().Seq >= batch.Head && (batch.LedgerRun == nil || f.ledger.Head() == batch.Ledger):
			f.config.Replica.Trust()
			f.config.Revoked.Store(false)
			f.behind = false
			return nil
		}
		if time.Since(reported) > wire.HeartbeatInterval {
			if err := f.config.Replica.Save(); err != nil {
				return err
			}
			f.exposeState()
			f.config.Uplink.SendStatus(f.status())
			reported = time.Now()
		}
	}
}

// nextBatch asks for the next changes. In each new term it first hands in what the control plane has lost.
func (f *Follower) nextBatch(ctx context.Context) (*wire.Batch, error) {
	for {
		if f.recoveredTerm == 0 {
			if err := f.handInLost(ctx); err != nil {
				return nil, err
			}
		}
		batch, err := f.config.Uplink.CatchUp(ctx, f.config.Replica.Position(), f.ledger.Head())
		if err != nil || batch.Term == f.recoveredTerm {
			return batch, err
		}
		f.recoveredTerm = 0
	}
}

func (f *Follower) applyReply(batch *wire.Batch) error {
	if batch.Reload {
		return f.reload(batch.Term, "its position is not in the control plane's log")
	}
	err := f.config.Replica.Apply(batch.Term, batch.Events)
	if errors.Is(err, replica.ErrOverlayFull) && f.offered != nil && f.offered.Seq > f.config.Replica.Base() {
		return f.reload(batch.Term, err.Error())
	}
	return err
}

// reload empties the replica, to follow from the snapshot on offer. Until that
// has arrived, visitors are served by misses.
func (f *Follower) reload(term uint64, why string) error {
	if f.config.Replica.Position() != (wire.Position{}) {
		f.metrics.reloads.Inc()
		f.config.Log.Warn("dropping all that this PoP holds, to fetch it again", "cause", why)
	}
	f.abandonDownload()
	var from wire.Position
	if f.offered != nil {
		from = wire.Position{Term: term, Seq: f.offered.Seq}
	}
	return f.config.Replica.Reset(from)
}

package follower

import (
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

// followingFor is how long after a batch the PoP counts as hearing the feed. One heartbeat may be lost.
const followingFor = 5 * wire.HeartbeatInterval / 2

// reached is how far the follower has come.
type reached struct {
	position wire.Position
	proof    wire.Proof
	// heardAt is when the last batch was applied.
	heardAt time.Time
}

// Progress says what the PoP serves, with the control plane's word for it. It may be called from any goroutine.
func (f *Follower) Progress() (wire.Progress, wire.Proof) {
	r := f.reached.Load()
	progress := wire.Progress{
		Position:  r.position,
		Assets:    f.config.Assets.Held(),
		Loaded:    f.hasSnapshot.Load() && f.config.Assets.Complete(),
		Following: f.config.Uplink.Connected() && f.caughtUp.Load() && time.Since(r.heardAt) < followingFor,
		Revoked:   f.config.Revoked.Load(),
	}
	if r.proof.Checkpoint != nil {
		progress.At = r.proof.Checkpoint.At
	}
	return progress, r.proof
}

func (f *Follower) exposeProgress() {
	f.reached.Store(&reached{
		position: f.config.Replica.Position(),
		proof:    wire.Proof{Checkpoint: f.config.Replica.Checkpoint(), Heartbeat: f.heartbeat},
		heardAt:  f.heardAt,
	})
}

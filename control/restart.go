package control

import (
	"cmp"
	"context"
	"fmt"

	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/wire"
)

// The subjects of what a node tells the one that follows its restart.
const (
	tokenNote    = "the built-in PoP's token"
	positionNote = "the database's position"
	natsNote     = "the address of NATS, asked for as "
)

// resume takes up where the node before a restart left off. The built-in PoP starts
// at once, and finds the control plane when that has opened, as any other PoP does.
func (s *supervisor) resume(ctx context.Context) {
	s.config.NATSListen = cmp.Or(program.Note(ctx, natsNote+s.natsFlag), s.natsFlag)
	token, err := wire.ParseToken(program.Note(ctx, tokenNote))
	if err != nil || s.builtIn.pop == nil {
		return
	}
	// The new settings may name another data folder.
	if held := s.builtIn.pop.Offline(); held != nil && held.PublicKey.Equal(token.PublicKey) {
		s.builtIn.use(ctx, token)
	}
}

// noteOpened leaves what resume needs.
func (s *supervisor) noteOpened(ctx context.Context, p *plane) {
	program.LeaveNote(ctx, natsNote+s.natsFlag, s.config.NATSListen)
	program.LeaveNote(ctx, positionNote, "")
	if p.localToken != nil {
		program.LeaveNote(ctx, tokenNote, p.localToken.Text())
	}
}

// notePosition is for a plane that has stopped writing, and whose database is known to have lost nothing.
func (p *plane) notePosition(ctx context.Context) {
	if p.gate.IsOpen() {
		program.LeaveNote(ctx, positionNote, p.position(ctx))
	}
}

// checkResumed finds whether the database is just as the node before a restart left
// it. Visitors' questions then need not wait for a PoP that is down to say what it has lost.
func (p *plane) checkResumed(ctx context.Context) error {
	left := program.Note(ctx, positionNote)
	p.resumed = left != "" && left == p.position(ctx)
	return nil
}

// position is empty if it cannot be read. A shared store has no need of it.
func (p *plane) position(ctx context.Context) string {
	if p.shared() {
		return ""
	}
	now, err := p.bareStore.Watermarks(context.WithoutCancel(ctx))
	if err != nil {
		return ""
	}
	return fmt.Sprint(now.Position, now.HighWater, now.Revisions)
}

// finishReplica leaves the last copy to the node that follows a restart, as visitors would wait for it.
func (p *plane) finishReplica() error {
	if p.restarting {
		return nil
	}
	return p.storage.Finish()
}

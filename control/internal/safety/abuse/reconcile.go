package abuse

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

// claimWindow is how long a PoP may speak of a lost term, from when it first does.
const claimWindow = 24 * time.Hour

// firstHeard has when that was, in Unix milliseconds, by PoP and term.
var firstHeard = store.Collection[int64]{Kind: "hearing"}

// Reconciler takes a PoP's word for how far links had been closed in a history that the database
// has lost. That word is not signed, so it is heard only with signed proof of the loss, and it can
// only close: it puts links on hold and reserves aliases, for an admin to decide.
type Reconciler struct {
	Store        store.Store
	Reservations *Reservations
	Codec        *codes.Codec
	Key          ed25519.PublicKey
	// DecidedSince returns the links whose takedown or password the ledger has news of, from after a time.
	DecidedSince func(time.Time) (map[uint64]bool, error)
	Now          func() time.Time
	Log          *slog.Logger
}

// Wants reports whether a checkpoint, which may be nil, proves that the database has lost changes.
func (t *Reconciler) Wants(ctx context.Context, checkpoint *wire.Checkpoint) (bool, error) {
	if !checkpoint.SignedBy(t.Key) {
		return false, nil
	}
	known, err := t.Store.InHistory(ctx, checkpoint.Position)
	return !known && err == nil, err
}

// Hear compares some of the links that a PoP held at a checkpoint with the database's. It reports whether it changed anything.
func (t *Reconciler) Hear(ctx context.Context, pop string, checkpoint *wire.Checkpoint, held []wire.HeldLink) (bool, error) {
	malformed := func(h wire.HeldLink) bool {
		return h.Key == "" || len(h.Key) > poplink.MaxKey || !utf8.ValidString(h.Key) || h.ID > math.MaxInt64
	}
	if len(held) > wire.MaxHandInLinks || slices.ContainsFunc(held, malformed) {
		return false, errors.New("the list of links is malformed")
	}
	wanted, err := t.Wants(ctx, checkpoint)
	if !wanted {
		return false, err
	}
	h := comparison{Reconciler: t, pop: pop, checkpoint: checkpoint}
	if err := h.compare(ctx, held); err != nil {
		return false, fmt.Errorf("compare a PoP's links with the database's: %w", err)
	}
	if len(h.reopened) == 0 && len(h.lost) == 0 {
		return false, nil
	}
	if err := t.Store.Write(ctx, h.close); err != nil {
		return false, fmt.Errorf("close what a PoP holds as closed: %w", err)
	}
	if len(h.onHold) > 0 {
		t.Log.Warn(`links that had been closed further are on hold: see "edgehop report list"`, "links", h.onHold, "pop", pop)
	}
	if h.kept > 0 {
		t.Log.Warn(`aliases of links that the database has lost are reserved: see "edgehop reserved list"`, "count", h.kept, "pop", pop)
	}
	return len(h.onHold) > 0 || h.kept > 0, nil
}

// comparison is one message of a PoP's.
type comparison struct {
	*Reconciler
	pop        string
	checkpoint *wire.Checkpoint

	// reopened are more open in the database, and lost are aliases that it lacks.
	reopened, lost []wire.HeldLink
	// onHold and kept are what close did about those.
	onHold []string
	kept   int
}

func (h *comparison) compare(ctx context.Context, held []wire.HeldLink) error {
	// Most links have a generated code and were open, and so need no read.
	held = slices.DeleteFunc(slices.Clone(held), func(l wire.HeldLink) bool { return h.isGenerated(l) && closedBy(l, new(link.Link)) == "" })
	ids := make([]uint64, len(held))
	for i, l := range held {
		ids[i] = l.ID
	}
	stored := make(map[uint64]*link.Link, len(ids))
	for some := range slices.Chunk(ids, 100) { // a link can have 32 KB and more
		found, err := h.Store.LinksByID(ctx, some)
		if err != nil {
			return err
		}
		for _, l := range found {
			l.Destination = ""
			l.Rules = nil
			stored[l.ID] = &l
		}
	}
	for _, l := range held {
		switch {
		case stored[l.ID] != nil && h.reason(l, stored[l.ID]) != "":
			h.reopened = append(h.reopened, l)
		case stored[l.ID] == nil && !h.isGenerated(l):
			h.lost = append(h.lost, l)
		}
	}
	if len(h.reopened) > 0 {
		// A PoP that was cut off may not have heard that a link was opened again.
		decided, err := h.DecidedSince(time.UnixMilli(h.checkpoint.At))
		if err != nil {
			return err
		}
		h.reopened = slices.DeleteFunc(h.reopened, func(l wire.HeldLink) bool { return decided[l.ID] && l.State != abi.UsedUp })
	}
	if room := max(MaxReservations-len(h.Reservations.List()), 0); len(h.lost) > room {
		h.Log.Error("too many aliases were lost to reserve them all: these are free", "count", len(h.lost)-room, "pop", h.pop)
		h.lost = h.lost[:room]
	}
	return nil
}

func (h *comparison) isGenerated(l wire.HeldLink) bool {
	_, code := poplink.SplitKey(l.Key)
	id, ok := h.Codec.Decode(code)
	return ok && id == l.ID
}

// reason is empty if the database's link is no more open than the PoP's, or was changed later than the PoP can know.
func (h *comparison) reason(held wire.HeldLink, stored *link.Link) string {
	if stored.Key() != held.Key || !stored.Takedown.At.IsZero() || stored.UpdatedAt.UnixMilli() > h.checkpoint.At {
		return ""
	}
	return closedBy(held, stored)
}

func closedBy(held wire.HeldLink, stored *link.Link) string {
	limit := stored.MaxVisits
	switch {
	case held.State == abi.TakenDown || held.State == abi.Withheld:
		return "it had been taken down"
	case held.State == abi.UsedUp && (limit == 0 || stored.Visits < limit):
		return "its visits had been used up"
	case held.Flags&poplink.Password != 0 && stored.PasswordHash == "":
		return "it had been given a password, which is lost"
	case held.Flags.Unwrapped()&poplink.Limited != 0 && limit == 0:
		return "it had been given a limit on visits, which is lost"
	default:
		return ""
	}
}

// close looks at each link again, as an admin or another PoP may have got there first.
func (h *comparison) close(tx store.Tx) error {
	h.onHold = nil
	h.kept = 0
	now := h.Now().UTC().Truncate(time.Millisecond)
	if open, err := h.isOpen(tx, now); !open {
		return err
	}
	for _, held := range h.reopened {
		l, err := tx.Link(held.ID)
		if err != nil {
			return err
		}
		because := h.reason(held, l)
		if because == "" {
			continue
		}
		wasOpen, err := Hold(tx, l, fmt.Sprintf("PoP %s shows that %s", h.pop, because), now)
		if err != nil {
			return err
		}
		if wasOpen {
			h.onHold = append(h.onHold, l.Label())
		}
	}
	for _, held := range h.lost {
		kept, err := KeepAlias(tx, held.ID, held.Key, fmt.Sprintf("PoP %s held a link with it", h.pop), now)
		if err != nil {
			return err
		}
		if kept {
			h.kept++
		}
	}
	if h.kept == 0 {
		return nil
	}
	return tx.Revise(store.SectionReservations)
}

// isOpen keeps a PoP from using one proof for ever.
func (h *comparison) isOpen(tx store.Tx, now time.Time) (bool, error) {
	key := fmt.Sprintf("%s %x", h.pop, h.checkpoint.Position.Term)
	began, err := firstHeard.Get(tx, key)
	if errors.Is(err, store.ErrNotFound) {
		err = firstHeard.Put(tx, key, now.UnixMilli())
		return err == nil, err
	}
	return err == nil && now.Sub(time.UnixMilli(*began)) < claimWindow, err
}

package abuse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// LostReason is that of the note on a link whose takedown a restore has undone. No visitor can give it.
	LostReason = "lost takedown"
	// LostAction is the same in the audit log.
	LostAction = "link.takedown-lost"
	// historyDepth is how many of a link's audit entries are searched for what became of a takedown.
	historyDepth = 100
	// maxLosses of one link are told, so that no PoP can fill the audit log by making versions up.
	maxLosses = 5
)

// Losses are the takedowns that a PoP holds and the store lacks.
type Losses struct {
	// Undone are the links that are no longer down, and that no PoP had told of before.
	Undone []link.Link
	// Absent are the keys of links that the store lacks altogether.
	Absent []string
}

type auditedLoss struct {
	PoP     string `json:"pop"`
	Version uint64 `json:"version"`
	Legal   bool   `json:"legal,omitempty"`
}

// Compare audits and queues, once, each link that a PoP holds as taken down and the store does
// not. It takes none down, as a PoP's word must not change a link.
func (q *Queue) Compare(ctx context.Context, pop string, held []wire.Takedown) (lost Losses, err error) {
	malformed := func(t wire.Takedown) bool { return len(t.Key) > poplink.MaxKey || t.ID > math.MaxInt64 }
	if len(held) > wire.MaxTakedowns || slices.ContainsFunc(held, malformed) {
		return lost, errors.New("the list of takedowns is malformed")
	}
	ids := make([]uint64, len(held))
	byID := map[uint64]wire.Takedown{}
	for i, t := range held {
		ids[i] = t.ID
		byID[t.ID] = t
	}
	links, err := q.store.LinksByID(ctx, ids)
	if err != nil {
		return lost, fmt.Errorf("find links that a PoP holds as taken down: %w", err)
	}
	for _, t := range byID {
		at := slices.IndexFunc(links, func(l link.Link) bool { return l.ID == t.ID && l.Key() == t.Key })
		if at < 0 {
			lost.Absent = append(lost.Absent, t.Key)
		} else if known, err := q.accountedFor(ctx, &links[at], t); err != nil {
			return Losses{}, fmt.Errorf("read a link's history: %w", err)
		} else if !known {
			lost.Undone = append(lost.Undone, links[at])
		}
	}
	if len(lost.Undone) == 0 {
		return lost, nil
	}
	suspects := lost.Undone
	err = q.store.Write(ctx, func(tx store.Tx) error {
		lost.Undone = nil
		for _, l := range suspects {
			if noted, err := q.noteLoss(tx, pop, byID[l.ID]); err != nil {
				return err
			} else if noted {
				lost.Undone = append(lost.Undone, l)
			}
		}
		return nil
	})
	if err != nil {
		return Losses{}, fmt.Errorf("note lost takedowns: %w", err)
	}
	return lost, nil
}

// accountedFor reports whether the link is down, or its loss has been told already, or an
// admin lifted the takedown while the PoP was away.
func (q *Queue) accountedFor(ctx context.Context, l *link.Link, t wire.Takedown) (bool, error) {
	if !l.Takedown.At.IsZero() {
		return true, nil
	}
	history, err := q.store.AuditLog(ctx, store.AuditPage{Before: math.MaxUint64, Limit: historyDepth, Link: &l.ID})
	var losses int
	for _, e := range history {
		switch e.Action {
		case LostAction:
			var told auditedLoss
			losses++
			if losses == maxLosses || json.Unmarshal(e.After, &told) == nil && told.Version == t.Version {
				return true, nil
			}
		case "link.restore":
			// A takedown that was lifted is older than its link. One that was lost is newer, as a restore numbers links afresh.
			if l.Version > t.Version {
				return true, nil
			}
		}
	}
	return false, err
}

// noteLoss looks again, as an admin or another node may have got there first. When the queue
// is full, the audit log alone has the link.
func (q *Queue) noteLoss(tx store.Tx, pop string, t wire.Takedown) (noted bool, err error) {
	l, err := tx.Link(t.ID)
	if err != nil || !l.Takedown.At.IsZero() {
		return false, err
	}
	r, err := store.AbuseReports.Get(tx, store.NumberKey(l.ID))
	if err == nil && slices.ContainsFunc(r.Notes, func(n store.Note) bool { return n.Reason == LostReason }) {
		return false, nil
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return false, err
	}
	now := q.now()
	grounds := ""
	if t.Legal {
		grounds = " on legal grounds"
	}
	details := fmt.Sprintf("PoP %s holds this link as taken down%s, which the restored backup does not. Take it down again, or dismiss this.", pop, grounds)
	if err := keepDeleted(tx, l); err != nil {
		return false, err
	}
	if l.DeletedAt.IsZero() {
		if _, err := add(tx, l.ID, store.Note{At: now.UnixMilli(), Reason: LostReason, Details: details}); err != nil {
			return false, err
		}
	}
	entry := access.Change[auditedLoss]{Action: LostAction, Target: l.Label(), After: &auditedLoss{pop, t.Version, t.Legal}}.By(access.Job("restore"), now)
	entry.Link = &l.ID
	return true, tx.Audit(entry)
}

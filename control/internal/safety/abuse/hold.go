package abuse

import (
	"fmt"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// HoldReason is that of the note on a link that is on hold. No visitor can give it.
	HoldReason = "on hold"
	// HoldAction is the same in the audit log.
	HoldAction = "link.hold"
)

type auditedHold struct {
	Because string `json:"because"`
}

// Hold takes down a link that the database has in a more open state than it last had, and
// queues it for an admin to decide. It reports whether the link was open.
func Hold(tx store.Tx, l *link.Link, because string, now time.Time) (bool, error) {
	if !l.Takedown.At.IsZero() || !l.DeletedAt.IsZero() {
		return false, keepDeleted(tx, l)
	}
	l.Takedown = link.Takedown{At: now, Reason: link.HoldPrefix + because}
	l.UpdatedAt = now
	if err := tx.Update(l); err != nil {
		return false, err
	}
	if err := QueueHold(tx, l, now); err != nil {
		return false, err
	}
	entry := access.Change[auditedHold]{Action: HoldAction, Target: l.Label(), After: &auditedHold{because}}.By(access.Job("restore"), now)
	entry.Link = &l.ID
	return true, tx.Audit(entry)
}

// keepDeleted leaves it to an admin to restore a deleted link, as it is more open than it last was.
func keepDeleted(tx store.Tx, l *link.Link) error {
	if !l.OwnerMayRestore {
		return nil
	}
	l.OwnerMayRestore = false
	return tx.Update(l)
}

// QueueHold puts a link that is on hold in the review queue. When that is full, the audit log alone has the link.
func QueueHold(tx store.Tx, l *link.Link, now time.Time) error {
	because := strings.TrimPrefix(l.Takedown.Reason, link.HoldPrefix)
	details := fmt.Sprintf("The link is closed since a restore, because %s. Edit it as it should be, then restore it; or dismiss this to leave it closed.", because)
	_, err := add(tx, l.ID, store.Note{At: now.UnixMilli(), Reason: HoldReason, Details: details})
	return err
}

package links

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// audited is a link in the audit log. What is at its default is left out.
type audited struct {
	link.Settings
	Set    string     `json:"set,omitzero"`
	State  link.State `json:"state"`
	Reason string     `json:"takedownReason,omitzero"`
	Legal  bool       `json:"legal,omitzero"`
	// Password differs for each one that is set, and tells nothing of it.
	Password string `json:"password,omitzero"`
	// Owner is that of a new link, if it is not whoever made it.
	Owner string `json:"owner,omitzero"`
}

func auditedOf(l *link.Link, now time.Time) *audited {
	if l == nil {
		return nil
	}
	a := &audited{Settings: l.Settings, Set: l.Set.Name, State: l.State(now), Reason: l.Takedown.Reason, Legal: l.Takedown.Legal}
	if l.RedirectStatus == link.DefaultRedirectStatus {
		a.RedirectStatus = 0
	}
	if l.HasPassword() {
		a.Password = fmt.Sprintf("set (%.2x)", sha256.Sum256([]byte(l.PasswordHash)))
	}
	return a
}

// audit takes a nil before for a new link.
func (s *Service) audit(tx store.Tx, actor access.Actor, action string, before, after *link.Link, now time.Time) error {
	change := access.Change[audited]{Action: action, Target: after.Label(), Before: auditedOf(before, now), After: auditedOf(after, now)}
	if before == nil && after.Owner != actor.ID {
		change.After.Owner = s.config.Profile(after.Owner).Name
	}
	entry := change.By(actor, now)
	entry.Link = &after.ID
	return tx.Audit(entry)
}

type auditedBatch struct {
	Codes []string `json:"codes"`
}

// auditCreation gives many links one entry, which names them: one each would
// double what they take to store. A link's first change records how it began.
func (s *Service) auditCreation(tx store.Tx, actor access.Actor, action string, created []*link.Link, now time.Time) error {
	switch len(created) {
	case 0:
		return nil
	case 1:
		return s.audit(tx, actor, action, nil, created[0], now)
	}
	batch := auditedBatch{Codes: make([]string, len(created))}
	for i, l := range created {
		batch.Codes[i] = l.Label()
	}
	change := access.Change[auditedBatch]{Action: action + "-many", Target: fmt.Sprintf("%d links", len(created)), After: &batch}
	return tx.Audit(change.By(actor, now))
}

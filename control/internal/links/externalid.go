package links

import (
	"math"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// withExternalID returns the undeleted link of an owner that has an external ID, or nil.
func withExternalID(tx store.Tx, owner store.Account, id string) (*link.Link, error) {
	found, err := tx.Newest(store.Page{Before: math.MaxUint64, Limit: 1, Owners: store.Owners{owner}, Lookup: link.ByExternalID(id)})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// holdsExternalID is false for a deleted link, whose external ID is free for another.
func holdsExternalID(l *link.Link) bool { return l.ExternalID != "" && l.DeletedAt.IsZero() }

// clashExternalID refuses a link that is about to take an external ID which its owner uses. before is nil for a new link.
func clashExternalID(tx store.Tx, before, l *link.Link) (*problem.Error, error) {
	heldBefore := before != nil && holdsExternalID(before) && before.ExternalID == l.ExternalID && before.Owner == l.Owner
	if heldBefore || !holdsExternalID(l) {
		return nil, nil
	}
	holder, err := withExternalID(tx, l.Owner, l.ExternalID)
	if holder == nil {
		return nil, err
	}
	return problem.New(problem.ExternalIDTaken, "the owner already has a link with the external ID %q: %q", l.ExternalID, holder.Label()).In("externalId"), nil
}

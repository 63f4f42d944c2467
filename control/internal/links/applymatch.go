package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// identity is the hash of what tells a row's link from the others: its code, or else its
// external ID, or else its destination and title.
func (a *Apply) identity(l *link.Link) uint64 {
	if l.Code != "" {
		return maphash.String(a.seed, l.Key())
	}
	return a.codelessIdentity(l)
}

func (a *Apply) codelessIdentity(l *link.Link) uint64 {
	if l.ExternalID != "" {
		return maphash.Comparable(a.seed, externalID{l.Owner, l.ExternalID})
	}
	return a.target(l) ^ maphash.Comparable(a.seed, [...]string{l.Title})
}

func (a *Apply) target(l *link.Link) uint64 {
	return maphash.Comparable(a.seed, [...]string{store.NumberKey(l.Owner), l.Domain, l.Destination})
}

// setMembers has the IDs of a set's links that have no alias, for the rows that have none.
type setMembers struct {
	// byIdentity has deleted links too, so that a row which comes back gets its old code.
	byIdentity map[uint64]uint64
	// byTarget has the open links with no external ID, whose title a row may have changed.
	byTarget map[uint64][]uint64
}

// loadMembers reads them once, when the first row with no code comes.
func (a *Apply) loadMembers(ctx context.Context, rows []*wantedRow) error {
	if a.members != nil || !slices.ContainsFunc(rows, func(r *wantedRow) bool { return r.link.Code == "" }) {
		return nil
	}
	a.members = &setMembers{byIdentity: map[uint64]uint64{}, byTarget: map[uint64][]uint64{}}
	page := store.Page{Before: math.MaxUint64, Limit: math.MaxInt, IncludeDeleted: true, Lookup: link.BySet(a.options.Set)}
	for l, err := range store.WalkLinks(ctx, a.s.config.Store.Newest, page) {
		if err != nil {
			return fmt.Errorf("read a set's links: %w", err)
		}
		if l.Kind == link.Alias {
			continue
		}
		identity := a.codelessIdentity(l)
		if _, known := a.members.byIdentity[identity]; !known || l.DeletedAt.IsZero() {
			a.members.byIdentity[identity] = l.ID
		}
		// Unrelated files share the set with no name.
		if l.ExternalID == "" && !isClosed(l) && a.options.Set.Name != "" {
			a.members.byTarget[a.target(l)] = append(a.members.byTarget[a.target(l)], l.ID)
		}
	}
	return nil
}

// matcher finds rows' links within one transaction.
type matcher struct {
	*Apply
	tx store.Tx
	// claiming is kept apart from Apply.claimed, as the transaction may be run again.
	claiming map[uint64]int
}

// lineOf is 0 for a link that no row has claimed.
func (m *matcher) lineOf(id uint64) int { return cmp.Or(m.claiming[id], m.claimed[id]) }

// find returns the link that is surely a row's, or nil.
func (m *matcher) find(row *wantedRow) (*link.Link, error) {
	wanted := &row.link
	if wanted.Code != "" {
		holder, err := m.s.find(m.tx, wanted.Key())
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		}
		return holder, err
	}
	if wanted.ExternalID != "" {
		if holder, err := withExternalID(m.tx, wanted.Owner, wanted.ExternalID); holder != nil || err != nil {
			return holder, err
		}
	}
	if id, made := m.members.byIdentity[m.identity(wanted)]; made {
		return m.tx.Link(id)
	}
	if wanted.ExternalID != "" {
		return nil, nil
	}
	return m.twinOf(wanted)
}

// twinOf finds a link that something else has made just as a row wants it, as an import of the same file does.
func (m *matcher) twinOf(wanted *link.Link) (*link.Link, error) {
	candidates, err := m.tx.LinksTo(wanted.Owner, wanted.Destination, reuseCandidates)
	for _, l := range candidates {
		free := l.Kind != link.Alias && m.lineOf(l.ID) == 0 && (l.Set.Name == "" || m.options.Adopt)
		if free && l.Domain == wanted.Domain && link.SameSettings(l.Settings, wanted.Settings) {
			return &l, nil
		}
	}
	return nil, err
}

// retitled returns the set's links that a row with no code may be about, under another title.
func (m *matcher) retitled(row *wantedRow) []uint64 {
	if row.link.Code != "" {
		return nil
	}
	return m.members.byTarget[m.target(&row.link)]
}

// firstUnclaimed takes the oldest of the links that retitled gives, which are listed newest first.
func (m *matcher) firstUnclaimed(row *wantedRow) (*link.Link, error) {
	ids := m.retitled(row)
	for len(ids) > 0 && m.claimed[ids[len(ids)-1]] != 0 {
		ids = ids[:len(ids)-1]
	}
	m.members.byTarget[m.target(&row.link)] = ids // so that many rows with one destination do not each pass them all
	for _, id := range slices.Backward(ids) {
		if m.lineOf(id) == 0 {
			return m.tx.Link(id)
		}
	}
	return nil, nil
}

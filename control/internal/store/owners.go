package store

import (
	"cmp"
	"slices"

	"github.com/edgehop/edgehop/control/internal/links/link"
)

// Owners selects the links of some accounts and teams. When it is empty, it selects everyone's.
type Owners []Account

// Has reports whether an owner's links are selected.
func (o Owners) Has(owner Account) bool { return len(o) == 0 || slices.Contains(o, owner) }

// Each lists the owners for methods that take one at a time, and 0 for everyone.
func (o Owners) Each() []Account {
	if len(o) == 0 {
		return []Account{0}
	}
	return o
}

// MergeOwners makes a page from the pages of each of its owners, which read gives. An engine thus walks
// an index in order for each, where one query for all of them might sort all their links.
func MergeOwners(page Page, read func(owner Account) ([]link.Link, error)) ([]link.Link, error) {
	var merged []link.Link
	for _, owner := range page.Owners.Each() {
		links, err := read(owner)
		if err != nil || len(page.Owners) <= 1 {
			return links, err
		}
		merged = append(merged, links...)
		slices.SortFunc(merged, page.Compare)
		// A link that moved between two of the reads is in both.
		merged = slices.CompactFunc(merged, func(a, b link.Link) bool { return a.ID == b.ID })
		merged = merged[:min(len(merged), page.Limit)]
	}
	return merged, nil
}

// Compare orders two links as the page does.
func (p Page) Compare(a, b link.Link) int {
	if p.Oldest {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Compare(b.ID, a.ID)
}

// OwnsLinks reports whether an account or a team has any, even a deleted one.
func OwnsLinks(tx Tx, owner Account) (bool, error) {
	links, err := tx.Newest(Page{Oldest: true, Limit: 1, IncludeDeleted: true, Owners: Owners{owner}})
	return len(links) > 0, err
}

package reports

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/store"
)

// maxDescribed is how many of a report's links are read for their tags and domains. The clicks of the rest are Other.
const maxDescribed = scan.MaxLinks

// rank returns the top names, and after them Other if any clicks have no name that is known.
func rank(clicks map[string]uint64, other uint64, top int) []Share {
	shares := make([]Share, 0, len(clicks)+1)
	for name, n := range clicks {
		shares = append(shares, Share{Name: name, Clicks: n})
	}
	slices.SortFunc(shares, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name))
	})
	shares = shares[:min(len(shares), top)]
	if other > 0 {
		shares = append(shares, Share{Name: Other, Clicks: other})
	}
	return slices.Clone(shares) // which lets go of the rest
}

// rankAs ranks the parts of some people's clicks, under the names that are shown for them.
func rankAs(clicks map[string]uint64, people uint64, top int, show func(string) string) []Share {
	shown := make(map[string]uint64, len(clicks))
	for name, n := range clicks {
		// A PoP itself gives this name to UTM values past its bound.
		if name != Other {
			people -= min(n, people)
			shown[show(name)] += n
		}
	}
	return rank(shown, people, top)
}

func (q *question) rankColumn(r *Report, c column, clicks map[string]uint64, people uint64) {
	if c.dimension == Destination {
		// Rollups have no name for clicks from when the link had no rules.
		delete(clicks, "")
		if q.link == nil || len(clicks) == 0 {
			return
		}
	}
	r.Top[c.dimension] = rankAs(clicks, people, q.top, func(name string) string { return cmp.Or(name, c.nameless) })
}

func (q *question) rankDomains(clicks map[string]uint64, people uint64) []Share {
	return rankAs(clicks, people, q.top, func(name string) string { return q.config.Domains.Get(name).Host })
}

// rankLinks ranks the links that people clicked, their domains, and their tags as they are now.
func (q *question) rankLinks(ctx context.Context, r *Report, counts map[uint64]rollup.Counts) error {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(id uint64) bool { return counts[id].People == 0 || q.top == 0 })
	slices.SortFunc(ids, func(a, b uint64) int {
		return cmp.Or(cmp.Compare(counts[b].People, counts[a].People), cmp.Compare(b, a))
	})
	domains := map[string]uint64{}
	tags := map[string]uint64{}
	spellings := map[string]string{}
	other := r.People
	for l, err := range store.WalkLinksByID(ctx, q.config.Store.LinksByID, ids[:min(len(ids), maxDescribed)]) {
		if err != nil {
			return fmt.Errorf("rank links: %w", err)
		}
		// A group goes by the owner that a PoP named, which is not checked against the link.
		if !q.owners.Has(l.Owner) {
			continue
		}
		people := counts[l.ID].People
		other -= min(people, other)
		domains[l.Domain] += people
		for _, tag := range l.Tags {
			folded := alias.Fold(tag)
			spellings[folded] = cmp.Or(spellings[folded], tag)
			tags[spellings[folded]] += people
		}
		if q.link == nil && len(r.Links) < q.top {
			r.Links = append(r.Links, Ranked{Link: *l, Counts: counts[l.ID]})
		}
	}
	r.Top[Tag] = rank(tags, other, q.top)
	if q.link == nil {
		r.Top[Domain] = q.rankDomains(domains, r.People)
	}
	return nil
}

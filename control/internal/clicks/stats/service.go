package stats

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// totalsStep is how many links' totals are read at once.
const totalsStep = 10_000

// Service reads rollups. It is safe for concurrent use.
//
// Where it takes subjects, each is a link's ID or a group, and no link is in two of them.
type Service struct {
	store store.Clicks
	links Links
	now   func() time.Time
}

// Links finds the links that rollups name, and knows which have changed hands.
type Links interface {
	store.Documents
	LinksByID(ctx context.Context, ids []uint64) ([]link.Link, error)
}

// New returns the service.
func New(clicks store.Clicks, links Links, now func() time.Time) *Service {
	return &Service{store: clicks, links: links, now: now}
}

// Totals counts all the clicks of each link, by ID.
func (s *Service) Totals(ctx context.Context, links ...link.Link) (map[uint64]store.Total, error) {
	ids := make([]uint64, len(links))
	for i := range links {
		ids[i] = links[i].ID
	}
	return s.TotalsByID(ctx, ids)
}

// TotalsByID has an entry for each subject that has been clicked. Of an owner's group, only First holds.
func (s *Service) TotalsByID(ctx context.Context, subjects []uint64) (map[uint64]store.Total, error) {
	totals := map[uint64]store.Total{}
	for some := range slices.Chunk(subjects, totalsStep) {
		found, err := s.store.Totals(ctx, some)
		if err != nil {
			return nil, fmt.Errorf("count links' clicks: %w", err)
		}
		maps.Copy(totals, found)
	}
	return totals, nil
}

// Dropped counts, by PoP, the clicks that were lost.
func (s *Service) Dropped(ctx context.Context) (map[string]uint64, error) {
	dropped, err := s.store.Dropped(ctx)
	if err != nil {
		return nil, fmt.Errorf("count dropped clicks: %w", err)
	}
	return dropped, nil
}

// Groups returns those that sum up just some owners' links. There are none for the built-in
// admin's, nor while the clicks of a link that one of the owners gave or got are still being moved.
func (s *Service) Groups(ctx context.Context, owners store.Owners) ([]uint64, error) {
	if len(owners) == 0 {
		return []uint64{rollup.AllLinks}, nil
	}
	var groups []uint64
	for _, owner := range owners {
		group, ok := groupOf(owner)
		unsettled, err := store.UnsettledHandovers.First(ctx, s.links, store.UnsettledPrefix(owner), 1)
		if err != nil {
			return nil, fmt.Errorf("find links that changed hands: %w", err)
		}
		if !ok || len(unsettled) > 0 {
			return nil, nil
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// Sums is what rollups know of some subjects in a window.
type Sums struct {
	*Timeline
	// By has people's clicks by name. Those whose names lost their place in a full rollup are not in it.
	By [rollup.Dimensions]map[string]uint64
	// Links has the clicks of each subject that is a link.
	Links map[uint64]rollup.Counts
	// Leaders has, for the links of a group, the people of each period that they were among the leaders of.
	Leaders map[uint64]uint64
}

// Sum adds up the rollups of some subjects. It is given their totals, so that it reads nothing from before each one's first click.
func (s *Service) Sum(ctx context.Context, subjects map[uint64]store.Total, w Window) (*Sums, error) {
	timeline, err := NewTimeline(w)
	if err != nil {
		return nil, err
	}
	sums := &Sums{Timeline: timeline, Links: map[uint64]rollup.Counts{}, Leaders: map[uint64]uint64{}}
	for d := range sums.By {
		sums.By[d] = map[string]uint64{}
	}
	for subject, total := range subjects {
		for _, block := range w.Since(total.First.Period().Quarter(0)).Blocks() {
			err := s.store.Rollups(ctx, subject, block, func(p rollup.Period, part *rollup.Rollup) { sums.add(subject, p, part) })
			if err != nil {
				return nil, fmt.Errorf("read rollups: %w", err)
			}
		}
	}
	return sums, nil
}

func (s *Sums) add(subject uint64, p rollup.Period, part *rollup.Rollup) {
	if p.Slot != rollup.WholeDay {
		s.AddQuarter(p.Quarter(p.Slot), part.Counts)
	}
	for _, slot := range part.Slots {
		s.AddQuarter(p.Quarter(slot.Slot), rollup.Counts{People: slot.People, Bots: slot.Bots})
	}
	for d, breakdown := range part.By[:min(len(part.By), len(s.By))] {
		for _, share := range breakdown {
			s.By[d][share.Name] += share.Clicks
		}
	}
	for _, leader := range part.Leaders {
		s.Leaders[leader.Link] += leader.People
	}
	if subject < rollup.FirstGroup {
		counts := s.Links[subject]
		counts.Add(part.Counts)
		s.Links[subject] = counts
	}
}

// Count adds up the clicks of one subject in a span, without reading their detail.
func (s *Service) Count(ctx context.Context, subject uint64, span rollup.Span) (rollup.Counts, error) {
	var sum rollup.Counts
	for _, block := range span.Blocks() {
		counts, err := s.store.Sum(ctx, subject, block)
		if err != nil {
			return sum, fmt.Errorf("add up rollups: %w", err)
		}
		sum.Add(counts)
	}
	return sum, nil
}

// Leading returns up to limit of the Leaders, the most clicked first.
func (s *Sums) Leading(limit int) []uint64 {
	ids := slices.SortedFunc(maps.Keys(s.Leaders), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(s.Leaders[b], s.Leaders[a]), cmp.Compare(b, a))
	})
	return ids[:min(len(ids), limit)]
}

// Leaders returns, in any order, the links that have had the most clicks on the days
// that they led: an owner's, or everyone's for 0. Those of the built-in admin are not told apart.
func (s *Service) Leaders(ctx context.Context, owner store.Account, limit int) ([]link.Link, error) {
	group, ok := groupOf(owner)
	if !ok {
		group = rollup.AllLinks
	}
	totals, err := s.TotalsByID(ctx, []uint64{group})
	if err != nil || len(totals) == 0 {
		return nil, err
	}
	always, err := Query{}.Window(s.now())
	if err != nil {
		return nil, err
	}
	sums, err := s.Sum(ctx, totals, always.Since(totals[group].First))
	if err != nil {
		return nil, err
	}
	return s.links.LinksByID(ctx, sums.Leading(limit))
}

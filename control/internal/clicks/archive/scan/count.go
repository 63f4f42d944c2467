package scan

import (
	"context"
	"fmt"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/table"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
)

const minuteMillis = 60 * 1000

// Source is one of a day's files.
type Source struct {
	Name string
	Open func() (*table.File, error)
	// Overlaps says that some of its deliveries may also be in another Source that says so. They then count once.
	Overlaps bool
}

// explain, when deferred, names the source in an error.
func (s Source) explain(err *error) {
	if *err != nil {
		*err = fmt.Errorf("read %s: %w", s.Name, *err)
	}
}

// Counter sums up a Query, a day at a time. It is for one goroutine.
type Counter struct {
	*Sieve
	totalsOnly bool
	result     Result
	visitors   visitorSet
	links      linkSums
	names      [Dimensions]nameSums

	// These are of the day in hand.
	first    rollup.Quarter
	quarters [rollup.Slots]rollup.Counts
	// byIndex counts the entries of the dictionaries in hand.
	byIndex [Dimensions][]uint32
}

// NewCounter returns a counter that has counted nothing.
func NewCounter(q Query) *Counter {
	c := &Counter{Sieve: NewSieve(q.Selection), totalsOnly: q.TotalsOnly}
	c.links.limit = mostLinks
	if q.Minutes {
		c.result.Minutes = map[int64]rollup.Counts{}
	}
	c.visitors.mostSlots = mostVisitorSlots
	return c
}

// Result returns the sums so far.
func (c *Counter) Result() *Result {
	result := c.result // a copy, so that the caller does not keep the table of visitors in memory
	result.Links = c.links.strongest(MaxLinks)
	for d := range Dimensions {
		result.By[d] = c.names[d].byName()
	}
	return &result
}

// AddDay counts all the files of a UTC day since 1970. Days must come in order.
func (c *Counter) AddDay(ctx context.Context, day int64, sources []Source) error {
	c.first = rollup.Period{Day: day}.Quarter(0)
	clear(c.quarters[:])
	c.visitors.reset(0, 1)
	if err := c.pass(ctx, sources, c.count, c.addNames); err != nil {
		return err
	}
	var whole rollup.Counts
	for slot, counts := range c.quarters {
		if counts != (rollup.Counts{}) {
			c.result.Series = append(c.result.Series, Point{Quarter: c.first + rollup.Quarter(slot), Counts: counts})
			whole.Add(counts)
		}
	}
	c.result.Add(whole)
	if !c.visitors.full {
		c.result.Visitors += uint64(c.visitors.count)
		return nil
	}
	return c.countVisitorsInShares(ctx, sources, whole.People/uint64(c.visitors.count*9/10)+1)
}

// countVisitorsInShares is for a day with more visitors than fit in memory. It reads the day again for each share of them.
func (c *Counter) countVisitorsInShares(ctx context.Context, sources []Source, shares uint64) error {
	var sum uint64
	for share := range shares {
		c.visitors.reset(share, shares)
		err := c.pass(ctx, sources, func(g *table.Group, span table.Span, rows []uint16) {
			c.visitors.add(g.Visitor.In(span), withoutBots(rows, g.Bot.In(span)))
		}, func(*table.Group) {})
		if err != nil {
			return err
		}
		if c.visitors.full {
			return c.countVisitorsInShares(ctx, sources, 2*shares)
		}
		sum += uint64(c.visitors.count)
	}
	c.result.Visitors += sum
	return nil
}

// pass gives take each selected click of a day once, and calls endGroup after each row group.
func (c *Counter) pass(ctx context.Context, sources []Source, take func(*table.Group, table.Span, []uint16), endGroup func(*table.Group)) error {
	seen := deliverySet{}
	for _, source := range sources {
		own := deliverySet{}
		err := c.eachGroup(source, func(_ int, g *table.Group, spans []table.Span) error {
			defer endGroup(g)
			return c.eachSpan(ctx, g, spans, func(span table.Span, rows []uint16) {
				if source.Overlaps {
					rows = own.takeNew(rows, g.Deliveries(span), seen)
				}
				take(g, span, rows)
			})
		})
		if err != nil {
			return err
		}
		seen.addAll(own)
	}
	return nil
}

func (c *Counter) count(g *table.Group, span table.Span, rows []uint16) {
	times := g.Time.In(span)
	bots := g.Bot.In(span)
	for _, row := range rows {
		counts := &c.quarters[rollup.QuarterAt(times[row])-c.first]
		if bots[row] {
			counts.Bots++
		} else {
			counts.People++
		}
	}
	if c.result.Minutes != nil {
		c.addMinutes(times, bots, rows)
	}
	if !c.totalsOnly && len(rows) > 0 {
		c.links.addRows(g.Link.In(span), bots, rows)
	}
	rows = withoutBots(rows, bots)
	if len(rows) == 0 {
		return
	}
	c.visitors.add(g.Visitor.In(span), rows)
	if c.totalsOnly {
		return
	}
	for d := range Dimensions {
		c.countIndexes(d, &g.Texts[d], span, rows)
	}
}

func withoutBots(rows []uint16, bots []bool) []uint16 {
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		if !bots[row] {
			kept++
		}
	}
	return rows[:kept]
}

func (c *Counter) addMinutes(times []int64, bots []bool, rows []uint16) {
	for _, row := range rows {
		minute := times[row] / minuteMillis
		counts := c.result.Minutes[minute]
		if bots[row] {
			counts.Bots++
		} else {
			counts.People++
		}
		c.result.Minutes[minute] = counts
	}
}

func (c *Counter) countIndexes(d Dimension, names *table.Names, span table.Span, rows []uint16) {
	if len(c.byIndex[d]) == 0 {
		c.byIndex[d] = append(c.byIndex[d], make([]uint32, names.Len())...)
	}
	counts := c.byIndex[d]
	if len(counts) == 1 {
		counts[0] += uint32(len(rows))
		return
	}
	indexes := names.Among(span, rows)
	for _, row := range rows {
		counts[indexes[row]]++
	}
}

func (c *Counter) addNames(g *table.Group) {
	for d := range Dimensions {
		c.names[d].addAll(&g.Texts[d], c.byIndex[d])
		c.byIndex[d] = c.byIndex[d][:0]
		c.names[d].forgetWeakest(MaxNames)
	}
}

package main

import (
	"context"
	"fmt"
	"time"
)

// counting is the part of engine that counts clicks, on one control node.
func (b *bench) counting(ctx context.Context, sys *system) {
	sys.startControl(ctx, bothCores, "--store", b.Store)
	b.backlogs(ctx, sys)
}

// backlogs sends ten seconds of the design's peak of clicks at once, and times their counting. The first backlog finds
// the store empty, and those of the rounds go on from it. The last is of the next quarter of an hour, in which every
// link needs a new rollup. Counting never reads a link, so the links are only numbers.
func (b *bench) backlogs(ctx context.Context, leader *system) {
	const links, clicks, peak, quarter = 300_000, 350_000, 35_000, 15 * time.Minute
	codes := make([]string, links)
	for i := range codes {
		codes[i] = fmt.Sprintf("%07x", i)
	}
	popularity := newZipf(links)
	s := leader.newSender(ctx, "backlog")
	defer s.Close()
	sent := 0
	count := func(from time.Time) (perSecond float64) {
		drawn := popularity.draws(clicks)
		began := time.Now()
		for i, link := range drawn {
			s.add(uint64(link), codes[link], from.Add(time.Duration(i)*time.Second/peak))
		}
		check(s.Flush())
		sent += clicks
		leader.awaitClicks(ctx, sent, 100*time.Millisecond)
		return clicks / time.Since(began).Seconds()
	}
	first := time.Now().Add(-2 * quarter).Truncate(quarter)
	b.report.add("engine: clicks counted a second, into an empty store", count(first), atLeast(peak))
	for range b.Rounds {
		b.report.add("engine: clicks counted a second", count(first), atLeast(peak))
	}
	b.report.add("engine: clicks counted a second, as a quarter of an hour begins", count(first.Add(quarter)), target{})
	if shown := leader.counted(ctx); shown != sent {
		failf("the API shows %d of %d clicks", shown, sent)
	}
}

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

// backlogs sends ten seconds of the design's peak of clicks at once, and times their counting. The first backlog
// finds the store empty. Each later one is of the next quarter of an hour, so that it both changes counts and adds some.
// Counting never reads a link, so the links are only numbers.
func (b *bench) backlogs(ctx context.Context, leader *system) {
	const links, clicks, peak, quarter = 300_000, 350_000, 35_000, 15 * time.Minute
	codes := make([]string, links)
	for i := range codes {
		codes[i] = fmt.Sprintf("%07x", i)
	}
	popularity := newZipf(links)
	s := leader.newSender(ctx, "backlog")
	defer s.Close()
	first := time.Now().Add(-time.Duration(b.Rounds+1) * quarter).Truncate(quarter)
	for round := range b.Rounds + 1 {
		drawn := popularity.draws(clicks)
		from := first.Add(time.Duration(round) * quarter)
		began := time.Now()
		for i, link := range drawn {
			s.add(uint64(link), codes[link], from.Add(time.Duration(i)*time.Second/peak))
		}
		check(s.Flush())
		leader.awaitClicks(ctx, (round+1)*clicks, 100*time.Millisecond)
		name := "engine: clicks counted a second, in later quarters of an hour"
		if round == 0 {
			name = "engine: clicks counted a second, into an empty store"
		}
		b.report.add(name, clicks/time.Since(began).Seconds(), atLeast(peak))
	}
	if shown, sent := leader.counted(ctx), (b.Rounds+1)*clicks; shown != sent {
		failf("the API shows %d of %d clicks", shown, sent)
	}
}

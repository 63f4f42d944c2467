package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// engine measures the database that --store names, or else SQLite, with one PoP following. A shared one
// gets three control nodes, and every request goes to one that does not lead, which is the longer way.
func (b *bench) engine(ctx context.Context, leader *system) {
	const perRound, singles = 100_000, 300
	sys := leader
	leader.startControl(ctx, bothCores, "--store", b.Store)
	for i := 0; i < 2 && b.Store != ""; i++ {
		sys = leader.beside(fmt.Sprint("node", i))
		sys.startControl(ctx, bothCores, "--store", b.Store)
	}
	sys.addPoP(ctx, bothCores, "pop")
	for round := range b.Rounds {
		b.oneByOne(ctx, sys, round*singles, singles)
	}
	for round := range b.Rounds {
		o := b.createSingly(ctx, sys, round)
		b.report.add("engine: single creates a second, from 64 callers", o.perSecond(), target{})
		b.report.add("engine: their p99 ms", o.P99, target{})
	}
	for round := range b.Rounds {
		_, perSecond := sys.createInBulk(ctx, round*perRound, perRound)
		b.report.add("engine: bulk creates a second", perSecond, atLeast(7000))
	}
	b.backlogs(ctx, leader)
}

// oneByOne creates links with nothing else going on, and deletes each until the PoP confirms.
func (b *bench) oneByOne(ctx context.Context, sys *system, first, n int) {
	var creates, receipts []float64
	for i := range n {
		began := time.Now()
		link := call[struct{ ShortCode string }](ctx, sys, http.MethodPost, "/v1/urls", fmt.Sprintf(`{"longUrl":%q}`, destination(first+i)))
		creates = append(creates, milliseconds(time.Since(began)))
		receipts = append(receipts, sys.timeReceipt(ctx, link.ShortCode))
	}
	b.report.add("engine: a create by itself: p50 ms", quantile(creates, 0.5), target{})
	b.report.add("engine: a create by itself: p99 ms", quantile(creates, 0.99), target{})
	b.report.add("engine: delete to a receipt: p50 ms", quantile(receipts, 0.5), target{})
	b.report.add("engine: delete to a receipt: p99 ms", quantile(receipts, 0.99), target{})
}

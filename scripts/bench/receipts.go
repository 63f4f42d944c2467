package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// receipts deletes links one by one, each until every PoP has it on disk: ten PoPs and then
// fifty, on loopback and across a long path. All the processes share two cores and one disk.
func (b *bench) receipts(ctx context.Context, sys *system) {
	// Fifty PoPs with a million links each would need 10 GB. A delete costs the same whatever a PoP holds.
	const hotSet, roundTrip = "50000", 100 * time.Millisecond
	sys.startControl(ctx, bothCores, "--hot-set-size", hotSet)
	sys.publish(ctx)
	sys.awaitIndexed(ctx)
	far := startRelay(ctx, sys.nats, roundTrip)
	defer far.close()
	sys.shareModule = true
	codes := slices.Clone(b.codes)
	slices.Reverse(codes) // the newest are in the hot set
	for _, c := range []struct {
		pops, perRound int
		roundTrip      time.Duration
	}{{10, 500, 0}, {10, 100, roundTrip}, {50, 100, roundTrip}, {50, 200, 0}} {
		name := fmt.Sprintf("delete to a receipt from %d PoPs", c.pops)
		flags := []string(nil)
		if c.roundTrip > 0 {
			name = fmt.Sprintf("%s, %v away", name, c.roundTrip)
			flags = []string{"--nats", far.address}
		}
		sys.keepPoPs(ctx, c.pops, flags)
		for range b.Rounds {
			if len(codes) < c.perRound {
				failf("there are too few links to delete")
			}
			b.timeReceipts(ctx, sys, name, codes[:c.perRound], milliseconds(c.roundTrip))
			codes = codes[c.perRound:]
		}
	}
}

func (b *bench) timeReceipts(ctx context.Context, sys *system, name string, codes []string, roundTripMS float64) {
	controlBefore, popBefore := sys.cpuSeconds()
	took := make([]float64, len(codes))
	for i, code := range codes {
		took[i] = sys.timeReceipt(ctx, code)
	}
	if quickest := slices.Min(took); quickest < roundTripMS {
		failf("a receipt took %.1f ms, so it did not cross the relay", quickest)
	}
	control, pop := sys.cpuSeconds()
	b.report.add(name+": p50 ms", quantile(took, 0.5), target{})
	b.report.add(name+": p99 ms", quantile(took, 0.99), atMost(roundTripMS+25))
	b.report.add(name+": the control plane's CPU, ms", 1000*(control-controlBefore)/float64(len(codes)), target{})
	b.report.add(name+": each PoP's CPU, ms", 1000*(pop-popBefore)/float64(len(codes)), target{})
}

// cpuSeconds are the control plane's so far, and the mean of the PoPs'.
func (s *system) cpuSeconds() (control, pop float64) {
	for _, p := range s.pops {
		used, _ := p.usage()
		pop += used / float64(len(s.pops))
	}
	control, _ = s.control.usage()
	return control, pop
}

// keepPoPs returns once n PoPs are running with these flags.
func (s *system) keepPoPs(ctx context.Context, n int, flags []string) {
	for len(s.pops) < n {
		s.addPoP(ctx, bothCores, fmt.Sprint("pop", len(s.pops)))
	}
	for _, p := range s.pops {
		if !slices.Equal(p.flags, flags) {
			p.flags = flags
			check(p.stop())
			s.startPoP(ctx, bothCores, p)
		}
	}
	for _, p := range s.pops {
		p.awaitReady(ctx)
	}
}

// timeReceipt returns the milliseconds from deleting a link until every PoP has confirmed.
func (s *system) timeReceipt(ctx context.Context, code string) float64 {
	began := time.Now()
	reply := call[struct{ Purge struct{ Confirmed []string } }](ctx, s, http.MethodDelete, "/v1/urls/"+code+"?wait=5s", "")
	if len(reply.Purge.Confirmed) != len(s.pops) {
		failf("only %v confirmed", reply.Purge.Confirmed)
	}
	return milliseconds(time.Since(began))
}

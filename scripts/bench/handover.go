package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const handoverLinks = 100_000

// handover moves a large account to a team while other links are taken down. It then moves it back,
// kills the control plane halfway, and does that again.
func (b *bench) handover(ctx context.Context, sys *system) {
	var flags []string
	if b.Store != "" {
		flags = []string{"--store", b.Store}
	}
	p := sys.startPair(ctx, bothCores, bothCores, flags...)
	call[struct{}](ctx, sys, http.MethodPost, "/v1/accounts", `{"name":"leaver"}`)
	call[struct{}](ctx, sys, http.MethodPost, "/v1/teams", `{"name":"heirs"}`)
	for at := 0; at < handoverLinks; at += bulkSize {
		sys.createBatch(ctx, at, make([]string, bulkSize), fmt.Sprintf(`,"owner":"leaver","tags":[%q]`, importedTag(at/bulkSize)))
	}
	victims, _ := sys.createInBulk(ctx, handoverLinks, bulkSize)
	sys.publish(ctx)
	sys.awaitIndexed(ctx)

	var admin errgroup.Group
	moving, stop := context.WithCancel(ctx)
	var delays []float64
	admin.Go(step(func() { delays = sys.takeDownSteadily(moving, p, victims) }))
	var moved int
	began := time.Now()
	err := try(func() { moved = sys.transfer(ctx, "leaver", "heirs") })
	took := time.Since(began)
	stop()
	check(err, admin.Wait())
	if moved != handoverLinks || len(delays) == 0 {
		failf("%d links moved, beside %d takedowns", moved, len(delays))
	}
	b.report.add("handover of 100,000 links, s", took.Seconds(), atMost(30))
	b.report.add("handover: a takedown to its receipt meanwhile, p50 ms", quantile(delays, 0.5), target{})
	b.report.add("handover: a takedown to its receipt meanwhile, slowest ms", slices.Max(delays), atMost(1000))
	b.report.add("handover: links left for a second call after a crash", float64(sys.crashHandover(ctx, took/3, flags)), target{})
}

func (s *system) transfer(ctx context.Context, from, to string) (moved int) {
	return call[struct{ Links int }](ctx, s, http.MethodPost, "/v1/accounts/"+from+"/transfer", fmt.Sprintf(`{"to":%q}`, to)).Links
}

// takeDownSteadily returns the milliseconds that each takedown took to be confirmed, until ctx ends.
func (s *system) takeDownSteadily(ctx context.Context, p *pop, codes []string) (delays []float64) {
	calls := context.WithoutCancel(ctx)
	for ; ctx.Err() == nil && len(delays) < len(codes); time.Sleep(100 * time.Millisecond) {
		code := codes[len(delays)]
		began := time.Now()
		reply := call[struct{ Purge struct{ Confirmed []string } }](calls, s, http.MethodPost, "/v1/urls/"+code+"/takedown?wait=30s", `{"reason":"Fraud"}`)
		delays = append(delays, milliseconds(time.Since(began)))
		status, _, _ := fetch(calls, http.MethodGet, "http://"+p.listen+"/"+code, "", "")
		if len(reply.Purge.Confirmed) != 1 || status != http.StatusGone {
			failf("a takedown was confirmed by %v, and its link answers %d", reply.Purge.Confirmed, status)
		}
	}
	return delays
}

// crashHandover returns how many links the second call moved. It fails unless the two calls moved all.
func (s *system) crashHandover(ctx context.Context, after time.Duration, flags []string) int {
	var caller errgroup.Group
	caller.Go(step(func() { s.transfer(ctx, "heirs", "leaver") }))
	time.Sleep(after)
	s.control.kill()
	if caller.Wait() == nil {
		failf("the handover was over before the crash")
	}
	s.startControl(ctx, bothCores, flags...)
	rest := s.transfer(ctx, "heirs", "leaver")
	export := succeed(ctx, http.MethodGet, "http://"+s.api+"/v1/export?format=jsonl", s.key, "")
	if got := bytes.Count(export, []byte(`"owner":"leaver"`)); got != handoverLinks {
		failf("after the crash and a second call, %d links have moved", got)
	}
	return rest
}

package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// fiveRules has wrk's visitor fail four, each on another condition, and meet the last.
const fiveRules = `,"rules":[
	{"when":{"countries":["DE","AT","CH"]},"longUrl":"URL"},
	{"when":{"devices":["ios"]},"longUrl":"URL"},
	{"when":{"languages":["fr","pt-BR"]},"longUrl":"URL"},
	{"when":{"query":{"from":"mail"}},"longUrl":"URL"},
	{"when":{"devices":["windows"],"languages":["en"]},"longUrl":"URL"}]`

// modules compares the CPU of a whole redirect, on 10,000 links of each kind: plain,
// with five rules, and plain through the example module at a second PoP.
func (b *bench) modules(ctx context.Context, sys *system) {
	const links = 10_000
	example := must(os.ReadFile(filepath.Join(b.Bin, "utm.wasm")))
	sys.startControl(ctx, loadCore)
	plain := make([]string, links)
	ruled := make([]string, links)
	for at := 0; at < links; at += bulkSize {
		sys.createBatch(ctx, at, plain[at:at+bulkSize], "")
		sys.createBatch(ctx, at, ruled[at:at+bulkSize], fiveRules)
	}
	sys.publish(ctx)
	builtIn := sys.addPoP(ctx, serverCore, "built-in")
	uploaded := sys.addPoP(ctx, serverCore, "uploaded")
	sys.deploy(ctx, http.MethodPut, "&pop=uploaded", string(example))

	type contender struct {
		name  string
		pop   *pop
		codes []string
	}
	order := []contender{{"plain", builtIn, plain}, {"five rules", builtIn, ruled}, {"uploaded module", uploaded, plain}}
	for range b.Rounds {
		rates := map[string]float64{}
		for _, c := range order {
			keys := sys.writeKeys(newZipf(links).sample(c.codes, 200_000))
			rates[c.name] = b.perCPUSecond(ctx, sys, &server{process: c.pop.process, name: c.name, address: c.pop.listen}, "keep-alive", keys)
		}
		b.report.add("CPU of a redirect: five rules / plain", rates["plain"]/rates["five rules"], atMost(1.15))
		b.report.add("CPU of a redirect: uploaded / built-in module", rates["plain"]/rates["uploaded module"], atMost(1.4))
		slices.Reverse(order)
	}
	if m := scrape(ctx, uploaded.admin); m["edgehop_pop_uploaded_module_failures_total"] > 0 {
		failf("the uploaded module did not answer every visit")
	}
	b.swaps(ctx, sys, builtIn, string(example))
}

// swaps changes a PoP's module back and forth under full load. wrk fails if any request does.
func (b *bench) swaps(ctx context.Context, sys *system, p *pop, example string) {
	var swapper errgroup.Group
	swapped := make(chan time.Time)
	swapper.Go(step(func() {
		defer close(swapped)
		sys.deploy(ctx, http.MethodPut, "", example)
		sys.deploy(ctx, http.MethodDelete, "", "")
	}))
	load := visits(p.listen, b.Duration, "keep-alive", filepath.Join(sys.dir, "keys"))
	requests := 0.0
	for over := false; !over; over = isOver(swapped) {
		requests += sys.wrk(ctx, load).Requests
	}
	check(swapper.Wait())
	b.report.add("requests through two swaps of module, with none failed", requests, target{})
}

// deploy returns once every PoP has confirmed.
func (s *system) deploy(ctx context.Context, method, query, module string) {
	reply := call[struct{ Purge struct{ Pending []string } }](ctx, s, method, "/v1/module?wait=2m"+query, module)
	if len(reply.Purge.Pending) > 0 {
		failf("%v did not load the module", reply.Purge.Pending)
	}
}

package main

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
)

const (
	connections = 64
	// settling is long enough for a PoP to give back what its start needed.
	settling = 3 * time.Second
)

// redirects runs a PoP, nginx and Caddy in turn on one core, with the load on the other. The control
// plane is there too, counting the clicks. The PoP checks each destination against ten million blocked domains.
func (b *bench) redirects(ctx context.Context, sys *system) {
	p := sys.startPair(ctx, loadCore, serverCore)
	sys.uploadDomains(ctx, blockedDomains())
	sys.awaitIndexed(ctx)
	nginx, took := b.startNginx(ctx, sys, "nginx", bufferedLog)
	b.report.add("nginx: start to first redirect, s", took.Seconds(), target{})
	edgehop := &server{process: p.process, name: "PoP", address: p.listen}
	caddy := startCaddy(ctx, sys, "", "")
	codes, keys := b.warm(ctx, sys, edgehop, nginx)

	for _, kind := range []struct {
		name, mode  string
		connections int
		rate, tail  target
	}{
		{"kept connections", "keep-alive", connections, atLeast(1.1), atMost(1)},
		{"one kept connection", "keep-alive", 1, target{}, target{}},
		{"a connection a request", "close", connections, target{}, target{}},
	} {
		servers := []*server{edgehop, nginx}
		if kind.rate != (target{}) {
			servers = append(servers, caddy)
		}
		for range b.Rounds {
			runs := map[*server]outcome{}
			for _, s := range servers {
				l := visits(s.address, b.Duration, kind.mode, keys)
				l.connections = kind.connections
				runs[s] = b.measure(ctx, sys, s, kind.name, l)
			}
			b.report.add(kind.name+": PoP / nginx, by the clock", runs[edgehop].perSecond()/runs[nginx].perSecond(), kind.rate)
			b.report.add(kind.name+": PoP / nginx, per CPU-second", runs[edgehop].perCPUSecond()/runs[nginx].perCPUSecond(), target{})
			b.report.add(kind.name+": PoP / nginx, p99", runs[edgehop].P99/runs[nginx].P99, kind.tail)
			slices.Reverse(servers)
		}
	}
	b.atFixedRate(ctx, sys, edgehop, nginx, codes)
	for s, limit := range map[*server]target{edgehop: atMost(210), nginx: {}} {
		_, resident := s.usage()
		b.report.add(s.name+": resident memory, MB", resident, limit)
	}
	b.withControlPaused(ctx, sys, edgehop, nginx, keys)
	b.allocations(ctx, sys, p, keys)
}

// withControlPaused tells how much of the tail is the control plane's, which takes the load's core for a tick
// now and then. The PoP still records and spools each click, but ships them afterwards.
func (b *bench) withControlPaused(ctx context.Context, sys *system, edgehop, nginx *server, keys string) {
	servers := []*server{edgehop, nginx}
	for _, kept := range []int{connections, 1} {
		for range b.Rounds {
			for _, s := range servers {
				l := visits(s.address, b.Duration, "keep-alive", keys)
				l.connections = kept
				check(sys.control.cmd.Process.Signal(syscall.SIGSTOP))
				var o outcome
				err := try(func() { o = sys.wrk(ctx, l) })
				check(err, sys.control.cmd.Process.Signal(syscall.SIGCONT))
				sys.awaitCounted(ctx)
				b.report.add(fmt.Sprintf("control plane paused, %d kept: %s, p99 ms", kept, s.name), o.P99, target{})
			}
			slices.Reverse(servers)
		}
	}
}

func (b *bench) atFixedRate(ctx context.Context, sys *system, edgehop, nginx *server, codes []string) {
	check(loadCore.confine(ctx))
	defer func() { _ = bothCores.confine(ctx) }() // it has just worked
	name := fmt.Sprintf("%d a second", b.Rate)
	servers := []*server{edgehop, nginx}
	for range b.Rounds {
		tails := map[*server]float64{}
		for _, s := range servers {
			tails[s] = hits(s.address, b.Rate, codes).runFor(ctx, b.Duration).p99()
			b.report.add(fmt.Sprintf("%s: %s, p99 ms", name, s.name), tails[s], target{})
			sys.awaitCounted(ctx)
		}
		b.report.add(name+": PoP / nginx, p99", tails[edgehop]/tails[nginx], atMost(1))
		slices.Reverse(servers)
	}
}

// empty measures a PoP that holds no link and has HTTPS on, a few seconds after it is ready.
func (b *bench) empty(ctx context.Context, sys *system) {
	files := must(keyringtest.New(tlsHost).Write(sys.dir))
	sys.startControl(ctx, loadCore)
	for round := range b.Rounds {
		var address string
		freeAddresses(&address)
		p := sys.addPoP(ctx, serverCore, fmt.Sprint("pop", round), "--tls-listen", address, "--tls-cert", files.TLSCert[0], "--tls-key", files.TLSKey[0])
		time.Sleep(settling)
		_, resident := p.usage()
		b.report.add("an empty PoP: resident memory, MB", resident, atMost(40))
		status := must(must(procfs.NewProc(p.cmd.Process.Pid)).NewStatus())
		b.report.add("an empty PoP: of that, not the executable's, MB", float64(status.RssAnon)/1e6, target{})
		check(p.stop())
	}
}

// warm checks a sample of each server's answers, and returns codes in a Zipf distribution, and a file of them.
func (b *bench) warm(ctx context.Context, sys *system, servers ...*server) (sample []string, keys string) {
	links := b.caseDistinct()
	codes := make([]string, len(links))
	for n, i := range links {
		codes[n] = b.codes[i]
	}
	sample = newZipf(len(codes)).sample(codes, 1_000_000)
	keys = sys.writeKeys(sample)
	for _, s := range servers {
		for n := 0; n < len(links); n += 997 {
			during(s.name, func() { b.checkRedirect(ctx, s.address, links[n]) })
		}
		sys.wrk(ctx, visits(s.address, 2*time.Second, "keep-alive", keys))
	}
	sys.awaitCounted(ctx)
	return sample, keys
}

func visits(address string, duration time.Duration, mode, keys string) load {
	return load{on: loadCore, address: address, connections: connections, duration: duration, mode: mode, args: []string{keys, chromeHeaders}}
}

func (b *bench) perCPUSecond(ctx context.Context, sys *system, s *server, mode, keys string) float64 {
	return b.measure(ctx, sys, s, mode, visits(s.address, b.Duration, mode, keys)).perCPUSecond()
}

func (b *bench) measure(ctx context.Context, sys *system, s *server, name string, l load) (o outcome) {
	before, _ := s.usage()
	during(s.name, func() { o = sys.wrk(ctx, l) })
	sys.awaitCounted(ctx) // the PoP pays for every click to the end
	after, _ := s.usage()
	o.cpuSeconds = after - before
	b.report.add(fmt.Sprintf("%s: %s, redirects per CPU-second", name, s.name), o.perCPUSecond(), target{})
	b.report.add(fmt.Sprintf("%s: %s, redirects a second", name, s.name), o.perSecond(), target{})
	b.report.add(fmt.Sprintf("%s: %s, p99 ms", name, s.name), o.P99, target{})
	return o
}

// allocations counts those of the whole process, less those of being asked. Heartbeats,
// new connections and batches of clicks keep it a little above zero.
func (b *bench) allocations(ctx context.Context, sys *system, p *pop, keys string) {
	asking := growth(ctx, p.admin, "go_memstats_mallocs_total", func() {})
	var o outcome
	mallocs := growth(ctx, p.admin, "go_memstats_mallocs_total", func() { o = sys.wrk(ctx, visits(p.listen, b.Duration, "keep-alive", keys)) })
	b.report.add("PoP: allocations per hit", (mallocs-asking)/o.Requests, atMost(0.05))
}

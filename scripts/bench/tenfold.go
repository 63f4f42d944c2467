package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// tenfold has a control plane build a hot set of ten times the links, and a PoP
// load it. That PoP and one of the usual size then take turns on one core.
func (b *bench) tenfold(ctx context.Context, usual *system) {
	big := &bench{Links: 10 * b.Links, Bin: b.Bin, Keep: filepath.Join(b.Keep, "tenfold")}
	during("create the links", func() { big.fill(ctx) })
	sys := usual.beside("tenfold")
	sys.copyData(filepath.Join(big.Keep, controlDir))
	p := b.buildAndLoad(ctx, sys, big.Links)
	held := big.sampleHeld(ctx, p)
	b.report.add("tenfold: sampled links that the PoP answers alone, %", 100*held, atLeast(100))
	small := usual.startApart(ctx)
	sys.awaitIndexed(ctx)
	sys.control.standAside(ctx)
	b.compareSizes(ctx, &side{"tenfold", sys, p, big.codes}, &side{"usual", usual, small, b.codes})
	b.report.add("tenfold: the control plane's peak memory, MB", sys.control.peakMB(), target{})
	b.report.add("tenfold: the PoP's peak memory, MB", p.peakMB(), atMost(10*250))
}

// fill is seed for more links than the API could make in good time. It leaves no hot set.
func (b *bench) fill(ctx context.Context, flags ...string) {
	if b.readCodes() {
		return
	}
	progress("== creating %d links", b.Links)
	check(os.RemoveAll(filepath.Join(b.Keep, controlDir)))
	check(os.MkdirAll(b.Keep, 0o700))
	cmd := exec.CommandContext(ctx, filepath.Join(b.Bin, "benchfill"), append(flags, filepath.Join(b.Keep, controlDir))...)
	destinations, pipe := io.Pipe()
	cmd.Stdin = destinations
	cmd.Stderr = os.Stderr
	written := make(chan struct{})
	go func() {
		defer close(written)
		w := bufio.NewWriterSize(pipe, 64<<10)
		for i := range b.Links {
			if _, err := fmt.Fprintln(w, destination(i)); err != nil {
				break
			}
		}
		pipe.CloseWithError(w.Flush())
	}()
	list, err := cmd.Output()
	err = errors.Join(err, destinations.Close())
	<-written
	if err != nil {
		failf("run benchfill, which \"make bench\" builds: %w", err)
	}
	check(os.WriteFile(filepath.Join(b.Keep, codesFile), list, 0o600))
	b.readCodes()
}

// buildAndLoad times the first snapshot. The control plane makes its index for search meanwhile.
func (b *bench) buildAndLoad(ctx context.Context, sys *system, links int) *pop {
	began := time.Now()
	sys.startControl(ctx, bothCores, "--hot-set-size", strconv.Itoa(links))
	sys.control.await(ctx, func() { must(os.Stat(filepath.Join(sys.dir, controlDir, "hotset", "current"))) })
	b.report.add("tenfold: the control plane's start to a snapshot, s", time.Since(began).Seconds(), target{})
	began = time.Now()
	p := sys.addPoP(ctx, serverCore, "pop")
	b.report.add("tenfold: a new PoP's start to holding every link, s", time.Since(began).Seconds(), target{})
	p.wantEntries(ctx, links)
	return p
}

// sampleHeld visits links of every age, and returns the share that were hits. Each must lead to its destination.
func (b *bench) sampleHeld(ctx context.Context, p *pop) float64 {
	const sample = 10_000
	held := 0
	stride := max(len(b.codes)/sample, 1)
	for n := range sample {
		i := (n*stride + rand.IntN(stride)) % len(b.codes)
		if b.checkRedirect(ctx, p.listen, i) {
			held++
		}
	}
	return float64(held) / sample
}

// side is one of two installations that are compared.
type side struct {
	name string
	*system
	pop   *pop
	codes []string
}

func (b *bench) compareSizes(ctx context.Context, big, usual *side) {
	sides := []*side{big, usual}
	keys := map[*side]string{}
	for _, s := range sides {
		keys[s] = s.writeKeys(newZipf(len(s.codes)).sample(s.codes, 1_000_000))
	}
	for range b.Rounds {
		rates := map[*side]float64{}
		for _, s := range sides {
			rates[s] = b.perCPUSecond(ctx, s.system, &server{process: s.pop.process, name: s.name + " PoP", address: s.pop.listen}, "keep-alive", keys[s])
		}
		b.report.add("tenfold: redirects per CPU-second, to the usual", rates[big]/rates[usual], atLeast(0.8))
		slices.Reverse(sides)
	}
}

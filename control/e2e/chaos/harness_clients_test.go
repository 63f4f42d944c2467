//go:build linux

package chaos

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

// Each client waits this long after each answer, which keeps the load to about 200 calls a second.
const (
	visitPause = 50 * time.Millisecond
	writePause = 50 * time.Millisecond
	blockPause = 400 * time.Millisecond
	probePause = 500 * time.Millisecond
	writers    = 3
)

// startClients sets everyone to work. Once stop has returned, no call is under way.
func (c *cluster) startClients(chance *rand.Rand) (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var group sync.WaitGroup
	repeat := func(pause time.Duration, step func(*rand.Rand)) {
		own := fork(chance)
		group.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				step(own)
			}
		})
	}
	// A step is all before a restore, or all after it.
	writing := func(step func(*rand.Rand)) func(*rand.Rand) {
		return func(chance *rand.Rand) {
			c.writing.RLock()
			defer c.writing.RUnlock()
			step(chance)
		}
	}
	for range writers {
		repeat(writePause, writing((&writer{cluster: c}).step))
	}
	repeat(blockPause, writing(c.blocker()))
	repeat(probePause, c.prober())
	for _, p := range c.pops {
		// One visitor goes on while the other waits for a miss.
		repeat(visitPause, func(chance *rand.Rand) { p.visit(pick(chance, c.links.hot).key, "") })
		repeat(visitPause, p.wander)
		group.Go(func() { p.watchSnapshot(ctx) })
	}
	for _, m := range c.members() {
		repeat(samplePause, func(*rand.Rand) { m.sample() })
	}
	return sync.OnceFunc(func() { cancel(); group.Wait() })
}

func (p *pop) wander(chance *rand.Rand) {
	links := &p.c.links
	switch recent, n := links.lastTouched(recentLinks), chance.IntN(20); {
	case n < 2:
		p.visit(links.alias(), "")
	case n < 4:
		p.visit(pick(chance, recent), pick(chance, []string{".", ")"}))
	case n < 6:
		p.visit(pick(chance, links.lastTouched(2000)), "")
	case n < 8:
		p.visit(pick(chance, links.cold).key, "")
	default:
		p.visit(pick(chance, recent), "")
	}
}

// writer changes the hot links, and links of its own.
type writer struct {
	*cluster
	own []*trackedLink
}

func (w *writer) step(chance *rand.Rand) {
	wait := pick(chance, []time.Duration{0, shortWait, shortWait})
	switch n := chance.IntN(20); {
	case n < 7 || len(w.own) == 0:
		w.make(chance)
	case n < 10:
		w.edit(pick(chance, w.links.hot), wait)
	case n < 15:
		w.edit(pick(chance, w.own), wait)
	case n < 17:
		l := pick(chance, w.own)
		w.takeDown(l, wait, func() { w.glance(chance, l.key) })
	default:
		i := chance.IntN(len(w.own))
		l := w.own[i]
		w.own = slices.Delete(w.own, i, i+1)
		w.delete(l, wait)
		w.createAs(w.stranger, api.NewLink{Destination: w.links.destination(safeSite), CustomAlias: l.key}) // nobody else ever gets a code
	}
}

func (w *writer) make(chance *rand.Rand) {
	site := safeSite
	if chance.IntN(2) == 0 {
		site = pick(chance, blockableSites)
	}
	request := api.NewLink{Destination: w.links.destination(site)}
	if chance.IntN(3) == 0 {
		request.CustomAlias = w.links.alias()
	}
	for _, l := range w.create(request) {
		l.site, w.own = site, append(w.own, l)
		w.links.touch(l.key)
		w.glance(chance, l.key)
	}
}

// glance visits a link at once, at a PoP that the schedule is leaving alone, so that the writer is not held up.
func (w *writer) glance(chance *rand.Rand, key string) {
	if p := pick(chance, w.pops); !p.troubled.Load() {
		p.visit(key, "")
	}
}

// blocker goes round the sites, keeping one or two of them blocked.
func (c *cluster) blocker() func(*rand.Rand) {
	turn := 0
	return func(*rand.Rand) {
		turn++
		c.block(blockableSites[turn%len(blockableSites)], shortWait)
		c.unblock(blockableSites[(turn+2)%len(blockableSites)], shortWait)
	}
}

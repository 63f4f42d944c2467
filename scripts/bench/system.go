package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const controlDir = "control"

// system is a control plane, and whatever else a suite starts beside it.
type system struct {
	bin, dir  string
	api, nats string
	admin     string // serves the control plane's metrics
	key       string
	control   *process
	pops      []*pop
	started   []*process
	others    []*system
	s3        *process // may be nil
	// log takes the standard error of what is started.
	log io.Writer
	// shareModule spares each PoP after the first the compiling of the module.
	shareModule bool
}

func newSystem(bin, dir string) *system {
	s := &system{bin: bin, dir: dir, log: os.Stderr}
	check(os.MkdirAll(dir, 0o700))
	freeAddresses(&s.api, &s.admin, &s.nats)
	return s
}

func (s *system) copyData(from string) {
	defer syscall.Sync() // or the copy is written back during a measurement
	check(os.CopyFS(filepath.Join(s.dir, controlDir), os.DirFS(from)))
}

// beside returns another system, in a folder of this one's. Closing this one closes it too.
func (s *system) beside(name string) *system {
	other := newSystem(s.bin, filepath.Join(s.dir, name))
	s.others = append(s.others, other)
	return other
}

func (s *system) spawn(ctx context.Context, on cores, args ...string) *process {
	cmd := on.command(ctx, args...)
	cmd.Stderr = s.log
	p := launch(cmd)
	s.started = append(s.started, p)
	return p
}

// close may be called again.
func (s *system) close() (err error) {
	for _, other := range slices.Backward(s.others) {
		err = errors.Join(err, other.close())
	}
	for _, p := range slices.Backward(s.started) {
		err = errors.Join(err, p.stop())
	}
	if s.s3 != nil {
		s.s3.kill()
	}
	return err
}

func (s *system) startControl(ctx context.Context, on cores, flags ...string) {
	data := filepath.Join(s.dir, controlDir)
	policy := "--other"
	if on == loadCore { // it would have a machine of its own, so it must not hold up the load
		policy = "--idle"
	}
	s.control = s.spawn(ctx, on, append([]string{
		"chrt", policy, "0", filepath.Join(s.bin, "edgehop"), "serve", "--log-level", "error",
		"--data", data, "--listen", s.api, "--admin-listen", s.admin, "--nats-listen", s.nats, "--edge-listen", "off",
	}, flags...)...)
	s.control.await(ctx, func() { ready(ctx, s.api) })
	key := must(os.ReadFile(filepath.Join(data, "admin.key")))
	s.key = strings.TrimSpace(string(key))
}

// pop is a PoP's process, and what it takes to start it again.
type pop struct {
	*process
	name, token   string
	listen, admin string
	flags         []string
}

func (p *pop) awaitReady(ctx context.Context) {
	p.await(ctx, func() { ready(ctx, p.admin) })
}

// wantEntries fails unless the PoP holds exactly n links.
func (p *pop) wantEntries(ctx context.Context, n int) {
	held := scrape(ctx, p.admin)
	if got := int(held["edgehop_pop_entries"]); got != n {
		failf("the PoP holds %d links, not %d", got, n)
	}
}

func (s *system) invite(ctx context.Context, name string) (token string) {
	invitation := call[struct{ Token string }](ctx, s, http.MethodPost, "/v1/pops", fmt.Sprintf(`{"name":%q}`, name))
	return invitation.Token
}

// addPoP returns once the PoP holds the hot set.
func (s *system) addPoP(ctx context.Context, on cores, name string, flags ...string) *pop {
	p := &pop{name: name, token: s.invite(ctx, name), flags: flags}
	s.pops = append(s.pops, p)
	freeAddresses(&p.listen, &p.admin)
	if len(s.pops) > 1 && s.shareModule {
		check(os.CopyFS(filepath.Join(s.dir, name, "cache"), os.DirFS(filepath.Join(s.dir, s.pops[0].name, "cache"))))
	}
	s.startPoP(ctx, on, p)
	p.awaitReady(ctx)
	return p
}

// startPoP leaves the visitor limit on, but above what one address can send.
func (s *system) startPoP(ctx context.Context, on cores, p *pop) {
	p.process = s.spawn(ctx, on, append([]string{
		filepath.Join(s.bin, "edgehop-edge"), "--log-level", "error", "--join", p.token,
		"--data", filepath.Join(s.dir, p.name), "--listen", p.listen, "--admin-listen", p.admin, "--redirect-rate", "1000000",
	}, p.flags...)...)
}

// startPair starts the control plane and one PoP.
func (s *system) startPair(ctx context.Context, controlOn, popOn cores, flags ...string) *pop {
	s.startControl(ctx, controlOn, flags...)
	if len(flags) > 0 { // they may have changed the hot set
		s.publish(ctx)
	}
	return s.addPoP(ctx, popOn, "pop")
}

func (s *system) publish(ctx context.Context) {
	call[struct{}](ctx, s, http.MethodPost, "/v1/hotset/publish?wait=2m", "")
}

// awaitIndexed returns once the control plane has made its index for search, as it does at each start.
func (s *system) awaitIndexed(ctx context.Context) {
	call[struct{}](ctx, s, http.MethodGet, "/v1/urls?limit=1&q=example", "")
}

// counted is how many clicks the API shows.
func (s *system) counted(ctx context.Context) int {
	totals := call[struct{ TotalClicks, BotClicks int }](ctx, s, http.MethodGet, "/v1/analytics?limit=1&detail=none", "")
	return totals.TotalClicks + totals.BotClicks
}

// awaitCounted waits until the control plane has counted every click of the PoPs',
// and fails if any was dropped.
func (s *system) awaitCounted(ctx context.Context) {
	s.control.await(ctx, func() {
		time.Sleep(300 * time.Millisecond) // the PoP empties its queue meanwhile, and is seldom disturbed
		clicks := 0
		for _, p := range s.pops {
			seen := scrape(ctx, p.admin)
			if dropped := seen["edgehop_pop_clicks_dropped_total"]; dropped > 0 {
				failf("%.0f clicks were dropped", dropped)
			}
			clicks += int(seen["edgehop_pop_clicks_total"])
		}
		s.wantCounted(ctx, clicks)
	})
}

// awaitClicks waits until the control plane has counted so many, with a pause before each look.
func (s *system) awaitClicks(ctx context.Context, want int, pause time.Duration) {
	s.control.await(ctx, func() {
		time.Sleep(pause)
		s.wantCounted(ctx, want)
	})
}

func (s *system) wantCounted(ctx context.Context, want int) {
	m := scrape(ctx, s.admin)
	if got := int(m["edgehop_clicks_counted_total"]); got != want {
		failf("%d of %d clicks are counted", got, want)
	}
}

// Package peers has a PoP watch the others that have public addresses, so that it knows which are fit for
// visitors, and whether it is itself, without the control plane.
//
// Each second it asks each of them, on the port where they answer visitors. The roster says where that is, and has their keys.
package peers

import (
	"context"
	"crypto/ecdh"
	"crypto/ed25519"
	"errors"
	"hash/fnv"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/wire"
)

// reviewInterval is how often the view is brought up to date, if nothing prompts it.
const reviewInterval = 200 * time.Millisecond

// Why a PoP is not ready.
var (
	ErrDraining = errors.New("draining")
	ErrBehind   = errors.New("behind its peers")
)

// Config holds what a watch depends on.
type Config struct {
	Name    string
	Key     *ecdh.PrivateKey
	Contact wire.Contact
	// FeedKey checks what the control plane signs.
	FeedKey ed25519.PublicKey
	// Certified returns the names in the PoP's valid certificates.
	Certified func(now time.Time) keyring.Names
	Dial      func(ctx context.Context, network, address string) (net.Conn, error)
	Log       *slog.Logger
}

// Watch is safe for concurrent use.
type Watch struct {
	config    Config
	transport *http.Transport
	state     atomic.Pointer[state]
	wake      chan struct{}
	// informed is closed once every peer has been asked.
	informed     chan struct{}
	markInformed func()

	mu sync.Mutex
	// progress is nil until Begin.
	progress func() (wire.Progress, wire.Proof)
	roster   []wire.Member
	askers   map[string]channel
	peers    map[string]*peer
	self     record
	proofs   proofs
	verifier verifier
}

// state is what other goroutines read.
type state struct {
	view   *View
	health wire.Health
	askers map[string]channel
	behind bool
}

// peer is a PoP that can be asked.
type peer struct {
	record
	key       [32]byte
	endpoints []netip.AddrPort
	channel   channel
}

// New returns a watch that knows no peer.
func New(c Config) *Watch {
	w := &Watch{
		config: c, wake: make(chan struct{}, 1), informed: make(chan struct{}), verifier: verifier{key: c.FeedKey},
		transport: &http.Transport{
			DialContext: c.Dial, MaxConnsPerHost: 1, IdleConnTimeout: deadAfter, DisableCompression: true, MaxResponseHeaderBytes: 16 << 10,
		},
	}
	w.markInformed = sync.OnceFunc(func() { close(w.informed) })
	w.state.Store(&state{view: new(View)})
	return w
}

// Begin gives the watch the PoP's own progress. It comes before Run, and before any question is answered.
func (w *Watch) Begin(progress func() (wire.Progress, wire.Proof)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress = progress
	w.review(true)
}

// Use takes the file of wire.AssetRoster.
func (w *Watch) Use(path string) error {
	roster, err := wire.ReadAsset[wire.Roster](path)
	if err == nil {
		w.SetRoster(roster.Members)
	}
	return err
}

// SetRoster replaces the list of PoPs, and keeps what is known of those that have not moved.
func (w *Watch) SetRoster(members []wire.Member) {
	askers := map[string]channel{}
	peers := map[string]*peer{}
	for _, m := range members {
		from, fromErr := newChannel(w.config.Key, m.Contact.Key, m.Name, w.config.Name)
		to, toErr := newChannel(w.config.Key, m.Contact.Key, w.config.Name, m.Name)
		if m.Name == w.config.Name || fromErr != nil || toErr != nil { // a PoP of an earlier release has no key
			continue
		}
		askers[m.Name] = from
		if places := endpoints(m); len(places) > 0 {
			peers[m.Name] = &peer{key: m.Contact.Key, endpoints: places, channel: to}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, p := range peers {
		if known := w.peers[name]; known != nil && known.key == p.key && slices.Equal(known.endpoints, p.endpoints) {
			peers[name] = known
		}
	}
	w.roster = members
	w.askers = askers
	w.peers = peers
	w.review(true)
	w.prompt()
}

func (w *Watch) prompt() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// View returns the fleet as it now stands.
func (w *Watch) View() *View { return w.state.Load().view }

// Ready returns ErrDraining, ErrBehind or nil.
func (w *Watch) Ready() error {
	switch state := w.state.Load(); {
	case state.health.Draining:
		return ErrDraining
	case state.behind:
		return ErrBehind
	default:
		return nil
	}
}

// Behind reports whether a live peer has what this PoP has lacked for a while.
func (w *Watch) Behind() bool { return w.state.Load().behind }

// Informed is closed once each peer has been asked for the first time.
func (w *Watch) Informed() <-chan struct{} { return w.informed }

// Run asks the peers until ctx ends.
func (w *Watch) Run(ctx context.Context) error {
	defer w.transport.CloseIdleConnections()
	var probers sync.WaitGroup
	defer probers.Wait()
	running := map[*peer]context.CancelFunc{}
	for {
		w.mu.Lock()
		running = w.adjust(ctx, running, &probers)
		w.review(false)
		var next <-chan time.Time // with no roster, nothing is done until one comes
		if len(w.roster) > 0 {
			next = time.After(reviewInterval)
		}
		w.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil
		case <-w.wake:
		case <-next:
		}
	}
}

// adjust has a prober run for each peer, and for no other.
func (w *Watch) adjust(ctx context.Context, before map[*peer]context.CancelFunc, probers *sync.WaitGroup) map[*peer]context.CancelFunc {
	running := make(map[*peer]context.CancelFunc, len(w.peers))
	for _, p := range w.peers {
		if stop, ok := before[p]; ok {
			running[p] = stop
			delete(before, p)
			continue
		}
		ctx, stop := context.WithCancel(ctx) //nolint:gosec // it is called when the peer leaves, and ends with ctx
		running[p] = stop
		asking := &prober{
			transport: w.transport, asker: w.config.Name, channel: p.channel,
			verifier: verifier{key: w.config.FeedKey}, endpoints: slices.Clone(p.endpoints),
		}
		probers.Go(func() { asking.run(ctx, func(result outcome) { w.take(p, result) }) })
	}
	for _, stop := range before {
		stop()
	}
	return running
}

func (w *Watch) take(p *peer, result outcome) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !p.asked {
		w.prompt()
	}
	p.take(result, time.Now())
}

// review publishes a new state. The caller holds mu.
func (w *Watch) review(newRoster bool) {
	if w.progress == nil {
		return
	}
	now := time.Now()
	health := w.ownHealth(now)
	w.self.take(outcome{health: &health, milestone: w.verifier.verify(health.Proof)}, now)
	records := []*record{&w.self}
	for _, p := range w.peers {
		records = append(records, &p.record)
	}
	judge(records, now)

	before := w.state.Load()
	next := &state{view: w.view(now), health: health, askers: w.askers, behind: w.self.behind}
	if !newRoster && next.view.same(before.view) {
		next.view = before.view
	}
	w.state.Store(next)
	w.logChanges(before.view, next.view)
	if !slices.ContainsFunc(records, func(r *record) bool { return !r.asked }) {
		w.markInformed()
	}
}

func (w *Watch) ownHealth(now time.Time) wire.Health {
	progress, proof := w.progress()
	health := wire.Health{Progress: progress, Proof: w.proofs.settled(proof, now), Contact: w.config.Contact, Certified: w.config.Certified(now)}
	digest := fnv.New64a()
	for _, name := range health.Certified {
		digest.Write([]byte(name + " "))
	}
	health.CertifiedDigest = digest.Sum64()
	health.Draining = slices.ContainsFunc(w.roster, func(m wire.Member) bool { return m.Name == w.config.Name && m.Placement.Draining })
	return health
}

func (w *Watch) view(now time.Time) *View {
	view := new(View)
	var heard, silent bool
	for _, m := range w.roster {
		r := new(record)
		if p := w.peers[m.Name]; p != nil {
			r = &p.record
			heard = heard || r.alive(now)
			silent = silent || !r.refused
		} else if m.Name == w.config.Name {
			r = &w.self
		}
		if len(m.Placement.Addresses) > 0 {
			view.PoPs = append(view.PoPs, r.describe(m, now))
		}
	}
	view.Revoked = w.self.health.Progress.Revoked
	view.Isolated = silent && !heard && !w.self.health.Progress.Following && !view.Revoked
	return view
}

func (w *Watch) logChanges(before, after *View) {
	if before == after {
		return
	}
	was := map[string]Condition{}
	for _, p := range before.PoPs {
		was[p.Name] = p.Condition
	}
	for _, p := range after.PoPs {
		if p.Condition != was[p.Name] && p.Condition != Unknown {
			w.config.Log.Info("a PoP's health has changed", "of", p.Name, "condition", p.Condition.String())
		}
	}
}

package resolver_test

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/edge/internal/domains/domainstest"
	"github.com/edgehop/edgehop/edge/internal/replica"
	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/snapshot/snapshottest"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/redirect"
)

const destination = "https://e.example/"

func live(key string) *poplink.Record {
	return &poplink.Record{Key: key, Destination: []byte(destination)}
}
func tombstone(key string) *poplink.Record { return &poplink.Record{Key: key, State: abi.Deleted} }

// reply is what the origin says to one question.
type reply struct {
	wire.MissReply
	err error
}

var notFound = reply{MissReply: wire.MissReply{Verdict: wire.NotFound}}

func found(r *poplink.Record) reply {
	return reply{MissReply: wire.MissReply{Verdict: wire.Found, Link: r}}
}
func respelled(key string) reply {
	return reply{MissReply: wire.MissReply{Verdict: wire.Respelled, Key: key}}
}

// pop is a resolver on a real replica. It is its own origin, which holds each
// question until the test replies, and its own module.
type pop struct {
	t        *testing.T
	dir      string
	replica  *replica.Replica
	resolver *resolver.Resolver
	module   func(*abi.Request, *abi.Decision) error
	admit    func(*wire.Admit) (*wire.AdmitReply, error)

	mu      sync.Mutex
	waiting []question
}

type question struct {
	key   string
	reply chan reply
}

// story runs in a synctest bubble, so that each step has had its whole effect
// before the next begins. A question left without a reply fails it.
func story(t *testing.T, tell func(*testing.T, *pop)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := &pop{t: t, dir: t.TempDir(), module: builtIn}
		log := slog.New(slog.DiscardHandler)
		var err error
		p.replica, err = replica.Open(p.dir, replica.DefaultLimits(), log)
		testkit.OK(p.t, err)
		testkit.OK(p.t, p.replica.Reset(wire.Position{Term: 1}))
		p.replica.Trust()
		p.resolver = resolver.New(resolver.Config{Domains: domainstest.Default(), Replica: p.replica, Origin: p, Module: p, Guard: p, Log: log, Metrics: prometheus.NewRegistry()})
		defer p.stop()
		tell(t, p)
	})
}

func (p *pop) stop() {
	for synctest.Wait(); len(p.waiting) > 0; {
		p.t.Errorf("the origin was also asked for %q", p.waiting[0].key)
		p.reply(p.waiting[0].key, notFound)
	}
	testkit.OK(p.t, p.replica.Close())
}

func builtIn(request *abi.Request, decision *abi.Decision) error {
	own := decision.Location[:0]
	*decision = redirect.Decide(request, nil)
	decision.Location = append(own, decision.Location...)
	return nil
}

func (p *pop) Decide(request *abi.Request, decision *abi.Decision) error {
	return p.module(request, decision)
}

func (p *pop) DecideBuiltIn(r *abi.Request, d *abi.Decision) error { return p.Decide(r, d) }

func (*pop) Uploaded() bool { return false }

func (p *pop) Admit(q *wire.Admit) (*wire.AdmitReply, error) { return p.admit(q) }

func (*pop) Check([]byte) (blocked, known bool) { return false, true }
func (*pop) Ask([]byte) (bool, error)           { return false, errors.ErrUnsupported }

func (p *pop) Miss(key string) (*wire.MissReply, error) {
	q := question{key, make(chan reply)}
	p.mu.Lock()
	p.waiting = append(p.waiting, q)
	p.mu.Unlock()
	r := <-q.reply
	if r.err != nil {
		return nil, r.err
	}
	return &r.MissReply, nil
}

// reply answers the oldest question about key.
func (p *pop) reply(key string, r reply) {
	p.t.Helper()
	synctest.Wait()
	i := slices.IndexFunc(p.waiting, func(q question) bool { return q.key == key })
	if i < 0 {
		p.t.Fatalf("the origin was not asked for %q", key)
	}
	q := p.waiting[i]
	p.waiting = slices.Delete(p.waiting, i, i+1)
	q.reply <- r
	synctest.Wait()
}

// feed applies a change from the feed.
func (p *pop) feed(e wire.Event) {
	e.Link.Version = p.replica.Position().Seq + 1
	testkit.OK(p.t, p.replica.Apply(1, [][]byte{wire.Encode(&e)}))
}

// swap installs a snapshot, which takes the place of all changes so far.
func (p *pop) swap(records ...poplink.Record) {
	seq := p.replica.Position().Seq
	testkit.OK(p.t, p.replica.Install(snapshottest.Load(p.t, p.dir, seq, seq, records...)))
}

// visit is a request that has been answered, or is waiting for the origin.
type visit struct {
	t      *testing.T
	answer chan resolver.Answer
}

func (p *pop) visit(path string) visit {
	v := visit{p.t, make(chan resolver.Answer, 1)}
	go func() {
		var a resolver.Answer
		p.resolver.Resolve(&resolver.Visit{Path: []byte(path), Time: time.Now()}, &a)
		v.answer <- a
	}()
	synctest.Wait()
	return v
}

// Whether the PoP asked the origin.
const hit, miss = false, true

func (v visit) want(status uint16, asked bool) {
	v.t.Helper()
	location := ""
	if status == 302 {
		location = destination
	}
	select {
	case a := <-v.answer:
		if a.Status != status || string(a.Location) != location || a.Asked != asked {
			v.t.Errorf("the answer is %d %q, asked %t; want %d %q, asked %t", a.Status, a.Location, a.Asked, status, location, asked)
		}
	default:
		v.t.Errorf("the visit is still waiting, want %d", status)
	}
}

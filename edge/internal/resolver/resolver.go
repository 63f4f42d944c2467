// Package resolver answers a visit: it finds the link, asking the control plane
// if it must, and has the module decide. It knows nothing of HTTP servers.
package resolver

import (
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/edge/internal/domains"
	"github.com/edgehop/edgehop/edge/internal/replica"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

// Module decides redirects.
type Module interface {
	Decide(*abi.Request, *abi.Decision) error
	DecideBuiltIn(*abi.Request, *abi.Decision) error
	// Uploaded reports whether it is an operator's upload, which is given every visitor's profile.
	Uploaded() bool
}

// Origin is the control plane.
type Origin interface {
	Miss(key string) (*wire.MissReply, error)
	Admit(*wire.Admit) (*wire.AdmitReply, error)
}

// Guard knows the blocklist.
type Guard interface {
	// Check answers without the control plane, if it can.
	Check(destination []byte) (blocked, known bool)
	Ask(destination []byte) (blocked bool, err error)
}

// Visit is a request for a short link.
type Visit struct {
	Host    []byte
	Path    []byte // percent-decoded, without the leading slash
	RawPath []byte // the same, as it was sent
	// PreviewMark is the "+" or "%2B" that asks for a preview, if any. It has been cut from both paths.
	PreviewMark []byte
	Query       []byte
	Method      abi.Method
	Time        time.Time
	Address     netip.Addr
	// Visitor is asked only if the link or the module needs to know.
	Visitor interface{ Profile() visitor.Profile }
	// Automatic says that no person is opening the link: this is a HEAD or a prefetch.
	Automatic bool
	// Sends says that the method is neither GET nor HEAD, and Posted that the request may be a gate's form.
	Sends    bool
	Posted   bool
	Password []byte
}

// Answer is what to tell the visitor. Reusing one reuses its buffers.
type Answer struct {
	abi.Decision
	// Asked says that the PoP could not answer alone.
	Asked bool
	// Gate is the page to show in place of a redirect, if any. Admitted says that the visit got past one.
	Gate     Gate
	Admitted bool
	// Preview says that the visitor asked where the link leads, and not to go there.
	Preview bool
	// State is the link's, if the module has judged one. It tells why a 404 or a 410 is one.
	State abi.State
	// RetryAfter goes with a 429.
	RetryAfter time.Duration
	// Link, Owner and Key name the link that a redirect is for, however the visit spelled it.
	Link, Owner uint64
	Key         []byte

	// DomainRedirect says that a redirect is one of the domain's own, and for no link.
	DomainRedirect bool

	table     *domains.Table
	domain    *domains.Domain
	keyBuffer []byte
	// forwardedPath is the part of the path that the link forwards.
	forwardedPath []byte
	// filled is the destination that an uploaded module was given for a template.
	filled []byte
	// newerDomains is the digest of the control plane's domains, if they are not the table's.
	newerDomains *uint64
	record       poplink.Record
	request      abi.Request
}

// Config holds what a resolver depends on.
type Config struct {
	Replica         *replica.Replica
	Domains         *domains.Set
	Origin          Origin
	Module          Module
	Guard           Guard
	ScanLimiter     *visitor.ScanLimiter     // nil for no limit
	PasswordLimiter *visitor.PasswordLimiter // nil to remember no wrong password
	// Revoked is set once the control plane has refused this PoP's token. It then redirects nobody. Nil is never.
	Revoked *atomic.Bool
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Resolver answers visits. It is safe for concurrent use.
type Resolver struct {
	config Config

	hits, misses atomic.Uint64
	missSeconds  prometheus.Histogram
	moduleErrors prometheus.Counter
	logLimit     rate.Sometimes
}

// New returns a resolver.
func New(c Config) *Resolver {
	with := promauto.With(c.Metrics)
	return &Resolver{
		config: c,
		missSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "edgehop_pop_miss_seconds", Help: "Round trips to the control plane for links not held.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 13),
		}),
		moduleErrors: with.NewCounter(prometheus.CounterOpts{Name: "edgehop_pop_module_errors_total", Help: "Calls to the module that failed."}),
		logLimit:     rate.Sometimes{Interval: 10 * time.Second},
	}
}

// ResolveAlone is Resolve, but gives up and returns false rather than wait for the control plane.
func (r *Resolver) ResolveAlone(v *Visit, a *Answer) bool { return r.onDomain(v, a, false) }

// Resolve fills in the answer to a visit. For a held link it allocates nothing.
func (r *Resolver) Resolve(v *Visit, a *Answer) { r.onDomain(v, a, true) }

func (r *Resolver) resolve(v *Visit, a *Answer, mayAsk bool) bool {
	a.reset(0)
	now := v.Time
	var held bool
	if a.Key, held = r.lookup(v.Path, a); !held {
		if !mayAsk {
			return refuseImpossiblePath(v, a)
		}
		a.Key = r.limitedMiss(v, a)
		if a.Status != 0 {
			return true
		}
		now = time.Now() // the link may have expired meanwhile
	}
	a.record.Unwrap()
	a.forwardedPath = nil
	if a.record.Flags&poplink.ForwardsPath != 0 {
		a.forwardedPath = pathAfterCode(v, poplink.CodeOf(a.Key))
	}
	a.Preview = len(v.PreviewMark) > 0 && len(a.forwardedPath) == 0 // beneath a code, the mark is part of the path
	if string(a.forwardedPath) == "/" && len(v.PreviewMark) == 0 {
		a.forwardedPath = nil // /docs/ is a spelling of /docs
	}
	if a.record.Guarded(now.UnixMilli()) {
		if !mayAsk || !r.passGate(v, a) {
			return mayAsk
		}
		a.Admitted = true
		held = false
	}
	r.decide(v, a, now.UnixMilli())
	// An uploaded module must not bring back a blocked link by sending it elsewhere.
	if !r.checkDestination(a, a.Location, mayAsk) || r.config.Module.Uploaded() && !r.checkDestination(a, a.destinationBeforeUpload(), mayAsk) {
		return false
	}
	if a.Admitted {
		a.MaxAge = 0 // a cached redirect would skip the gate at the next visit
	}
	if held {
		r.hits.Add(1)
	}
	return true
}

// Chosen returns the destination that a redirect is counted for, or nil if the link has only one.
func (a *Answer) Chosen() []byte {
	if a.record.Flags&poplink.HasRules == 0 {
		return nil
	}
	return a.originalDestination()
}

// Card returns what preview bots get in place of a link's redirect. It is empty if the link has none, or has expired.
func (a *Answer) Card() []byte {
	if len(a.record.Card) == 0 || !a.request.Active() {
		return nil
	}
	return a.record.Card
}

// originalDestination is the link's destination, or that of the rule that matched, before the module changed it.
func (a *Answer) originalDestination() []byte {
	b := abi.ReadBehaviour(a.record.Behaviour)
	if chosen := b.Chosen(&a.Decision); len(chosen) > 0 {
		return chosen
	}
	return a.record.Destination
}

func (r *Resolver) decide(v *Visit, a *Answer, now int64) {
	a.Link = a.record.ID
	a.Owner = a.record.Owner
	q := &a.request
	*q = abi.Request{
		Now:         now,
		Random:      rand.Uint64(), //nolint:gosec // chance, not secrecy
		ExpiresAt:   a.record.ExpiresAt,
		Status:      a.record.Status,
		State:       a.record.StateAt(now),
		Method:      v.Method,
		Destination: a.record.Destination,
		Behaviour:   a.record.Behaviour,
		Code:        poplink.CodeOf(a.Key),
		Query:       appendEscaped(q.Query[:0], v.Query),
		Path:        q.Path[:0], Country: q.Country[:0], Language: q.Language[:0],
	}
	a.State = q.State
	if len(a.forwardedPath) > 0 {
		q.Path = append(appendEscaped(q.Path, a.forwardedPath), v.PreviewMark...)
	}
	uploaded := r.config.Module.Uploaded()
	if a.record.Flags&poplink.HasRules != 0 || uploaded {
		p := v.Visitor.Profile()
		q.Traits = p.Traits
		q.Country = append(q.Country, p.Country...)
		q.Language = append(q.Language, p.Language...)
	}
	if err := r.callModule(a, uploaded); err != nil {
		r.moduleErrors.Inc()
		r.logLimit.Do(func() { r.config.Log.Error("the module failed", "error", err) })
		a.refuse(http.StatusServiceUnavailable)
	}
}

// reset forgets the last visit's answer.
func (a *Answer) reset(status uint16) {
	a.refuse(status)
	a.Asked = false
	a.Gate = NoGate
	a.Admitted = false
	a.State = abi.Live
}

func (a *Answer) refuse(status uint16) {
	a.Decision = abi.Decision{Status: status, Location: a.Location[:0]}
}

// Counts returns the visits so far that were answered alone, and those that were
// not. A 404 is neither, as no hot set could have held it.
func (r *Resolver) Counts() (hits, misses uint64) { return r.hits.Load(), r.misses.Load() }

// Prefetch has the processor fetch what the lookups of these keys are about to read.
func (r *Resolver) Prefetch(keys [][]byte) { r.config.Replica.Prefetch(keys) }

package feed

import (
	"context"
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

// Resolver finds the link that a visitor's path means.
type Resolver interface {
	Resolve(ctx context.Context, path string) (*link.Link, error)
}

// Misses answers PoPs' questions about links that they do not hold.
type Misses struct {
	resolver Resolver
	domains  func() uint64
	unknown  func(key string)
	answered map[wire.Verdict]prometheus.Counter
}

// NewMisses returns the responder. domains gives their digest, and unknown is told of each key that leads to no link.
func NewMisses(resolver Resolver, domains func() uint64, unknown func(key string), registry prometheus.Registerer) *Misses {
	answered := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "edgehop_misses_total", Help: "Misses answered for PoPs, by verdict.",
	}, []string{"verdict"})
	return &Misses{resolver: resolver, domains: domains, unknown: unknown, answered: map[wire.Verdict]prometheus.Counter{
		wire.Found:       answered.WithLabelValues("found"),
		wire.NotFound:    answered.WithLabelValues("not_found"),
		wire.Respelled:   answered.WithLabelValues("respelled"),
		wire.Unavailable: answered.WithLabelValues("unavailable"),
	}}
}

// Answer replies even when it fails, so that the visitor's 503 comes at once.
func (m *Misses) Answer(ctx context.Context, _ string, miss *wire.Miss) ([]byte, error) {
	reply, err := m.judge(ctx, miss.Key)
	reply.Domains = m.domains()
	m.answered[reply.Verdict].Inc()
	return wire.Encode(&reply), err
}

func (m *Misses) judge(ctx context.Context, key string) (wire.MissReply, error) {
	if len(key) > poplink.MaxKey {
		return wire.MissReply{Verdict: wire.NotFound}, nil
	}
	switch l, err := m.resolver.Resolve(ctx, key); {
	case errors.Is(err, store.ErrNotFound):
		m.unknown(key)
		return wire.MissReply{Verdict: wire.NotFound}, nil
	case err != nil:
		return wire.MissReply{Verdict: wire.Unavailable}, fmt.Errorf("look up a link: %w", err)
	case l.Key() != key:
		return wire.MissReply{Verdict: wire.Respelled, Key: l.Key()}, nil
	default:
		return wire.MissReply{Verdict: wire.Found, Link: l.Record()}, nil
	}
}

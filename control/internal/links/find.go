package links

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/text/unicode/norm"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

// finder reads links, in a transaction or out of one.
type finder interface {
	Link(id uint64) (*link.Link, error)
	LinkByName(key string) (*link.Link, error)
}

// committed is the finder outside a transaction.
type committed struct {
	ctx context.Context
	s   *Service
}

func (c committed) Link(id uint64) (*link.Link, error) {
	c.s.reads.Inc()
	return c.s.config.Store.Link(c.ctx, id)
}

func (c committed) LinkByName(key string) (*link.Link, error) {
	c.s.reads.Inc()
	return c.s.config.Store.LinkByName(c.ctx, key)
}

// find returns the link with exactly this key, or store.ErrNotFound.
func (s *Service) find(in finder, key string) (*link.Link, error) {
	domain, code := poplink.SplitKey(key)
	l, err := s.findOn(in, domain, code)
	if twin, ok := s.config.Domains.Twin(domain); ok && errors.Is(err, store.ErrNotFound) {
		return s.findOn(in, twin, code)
	}
	return l, err
}

// findOn reads only where the code could be.
func (s *Service) findOn(in finder, domain, code string) (*link.Link, error) {
	if id, ok := s.config.Codec.Decode(code); ok && (s.config.Shared || id < s.config.Allocator.HighWater()) {
		// The row may belong to an alias, which took an ID but not its code.
		if l, err := in.Link(id); err == nil && l.Code == code && l.Domain == domain {
			return l, nil
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	key := poplink.Key(domain, code)
	if !s.names.mayHold(alias.Fold(key)) {
		return nil, store.ErrNotFound
	}
	return in.LinkByName(key)
}

// Ref names a link, as someone typed it. An empty Domain is the default one.
type Ref struct {
	Domain, Code string
	Match        Match
	// If guards a change to the link.
	If Precondition
}

// RefOf names a link.
func RefOf(l *link.Link) Ref { return Ref{Domain: l.Domain, Code: l.Code} }

// Get returns the link that a Ref names, dead or alive. One that the actor may not see does not exist.
func (s *Service) Get(ctx context.Context, actor access.Actor, ref Ref) (*link.Link, error) {
	domain, refusal := s.config.Domains.FindVisited(ref.Domain)
	if refusal != nil {
		return nil, problem.New(problem.NotFound, "%s", refusal.Detail)
	}
	if ref.Match == Spelling || ref.Match == Loose {
		return s.locate(ctx, lookup{text: ref.Code, match: ref.Match, home: domain, homeIsNamed: ref.Domain != "", sees: actor.Sees})
	}
	return s.exactly(ctx, domain, ref.Code, actor.Sees)
}

func (s *Service) exactly(ctx context.Context, domain, typed string, sees func(link.Owner) bool) (*link.Link, error) {
	code := norm.NFC.String(typed)
	l, err := s.find(committed{ctx, s}, poplink.Key(domain, code))
	if errors.Is(err, store.ErrNotFound) || err == nil && (l.Code != code || !sees(l.Owner)) {
		return nil, errNoCode(code)
	}
	if err != nil {
		return nil, fmt.Errorf("find link %q: %w", code, err)
	}
	return l, nil
}

func errNoCode(code string) error {
	return problem.New(problem.NotFound, "no link has the code %.255q", code)
}

package links

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

// Resolve returns the link that a visitor's path means, or store.ErrNotFound.
// The path is in the form of a key, and its domain may be any host.
func (s *Service) Resolve(ctx context.Context, path string) (*link.Link, error) {
	host, code := poplink.SplitKey(path)
	if domain := s.config.Domains.Meaning(host); domain != host {
		if len(code) > 0 && code[0] == '/' { // which would pass for another domain's key
			return nil, store.ErrNotFound
		}
		path = poplink.Key(domain, code)
	}
	in := committed{ctx, s}
	l, err := s.find(in, norm.NFC.String(path))
	if errors.Is(err, store.ErrNotFound) {
		l, err = s.owner(in, path)
	}
	if !errors.Is(err, store.ErrNotFound) {
		return l, err
	}
	fitting, err := s.forgiven(in, path)
	if err != nil {
		return nil, err
	}
	if len(fitting) != 1 {
		return nil, store.ErrNotFound
	}
	return fitting[0], nil
}

// forgiven returns the links that a path is a forgivable spelling of. It tries the path without
// stray punctuation, then an alias in another letter case, and last the same above it, if
// that alias forwards its path. More than one link means that the path is ambiguous.
func (s *Service) forgiven(in committed, path string) ([]*link.Link, error) {
	spellings := alias.Spellings(path)
	for _, spelling := range spellings[1:] {
		l, err := s.find(in, spelling)
		if err == nil {
			return []*link.Link{l}, nil
		}
		if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	for _, spelling := range spellings {
		fitting, err := s.inAnyCase(in, spelling)
		if err != nil || len(fitting) > 0 {
			return fitting, err
		}
	}
	for above := range keysAbove(spellings[0]) {
		fitting, err := s.inAnyCase(in, above)
		if err != nil || slices.ContainsFunc(fitting, func(l *link.Link) bool { return l.OwnsPath() }) {
			return fitting, err
		}
	}
	return nil, nil
}

// inAnyCase returns up to two aliases that differ from a key in letter case at most.
func (s *Service) inAnyCase(in committed, key string) ([]*link.Link, error) {
	domain, code := poplink.SplitKey(key)
	fitting, err := s.byFold(in, key)
	if twin, ok := s.config.Domains.Twin(domain); ok && err == nil && len(fitting) == 0 {
		return s.byFold(in, poplink.Key(twin, code))
	}
	return fitting, err
}

func (s *Service) byFold(in committed, key string) ([]*link.Link, error) {
	folded := alias.Fold(key)
	if !s.names.mayHold(folded) {
		return nil, nil
	}
	s.reads.Inc()
	keys, err := s.config.Store.AliasesByFold(in.ctx, folded)
	if err != nil {
		return nil, err
	}
	fitting := make([]*link.Link, len(keys))
	for i, key := range keys {
		fitting[i], err = in.LinkByName(key)
		if err != nil {
			return nil, err
		}
	}
	return fitting, nil
}

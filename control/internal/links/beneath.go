package links

import (
	"errors"
	"iter"
	"strings"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

// owner returns the link that forwards a path or is a template for it, or store.ErrNotFound. A dead one
// owns what is beneath it still, as its addresses are never reused either.
func (s *Service) owner(in finder, key string) (*link.Link, error) {
	for above := range keysAbove(key) {
		l, err := s.find(in, above)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil || l.OwnsPath() {
			return l, err
		}
	}
	return nil, store.ErrNotFound
}

// keysAbove yields the keys that a key could lie beneath, shortest first.
func keysAbove(key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		domain, path := poplink.SplitKey(key)
		for i := range min(len(path), poplink.MaxCode+1) {
			if path[i] == '/' && !yield(poplink.Key(domain, path[:i])) {
				return
			}
		}
	}
}

// clash refuses a new link whose code is reserved or whose external ID is taken, or that would own another, or be owned.
// A code that was drawn is drawn again.
func (s *Service) clash(tx store.Tx, d *draft) (*problem.Error, error) {
	drawn := d.request.Random || d.link.Kind == link.Generated
	if s.config.Reserved != nil && !drawn {
		if refusal := s.config.Reserved(d.link.Key()); refusal != nil {
			return refusal, nil
		}
	}
	if refusal, err := clashExternalID(tx, nil, &d.link); refusal != nil || err != nil {
		return refusal, err
	}
	refusal, err := s.clashAbove(tx, &d.link)
	if d.link.OwnsPath() && refusal == nil && err == nil {
		refusal, err = clashBeneath(tx, &d.link)
		if refusal != nil && drawn {
			return nil, errCollision
		}
	}
	return refusal, err
}

// clashAbove refuses an alias that lies beneath a link which forwards its path.
func (s *Service) clashAbove(tx store.Tx, l *link.Link) (*problem.Error, error) {
	above, err := s.owner(tx, l.Key())
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return problem.New(problem.AliasTaken, "the alias %q lies beneath %q, which forwards its path or is a template, and so owns all that is beneath it", l.Code, above.Code), nil
}

// clashBeneath refuses to let a link forward its path if another lies beneath it.
func clashBeneath(tx store.Tx, l *link.Link) (*problem.Error, error) {
	if strings.HasSuffix(l.Code, "/") {
		return problem.New(problem.InvalidAlias, "a link that forwards its path or is a template cannot end in a slash"), nil
	}
	beneath, err := tx.NameWithPrefix(l.Key() + "/")
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	other, err := tx.LinkByName(beneath)
	if err != nil {
		return nil, err
	}
	if other.Owner != l.Owner {
		return problem.New(problem.AliasTaken, "%q cannot forward its path or be a template, as another owner's alias lies beneath it", l.Code), nil
	}
	return problem.New(problem.AliasTaken, "%q cannot forward its path or be a template, as the alias %q lies beneath it", l.Code, other.Code), nil
}

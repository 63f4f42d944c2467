package links

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

// maxProbes bounds the reads of one search. An alias takes two or three for each letter that it shares with another.
const maxProbes = 1000

var errTooManyProbes = errors.New("too many aliases begin alike")

// captureBeneath refuses to let "team" forward its path if another owner has "Team/plan", whose visitors may type "team/plan".
func (s *Service) captureBeneath(ctx context.Context, l *link.Link) (*problem.Error, error) {
	search := prefixSearch{in: committed{ctx, s}, names: s.config.Store}
	other, err := search.othersBeneath(l)
	switch {
	case errors.Is(err, errTooManyProbes):
		return problem.New(problem.AliasTaken, "%q cannot forward its path, as many aliases begin like it in another letter case", l.Code), nil
	case err != nil:
		return nil, fmt.Errorf("look beneath other spellings of %q: %w", l.Code, err)
	case other != nil:
		// The other is not named, as its code cannot be worked out from this one.
		return problem.New(problem.AliasTaken, "%q cannot forward its path: it would take visitors who misspell another owner's link", l.Code), nil
	default:
		return nil, nil
	}
}

// prefixSearch finds names by how they begin, in any letter case. It follows the names in their
// exact order, a letter at a time, as not every store keeps the folded ones in order.
type prefixSearch struct {
	in     committed
	names  store.Links
	probes int
}

// othersBeneath returns another owner's link that lies beneath a spelling of l's alias, or nil.
func (p *prefixSearch) othersBeneath(l *link.Link) (*link.Link, error) {
	spellings, err := p.spellingsInUse(l)
	if err != nil {
		return nil, err
	}
	for _, spelling := range spellings {
		if spelling == l.Key() {
			continue // which is for clashBeneath
		}
		other, err := p.othersFrom(spelling+"/", l.Owner)
		if other != nil || err != nil {
			return other, err
		}
	}
	return nil, nil
}

// spellingsInUse returns l's key in each letter case with which a longer name may begin.
func (p *prefixSearch) spellingsInUse(l *link.Link) ([]string, error) {
	prefixes := []string{poplink.Key(l.Domain, "")}
	for _, letter := range l.Code {
		var longer []string
		for _, prefix := range prefixes {
			for _, cased := range casesOf(letter) {
				candidate := prefix + string(cased)
				next, err := p.next(candidate, candidate)
				if err != nil {
					return nil, err
				}
				if next != "" {
					longer = append(longer, candidate)
				}
			}
		}
		prefixes = longer
	}
	return prefixes, nil
}

// othersFrom returns the first link that has a prefix, or is named by it, and is not the owner's.
func (p *prefixSearch) othersFrom(prefix string, owner store.Account) (*link.Link, error) {
	for key := prefix; key != ""; {
		l, err := p.in.LinkByName(key)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if err == nil && l.Owner != owner {
			return l, nil
		}
		key, err = p.next(key, prefix)
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// next returns the name that follows another, or "" if that lacks the prefix.
func (p *prefixSearch) next(after, prefix string) (string, error) {
	p.probes++
	if p.probes > maxProbes {
		return "", errTooManyProbes
	}
	keys, err := p.names.Names(p.in.ctx, after, 1)
	if err != nil || len(keys) == 0 || !strings.HasPrefix(keys[0], prefix) {
		return "", err
	}
	return keys[0], nil
}

func casesOf(letter rune) []rune {
	cases := []rune{letter}
	for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return cases
}

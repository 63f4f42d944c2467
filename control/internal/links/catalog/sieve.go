package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/links/wallclock"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// maxSifted is how many links one page may read in search of those that pass a sieve.
const maxSifted = 100_000

// States lists those that a link can be shown in.
func States() []link.State {
	return []link.State{link.Live, Scheduled, link.Expired, link.UsedUp, Blocked, link.Deleted, link.TakenDown}
}

// sieve is the filters that no index serves. It is for one page.
type sieve struct {
	externalID, set string
	states          []link.State
	// from is the first moment of creation that passes, and until the first that does not.
	from, until time.Time
	// terms, if not nil, are filters that the walk does not apply itself.
	terms *search.Terms

	// gaveUpAt, if not nil, is the last link that was read before maxSifted ended the page.
	gaveUpAt *uint64
}

func newSieve(q Query) (s *sieve, err error) {
	s = &sieve{externalID: strings.TrimSpace(q.ExternalID), set: strings.TrimSpace(q.Set), states: q.States}
	for _, state := range q.States {
		if !slices.Contains(States(), state) {
			return nil, problem.New(problem.InvalidRequest, "the state is %.40q, and must be one of %q", state, States())
		}
	}
	zone := cmp.Or(q.Zone, time.UTC)
	s.from, err = parseMoment("createdFrom", q.CreatedFrom, zone, 0)
	if err != nil {
		return nil, err
	}
	s.until, err = parseMoment("createdTo", q.CreatedTo, zone, 1)
	if err == nil && !s.until.IsZero() && s.until.Before(s.from) {
		err = problem.New(problem.InvalidRequest, "the dates of creation end before they begin")
	}
	return s, err
}

// parseMoment takes a date for the start of that day, or of one so many days later.
func parseMoment(name, text string, zone *time.Location, daysLater int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return wallclock.In(day.AddDate(0, 0, daysLater), zone), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, problem.New(problem.InvalidRequest, "%s: %.40q is not a date (2030-01-31) or a time (2030-01-31T12:00:00Z)", name, text)
	}
	return at, nil
}

func (s *sieve) isOpen() bool {
	return s.externalID == "" && s.set == "" && len(s.states) == 0 && s.from.IsZero() && s.until.IsZero()
}

func (c *Catalog) passes(s *sieve, l *link.Link) (bool, error) {
	switch {
	case s.externalID != "" && l.ExternalID != s.externalID, s.set != "" && l.Set.Name != s.set:
		return false, nil
	case l.CreatedAt.Before(s.from), !s.until.IsZero() && !l.CreatedAt.Before(s.until):
		return false, nil
	case s.terms != nil && !s.terms.Match(l):
		return false, nil
	case len(s.states) == 0:
		return true, nil
	}
	state := shownState(l, c.config.Now())
	if !slices.Contains(s.states, link.Live) && !slices.Contains(s.states, Blocked) {
		return slices.Contains(s.states, state), nil
	}
	state, err := c.unlessBlocked(l, state)
	return slices.Contains(s.states, state), err
}

// sift yields up to limit links that pass.
func (c *Catalog) sift(s *sieve, all iter.Seq2[*link.Link, error], limit int) iter.Seq2[*link.Link, error] {
	return func(yield func(*link.Link, error) bool) {
		read := 0
		for l, err := range all {
			var passed bool
			if err == nil {
				passed, err = c.passes(s, l)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if passed {
				limit--
			}
			if passed && !yield(l, nil) || limit == 0 {
				return
			}
			read++
			if read == maxSifted {
				s.gaveUpAt = new(l.ID)
				return
			}
		}
	}
}

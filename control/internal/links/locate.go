package links

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/pasted"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

// Match says how closely a Ref's Code must name its link. The zero Match is Exact.
type Match string

// The kinds of match.
const (
	// Exact takes the code as it is stored.
	Exact Match = "exact"
	// Spelling takes the code or the short URL, however it was pasted, and as a PoP would forgive it.
	Spelling Match = "spelling"
	// Loose is Spelling, and also takes a path beneath a link that forwards it, and, if no domain is named, a code that only another has.
	Loose Match = "loose"
)

// maxSearchedDomains bounds the reads for a bare code. With more domains than this, none but its own is tried.
const maxSearchedDomains = 100

// lookup is what someone pasted, and where they did.
type lookup struct {
	text  string
	match Match
	// home is the name of the domain that a bare code is tried on first.
	home string
	// homeIsNamed says that the person chose home, so that a link on another domain is only suggested.
	homeIsNamed bool
	// homeHost, if not empty, is a host that stands for home though it may not be registered.
	homeHost string
	sees     func(link.Owner) bool
}

// Reported returns the link that a visitor's report is about, or store.ErrNotFound.
func (s *Service) Reported(ctx context.Context, report *wire.AbuseReport) (*link.Link, error) {
	if report.Pasted == "" {
		return s.Resolve(ctx, report.Key)
	}
	// A PoP answers a host that it does not know with the default domain's links.
	home, unknown := s.config.Domains.FindVisited(report.Host)
	if unknown != nil {
		home = s.config.Domains.Default()
	}
	visited, _ := s.config.Domains.Parse(report.Host) // one that cannot be read stands for nothing
	l, err := s.locate(ctx, lookup{text: report.Pasted, match: Loose, home: home, homeHost: visited.Host, sees: func(link.Owner) bool { return true }})
	if problem.KindOf(err) == problem.NotFound {
		return nil, store.ErrNotFound
	}
	return l, err
}

// locate turns whatever a person pasted into a link. Its refusals are all of the kind NotFound, and say why.
func (s *Service) locate(ctx context.Context, q lookup) (*link.Link, error) {
	q.text = strings.TrimSpace(q.text)
	if poplink.Plausible([]byte(q.text)) {
		l, err := s.exactly(ctx, q.home, q.text, q.sees)
		if problem.KindOf(err) != problem.NotFound {
			return l, err
		}
	}
	var firstRefusal error
	for _, reading := range pasted.Read(q.text) {
		l, err := s.locateReading(ctx, q, reading)
		if problem.KindOf(err) != problem.NotFound {
			return l, err
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	return nil, cmp.Or(firstRefusal, errNoCode(q.text))
}

func (s *Service) locateReading(ctx context.Context, q lookup, reading pasted.Reading) (*link.Link, error) {
	domain, err := s.domainOf(q, reading.Host)
	if err != nil {
		return nil, err
	}
	l, err := s.visit(ctx, q, domain, reading.Path)
	switch {
	case errors.Is(err, store.ErrNotFound) && reading.Host != "":
		return nil, problem.New(problem.NotFound, "no link has the address %.300q", q.text)
	case errors.Is(err, store.ErrNotFound):
		return s.locateElsewhere(ctx, q, reading.Path)
	case err != nil:
		return nil, err
	case q.match != Loose && liesBeneath(reading.Path, l):
		return nil, s.suggest(reading.Path, []*link.Link{l})
	default:
		return l, nil
	}
}

func (s *Service) domainOf(q lookup, host string) (string, error) {
	if host == "" {
		return q.home, nil
	}
	domain, unknown := s.config.Domains.FindVisited(host)
	if unknown == nil {
		return domain, nil
	}
	address, invalid := s.config.Domains.Parse(host)
	if invalid == nil && address.Host == q.homeHost {
		return q.home, nil
	}
	return "", problem.New(problem.NotFound, "%.255q is not one of the short domains", host)
}

// visit returns the link that a path leads to, or store.ErrNotFound.
func (s *Service) visit(ctx context.Context, q lookup, domain, path string) (*link.Link, error) {
	if !poplink.Plausible([]byte(path)) {
		return nil, store.ErrNotFound
	}
	l, err := s.Resolve(ctx, poplink.Key(domain, path))
	if err == nil && !q.sees(l.Owner) {
		return nil, store.ErrNotFound
	}
	return l, err
}

// locateElsewhere tries a bare code on the other domains.
func (s *Service) locateElsewhere(ctx context.Context, q lookup, path string) (*link.Link, error) {
	all := s.config.Domains.List()
	if len(all) > maxSearchedDomains {
		return nil, errNoCode(path)
	}
	var found []*link.Link
	for _, d := range all {
		if d.Name == q.home {
			continue
		}
		l, err := s.visit(ctx, q, d.Name, path)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// Twin domains answer the same link.
		if !slices.ContainsFunc(found, func(other *link.Link) bool { return other.ID == l.ID }) {
			found = append(found, l)
		}
	}
	switch {
	case len(found) == 0:
		return nil, errNoCode(path)
	case len(found) == 1 && q.match == Loose && !q.homeIsNamed:
		return found[0], nil
	default:
		return nil, s.suggest(path, found)
	}
}

func liesBeneath(path string, l *link.Link) bool {
	return l.OwnsPath() && strings.Count(strings.TrimRight(path, "/"), "/") > strings.Count(l.Code, "/")
}

func (s *Service) suggest(path string, candidates []*link.Link) error {
	const mostNamed = 5
	var addresses []string
	for _, l := range candidates[:min(len(candidates), mostNamed)] {
		addresses = append(addresses, s.ShortURL(l))
	}
	return problem.New(problem.NotFound, "no link has the code %.255q on that domain: did you mean %s", path, strings.Join(addresses, " or "))
}

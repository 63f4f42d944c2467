package reports

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/scan"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// maxLinks is the most links that are looked up to read their clicks in the archive.
const maxLinks = 250_000

var errManyLinks = problem.New(problem.TooBroad,
	"that covers over 250,000 links, which is too many to read their clicks one by one: narrow it with tag, domain or q")

// choice is what some filters select, among what an actor sees.
type choice struct {
	actor access.Actor
	// owners is empty for everyone. ownerNames is empty unless a filter named them.
	owners     store.Owners
	ownerNames []string
	// domains has names, and typedDomains the same as they were typed.
	domains, typedDomains []string
	tags                  []string
	text                  string
	clicks                map[scan.Dimension][]string

	// link is set in a report on one link.
	link *link.Link
	// ids is nil until the links have been looked up.
	ids []uint64
}

func (s *Service) choose(actor access.Actor, f Filters) (*choice, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	clicks, err := f.ofClicks()
	if err != nil {
		return nil, err
	}
	c := &choice{actor: actor, tags: tidy(f[Tag]), text: strings.Join(tidy(f[Search]), " "), clicks: clicks}
	for _, name := range tidy(f[Owner]) {
		owner, err := s.config.Accounts.FindOwner(actor, name)
		if err != nil {
			return nil, problem.New(problem.InvalidRequest, "owner: %v", err)
		}
		if !slices.Contains(c.owners, owner.ID) {
			c.owners = append(c.owners, owner.ID)
			c.ownerNames = append(c.ownerNames, name)
		}
	}
	if len(c.owners) == 0 {
		c.owners = actor.Owners()
	}
	for _, typed := range tidy(f[Domain]) {
		name, refusal := s.config.Domains.Find(typed)
		if refusal != nil {
			return nil, refusal
		}
		if !slices.Contains(c.domains, name) {
			c.domains = append(c.domains, name)
			c.typedDomains = append(c.typedDomains, typed)
		}
	}
	return c, nil
}

// chooseLink judges one link by the filters. An owner is told by name, so that no answer says who else exists.
func (s *Service) chooseLink(l *link.Link, f Filters) (*choice, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	owners := tidy(f[Owner])
	ownerName := s.config.Accounts.Profile(l.Owner).Name
	owned := len(owners) == 0 || slices.ContainsFunc(owners, func(name string) bool { return strings.EqualFold(name, ownerName) })

	others := maps.Clone(f)
	delete(others, Owner)
	c, err := s.choose(access.Job("reports"), others)
	if err != nil {
		return nil, err
	}
	terms, err := search.NewTerms(c.text, store.Page{OtherTags: c.tags, IncludeDeleted: true})
	if err != nil {
		return nil, err
	}
	c.link = l
	c.ids = []uint64{}
	if owned && terms.Match(l) && (len(c.domains) == 0 || slices.Contains(c.domains, l.Domain)) {
		c.ids = append(c.ids, l.ID)
	}
	return c, nil
}

// byOwnersAlone reports whether c is all the links of its owners.
func (c *choice) byOwnersAlone() bool {
	return c.link == nil && len(c.tags) == 0 && c.text == "" && len(c.domains) == 0
}

// needsIDs reports whether the archive must be told the links. It knows their domains, which never change.
func (c *choice) needsIDs() bool {
	return c.link != nil || len(c.owners) > 0 || len(c.tags) > 0 || c.text != ""
}

// lookUp fills in c.ids, unless there are over limit links. That is errManyLinks.
func (s *Service) lookUp(ctx context.Context, c *choice, limit int) error {
	if c.ids != nil {
		return nil
	}
	ids := []uint64{}
	for _, owner := range orAny(c.ownerNames) {
		for _, domain := range orAny(c.typedDomains) {
			q := catalog.Query{Text: c.text, Tags: c.tags, Owner: owner, Domain: domain, IncludeDeleted: true}
			for l, err := range s.config.Catalog.Matches(ctx, c.actor, q) {
				if err != nil {
					return err
				}
				if len(ids) == limit {
					return errManyLinks
				}
				ids = append(ids, l.ID)
			}
		}
	}
	slices.Sort(ids)
	c.ids = slices.Compact(ids)
	return nil
}

// orAny has the empty value, which the catalog takes for any, in place of none.
func orAny(values []string) []string {
	if len(values) == 0 {
		return []string{""}
	}
	return values
}

// selection returns c as the archive takes it, with no bound in time.
func (s *Service) selection(ctx context.Context, c *choice, linkLimit int) (scan.Selection, error) {
	if c.needsIDs() {
		err := s.lookUp(ctx, c, linkLimit)
		return scan.Selection{Links: c.ids, Filters: c.clicks}, err
	}
	filters := maps.Clone(c.clicks)
	if len(c.domains) > 0 {
		filters[scan.Domain] = c.domains
	}
	return scan.Selection{Filters: filters}, nil
}

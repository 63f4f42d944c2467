package catalog

import (
	"cmp"
	"context"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/pasted"
)

// search takes the text for words, or for a short link. An address on a short domain is a link before it is
// anything else. Other text, such as "/sale+", is one only if no link has it as words.
func (c *Catalog) search(ctx context.Context, actor access.Actor, q Query, page store.Page) (found []link.Link, next string, err error) {
	q.Text = strings.TrimSpace(q.Text)
	readings := pasted.Read(q.Text)
	if len(readings) == 0 {
		return c.byWords(ctx, q, page)
	}
	address := readings[0]
	domain, unknown := c.config.Domains.Find(address.Host)
	if address.Host != "" && unknown == nil {
		found, err = c.byAddress(ctx, actor, q, page)
		if err != nil || len(found) > 0 {
			return found, "", err
		}
		q.Text = address.Path // which may be part of a code
		page.Domain = cmp.Or(page.Domain, &domain)
		return c.byWords(ctx, q, page)
	}
	found, next, err = c.byWords(ctx, q, page)
	if err != nil || len(found) > 0 || next != "" || q.Cursor != "" {
		return found, next, err
	}
	found, err = c.byAddress(ctx, actor, q, page)
	return found, "", err
}

// byAddress lists the link that the text names, if there is one and it passes the page's filters.
func (c *Catalog) byAddress(ctx context.Context, actor access.Actor, q Query, page store.Page) ([]link.Link, error) {
	l, err := c.config.Links.Get(ctx, actor, links.Ref{Domain: q.Domain, Code: q.Text, Match: links.Loose})
	if problem.KindOf(err) == problem.NotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	filters, err := search.NewTerms("", page)
	if err != nil || !filters.Match(l) {
		return nil, err
	}
	if passed, err := c.passes(q.sieve, l); !passed || err != nil {
		return nil, err
	}
	return []link.Link{*l}, nil
}

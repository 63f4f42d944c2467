package transfer

import (
	"cmp"
	"context"
	"io"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
)

// Export writes the links that a list with the same query would show, by default oldest first. Only
// an admin gets passwords' hashes. After an error, what has been written is short
// and need not look it, so a caller that has begun a reply must abort that.
func (s *Service) Export(ctx context.Context, actor access.Actor, q catalog.Query, format formats.Format, out io.Writer) error {
	w, err := formats.NewWriter(out, format)
	if err != nil {
		return err
	}
	q.Order = cmp.Or(q.Order, catalog.Oldest)
	described := map[string]bool{}
	for found, err := range s.config.Catalog.Pages(ctx, actor, q) {
		if err != nil {
			return err
		}
		totals, err := s.config.Stats.Totals(ctx, found...)
		if err != nil {
			return err
		}
		for i := range found {
			l := &found[i]
			out := s.outgoing(l)
			out.Clicks = totals[l.ID].People + l.ImportedClicks
			if actor.IsAdmin() {
				out.PasswordHash = l.PasswordHash
			}
			if actor.IsAdmin() && !described[l.Domain] {
				out.DomainSettings = settingsOf(s.config.Domains.Get(l.Domain))
				described[l.Domain] = true
			}
			if err := w.Write(&out); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}

// outgoing is what anyone who sees a link may know of it.
func (s *Service) outgoing(l *link.Link) formats.Link {
	out := formats.Link{
		ShortURL: s.config.Links.ShortURL(l), State: string(l.State(s.config.Now())), Code: l.Code, Exact: l.Kind != link.Alias,
		Settings: l.Settings, Owner: s.config.Accounts.Profile(l.Owner).Name, Visits: l.Visits, HasPassword: l.HasPassword(),
		CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, DeletedAt: l.DeletedAt,
		TakedownAt: l.Takedown.At, TakedownReason: l.Takedown.Reason, TakedownLegal: l.Takedown.Legal,
	}
	if l.Set.Owner == l.Owner { // an import takes the name for that of the owner's own set
		out.Set = l.Set.Name
	}
	if l.Domain != "" {
		out.Domain = s.config.Domains.Get(l.Domain).Origin
	}
	return out
}

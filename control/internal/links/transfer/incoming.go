package transfer

import (
	"cmp"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/store"
)

func (s *Service) incoming(actor access.Actor, row *formats.Row) link.Link {
	l := &row.Link
	in := link.Link{
		Settings: l.Settings, Domain: l.Domain, Code: l.Code,
		CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, DeletedAt: l.DeletedAt,
		ImportedClicks: l.Clicks, Visits: l.Visits, Owner: s.ownerOf(actor, l),
		Takedown: link.Takedown{At: l.TakedownAt, Reason: l.TakedownReason, Legal: l.TakedownLegal},
	}
	in.PasswordHash = l.PasswordHash
	if l.Exact {
		in.Kind = link.Random
	}
	if l.Deleted && l.DeletedAt.IsZero() {
		in.DeletedAt = s.config.Now()
	}
	return in
}

// linkOf is incoming, with the owner that the import gives every link, if it has one.
func (j *job) linkOf(row *formats.Row) link.Link {
	in := j.incoming(j.actor, row)
	// Another owner may have a set of the same name, which would then prune a link that it never made.
	if in.Owner != 0 && cmp.Or(j.owner, in.Owner) == in.Owner {
		in.Set.Name = row.Link.Set
	}
	in.Owner = cmp.Or(j.owner, in.Owner)
	return in
}

// ownerOf is 0 unless the link names an account or a team here that the actor may act for.
func (s *Service) ownerOf(actor access.Actor, l *formats.Link) store.Account {
	if l.Owner == "" {
		return 0
	}
	owner, _ := s.config.Accounts.FindOwner(actor, l.Owner) // the one error is that there is none
	return owner.ID
}

// noteLosses tells of what a row had, and its link has not.
func (j *job) noteLosses(row *formats.Row, o links.Result) {
	l := &row.Link
	if !o.Reused && j.owner == 0 && l.Owner != "" && j.ownerOf(j.actor, l) == 0 {
		j.notes.Add(row.Line, "Links whose owner has no account here, or none that you may act for, belong to you")
	}
	if !o.Reused && l.Set != "" && o.Link.Set.Name == "" {
		j.notes.Add(row.Line, "Links that have another owner than in the file are in no set, until an apply adopts them")
	}
	if o.Reused && l.Deleted && o.Link.Redirects(j.config.Now()) {
		j.notes.Add(row.Line, "Links that the file has as deleted were here already, and still redirect")
	}
	if o.Reused && !l.Deleted && differs(&l.Settings, &o.Link.Settings) {
		j.notes.Add(row.Line, "Links that were here already keep their own expiry, start, limit, status and forwarding, which are not the file's")
	}
	if l.DomainSettings != (formats.DomainSettings{}) {
		j.domainRows[o.Link.Domain] = domainRow{row.Line, l.DomainSettings}
	}
}

// differs reports whether a visitor could tell a file's link from the one that stands for it here.
func differs(file, here *link.Settings) bool {
	return !link.Rounded(file.ExpiresAt).Equal(here.ExpiresAt) || !link.Rounded(file.StartsAt).Equal(here.StartsAt) || file.MaxVisits != here.MaxVisits ||
		cmp.Or(file.RedirectStatus, link.DefaultRedirectStatus) != here.RedirectStatus || file.ForwardQuery != here.ForwardQuery || file.ForwardPath != here.ForwardPath ||
		file.Template != here.Template
}

package links

import (
	"cmp"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	// maxImportedCost keeps an imported hash from taking more than a second or two to check.
	maxImportedCost   = 14
	maxImportedClicks = 1 << 53
)

func hasEnded(in *link.Link, now time.Time) bool {
	return !in.DeletedAt.IsZero() || !in.Takedown.At.IsZero() || !in.ExpiresAt.IsZero() && in.ExpiresAt.Before(now)
}

// checkHistory judges what Settings do not have.
func (im *Import) checkHistory(in *link.Link, now time.Time) error {
	for _, at := range []*time.Time{&in.CreatedAt, &in.UpdatedAt, &in.DeletedAt, &in.Takedown.At} {
		*at = link.Rounded(*at)
		if !at.IsZero() && (at.UnixMilli() <= 0 || at.Year() > 9999) {
			return problem.New(problem.InvalidRequest, "the date %s is not between 1970 and 9999", at.Format(time.DateOnly))
		}
	}
	switch {
	case !im.actor.IsAdmin() && (in.PasswordHash != "" || !in.Takedown.At.IsZero()):
		return problem.New(problem.Forbidden, "only an admin may import a password's hash or a takedown")
	case in.Owner != 0 && !im.actor.ActsFor(in.Owner):
		return problem.New(problem.Forbidden, "only an admin or an editor may import another account's link")
	case in.Owner != 0 && im.s.config.Profile(in.Owner).ID == 0:
		return problem.New(problem.InvalidRequest, "the link's owner is not an account here")
	case in.ImportedClicks > maxImportedClicks || in.Visits < 0 || in.Visits > link.MaxVisits:
		return problem.New(problem.InvalidRequest, "the count of clicks or visits is out of range")
	case in.Code == "" && hasEnded(in, now) && im.applying == nil:
		return problem.New(problem.InvalidRequest, "the link has ended and has no code, so there is nothing to keep")
	}
	if in.PasswordHash != "" {
		if cost, err := bcrypt.Cost([]byte(in.PasswordHash)); err != nil || cost > maxImportedCost || len(in.PasswordHash) > link.MaxPassword {
			return problem.New(problem.InvalidRequest, "the password's hash is not bcrypt with a cost of up to %d", maxImportedCost)
		}
	}
	if refusal := checkSetName(in.Set.Name); refusal != nil {
		return refusal
	}
	if refusal := problem.CheckLine("a reason", in.Takedown.Reason, maxReason); refusal != nil {
		return refusal
	}
	in.Takedown.Reason = plaintext.StripBidi(in.Takedown.Reason)
	return nil
}

// fill gives a draft the link that a row would make, but for its ID.
func (im *Import) fill(d *draft, in link.Link, now time.Time) error {
	if err := im.checkHistory(&in, now); err != nil {
		return err
	}
	home := im.home(in.Domain)
	if home.refusal != nil {
		return home.refusal
	}
	born := cmp.Or(in.CreatedAt, now)
	d.link = link.Link{
		Domain: home.name, Owner: cmp.Or(in.Owner, im.actor.ID),
		CreatedAt: born, UpdatedAt: cmp.Or(in.UpdatedAt, born), DeletedAt: in.DeletedAt, Takedown: in.Takedown,
		ImportedClicks: in.ImportedClicks, Visits: in.Visits, Settings: link.Defaults(),
	}
	d.link.PasswordHash = in.PasswordHash
	d.link.OwnerMayRestore = !in.DeletedAt.IsZero() && !overrules(im.actor, d.link.Owner)
	if in.Set.Name != "" {
		d.link.Set = link.Set{Owner: d.link.Owner, Name: in.Set.Name}
	}
	if in.Code != "" {
		var refusal *problem.Error
		if d.link.Code, refusal = alias.Check(in.Code); refusal != nil {
			return refusal
		}
		d.link.Kind = link.Random
		if in.Kind != link.Random {
			d.link.Kind = link.Alias
			d.folded = alias.Fold(d.link.Code)
		}
	}
	if in.Destination == "" && !hasEnded(&in, now) {
		return problem.New(problem.InvalidDestination, "the destination is missing")
	}
	// What was taken down is kept as evidence, though it may well be blocked.
	by := judge{home.destinations, im.s.config.Blocking, im.s.config.Require}
	if !in.DeletedAt.IsZero() || !in.Takedown.At.IsZero() {
		by.blocking = nil
		by.require = nil
	}
	return by.apply(link.Diff(link.Settings{}, in.Settings), &d.link.Settings, time.Time{})
}

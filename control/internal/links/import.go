package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

// ImportBatch is the most rows for one call of Add. They share a transaction, which other writes wait for.
const ImportBatch = 5000

// Import takes in one file's links. It is not safe for concurrent use.
type Import struct {
	s     *Service
	actor access.Actor
	// rehearsal is nil unless this is a dry run.
	rehearsal *rehearsal
	// applying is nil unless this makes the links that an Apply has found missing.
	applying *Apply

	homes map[string]*home // by the domain as the file spells it
	// wanted has the origin of each domain that a row names, and that is not registered.
	wanted     map[string]string
	registered []string
}

// home is where rows with one spelling of a domain go.
type home struct {
	name         string
	destinations *destination.Checker
	refusal      *problem.Error
}

// NewImport begins an import. A dry run gives the same results, and changes nothing.
func (s *Service) NewImport(actor access.Actor, dryRun bool) *Import {
	im := &Import{s: s, actor: actor, homes: map[string]*home{}, wanted: map[string]string{}}
	if dryRun {
		im.rehearsal = newRehearsal()
	}
	return im
}

// Domains returns the hosts that have been registered for the rows so far, or in a dry run would have been.
func (im *Import) Domains() []string { return im.registered }

// Add stores rows, and answers each in order. It never changes a link that exists.
// It keeps to the account's rate by waiting.
//
// A row is a link that has had a life elsewhere, and what is zero in it is as for a new link. Its Domain is a host,
// or a scheme and a host. Its Code is drawn if it is empty, and is otherwise an alias, unless its Kind is link.Random.
// It may have expired and, if it is dead, may have no destination. Only an admin may bring a password's hash
// or a takedown. Its Owner must be one that the actor acts for.
func (im *Import) Add(ctx context.Context, rows []link.Link) ([]Result, error) {
	if !im.actor.Writes() || !im.actor.Has(access.LinksCreate) {
		return nil, problem.New(problem.Forbidden, "this account may read links, but not import them")
	}
	if len(rows) > ImportBatch {
		return nil, fmt.Errorf("import %d rows at once: the limit is %d", len(rows), ImportBatch)
	}
	drafts := make([]draft, len(rows))
	now := im.s.now()
	for i := range rows {
		var err error
		drafts[i].refusal, err = splitRefusal(im.fill(&drafts[i], rows[i], now))
		if err == nil {
			err = cmp.Or(im.register(ctx, &drafts[i]), ctx.Err())
		}
		if err != nil {
			return nil, err
		}
	}
	return im.store(ctx, drafts)
}

func (im *Import) store(ctx context.Context, drafts []draft) ([]Result, error) {
	if im.rehearsal != nil {
		return im.commit(ctx, drafts)
	}
	if err := im.s.quota.wait(ctx, im.actor, len(drafts), im.s.now); err != nil {
		return nil, err
	}
	for {
		if err := im.s.drawCodes(ctx, drafts); err != nil {
			return nil, err
		}
		if results, err := im.commit(ctx, drafts); !errors.Is(err, errCollision) {
			return results, err
		}
	}
}

func (im *Import) home(typed string) *home {
	if h := im.homes[typed]; h != nil {
		return h
	}
	h := &home{destinations: im.s.config.Destinations}
	h.name, h.refusal = im.s.config.Domains.Find(typed)
	if address, bad := im.s.config.Domains.Parse(typed); h.refusal != nil && bad == nil && im.actor.IsAdmin() {
		if len(im.wanted) < domains.Max {
			im.wanted[address.Host] = cmp.Or(im.wanted[address.Host], address.Origin)
			h = &home{name: address.Host, destinations: im.s.config.Destinations.With(address.Origin)}
		} else {
			h.refusal = problem.New(problem.InvalidDomain, "the file has over %d domains, which is the limit", domains.Max)
		}
	}
	if len(im.homes) < 2*domains.Max {
		im.homes[typed] = h
	}
	return h
}

// register adds a domain only once a sound row needs it.
func (im *Import) register(ctx context.Context, d *draft) error {
	name := d.link.Domain
	if d.refusal != nil || im.wanted[name] == "" {
		return nil //nolint:nilerr // a refusal is the row's, and goes in the report
	}
	if im.rehearsal == nil {
		_, err := im.s.config.Domains.Add(ctx, im.actor, im.wanted[name], domains.Settings{})
		if err != nil && problem.KindOf(err) != problem.NameTaken {
			d.refusal, err = splitRefusal(err)
			return err
		}
	}
	im.wanted[name] = ""
	im.registered = append(im.registered, name)
	return nil
}

func (im *Import) commit(ctx context.Context, drafts []draft) ([]Result, error) {
	results := make([]Result, len(drafts))
	var created []*link.Link
	err := im.s.config.Store.Write(ctx, func(tx store.Tx) (err error) {
		created = created[:0]
		if im.s.config.Profile(im.actor.ID).Suspended {
			return problem.New(problem.Forbidden, "this account has been suspended")
		}
		if im.applying != nil {
			if err := im.applying.turn.check(tx); err != nil {
				return err
			}
		}
		if err := im.s.expect(tx, drafts); err != nil {
			return err
		}
		if err := checkOwners(tx, im.actor, drafts, im.actor.IsAdmin()); err != nil {
			return err
		}
		for i := range drafts {
			if results[i], err = im.place(tx, &drafts[i]); err != nil {
				return err
			}
			if o := results[i]; o.Link != nil && !o.Reused && im.rehearsal == nil {
				created = append(created, o.Link)
			}
		}
		return im.s.auditCreation(tx, im.actor, "link.import", created, im.s.now())
	})
	if err != nil {
		return nil, fmt.Errorf("store links: %w", err)
	}
	if im.rehearsal != nil {
		im.rehearsal.review(results)
	}
	im.s.announce(created)
	return results, nil
}

func (im *Import) place(tx store.Tx, d *draft) (Result, error) {
	l := &d.link
	if d.refusal == nil && im.rehearsal == nil {
		d.refusal = im.s.checkDomain(l.Domain)
	}
	if d.refusal != nil {
		return Result{Refusal: d.refusal}, nil //nolint:nilerr // a refusal is a result
	}
	switch holder, err := im.holder(tx, d); {
	case errors.Is(err, store.ErrNotFound):
	case err != nil:
		return Result{}, err
	case im.actor.Sees(holder.Owner) && isClosed(holder) && !isClosed(l):
		return Result{Refusal: errClosed(holder)}, nil
	case im.actor.Sees(holder.Owner) && same(holder, l):
		return Result{Reused: true, Link: holder}, nil
	default:
		return Result{Refusal: errDifferent(l)}, nil
	}
	// Asked only of a new link, as one that is there already stays its owner's to apply.
	if refusal := im.s.checkDomainTeams(im.actor, l.Domain); refusal != nil {
		return Result{Refusal: refusal}, nil //nolint:nilerr // a refusal is a result
	}
	if refusal, err := im.s.clash(tx, d); refusal != nil || err != nil {
		return Result{Refusal: refusal}, err
	}
	if im.rehearsal != nil {
		return Result{Link: l}, nil
	}
	err := tx.Insert(l, d.folded)
	if errors.Is(err, store.ErrTaken) && d.unheard { // another call has stored it since
		d.unheard = false
		return im.place(tx, d)
	} else if errors.Is(err, store.ErrTaken) {
		err = errCollision
	}
	return Result{Link: l}, err
}

// Existing returns the link that is here for a row which was refused, or nil. The row may have a password, and not its hash.
func (im *Import) Existing(ctx context.Context, row link.Link, hasPassword bool) (*link.Link, error) {
	home := im.home(row.Domain)
	if home.refusal != nil || row.Code == "" {
		return nil, nil //nolint:nilerr // the row stays refused
	}
	holder, err := im.s.find(committed{ctx, im.s}, poplink.Key(home.name, row.Code))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look for %q: %w", row.Code, err)
	}
	wanted := conductOf(&row)
	wanted.password = hasPassword
	if !im.actor.Sees(holder.Owner) || conductOf(holder) != wanted || isClosed(holder) != isClosed(&row) {
		return nil, nil
	}
	return holder, nil
}

// lacking is a transaction that need not be asked about one name.
type lacking struct {
	store.Tx
	key string
}

func (l lacking) LinkByName(key string) (*link.Link, error) {
	if key == l.key {
		return nil, store.ErrNotFound
	}
	return l.Tx.LinkByName(key)
}

// holder finds the link that has a row's code or, if it has none, that an earlier run made of it.
func (im *Import) holder(tx store.Tx, d *draft) (*link.Link, error) {
	if key := d.link.Key(); d.unheard {
		return im.s.find(lacking{tx, key}, key)
	} else if d.link.Kind != link.Generated {
		return im.s.find(tx, key)
	}
	if im.applying != nil {
		return nil, store.ErrNotFound // it has looked, by rules of its own
	}
	if holdsExternalID(&d.link) {
		holder, err := withExternalID(tx, d.link.Owner, d.link.ExternalID)
		if holder == nil {
			return nil, cmp.Or(err, store.ErrNotFound)
		}
		return holder, nil
	}
	candidates, err := tx.LinksTo(d.link.Owner, d.link.Destination, reuseCandidates)
	for i := range candidates {
		if c := &candidates[i]; c.Domain == d.link.Domain && c.Title == d.link.Title && same(c, &d.link) {
			return new(*c), nil // a copy, so that the others can be freed
		}
	}
	return nil, cmp.Or(err, store.ErrNotFound)
}

// conduct is what a visitor would notice if one link stood in for another.
type conduct struct {
	destination, rules string
	password, limited  bool
}

func conductOf(l *link.Link) conduct {
	return conduct{l.Destination, string(rules.Encode(l.Rules)), l.HasPassword(), l.MaxVisits > 0}
}

func same(a, b *link.Link) bool { return conductOf(a) == conductOf(b) }

func isClosed(l *link.Link) bool { return !l.DeletedAt.IsZero() || !l.Takedown.At.IsZero() }

func errClosed(holder *link.Link) *problem.Error {
	how := "deleted"
	if !holder.Takedown.At.IsZero() {
		how = "taken down"
	}
	return problem.New(problem.AliasTaken, "the link %q has been %s here, and an import does not bring it back", holder.Code, how)
}

func errDifferent(l *link.Link) *problem.Error {
	if l.Kind == link.Generated && l.ExternalID != "" {
		return problem.New(problem.ExternalIDTaken, "the external ID %q is taken by a different link, which was left as it is", l.ExternalID)
	}
	return problem.New(problem.AliasTaken, "the code %q is taken by a different link, which was left as it is", l.Code)
}

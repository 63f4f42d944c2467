package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

const (
	// MaxBatch is the most links that one call creates.
	MaxBatch = 1000
	// maxPasswords in one call take about ten seconds to hash.
	maxPasswords = 100
	// reuseCandidates bounds the search among an owner's links to one destination.
	reuseCandidates = 100
)

// errCollision means that the code drawn for a link is someone's alias.
var errCollision = errors.New("the drawn code is an alias")

// Request asks for one link. Its JSON is the fingerprint that is stored with an
// idempotency key, so a new field must be left out while it is zero.
type Request struct {
	link.Patch
	// Domain is as it was typed. Empty is the default one.
	Domain string `json:"domain,omitzero"`
	Alias  string `json:"alias,omitzero"`
	Random bool   `json:"random,omitzero"`
	// Reuse prefers the owner's existing link, if one does all that is asked here.
	Reuse bool `json:"reuse,omitzero"`
	// If is judged on the link that has the alias, if there is one.
	If Precondition `json:"-"`
	// Malformed, if not nil, is why the caller could not read this request. It
	// keeps its place among the results.
	Malformed *problem.Error `json:"-"`
}

// Result is a link, or the reason why there is none. The CBOR keys are stored.
type Result struct {
	// Link is nil with a Refusal. In a dry run of an import, one that would be drawn has no code.
	Link *link.Link `cbor:"1,keyasint,omitempty"`
	// Reused says that the link was there already, and was left as it is.
	Reused  bool           `cbor:"2,keyasint,omitempty"`
	Refusal *problem.Error `cbor:"3,keyasint,omitempty"`
	// Remade says that the alias was its owner's deleted one.
	Remade bool `cbor:"4,keyasint,omitempty"`
}

// draft is a checked request, with the link that it would make.
type draft struct {
	request Request
	link    link.Link
	folded  string
	refusal *problem.Error
	// capture is the refusal if the alias is free, but is a spelling of another owner's link.
	capture *problem.Error
	// unheard says that the filter of names had ruled the link's out, before the link was added to it.
	unheard bool
}

// Create makes links in one transaction, and answers each request in order. A
// refused request does not hold back the others. With an idempotency key, a
// repeat of the call gets the first results again.
func (s *Service) Create(ctx context.Context, actor access.Actor, requests []Request, idempotencyKey string) ([]Result, error) {
	if len(requests) > MaxBatch {
		return nil, problem.New(problem.InvalidRequest, "too many links were asked for at once: the limit is %d", MaxBatch)
	}
	if !actor.Writes() || !actor.Has(access.LinksCreate) {
		return nil, problem.New(problem.Forbidden, "this account may read links, but not create them")
	}
	now := s.now()
	once, err := newIdempotency(actor.ID, idempotencyKey, requests)
	if err != nil {
		return nil, err
	}
	if overQuota := s.quota.spend(actor, len(requests), now); overQuota != nil {
		// A repeat makes nothing, and is owed its answer. One with a password waits its turn, as comparing that is slow.
		if once != nil && !slices.ContainsFunc(requests, func(r Request) bool { return r.Password != nil }) {
			if results, err := s.commit(ctx, actor, nil, once, now); len(results) > 0 || err != nil {
				return results, err
			}
		}
		return nil, overQuota
	}
	drafts := make([]draft, len(requests))
	passwords := 0
	for i, request := range requests {
		if request.Password != nil && *request.Password != "" {
			passwords++
			if passwords > maxPasswords {
				request.Malformed = problem.New(problem.InvalidRequest, "one call makes at most %d links with a password", maxPasswords).In("password")
			}
		}
		if drafts[i], err = s.draft(actor, request, now); err != nil {
			return nil, err
		}
	}
	unlock := s.aliasLocks.lock(drafts)
	defer unlock()
	if err := s.findCaptures(ctx, drafts); err != nil {
		return nil, err
	}
	for {
		if err := s.drawCodes(ctx, drafts); err != nil {
			return nil, err
		}
		results, err := s.commit(ctx, actor, drafts, once, now)
		if err == nil && passwordsDiffer(drafts, results) {
			return nil, errMismatch()
		}
		if !errors.Is(err, errCollision) {
			return results, err
		}
	}
}

func (s *Service) draft(actor access.Actor, r Request, now time.Time) (d draft, err error) {
	d = draft{request: r, link: link.Link{CreatedAt: now, UpdatedAt: now, Settings: link.Defaults()}}
	switch {
	case r.Malformed != nil:
		d.refusal = r.Malformed
	case r.Destination == nil:
		d.refusal = problem.New(problem.InvalidDestination, "the destination is missing").In("longUrl")
	case r.Alias != "" && r.Random:
		d.refusal = problem.New(problem.InvalidRequest, "a link has a custom alias or a random code, not both").In("customAlias")
	case r.Alias != "":
		d.link.Kind = link.Alias
		d.link.Code, d.refusal = alias.Check(r.Alias)
		d.refusal = d.refusal.In("customAlias")
		d.folded = alias.Fold(d.link.Code)
	case r.Random:
		d.link.Kind = link.Random
	}
	if d.refusal == nil {
		d.link.Domain, d.refusal = s.config.Domains.Find(r.Domain)
		d.refusal = d.refusal.In("domain")
	}
	if d.refusal == nil {
		d.link.Owner, d.refusal = s.Recipient(actor, r.Owner)
		d.link.Owner = cmp.Or(d.link.Owner, actor.ID)
		d.refusal = cmp.Or(d.refusal, s.checkDomainTeams(actor, d.link.Domain))
	}
	if d.refusal != nil {
		return d, nil //nolint:nilerr // a refusal is a result
	}
	if s.config.DefaultTTL > 0 {
		d.link.ExpiresAt = now.Add(s.config.DefaultTTL)
	}
	d.refusal, err = splitRefusal(s.judge().apply(r.Patch, &d.link.Settings, now))
	return d, err
}

// drawCodes runs outside the transaction, because a lease is a write of its own.
func (s *Service) drawCodes(ctx context.Context, drafts []draft) error {
	ids, err := s.config.Allocator.NextDecent(ctx, s.config.Codec, len(drafts))
	if err != nil {
		return err
	}
	for i := range drafts {
		l := &drafts[i].link
		l.ID = ids[i]
		switch {
		case l.Kind == link.Generated:
			l.Code = s.config.Codec.Encode(l.ID)
		case drafts[i].request.Random:
			l.Code = codes.Random()
		}
		if l.Kind != link.Generated && drafts[i].refusal == nil {
			drafts[i].unheard = s.names.add(l.Key()) // before the commit, so that the filter never denies a stored name
		}
	}
	return nil
}

func (s *Service) commit(ctx context.Context, actor access.Actor, drafts []draft, once *idempotency, now time.Time) (results []Result, err error) {
	var created []*link.Link
	var refusal *problem.Error
	err = s.config.Store.Write(ctx, func(tx store.Tx) (err error) {
		created = created[:0]
		// Asked again here, so that no link slips in behind the takedown of an account's links.
		if s.config.Profile(actor.ID).Suspended {
			refusal = problem.New(problem.Forbidden, "this account has been suspended")
			return nil
		}
		results, refusal, err = once.recall(tx)
		if results != nil || refusal != nil || err != nil {
			return err
		}
		if err := s.expect(tx, drafts); err != nil {
			return err
		}
		if err := checkOwners(tx, actor, drafts, false); err != nil {
			return err
		}
		results = make([]Result, len(drafts))
		for i := range drafts {
			if results[i], err = s.place(tx, actor, &drafts[i], now); err != nil {
				return err
			}
			if results[i].Link != nil && !results[i].Reused && !results[i].Remade {
				created = append(created, results[i].Link)
			}
		}
		if err := s.auditCreation(tx, actor, "link.create", created, now); err != nil {
			return err
		}
		return once.remember(tx, results, now)
	})
	if err != nil {
		return nil, fmt.Errorf("store links: %w", err)
	}
	if refusal != nil {
		return nil, refusal
	}
	s.announce(created)
	s.announceRemade(ctx, results)
	return results, nil
}

// expect saves a database across a network a round trip for each draft.
func (s *Service) expect(tx store.Tx, drafts []draft) error {
	if !s.config.Shared {
		return nil
	}
	var keys []string
	var ids []uint64
	for i := range drafts {
		l := &drafts[i].link
		if drafts[i].refusal != nil {
			continue
		}
		keys = append(keys, l.Key())
		if l.Kind == link.Generated {
			continue
		}
		if twin, ok := s.config.Domains.Twin(l.Domain); ok {
			keys = append(keys, poplink.Key(twin, l.Code))
		}
		if id, ok := s.config.Codec.Decode(l.Code); ok {
			ids = append(ids, id)
		}
	}
	return tx.Expect(keys, ids)
}

func (s *Service) announce(created []*link.Link) {
	s.created.Add(float64(len(created)))
	for _, l := range created {
		s.config.Inspect(l.ID)
	}
}

// checkDomain is asked in the transaction, so that no link slips in behind a domain's removal.
func (s *Service) checkDomain(name string) *problem.Error {
	if s.config.Domains.Has(name) {
		return nil
	}
	return problem.New(problem.UnknownDomain, "%s is no longer a short domain here", name).In("domain")
}

// place stores one draft. Transactions run one after another, so what it finds
// free is still free when it inserts.
func (s *Service) place(tx store.Tx, actor access.Actor, d *draft, now time.Time) (Result, error) {
	if refusal := cmp.Or(d.refusal, s.checkDomain(d.link.Domain)); refusal != nil {
		return Result{Refusal: refusal}, nil //nolint:nilerr // a refusal is a result
	}
	if d.link.Kind == link.Alias {
		// "pricing" is also the shape of a generated code, so both are looked for.
		holder, err := s.find(tx, d.link.Key())
		if err == nil {
			return s.placeOver(tx, actor, d, holder, now)
		}
		if !errors.Is(err, store.ErrNotFound) {
			return Result{}, err
		}
		if refusal := d.request.If.check(nil); refusal != nil {
			return Result{Refusal: refusal}, nil //nolint:nilerr // a refusal is a result
		}
	} else if d.request.Reuse {
		candidates, err := tx.LinksTo(d.link.Owner, d.link.Destination, reuseCandidates)
		if err != nil {
			return Result{}, err
		}
		for i := range candidates {
			if d.satisfiedBy(&candidates[i], now) {
				return Result{Link: new(candidates[i]), Reused: true}, nil // a copy, so that the others can be freed
			}
		}
	}
	refusal, err := s.clash(tx, d)
	refusal = cmp.Or(refusal, d.capture)
	if refusal != nil || err != nil {
		return Result{Refusal: refusal.In("customAlias")}, err
	}
	err = tx.Insert(&d.link, d.folded)
	if errors.Is(err, store.ErrTaken) && d.link.Kind != link.Alias {
		err = errCollision
	}
	return Result{Link: &d.link}, err
}

// placeOver answers a draft whose alias a link has already.
func (s *Service) placeOver(tx store.Tx, actor access.Actor, d *draft, holder *link.Link, now time.Time) (Result, error) {
	switch refusal := d.request.If.check(holder); {
	case refusal != nil:
		return Result{Refusal: refusal}, nil //nolint:nilerr // a refusal is a result
	case d.request.Reuse && d.satisfiedBy(holder, now):
		return Result{Link: holder, Reused: true}, nil
	case d.remakes(actor, holder):
		return s.remake(tx, actor, d, holder)
	case holder.State(now) == link.Live:
		return Result{Refusal: problem.New(problem.AliasTaken, "the alias %q is taken", holder.Code).In("customAlias")}, nil
	default:
		return Result{Refusal: problem.New(problem.AliasTaken, "the alias %q is taken by a link that is now %s, and codes are never reused", holder.Code, holder.State(now)).In("customAlias")}, nil
	}
}

// satisfiedBy reports whether an existing link would behave as the draft's would.
func (d *draft) satisfiedBy(l *link.Link, now time.Time) bool {
	wanted := d.link.Settings
	// No visitor sees these.
	wanted.Title = l.Title
	wanted.Tags = l.Tags
	if underDefaultTTL := !d.request.ExpiresAt.Set && !wanted.ExpiresAt.IsZero(); underDefaultTTL {
		wanted.ExpiresAt = l.ExpiresAt
	}
	return l.State(now) == link.Live && l.Owner == d.link.Owner && l.Domain == d.link.Domain &&
		l.MaxVisits == 0 && link.SameSettings(l.Settings, wanted) &&
		(d.link.Kind != link.Random || l.Kind == link.Random)
}

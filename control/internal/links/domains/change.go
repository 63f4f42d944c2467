package domains

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

// Max counts the default domain and the aliases too.
const Max = 1000

// Settings are a domain's redirects and its brand. A nil one is left as it is, and an empty one is removed.
type Settings struct {
	RootURL, NotFoundURL       *string
	RootStatus, NotFoundStatus *int
	BrandName, BrandColor      *string
}

// Changed is a domain as it now stands, and the asset that PoPs must confirm.
type Changed struct {
	Domain
	Asset wire.Asset
}

type audited struct {
	Origin         string `json:"baseUrl"`
	AliasOf        string `json:"aliasOf,omitzero"`
	RootURL        string `json:"rootUrl,omitzero"`
	NotFoundURL    string `json:"notFoundUrl,omitzero"`
	RootStatus     int    `json:"rootStatus,omitzero"`
	NotFoundStatus int    `json:"notFoundStatus,omitzero"`
	BrandName      string `json:"brandName,omitzero"`
	BrandColor     string `json:"brandColor,omitzero"`
}

func (s *Service) auditedOf(d store.Domain) *audited {
	a := &audited{
		Origin: d.Origin, RootURL: d.RootURL, NotFoundURL: d.NotFoundURL,
		RootStatus: d.RootStatus, NotFoundStatus: d.NotFoundStatus, BrandName: d.BrandName, BrandColor: d.BrandColor,
	}
	if d.AliasOf != "" {
		a.AliasOf = s.Get(linksOf(d)).Host
	}
	return a
}

func errAdminsOnly() error { return problem.New(problem.Forbidden, "only an admin may change domains") }

// Add registers a domain with links of its own. A former base host stays an alias of the
// default domain, as it would otherwise stop answering the links that were handed out on it.
func (s *Service) Add(ctx context.Context, actor access.Actor, typed string, settings Settings) (*Changed, error) {
	return s.AddAlias(ctx, actor, typed, "", settings)
}

// AddAlias registers a host that answers the links of target. With no target it is Add.
func (s *Service) AddAlias(ctx context.Context, actor access.Actor, typed, target string, settings Settings) (*Changed, error) {
	if !actor.IsAdmin() {
		return nil, errAdminsOnly()
	}
	address, refusal := s.Parse(typed)
	if refusal != nil {
		return nil, refusal.In("name")
	}
	return cache.Change(ctx, s.Section, func() (*Changed, error) {
		d, err := s.newRow(address, target)
		if err != nil {
			return nil, err
		}
		d.CreatedAt = link.Rounded(s.config.Now())
		return s.put(ctx, actor, access.Change[audited]{Action: "domain.add", Target: d.Name}, d, settings)
	})
}

// newRow returns what to store for a host that is being added, unless it cannot be.
func (s *Service) newRow(address Address, target string) (store.Domain, error) {
	st := s.current.Load()
	targetName, refusal := s.Find(target)
	if refusal != nil {
		return store.Domain{}, problem.New(refusal.Kind, "the domain to be an alias of: %s", refusal.Detail).In("aliasOf")
	}
	d, known := st.row(address.Host)
	switch {
	case known && isFormerBase(d) && (targetName == "" || targetName == st.defaultName):
		d.Origin = address.Origin
		return d, nil
	case known && d.AliasOf != "":
		return d, problem.New(problem.NameTaken, "%s is already an alias of %s", address.Host, s.Get(d.Name).Target).In("name")
	case known:
		return d, problem.New(problem.NameTaken, "%s is already a short domain", address.Host).In("name")
	case len(st.rows) >= Max:
		return d, problem.New(problem.InvalidRequest, "there are already %d domains, which is the limit", Max)
	}
	d = store.Domain{Name: address.Host, Origin: address.Origin}
	if target != "" {
		d.AliasOf = cmp.Or(targetName, unnamed)
	}
	return d, nil
}

// Edit changes the settings of a domain, the default one's too, or of an alias.
func (s *Service) Edit(ctx context.Context, actor access.Actor, typed string, settings Settings) (*Changed, error) {
	return s.Revise(ctx, actor, typed, func(Domain) (Settings, error) { return settings, nil })
}

// Revise is Edit with settings that depend on the domain as it stands. decide may refuse, and may be called again.
func (s *Service) Revise(ctx context.Context, actor access.Actor, typed string, decide func(Domain) (Settings, error)) (*Changed, error) {
	return cache.Change(ctx, s.Section, func() (*Changed, error) {
		d, err := s.toChange(actor, typed)
		if err != nil {
			return nil, err
		}
		settings, err := decide(d)
		if err != nil {
			return nil, err
		}
		change := access.Change[audited]{Action: "domain.edit", Target: d.Host, Before: s.auditedOf(d.Domain)}
		row := d.Domain
		if row.Name != "" { // which keeps its own origin while the base URL stands in for it
			row.Origin = s.current.Load().rows[row.Name].Origin
		}
		return s.put(ctx, actor, change, row, settings)
	})
}

func (s *Service) toChange(actor access.Actor, typed string) (Domain, error) {
	if !actor.IsAdmin() {
		return Domain{}, errAdminsOnly()
	}
	address, refusal := s.Parse(typed)
	if refusal != nil {
		return Domain{}, problem.New(problem.NotFound, "%s", refusal.Detail)
	}
	d, ok := s.current.Load().row(address.Host)
	if !ok {
		return Domain{}, problem.New(problem.NotFound, "%s", errUnknown(address.Host).Detail)
	}
	return s.Get(d.Name), nil
}

func (s *Service) put(ctx context.Context, actor access.Actor, change access.Change[audited], d store.Domain, settings Settings) (_ *Changed, err error) {
	before := d
	if d.RootURL, err = s.check(`the redirect for "/"`, d.Origin, d.RootURL, settings.RootURL); err != nil {
		return nil, problem.InField("rootUrl", err)
	}
	if d.NotFoundURL, err = s.check("the redirect for unknown codes", d.Origin, d.NotFoundURL, settings.NotFoundURL); err != nil {
		return nil, problem.InField("notFoundUrl", err)
	}
	if refusal := setOptions(&d, settings); refusal != nil {
		return nil, refusal
	}
	if refusal := s.requireOfPoPs(gainedFeature(before, d)); refusal != nil {
		return nil, refusal
	}
	change.After = s.auditedOf(d)
	err = s.Section.Commit(ctx, func(tx store.Tx) error {
		return errors.Join(store.Domains.Save(tx, d), tx.Audit(change.By(actor, s.config.Now())))
	})
	if err != nil {
		return nil, err
	}
	return &Changed{Domain: s.Get(d.Name), Asset: s.config.Assets.Get(wire.AssetDomains)}, nil
}

// check judges a redirect like a link's destination.
func (s *Service) check(what, origin, old string, typed *string) (string, error) {
	if typed == nil {
		return old, nil
	} else if *typed == "" {
		return "", nil
	}
	checked, refusal := s.config.Destinations.With(origin).Check(*typed)
	if refusal != nil {
		return "", problem.New(refusal.Kind, "%s: %s", what, refusal.Detail)
	}
	entry, err := s.config.Blocking(checked)
	if entry != nil {
		return "", problem.New(problem.UnsafeDestination, "%s: %.300s is on the blocklist", what, entry)
	}
	return checked, err
}

// Remove forgets an alias, or a domain that has no aliases and only deleted links. Its host then means the default domain.
func (s *Service) Remove(ctx context.Context, actor access.Actor, typed string) (wire.Asset, error) {
	return cache.Change(ctx, s.Section, func() (wire.Asset, error) { return s.remove(ctx, actor, typed) })
}

func (s *Service) remove(ctx context.Context, actor access.Actor, typed string) (wire.Asset, error) {
	d, err := s.toChange(actor, typed)
	if err != nil {
		return wire.Asset{}, err
	}
	if d.Default {
		return wire.Asset{}, problem.New(problem.InvalidRequest, "%s is the default domain, which --base-url sets", d.Host)
	}
	st := s.current.Load()
	for _, host := range st.hosts() {
		if st.rows[host].AliasOf == d.Name {
			return wire.Asset{}, problem.New(problem.InUse, "%s still has aliases, such as %s: remove them first", d.Name, host)
		}
	}
	err = s.Section.Commit(ctx, func(tx store.Tx) error {
		if remaining, err := tx.Newest(store.Page{Before: math.MaxUint64, Limit: 1, Domain: &d.Name}); err != nil {
			return err
		} else if len(remaining) > 0 {
			return problem.New(problem.InUse, "%s still has links, such as %q: delete them first", d.Name, remaining[0].Code)
		}
		// Forgotten here, so that the next transaction cannot put a link on it.
		s.Section.Spoil()
		s.remember(st.without(d.Name))
		change := access.Change[audited]{Action: "domain.remove", Target: d.Name, Before: s.auditedOf(d.Domain)}
		return errors.Join(store.Domains.Delete(tx, d.Name), baseURLs.Delete(tx, d.Name), st.deleteFiles(tx, d.Name),
			dnsRecords.Delete(tx, d.Name), tx.Audit(change.By(actor, s.config.Now())))
	})
	err = errors.Join(err, s.Section.Refresh(context.WithoutCancel(ctx))) // which brings it back if the commit failed
	return s.config.Assets.Get(wire.AssetDomains), err
}

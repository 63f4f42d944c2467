package accounts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	maxAccounts    = 100_000
	maxCreateRate  = 1_000_000
	maxFormerNames = 20
)

// Service is safe for concurrent use.
type Service struct {
	// Section orders changes, whose writes are too slow to make under mu.
	Section *cache.Section
	store   store.Store
	now     func() time.Time
	// inFile is the hash of the key in the admin key's file, and is guarded by Section.
	inFile []byte
	uses   keyUses

	mu sync.RWMutex
	directory
}

// directory is every account, team and key.
type directory struct {
	profiles map[store.Account]store.Profile
	byName   map[string]store.Account      // by former names too
	keys     map[store.Account][]store.Key // oldest first
	bySecret map[string]store.Key          // by hash; unrevoked ones alone
}

// Open loads the accounts.
func Open(ctx context.Context, db store.Store, now func() time.Time) (*Service, error) {
	s := &Service{store: db, now: func() time.Time { return link.Rounded(now()) }}
	s.Section = &cache.Section{Store: db, Name: store.SectionAccounts, Load: s.load}
	return s, s.Section.CatchUp(ctx)
}

func (s *Service) load(ctx context.Context, _ uint64) error {
	// Keys are read first, so that none is without its account.
	keys, err := store.Keys.List(ctx, s.store)
	if err != nil {
		return fmt.Errorf("load the API keys: %w", err)
	}
	profiles, err := store.Profiles.List(ctx, s.store)
	if err != nil {
		return fmt.Errorf("load the accounts: %w", err)
	}
	fresh := directory{
		profiles: map[store.Account]store.Profile{}, byName: map[string]store.Account{},
		keys: map[store.Account][]store.Key{}, bySecret: map[string]store.Key{},
	}
	for _, p := range profiles {
		fresh.remember(p)
	}
	for _, k := range keys {
		fresh.rememberKey(k)
	}
	s.update(func() { s.directory = fresh })
	return nil
}

func (s *Service) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (d *directory) remember(p store.Profile) {
	d.profiles[p.ID] = p
	for _, name := range p.Names() {
		d.byName[name] = p.ID
	}
}

// Profile returns an account or a team, or the zero Profile.
func (s *Service) Profile(id store.Account) store.Profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.profiles[id]
}

// Find returns an account by its name, in any letter case. To a member or an editor, no other account exists.
func (s *Service) Find(actor access.Actor, name string) (store.Profile, error) {
	p, found := s.named(name)
	if !found || p.IsTeam() || p.Name != foldName(name) || p.ID != actor.ID && !actor.Watches() {
		return store.Profile{}, problem.New(problem.NotFound, "there is no account named %.100q", name)
	}
	return p, nil
}

// List returns every account, by name.
func (s *Service) List() []store.Profile {
	return s.where(func(p store.Profile) bool { return !p.IsTeam() })
}

// where returns some of the accounts and teams that have not been removed, by name.
func (s *Service) where(chosen func(store.Profile) bool) []store.Profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []store.Profile
	for _, p := range s.profiles {
		if !p.Removed && chosen(p) {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b store.Profile) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// Settings are the parts of an account that an admin sets. A nil one is left as it is.
type Settings struct {
	Role       *store.Role
	CreateRate *int
	Suspended  *bool
	// Name renames it.
	Name *string
}

func errAdminsOnly() error {
	return problem.New(problem.Forbidden, "only an admin may change accounts and teams")
}

// Add makes an account, which is a member unless settings say otherwise. It has no key yet.
func (s *Service) Add(ctx context.Context, actor access.Actor, name string, settings Settings) (store.Profile, error) {
	return cache.Change(ctx, s.Section, func() (store.Profile, error) {
		p, err := s.newProfile(name, store.RoleMember)
		if err != nil {
			return p, err
		}
		// Only an admin lifts a suspension, also that of a withdrawn invitation. Single sign-on does not.
		p.Suspended = actor.ID == 0 && s.profiles[p.ID].Suspended
		return s.put(ctx, actor, "account.add", nil, p, settings)
	})
}

// Edit changes an account. It takes effect from the account's next request.
func (s *Service) Edit(ctx context.Context, actor access.Actor, name string, settings Settings) (store.Profile, error) {
	return s.Revise(ctx, actor, name, func(store.Profile) (Settings, error) { return settings, nil })
}

// Revise is Edit with settings that depend on the account as it stands. decide may refuse, and may be called again.
func (s *Service) Revise(ctx context.Context, actor access.Actor, name string, decide func(store.Profile) (Settings, error)) (store.Profile, error) {
	return cache.Change(ctx, s.Section, func() (store.Profile, error) {
		p, err := s.Find(actor, name)
		if err != nil {
			return p, err
		}
		settings, err := decide(p)
		if err != nil {
			return p, err
		}
		return s.put(ctx, actor, "account.edit", auditedOf(p), p, settings)
	})
}

type audited struct {
	// Name is left out unless it changes.
	Name       string     `json:"name,omitzero"`
	Role       store.Role `json:"role"`
	CreateRate int        `json:"createRate"`
	Suspended  bool       `json:"suspended"`
}

func auditedOf(p store.Profile) *audited {
	return &audited{Role: p.Role, CreateRate: p.CreateRate, Suspended: p.Suspended}
}

// settle returns an account with some settings.
func (s *Service) settle(p store.Profile, settings Settings) (store.Profile, error) {
	if settings.Suspended != nil && *settings.Suspended && !p.Suspended {
		p.SuspendedAt = s.now()
	}
	p.Role = *cmp.Or(settings.Role, &p.Role)
	p.CreateRate = *cmp.Or(settings.CreateRate, &p.CreateRate)
	p.Suspended = *cmp.Or(settings.Suspended, &p.Suspended)
	switch {
	case !slices.Contains([]store.Role{store.RoleAdmin, store.RoleEditor, store.RoleMember, store.RoleReadOnly}, p.Role):
		return p, problem.New(problem.InvalidRequest, "the role is %.40q, and must be admin, editor, member or read-only", p.Role).In("role")
	case p.CreateRate < 0 || p.CreateRate > maxCreateRate:
		return p, problem.New(problem.InvalidRequest, "the create rate must be from 0 to %d", maxCreateRate).In("createRate")
	case p.ID == store.Admin && (p.Suspended || p.Role != store.RoleAdmin):
		return p, problem.New(problem.InvalidRequest, "the built-in admin cannot be suspended or given another role, so that there is always a way in")
	}
	return s.renamed(p, settings.Name)
}

func (s *Service) put(ctx context.Context, actor access.Actor, action string, before *audited, old store.Profile, settings Settings) (store.Profile, error) {
	if !actor.IsAdmin() {
		return old, errAdminsOnly()
	}
	p, err := s.settle(old, settings)
	if err != nil {
		return old, err
	}
	after := auditedOf(p)
	if before != nil && p.Name != old.Name {
		before.Name = old.Name
		after.Name = p.Name
	}
	if before != nil && *before == *after {
		return p, nil
	}
	return p, s.save(ctx, actor, []store.Profile{p}, func(tx store.Tx) error {
		if before == nil || p.Name != old.Name {
			if err := s.invite(tx, actor, p); err != nil {
				return err
			}
		}
		if p.Suspended { // so that no session or link comes back with the account
			if err := store.SignOut(tx, p.ID); err != nil {
				return err
			}
		}
		return tx.Audit(access.Change[audited]{Action: action, Target: p.Name, Before: before, After: after}.By(actor, s.now()))
	})
}

// save stores some profiles, in one transaction with whatever else goes with them.
func (s *Service) save(ctx context.Context, actor access.Actor, profiles []store.Profile, also func(store.Tx) error) error {
	write := func(tx store.Tx) error {
		if err := also(tx); err != nil {
			return err
		}
		for _, p := range profiles {
			if err := store.Profiles.Save(tx, p); err != nil {
				return err
			}
		}
		return nil
	}
	return s.amendAs(ctx, actor, write, func() {
		s.update(func() {
			for _, p := range profiles {
				s.remember(p)
			}
		})
	})
}

package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/grants"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	maxAccounts   = 100_000
	maxCreateRate = 1_000_000
)

var (
	plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9@._+-]{0,99}$`)
	// mailAddress has every character that RFC 5322 allows before the @ without quotes.
	mailAddress = regexp.MustCompile("^[a-z0-9.!#$%&'*+/=?^_`{|}~-]{1,64}@[a-z0-9][a-z0-9.-]{0,188}$")
)

// Service is safe for concurrent use.
type Service struct {
	// Section orders changes, whose writes are too slow to make under mu.
	Section *cache.Section
	store   store.Store
	now     func() time.Time
	// inFile is the hash of the key in the admin key's file, and is guarded by Section.
	inFile []byte

	mu sync.RWMutex
	directory
}

// directory is every account and key.
type directory struct {
	profiles map[store.Account]store.Profile
	byName   map[string]store.Account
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
	d.byName[p.Name] = p.ID
}

// Profile returns an account, or the zero Profile.
func (s *Service) Profile(id store.Account) store.Profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.profiles[id]
}

// Find returns an account by its name, in any letter case. To a member or an editor, no other account exists.
func (s *Service) Find(actor access.Actor, name string) (store.Profile, error) {
	p, found := s.named(name)
	if !found || p.IsTeam() || p.ID != actor.ID && !actor.Watches() {
		return store.Profile{}, problem.New(problem.NotFound, "there is no account named %.100q", name)
	}
	return p, nil
}

// List returns every account, by name.
func (s *Service) List() []store.Profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.profiles), func(a, b store.Profile) int { return cmp.Compare(a.Name, b.Name) })
}

// Settings are the parts of an account that an admin sets. A nil one is left as it is.
type Settings struct {
	Role       *store.Role
	CreateRate *int
	Suspended  *bool
}

// Add makes an account, which is a member unless settings say otherwise. It has no key yet.
func (s *Service) Add(ctx context.Context, actor access.Actor, name string, settings Settings) (store.Profile, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if !plainName.MatchString(name) && !mailAddress.MatchString(name) {
		return store.Profile{}, problem.New(problem.InvalidRequest, "an account's name is an e-mail address in ASCII; or it is up to 100 letters, digits and @ . _ + -, and starts with a letter or digit").In("name")
	}
	return cache.Change(ctx, s.Section, func() (store.Profile, error) {
		// Only this goroutine changes the maps now, so it may read them unlocked.
		if _, taken := s.byName[name]; taken {
			return store.Profile{}, problem.New(problem.NameTaken, "there is already an account named %q", name).In("name")
		}
		if len(s.profiles) >= maxAccounts {
			return store.Profile{}, problem.New(problem.InvalidRequest, "there are already %d accounts, which is the limit", maxAccounts)
		}
		p := store.Profile{ID: store.Account(len(s.profiles) + 1), Name: name, Role: store.RoleMember, CreatedAt: s.now()}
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
	Role       store.Role `json:"role"`
	CreateRate int        `json:"createRate"`
	Suspended  bool       `json:"suspended"`
}

func auditedOf(p store.Profile) *audited { return &audited{p.Role, p.CreateRate, p.Suspended} }

func (s *Service) put(ctx context.Context, actor access.Actor, action string, before *audited, p store.Profile, settings Settings) (store.Profile, error) {
	p.Role = *cmp.Or(settings.Role, &p.Role)
	p.CreateRate = *cmp.Or(settings.CreateRate, &p.CreateRate)
	p.Suspended = *cmp.Or(settings.Suspended, &p.Suspended)
	after := auditedOf(p)
	switch {
	case !actor.IsAdmin():
		return p, problem.New(problem.Forbidden, "only an admin may change accounts")
	case !slices.Contains([]store.Role{store.RoleAdmin, store.RoleEditor, store.RoleMember, store.RoleReadOnly}, p.Role):
		return p, problem.New(problem.InvalidRequest, "the role is %.40q, and must be admin, editor, member or read-only", p.Role).In("role")
	case p.CreateRate < 0 || p.CreateRate > maxCreateRate:
		return p, problem.New(problem.InvalidRequest, "the create rate must be from 0 to %d", maxCreateRate).In("createRate")
	case p.ID == store.Admin && (p.Suspended || p.Role != store.RoleAdmin):
		return p, problem.New(problem.InvalidRequest, "the built-in admin cannot be suspended or given another role, so that there is always a way in")
	case before != nil && *before == *after:
		return p, nil
	}
	return p, s.amendAs(ctx, actor, func(tx store.Tx) error {
		if err := store.Profiles.Save(tx, p); err != nil {
			return err
		}
		if before == nil && strings.Contains(p.Name, "@") {
			err := grants.Update(tx, p.ID, p.CreatedAt, func(record *grants.SignIn) error {
				record.Invitation = actor.Maker
				return nil
			})
			if err != nil {
				return err
			}
		}
		if p.Suspended { // so that none of these comes back with the account
			if err := errors.Join(store.TrimTickets(tx, p.ID, store.Session, 0), store.TrimTickets(tx, p.ID, store.OneTimeLink, 0)); err != nil {
				return err
			}
		}
		return tx.Audit(access.Change[audited]{Action: action, Target: p.Name, Before: before, After: after}.By(actor, s.now()))
	}, func() { s.update(func() { s.remember(p) }) })
}

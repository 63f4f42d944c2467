package accounts

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

var (
	plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9@._+-]{0,99}$`)
	// mailAddress has every character that RFC 5322 allows before the @ without quotes.
	mailAddress = regexp.MustCompile("^[a-z0-9.!#$%&'*+/=?^_`{|}~-]{1,64}@[a-z0-9][a-z0-9.-]{0,188}$")
)

func foldName(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

// checkName takes a folded name.
func checkName(name string, role store.Role) error {
	switch {
	case role == store.RoleTeam && (!plainName.MatchString(name) || strings.Contains(name, "@")):
		return problem.New(problem.InvalidRequest, "a team's name is up to 100 letters, digits and . _ + -, and starts with a letter or digit").In("name")
	case !plainName.MatchString(name) && !mailAddress.MatchString(name):
		return problem.New(problem.InvalidRequest, "an account's name is an e-mail address in ASCII; or it is up to 100 letters, digits and @ . _ + -, and starts with a letter or digit").In("name")
	default:
		return nil
	}
}

func errNameTaken(name string, holder store.Profile) error {
	switch {
	case holder.Name != name:
		return problem.New(problem.NameTaken, "%q was the name of %q, and is kept for it", name, holder.Name).In("name")
	case holder.Removed:
		return problem.New(problem.NameTaken, "%q was the name of a removed team or invitation: it can be added again, but not taken over", name).In("name")
	case holder.IsTeam():
		return problem.New(problem.NameTaken, "there is already a team named %q", name).In("name")
	default:
		return problem.New(problem.NameTaken, "there is already an account named %q", name).In("name")
	}
}

// named finds an account or a team by a name that it has or had, in any letter case.
func (s *Service) named(name string) (store.Profile, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	id, found := s.byName[foldName(name)]
	p := s.profiles[id]
	return p, found && !p.Removed
}

// FindOwner returns an account or a team whose links the actor sees. To the actor, no other exists.
// A former name counts, so that scripts and files outlast a renaming.
func (s *Service) FindOwner(actor access.Actor, name string) (store.Profile, error) {
	p, found := s.named(name)
	if !found || !actor.Sees(p.ID) {
		return store.Profile{}, problem.New(problem.NotFound, "there is no account or team named %.100q", name)
	}
	return p, nil
}

// Owners returns those whose links an actor sees: first its own account, then the teams, and then other accounts.
func (s *Service) Owners(actor access.Actor) []store.Profile {
	owners := append([]store.Profile{actor.Profile}, s.Teams(actor)...)
	if !actor.SeesAll() {
		return owners
	}
	return append(owners, s.where(func(p store.Profile) bool { return !p.IsTeam() && p.ID != actor.ID })...)
}

// HasLinks reports whether an account or a team has any that are not deleted.
func (s *Service) HasLinks(ctx context.Context, owner store.Account) (bool, error) {
	links, err := s.store.Newest(ctx, store.Page{Oldest: true, Limit: 1, Owners: store.Owners{owner}})
	if err != nil {
		return false, fmt.Errorf("look for an owner's links: %w", err)
	}
	return len(links) > 0, nil
}

// NamesOf returns those of some accounts or teams, in order.
func (s *Service) NamesOf(ids []store.Account) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = s.Profile(id).Name
	}
	slices.Sort(names)
	return names
}

// newProfile returns one to add. It is called within a change, so it may read the maps unlocked.
func (s *Service) newProfile(typed string, role store.Role) (store.Profile, error) {
	name := foldName(typed)
	if err := checkName(name, role); err != nil {
		return store.Profile{}, err
	}
	p := store.Profile{ID: store.Account(len(s.profiles) + 1), Name: name, Role: role, CreatedAt: s.now()}
	holder, taken := s.profiles[s.byName[name]]
	switch {
	case taken && holder.Removed:
		holder.Rename(name)
		p.ID = holder.ID
		p.FormerNames = holder.FormerNames
	case taken:
		return store.Profile{}, errNameTaken(name, holder)
	case len(s.profiles) >= maxAccounts:
		return store.Profile{}, problem.New(problem.InvalidRequest, "there are already %d accounts and teams, which is the limit", maxAccounts)
	}
	return p, nil
}

// renamed returns p under another name, unless that is nil. It is called within a change.
func (s *Service) renamed(p store.Profile, typed *string) (store.Profile, error) {
	if typed == nil || foldName(*typed) == p.Name {
		return p, nil
	}
	name := foldName(*typed)
	if err := checkName(name, p.Role); err != nil {
		return p, err
	}
	holder, taken := s.profiles[s.byName[name]]
	switch {
	case p.ID == store.Admin:
		return p, problem.New(problem.InvalidRequest, "the built-in admin keeps its name").In("name")
	case taken && holder.ID != p.ID:
		return p, errNameTaken(name, holder)
	case !taken && len(p.FormerNames) >= maxFormerNames:
		return p, problem.New(problem.InvalidRequest, "%q has had %d other names, which is the limit", p.Name, maxFormerNames).In("name")
	}
	p.Rename(name)
	return p, nil
}

package accounts

import (
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// named finds an account or a team, in any letter case.
func (s *Service) named(name string) (store.Profile, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	id, found := s.byName[strings.ToLower(strings.TrimSpace(name))]
	return s.profiles[id], found
}

// FindOwner returns an account or a team whose links the actor sees. To the actor, no other exists.
func (s *Service) FindOwner(actor access.Actor, name string) (store.Profile, error) {
	p, found := s.named(name)
	if !found || !actor.Sees(p.ID) {
		return store.Profile{}, problem.New(problem.NotFound, "there is no account or team named %.100q", name)
	}
	return p, nil
}

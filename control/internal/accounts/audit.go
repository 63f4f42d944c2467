package accounts

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// AuditQuery selects from the audit log, in the words of whoever typed it. What is empty does not filter.
type AuditQuery struct {
	// Actor is the account that acted, and Account the account or team that was acted on, each under any of its names.
	Actor, Account string
	// Key is the ID of the key that was used.
	Key string
	// Action is a whole one, such as "link.edit", or its subject, such as "link".
	Action string
	Link   *uint64
	// Since is the first time that is selected, and Until the first that is not.
	Since, Until time.Time
	// Before is the ID of the last entry of the page before.
	Before uint64
	Limit  int
}

// accountSubjects are those of the actions whose target, or whose state's "account", is an account or a team.
func accountSubjects() []string {
	return []string{"account", "team", "key", "session", "password", "login-link", "sign-in", "sso"}
}

// Audit returns a page of the audit log, newest first, and whether there is more.
func (s *Service) Audit(ctx context.Context, actor access.Actor, q AuditQuery) (entries []store.AuditEntry, more bool, err error) {
	if !actor.IsAdmin() {
		return nil, false, problem.New(problem.Forbidden, "only an admin may read the audit log")
	}
	if !q.Since.IsZero() && !q.Until.IsZero() && q.Until.Before(q.Since) {
		return nil, false, problem.New(problem.InvalidRequest, "the period ends before it begins")
	}
	actors := s.everyName(q.Actor)
	targets := s.everyName(q.Account)
	page := auditPageOf(q, actors)
	matches := func(yield func(*store.AuditEntry, error) bool) {
		for e, err := range store.WalkAudit(ctx, s.store.AuditLog, page) {
			if err == nil && (len(actors) > 0 && !slices.Contains(actors, e.Actor) || len(targets) > 0 && !actsOn(e, targets)) {
				continue
			}
			if !yield(e, err) {
				return
			}
		}
	}
	return store.TakePage(matches, (*store.AuditEntry).Size, q.Limit)
}

// auditPageOf leaves to the database all that it can select by itself.
func auditPageOf(q AuditQuery, actors []string) store.AuditPage {
	page := store.AuditPage{Before: q.Before, Limit: q.Limit + 1, Link: q.Link, Key: strings.TrimSpace(q.Key), Since: q.Since, Until: q.Until}
	if len(actors) == 1 {
		page.Actor = actors[0]
	}
	if len(actors) > 1 || q.Account != "" {
		page.Limit = math.MaxInt
	}
	switch action := strings.TrimSuffix(foldName(q.Action), "."); {
	case strings.Contains(action, "."):
		page.Action = action
	case action != "":
		page.Subjects = []string{action}
	case q.Account != "":
		page.Subjects = accountSubjects()
	}
	return page
}

// everyName returns all the names of whoever has or had one, even if they were removed.
func (s *Service) everyName(typed string) []string {
	name := foldName(typed)
	if name == "" {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if id, found := s.byName[name]; found {
		return s.profiles[id].Names()
	}
	return []string{name}
}

func actsOn(e *store.AuditEntry, names []string) bool {
	subject, _, _ := strings.Cut(e.Action, ".")
	if !slices.Contains(accountSubjects(), subject) {
		return false
	}
	var state struct {
		Account string `json:"account"`
		To      string `json:"to"`
	}
	_ = json.Unmarshal(e.Before, &state) // either may be missing
	_ = json.Unmarshal(e.After, &state)
	return slices.ContainsFunc(names, func(name string) bool { return name == e.Target || name == state.Account || name == state.To })
}

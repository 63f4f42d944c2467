package access

import (
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// The scopes. LinksWrite includes LinksCreate, and no other includes another.
const (
	LinksRead   store.Scope = "links:read"
	LinksCreate store.Scope = "links:create"
	LinksWrite  store.Scope = "links:write"
	ClicksRead  store.Scope = "clicks:read"
)

// Scopes lists them all.
func Scopes() []store.Scope { return []store.Scope{LinksRead, LinksCreate, LinksWrite, ClicksRead} }

// JoinScopes writes scopes out, with a separator between them.
func JoinScopes(scopes []store.Scope, separator string) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, separator)
}

// IsScoped reports whether a's key is kept to some scopes.
func (a Actor) IsScoped() bool { return len(a.Scopes) > 0 }

// Has reports whether a's key allows what a scope does. Its role must allow that too.
func (a Actor) Has(scope store.Scope) bool {
	return !a.IsScoped() || slices.Contains(a.Scopes, scope) || scope == LinksCreate && slices.Contains(a.Scopes, LinksWrite)
}

// CheckScope refuses a scoped key that has none of some scopes. With none given, it refuses every scoped key.
func (a Actor) CheckScope(anyOf ...store.Scope) error {
	switch {
	case !a.IsScoped() || slices.ContainsFunc(anyOf, a.Has):
		return nil
	case len(anyOf) == 0:
		return problem.New(problem.Forbidden, "this needs a key with no scopes, and yours is kept to %s", JoinScopes(a.Scopes, ", "))
	default:
		return problem.New(problem.Forbidden, "this needs the scope %s, and your key is kept to %s", JoinScopes(anyOf, " or "), JoinScopes(a.Scopes, ", "))
	}
}

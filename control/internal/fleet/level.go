package fleet

import (
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/wire"
)

// below reports whether a PoP was last known to have a lower level. A built-in one is upgraded with its control node.
func (p *pop) below(level wire.Level) bool {
	return p.joined() && !IsBuiltIn(p.Name) && p.Level < level
}

// Require refuses a feature, named in the plural, if the last report of any PoP had a lower level than it needs.
// An older PoP may still join later, so no feature may rely on this check to keep visitors from a wrong destination.
func (f *Fleet) Require(level wire.Level, feature string) *problem.Error {
	var outdated []string
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, p := range f.pops {
		if p.below(level) {
			outdated = append(outdated, name)
		}
	}
	if len(outdated) == 0 {
		return nil
	}
	slices.Sort(outdated)
	return problem.New(problem.OutdatedPoP, "%s cannot be used until these PoPs of an earlier release are upgraded or revoked: %.1000s", feature, strings.Join(outdated, ", "))
}

package fleet

import (
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/wire"
)

// Require refuses a feature, named in the plural, if the last report of any PoP had a lower level than it needs.
// A PoP that has not reported since this node started is not counted, so each feature must also be safe without this check.
func (f *Fleet) Require(level wire.Level, feature string) *problem.Error {
	var outdated []string
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, p := range f.pops {
		if !p.latest.at.IsZero() && p.latest.Level < level {
			outdated = append(outdated, name)
		}
	}
	if len(outdated) == 0 {
		return nil
	}
	slices.Sort(outdated)
	return problem.New(problem.OutdatedPoP, "%s cannot be used until these PoPs of an earlier release are upgraded or revoked: %.1000s", feature, strings.Join(outdated, ", "))
}

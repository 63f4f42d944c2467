package links

import (
	"errors"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/wire"
)

// judge knows which destinations may be used. blocking and require may be nil.
type judge struct {
	destinations *destination.Checker
	blocking     func(destination string) (*blocklist.Entry, error)
	require      func(level wire.Level, feature string) *problem.Error
}

func (s *Service) judge() judge {
	return judge{s.config.Destinations, s.config.Blocking, s.config.Require}
}

// splitRefusal keeps a refusal apart from a failure, as a refusal is one result among a call's many.
func splitRefusal(err error) (*problem.Error, error) {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal, nil
	}
	return nil, err
}

// apply checks a patch, and applies it to a new link's settings.
func (j judge) apply(patch link.Patch, to *link.Settings, now time.Time) error {
	checked, err := patch.Check(now, j.checkDestination)
	if err != nil {
		return err
	}
	if refusal := checked.Apply(to); refusal != nil {
		return refusal
	}
	if refusal := j.checkPoPs(new(link.Settings), to); refusal != nil {
		return refusal
	}
	return nil
}

// checkPoPs refuses to give a link a feature that some PoP cannot serve.
func (j judge) checkPoPs(before, after *link.Settings) *problem.Error {
	feature := after.GainedFeature(before)
	if feature == "" || j.require == nil {
		return nil
	}
	return j.require(wire.TemplatesLevel, feature)
}

func (j judge) checkDestination(typed string) (string, error) {
	checked, refusal := j.destinations.Check(typed)
	if refusal != nil {
		return "", refusal
	}
	if j.blocking == nil {
		return checked, nil
	}
	entry, err := j.blocking(checked)
	if entry != nil {
		return "", problem.New(problem.UnsafeDestination, "the destination is blocked: %.300s is on the blocklist", entry)
	}
	return checked, err
}

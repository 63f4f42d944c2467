package links

import (
	"context"
	"fmt"
	"slices"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// changeStep is how many changes share a transaction, which other writes wait for.
const changeStep = 250

// BulkEdit is one change for many links.
type BulkEdit struct {
	link.Patch
	// AddTags and RemoveTags change the tags that each link has at that moment, after the Patch.
	AddTags, RemoveTags []string
}

// Outcome is how one link fared in a change to many.
type Outcome struct {
	// Refusal is nil if the link is now as was asked.
	Refusal *problem.Error
	ETag    string

	id, version uint64
}

// Outcomes answer a change to many links, in order.
type Outcomes []Outcome

// Version is the change that PoPs must confirm for all of the links.
func (all Outcomes) Version() (latest uint64) {
	for _, o := range all {
		latest = max(latest, o.version)
	}
	return latest
}

// EditMany edits up to MaxBatch links. A link that refuses does not hold back the others.
func (s *Service) EditMany(ctx context.Context, actor access.Actor, refs []Ref, e BulkEdit) (Outcomes, error) {
	apply, err := s.editOf(actor, e.Patch)
	if err != nil {
		return nil, err
	}
	outcomes, err := s.findMany(ctx, actor, refs)
	for i := 0; i < len(outcomes) && err == nil; i++ {
		if outcomes[i].Refusal == nil {
			outcomes[i].Refusal, err = s.captureOnForwarding(ctx, actor, refs[i], e.Patch)
		}
	}
	if err != nil {
		return nil, err
	}
	unwanted := link.Link{Settings: link.Settings{Tags: e.RemoveTags}}
	err = s.changeMany(ctx, actor, "link.edit", refs, outcomes, func(l *link.Link) *problem.Error {
		if refusal := apply(l); refusal != nil {
			return refusal
		}
		added := slices.DeleteFunc(slices.Clone(e.AddTags), l.HasTag)
		l.Tags = slices.DeleteFunc(slices.Concat(l.Tags, added), unwanted.HasTag)
		return l.Check()
	})
	for _, o := range outcomes {
		if o.ETag != "" && e.ChangesDestinations() {
			s.config.Inspect(o.id)
		}
	}
	return outcomes, err
}

// DeleteMany is EditMany for deletes.
func (s *Service) DeleteMany(ctx context.Context, actor access.Actor, refs []Ref) (Outcomes, error) {
	outcomes, err := s.findMany(ctx, actor, refs)
	if err != nil {
		return nil, err
	}
	return outcomes, s.changeMany(ctx, actor, "link.delete", refs, outcomes, s.deletion(actor))
}

// findMany gives each outcome its link's ID, or a refusal.
func (s *Service) findMany(ctx context.Context, actor access.Actor, refs []Ref) (Outcomes, error) {
	if len(refs) > MaxBatch {
		return nil, problem.New(problem.InvalidRequest, "too many links were named at once: the limit is %d", MaxBatch)
	}
	outcomes := make(Outcomes, len(refs))
	for i, ref := range refs {
		l, err := s.Get(ctx, actor, ref)
		if err == nil {
			outcomes[i].id = l.ID
		}
		outcomes[i].Refusal, err = splitRefusal(err)
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// changeMany applies an edit to each link that was found, as it stands in the transaction, and fills in its outcome.
func (s *Service) changeMany(ctx context.Context, actor access.Actor, action string, refs []Ref, outcomes Outcomes, apply edit) error {
	for start := 0; start < len(refs); start += changeStep {
		found := outcomes[start:min(start+changeStep, len(refs))]
		var changed Outcomes
		err := s.config.Store.Write(ctx, func(tx store.Tx) error {
			changed = slices.Clone(found)
			for i, o := range found {
				if o.Refusal != nil {
					continue
				}
				l, refusal, err := s.changeIn(tx, actor, action, o.id, refs[start+i].If, apply)
				if err != nil {
					return err
				}
				changed[i].Refusal = refusal
				if refusal == nil {
					changed[i].ETag = l.ETag()
					changed[i].version = l.Version
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("change links: %w", err)
		}
		copy(found, changed)
		s.config.Changed()
	}
	return nil
}

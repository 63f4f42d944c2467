package links

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Retagged is what became of the links that had a tag.
type Retagged struct {
	// Skipped counts those that the actor cannot change, such as ones that were taken down.
	Links, Skipped int
	// Version is the change that PoPs must confirm for all of them.
	Version uint64
}

// RenameTag gives a tag another name on some owners' undeleted links. If that name is in use, the two tags are merged.
func (s *Service) RenameTag(ctx context.Context, actor access.Actor, owners store.Owners, tag, name string) (Retagged, error) {
	sample := link.Defaults()
	sample.Tags = []string{name}
	if refusal := sample.Check(); refusal != nil {
		return Retagged{}, problem.New(refusal.Kind, "%s", refusal.Detail).In("name")
	}
	if len(sample.Tags) == 0 {
		return Retagged{}, problem.New(problem.InvalidRequest, "the tag's new name is blank").In("name")
	}
	return s.retag(ctx, actor, owners, tag, name)
}

// RemoveTag takes a tag off some owners' undeleted links.
func (s *Service) RemoveTag(ctx context.Context, actor access.Actor, owners store.Owners, tag string) (Retagged, error) {
	return s.retag(ctx, actor, owners, tag, "")
}

func (s *Service) retag(ctx context.Context, actor access.Actor, owners store.Owners, tag, name string) (Retagged, error) {
	tag = norm.NFC.String(strings.TrimSpace(tag))
	if !actor.Writes() {
		return Retagged{}, errReadsOnly()
	}
	rename := renaming(tag, name)
	page := store.Page{Before: math.MaxUint64, Limit: changeStep, Owners: owners, Tag: tag}
	var total Retagged
	for more := tag != ""; more; {
		var done Retagged
		var found []link.Link
		err := s.config.Store.Write(ctx, func(tx store.Tx) (err error) {
			done = total
			found, err = tx.Newest(page)
			for i := 0; i < len(found) && err == nil; i++ {
				err = s.retagOne(tx, actor, &found[i], rename, &done)
			}
			return err
		})
		if err != nil {
			return total, fmt.Errorf("change a tag: %w", err)
		}
		s.config.Changed()
		total = done
		more = len(found) == page.Limit
		if more {
			page.Before = found[len(found)-1].ID
		}
	}
	if total.Links+total.Skipped == 0 {
		return total, problem.New(problem.NotFound, "no link has the tag %.255q", tag)
	}
	return total, nil
}

func (s *Service) retagOne(tx store.Tx, actor access.Actor, l *link.Link, rename edit, done *Retagged) (err error) {
	refusal := errReadsOnly()
	if actor.Changes(l.Owner) {
		refusal, err = s.update(tx, actor, "link.edit", l, rename)
	}
	if refusal != nil {
		done.Skipped++
		return err
	}
	done.Links++
	done.Version = max(done.Version, l.Version)
	return err
}

// renaming leaves it to Settings.Check to drop a name that is blank, or that the link has twice.
func renaming(tag, name string) edit {
	folded := alias.Fold(tag)
	return func(l *link.Link) *problem.Error {
		l.Tags = slices.Clone(l.Tags)
		for i := range l.Tags {
			if alias.Fold(l.Tags[i]) == folded {
				l.Tags[i] = name
			}
		}
		return l.Check()
	}
}

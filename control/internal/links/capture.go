package links

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// captureReaders is how many aliases of one call are looked up at once.
const captureReaders = 8

// findCaptures marks each alias that visitors may type today to reach another owner's link.
// It reads outside the transaction, which would hold up every other write.
func (s *Service) findCaptures(ctx context.Context, drafts []draft) error {
	var readers errgroup.Group
	readers.SetLimit(captureReaders)
	for i := range drafts {
		d := &drafts[i]
		if !d.isSoundAlias() {
			continue
		}
		readers.Go(func() error {
			fitting, err := s.forgiven(committed{ctx, s}, d.link.Key())
			if err != nil {
				return fmt.Errorf("look for other spellings of %q: %w", d.link.Code, err)
			}
			for _, l := range fitting {
				if l.Owner != d.link.Owner {
					d.capture = errCaptures(&d.link, l)
				}
			}
			if d.capture == nil && d.link.OwnsPath() {
				d.capture, err = s.captureBeneath(ctx, &d.link)
			}
			return err
		})
	}
	return readers.Wait()
}

func (d *draft) isSoundAlias() bool { return d.refusal == nil && d.link.Kind == link.Alias }

// captureOnForwarding is captureBeneath for an edit, if that turns on the forwarding of an alias's path.
func (s *Service) captureOnForwarding(ctx context.Context, actor access.Actor, ref Ref, patch link.Patch) (*problem.Error, error) {
	if !patch.TakesPath() {
		return nil, nil
	}
	l, err := s.Get(ctx, actor, ref)
	if err != nil || l.OwnsPath() || l.Kind != link.Alias {
		return nil, err
	}
	refusal, err := s.captureBeneath(ctx, l)
	return refusal.In("forwardPath"), err
}

func errCaptures(l, other *link.Link) *problem.Error {
	return problem.New(problem.AliasTaken, "the alias %q is too like %q, which belongs to another account or team: it would take visitors who misspell that link", l.Code, other.Code)
}

// aliasLocks makes calls that ask for spellings of one alias take turns, so that the later sees the earlier's link.
type aliasLocks struct {
	seed    maphash.Seed
	stripes [1024]sync.Mutex
}

// lock takes its stripes in order, so that no two calls wait for each other.
func (a *aliasLocks) lock(drafts []draft) (unlock func()) {
	var stripes []uint64
	for i := range drafts {
		if drafts[i].isSoundAlias() {
			firstSegment, _, _ := strings.Cut(drafts[i].folded, "/")
			spellings := alias.Spellings(firstSegment)
			barest := spellings[len(spellings)-1]
			stripes = append(stripes, maphash.String(a.seed, barest)%uint64(len(a.stripes)))
		}
	}
	slices.Sort(stripes)
	stripes = slices.Compact(stripes)
	for _, stripe := range stripes {
		a.stripes[stripe].Lock()
	}
	return func() {
		for _, stripe := range stripes {
			a.stripes[stripe].Unlock()
		}
	}
}

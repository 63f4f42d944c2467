// Package search finds links by any part of their code, destination, title or tags.
//
// Its index follows the change log, apart from the database, so that it adds nothing to
// a write and is the same on every engine. It only proposes: each link is judged again as it
// now stands. It is made afresh at each start.
package search

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// MaxLinks is how many of the newest links can be found, at 30 MB of memory for each million.
	MaxLinks = 10_000_000
	// spareLines is how far a small index may grow before it is made afresh. A large one may double.
	spareLines = 2_000_000
	// maxCandidates is how many links a search reads at once, unless it is asked for more.
	maxCandidates  = 256
	changesBytes   = 256 << 10
	followInterval = time.Second
)

// retryInterval is long, as each try may read every link, and fill what is left of a full disk.
const retryInterval = time.Minute

// Index is safe for concurrent use.
type Index struct {
	source store.Store
	dir    string

	mu     sync.Mutex
	blocks *blocks // nil until it has been built, and whenever it must be again
	seq    uint64  // the last change in it
	built  int     // the lines that it began with
}

// New returns an index that keeps its text in dir.
func New(source store.Store, dir string) *Index { return &Index{source: source, dir: dir} }

// Run keeps the index up to date until ctx ends, so that a search seldom has to.
func (x *Index) Run(ctx context.Context, log *slog.Logger) error {
	for {
		x.mu.Lock()
		err := x.update(ctx)
		x.mu.Unlock()
		pause := followInterval
		if err != nil && ctx.Err() == nil {
			log.Error("cannot index links for search; will keep trying", "error", err)
			pause = retryInterval
		}
		if !jobs.Pause(ctx, pause) {
			return nil
		}
	}
}

// Close gives the file's space back.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.discard()
}

func (x *Index) discard() (err error) {
	if x.blocks != nil {
		err = x.blocks.file.Close()
		x.blocks = nil
	}
	return err
}

// update takes in every change that was committed before it began.
func (x *Index) update(ctx context.Context) error {
	head, err := x.source.Head(ctx)
	for err == nil && x.blocks != nil && x.seq < head {
		err = x.follow(ctx)
	}
	if err == nil && x.blocks == nil {
		err = x.build(ctx)
		x.seq = head
	}
	return err
}

func (x *Index) build(ctx context.Context) error {
	fresh, err := newBlocks(x.dir)
	if err != nil {
		return err
	}
	all := store.Page{Before: math.MaxUint64, Limit: MaxLinks, IncludeDeleted: true}
	if err := fresh.addAll(store.WalkLinks(ctx, x.source.Newest, all)); err != nil {
		_ = fresh.file.Close() // it has no name, so nothing is left
		return err
	}
	x.blocks = fresh
	x.built = fresh.lines
	return nil
}

func (x *Index) follow(ctx context.Context) error {
	changes, err := x.source.Changes(ctx, x.seq, changesBytes)
	if err != nil {
		return err
	}
	if len(changes) == 0 || changes[0].Seq != x.seq+1 || x.blocks.lines > 2*x.built+spareLines {
		return x.discard()
	}
	ids := make([]uint64, 0, len(changes))
	for _, change := range changes {
		event, err := wire.Decode[wire.Event](change.Event)
		if err != nil {
			return err
		}
		if event.Link != nil {
			ids = append(ids, event.Link.ID)
		}
	}
	if err := x.blocks.addAll(store.WalkLinksByID(ctx, x.source.LinksByID, ids)); err != nil {
		return err
	}
	x.seq = changes[len(changes)-1].Seq
	return nil
}

// Find returns the links of a page that match, in its order. The terms must have the page's filters.
func (x *Index) Find(ctx context.Context, terms Terms, page store.Page) (found []link.Link, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.update(ctx); err != nil {
		return nil, fmt.Errorf("index links: %w", err)
	}
	for want := page.Limit; len(found) < want; page.Limit = min(2*page.Limit, max(want, maxCandidates)) {
		ids, err := x.blocks.candidates(terms, page)
		if err != nil {
			return nil, fmt.Errorf("read the index: %w", err)
		}
		links, err := x.source.LinksByID(ctx, ids)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(links, func(l link.Link) bool { return !terms.Match(&l) })...)
		slices.SortFunc(found, page.Compare)
		found = found[:min(len(found), want)]
		if len(ids) < page.Limit {
			break
		}
		page.Before = ids[len(ids)-1]
		page.From = ids[len(ids)-1] + 1
	}
	return found, nil
}

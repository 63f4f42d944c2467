package backup

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/program"
)

const foldPoll = 50 * time.Millisecond

// Config is what backups are made from.
type Config struct {
	Store  store.Store
	Clicks store.Clicks
	// Archive, if not nil, has the raw clicks.
	Archive *archive.Archive
	// FoldWait is the longest that a backup waits for the clicks in the inbox to be counted.
	FoldWait time.Duration
	// DiskFull, if not nil, says that clicks may not get counted, so that a backup should not wait for them.
	DiskFull func() bool
	Now      func() time.Time
}

// Service is safe for concurrent use.
type Service struct {
	config Config
	// turn has backups wait for each other, as each holds a whole blocklist in memory.
	turn *semaphore.Weighted
}

// New returns the service.
func New(c Config) *Service { return &Service{config: c, turn: semaphore.NewWeighted(1)} }

// Write streams a backup of all that was acknowledged before the call, and some of what
// is during it. It holds no lock and no transaction on the store. If it fails, what it has
// written does not pass Check.
func (s *Service) Write(ctx context.Context, actor access.Actor, out io.Writer) error {
	return s.write(ctx, actor, out, s.config.Archive)
}

// WriteWithoutArchive is Write less the raw clicks, for an archive that is kept safe by other means.
func (s *Service) WriteWithoutArchive(ctx context.Context, actor access.Actor, out io.Writer) error {
	return s.write(ctx, actor, out, nil)
}

func (s *Service) write(ctx context.Context, actor access.Actor, out io.Writer, rawClicks *archive.Archive) error {
	if !actor.IsAdmin() {
		return problem.New(problem.Forbidden, "only an admin may make a backup")
	}
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	began := s.config.Now().Truncate(time.Millisecond)
	// The entry comes first: a backup that is broken off has still given the keys away.
	entry := access.Change[struct{}]{Action: "backup.create", Target: began.UTC().Format(time.RFC3339)}.By(actor, began)
	if err := s.config.Store.Write(ctx, func(tx store.Tx) error { return tx.Audit(entry) }); err != nil {
		return fmt.Errorf("audit a backup: %w", err)
	}
	if err := s.awaitFolded(ctx); err != nil {
		return fmt.Errorf("read the inbox of clicks: %w", err)
	}
	w, err := newWriter(out)
	if err != nil {
		return err
	}
	all := &scan{codec: newCodec(), store: s.config.Store, clicks: s.config.Clicks, archive: rawClicks, take: w.write}
	if err := put(all, openingKind, opening{BeganAt: began, Release: program.Release()}); err != nil {
		return err
	}
	if err := all.run(ctx); err != nil {
		return err
	}
	return w.finish(all.codec)
}

// awaitFolded lets the clicks that have arrived reach the rollups. Those that are folded
// while the rollups are read are in only some of them.
func (s *Service) awaitFolded(ctx context.Context) error {
	if s.config.DiskFull != nil && s.config.DiskFull() {
		return nil
	}
	first, err := s.config.Clicks.Progress(ctx)
	for now, timeout := first, time.After(s.config.FoldWait); err == nil && now.Folded < first.Received; now, err = s.config.Clicks.Progress(ctx) {
		select {
		case <-timeout:
			return nil
		case <-time.After(foldPoll):
		}
	}
	return err
}

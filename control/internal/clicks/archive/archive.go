// Package archive keeps raw clicks as Parquet files, and answers filtered reports and the list of clicks from them.
//
// Every click carries the ID of its delivery, and a file has all of a delivery's clicks of one day or
// none. So the same clicks may be in several files, and still count once. That is all the agreement
// that writers need: a file is written before the inbox forgets its clicks, and deleted only once
// another has them all. A crash, a former leader or a restore can only make files overlap, until they are merged.
package archive

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	writeInterval = 5 * time.Second
	tidyInterval  = 30 * time.Second
	// lastWriteWait is how long a node that stops leading may take over the clicks that are left.
	lastWriteWait = 5 * time.Second
)

// Config describes the archive.
type Config struct {
	Store store.Clicks
	Inbox *inbox.Inbox
	Files objects.Store
	// Retention, if not 0, is how long a day's files are kept after it ends.
	Retention time.Duration
	// Off has clicks pass unwritten. Files from before are still read, and still expire.
	Off     bool
	Now     func() time.Time
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Archive is safe for concurrent use. Every node reads it, and the leader runs it.
type Archive struct {
	config   Config
	failures prometheus.Counter
	budget   *budget
	// highest is the last delivery in any file, as of the last whole listing. It is -1 before the first.
	highest atomic.Int64
	// tookOver says that this leader has cleared away what the one before left unfinished.
	tookOver atomic.Bool
	// written is never nil.
	written atomic.Pointer[stint]

	mu sync.Mutex
	// oldFiles remembers what had to be read from files that have clicks of an earlier release.
	oldFiles map[string]oldClicks
}

// New returns the archive.
func New(c Config) *Archive {
	with := promauto.With(c.Metrics)
	a := &Archive{config: c, budget: newBudget(with), oldFiles: map[string]oldClicks{}}
	a.failures = with.NewCounter(prometheus.CounterOpts{
		Name: "edgehop_archive_failures_total", Help: "Attempts to write, compact or expire the archive of clicks that failed.",
	})
	a.highest.Store(-1)
	a.written.Store(new(stint))
	return a
}

// Run keeps the archive up to date until ctx ends, and writes once more after that.
// Merging has its own goroutine, so that the inbox does not wait for it.
func (a *Archive) Run(ctx context.Context) error {
	const cannotWrite = "cannot archive clicks, so they wait in the inbox"
	a.tookOver.Store(false)
	a.report(ctx, cannotWrite, a.Write(ctx)) // first, so that the first tidying finds any overlap that a crash has caused
	var tidying sync.WaitGroup
	tidying.Go(func() {
		for running := true; running; running = jobs.Pause(ctx, tidyInterval) {
			a.report(ctx, "cannot compact or expire the archive of clicks", a.Tidy(ctx))
		}
	})
	for jobs.Pause(ctx, writeInterval) {
		a.report(ctx, cannotWrite, a.Write(ctx))
	}
	tidying.Wait()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWriteWait)
	defer cancel()
	a.report(last, cannotWrite, a.write(last, 0))
	return nil
}

func (a *Archive) report(ctx context.Context, message string, err error) {
	if err != nil && ctx.Err() == nil {
		a.failures.Inc()
		a.config.Log.Error(message, "error", err)
	}
}

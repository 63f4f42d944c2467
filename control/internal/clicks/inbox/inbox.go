// Package inbox takes batches of clicks from PoPs, each exactly once, and reads
// them back for the jobs that count and archive them.
package inbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/wire"
)

// Config is what the inbox stands on.
type Config struct {
	Store store.Clicks
	// AsideDir keeps the batches that cannot be read.
	AsideDir string
	Now      func() time.Time
	Log      *slog.Logger
	Metrics  prometheus.Registerer
}

// Inbox is safe for concurrent use.
type Inbox struct {
	config       Config
	arrived      chan struct{}
	settingAside sync.Mutex

	clicks, dropped, repeats, unreadable prometheus.Counter
}

// New returns the inbox.
func New(c Config) *Inbox {
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(c.Metrics).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return &Inbox{
		config: c, arrived: make(chan struct{}, 1),
		unreadable: counter("edgehop_click_batches_unreadable_total", "Batches of clicks that were set aside."),
		clicks:     counter("edgehop_clicks_received_total", "Clicks taken from PoPs."),
		dropped:    counter("edgehop_clicks_dropped_total", "Clicks that PoPs said they had lost."),
		repeats:    counter("edgehop_click_batches_repeated_total", "Batches of clicks that came again, and were passed over."),
	}
}

// Take answers a PoP once its batch is on disk. One that cannot be read is taken
// too, and set aside, so that it does not block those behind it.
func (in *Inbox) Take(ctx context.Context, pop string, message *wire.Clicks) ([]byte, error) {
	err := in.take(ctx, pop, message.Batch)
	return wire.Encode(&wire.ClicksReply{Taken: err == nil}), err
}

func (in *Inbox) take(ctx context.Context, pop string, data []byte) error {
	batch, err := click.Decode(data)
	if err != nil {
		return in.setAside(pop, data, err)
	}
	// An ID that is a time is not given again by a database that was restored, or has lost its last writes.
	now := in.config.Now()
	delivery := store.Delivery{ID: uint64(now.UnixMilli()), PoP: pop, At: now, Count: batch.Len(), Batch: data}
	fresh, err := in.config.Store.Receive(ctx, delivery, batch.Header)
	if err != nil {
		return fmt.Errorf("store clicks: %w", err)
	}
	if !fresh {
		in.repeats.Inc()
		return nil
	}
	in.clicks.Add(float64(batch.Len()))
	in.dropped.Add(float64(batch.Dropped))
	jobs.Wake(in.arrived)
	return nil
}

// Arrived signals, to one receiver, that a batch was taken.
func (in *Inbox) Arrived() <-chan struct{} { return in.arrived }

// maxAside bounds the folder at 256 MiB. Later batches are only counted.
const maxAside = 256

// setAside keeps an unreadable batch, for a person or a later release to look at. It
// names a file after its content, so that a batch which comes again counts once.
func (in *Inbox) setAside(pop string, batch []byte, cause error) error {
	in.settingAside.Lock()
	defer in.settingAside.Unlock()
	sum := sha256.Sum256(batch)
	path := filepath.Join(in.config.AsideDir, fmt.Sprintf("%s-%x.batch", pop, sum[:8]))
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(in.config.AsideDir, 0o700); err != nil {
		return fmt.Errorf("set a batch aside: %w", err)
	}
	files, err := os.ReadDir(in.config.AsideDir)
	if err == nil && len(files) < maxAside {
		in.config.Log.Error("setting aside a batch of clicks that cannot be read", "pop", pop, "file", path, "cause", cause)
		err = datadir.WriteFile(path, batch)
	}
	if err != nil {
		return fmt.Errorf("set a batch aside: %w", err)
	}
	in.unreadable.Inc()
	return nil
}

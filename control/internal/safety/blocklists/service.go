// Package blocklists holds the use cases for blocklists: entries added by hand,
// named lists and their subscriptions. It compiles them into the files that the
// control plane and the PoPs both judge by.
package blocklists

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/wire"
)

// Config is what the use cases stand on.
type Config struct {
	// Schemes are those that destinations may have beside http and https.
	Schemes scheme.Set
	Store   store.Store
	Key     blocklist.Key
	Assets  *assets.Store
	// HTTP fetches subscriptions, whose addresses an admin chose.
	HTTP *http.Client
	// Silence is how long a list's server may send nothing. The default is 30 seconds.
	Silence time.Duration
	Now     func() time.Time
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Service is safe for concurrent use. Its callers must be admins.
type Service struct {
	config        Config
	set           blocklist.Set
	manual, lists *layer
	// reading is the sum of all reservations.
	reading    atomic.Int64
	refreshing locks

	failures prometheus.Counter
	failing  prometheus.Gauge
	suspect  prometheus.Gauge
}

// layer is one of the set's, and how to make it.
type layer struct {
	cache.Section
	level  blocklist.Level
	asset  wire.AssetName
	hashes func(context.Context) (*blocklist.Hashes, error)
}

// Open compiles what is stored.
func Open(ctx context.Context, c Config) (*Service, error) {
	with := promauto.With(c.Metrics)
	s := &Service{
		config:   c,
		failures: with.NewCounter(prometheus.CounterOpts{Name: "edgehop_blocklist_refresh_failures_total", Help: "Refreshes that failed, and kept the old list."}),
		failing:  with.NewGauge(prometheus.GaugeOpts{Name: "edgehop_blocklists_failing", Help: "Subscribed lists whose last refresh failed."}),
		suspect:  with.NewGauge(prometheus.GaugeOpts{Name: "edgehop_blocklists_suspect", Help: "Those of the failing lists whose last refresh was refused as suspect."}),
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "edgehop_blocklist_entries", Help: "Entries that block or allow."}, func() float64 {
		entries, _ := s.set.Size()
		return float64(entries)
	})
	s.manual = &layer{level: blocklist.Manual, asset: wire.AssetManual, hashes: s.manualHashes}
	s.lists = &layer{level: blocklist.Lists, asset: wire.AssetLists, hashes: s.listHashes}
	s.manual.Name = store.SectionBlocks
	s.lists.Name = store.SectionLists
	for _, l := range []*layer{s.manual, s.lists} {
		l.Store = c.Store
		l.Derived = true
		l.Load = func(ctx context.Context, revision uint64) error { return s.publish(ctx, l, revision) }
		c.Assets.MadeBy(l.asset, &l.Section)
		if err := l.CatchUp(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Sections returns that of the entries added by hand, and that of the lists.
func (s *Service) Sections() (manual, lists *cache.Section) {
	return &s.manual.Section, &s.lists.Section
}

// Close releases the files.
func (s *Service) Close() error { return s.set.Close() }

func (s *Service) now() time.Time { return link.Rounded(s.config.Now()) }

// commit changes the store, and returns the asset that PoPs must confirm. It is for a Change of l.
func (s *Service) commit(ctx context.Context, l *layer, entry store.AuditEntry, change func(store.Tx) error) (wire.Asset, error) {
	err := l.Commit(ctx, func(tx store.Tx) error {
		return errors.Join(change(tx), tx.Audit(entry))
	})
	return s.config.Assets.Get(l.asset), err
}

// current is commit for a change that changes nothing.
func (s *Service) current(ctx context.Context, l *layer) (wire.Asset, error) {
	err := l.Refresh(ctx)
	return s.config.Assets.Get(l.asset), err
}

func (s *Service) publish(ctx context.Context, l *layer, revision uint64) error {
	hashes, err := l.hashes(ctx)
	if err != nil {
		return fmt.Errorf("read the blocklist: %w", err)
	}
	hashes.Sort()
	var write func(io.Writer) error
	if len(hashes.Entries) > 0 {
		write = func(w io.Writer) error { return blocklist.Write(w, &s.config.Key, hashes) }
	}
	if len(hashes.Entries) > 1<<20 {
		defer debug.FreeOSMemory()
	}
	if _, err := s.config.Assets.Put(l.asset, revision, write, func(path string) error { return s.set.Load(l.level, path) }); err != nil {
		return fmt.Errorf("compile the blocklist: %w", err)
	}
	return nil
}

// Judge is blocklist.Set.Judge.
func (s *Service) Judge(destination string) (*blocklist.Match, error) {
	match, err := s.set.Judge([]byte(destination))
	if err != nil {
		s.manual.Spoil()
		s.lists.Spoil()
		return nil, fmt.Errorf("check the blocklist: %w", err)
	}
	return match, nil
}

// Blocking returns the entry that blocks a destination, or nil.
func (s *Service) Blocking(destination string) (*blocklist.Entry, error) {
	match, err := s.Judge(destination)
	if match == nil || match.Effect != blocklist.Block {
		return nil, err
	}
	return &match.Entry, nil
}

// Screen answers a PoP that has no blocklist of its own yet, or does not know a scheme.
func (s *Service) Screen(_ context.Context, _ string, question *wire.Screen) ([]byte, error) {
	if !s.config.Schemes.Allows(question.Destination) {
		return wire.Encode(&wire.ScreenReply{Blocked: true}), nil
	}
	entry, err := s.Blocking(string(question.Destination))
	if err != nil {
		return nil, err
	}
	return wire.Encode(&wire.ScreenReply{Blocked: entry != nil}), nil
}

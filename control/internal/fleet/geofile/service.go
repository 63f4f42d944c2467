// Package geofile holds the use cases for the fleet's GeoIP database: it takes an mmdb file
// by upload or subscription, keeps it in the store, and offers it to PoPs as an asset.
package geofile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

// Config is what the use cases stand on.
type Config struct {
	Store  store.Store
	Assets *assets.Store
	// Dir holds a file while it is checked.
	Dir string
	// HTTP fetches the subscription, whose address an admin chose.
	HTTP *http.Client
	Now  func() time.Time
	Log  *slog.Logger
}

// Service is safe for concurrent use. Only admins may call what changes it.
type Service struct {
	config  Config
	Section *cache.Section
	// receiving lets one file at a time take room in Dir.
	receiving *semaphore.Weighted
	// lastID is that of the last file received, and is guarded by receiving.
	lastID uint64
	// changed wakes Follow.
	changed chan struct{}
	offered atomic.Bool
	// failure is why the stored file is not on offer, or nil.
	failure atomic.Pointer[string]
}

// State is the fleet's database as it stands.
type State struct {
	store.GeoIP
	// Asset is what PoPs must confirm.
	Asset wire.Asset
	// Failure, if not empty, is why this node cannot offer the file.
	Failure string
}

// Open offers what is stored.
func Open(ctx context.Context, c Config) (*Service, error) {
	if err := os.RemoveAll(c.Dir); err != nil {
		return nil, fmt.Errorf("empty the folder for GeoIP uploads: %w", err)
	}
	s := &Service{config: c, receiving: semaphore.NewWeighted(1), changed: make(chan struct{}, 1)}
	s.Section = &cache.Section{Store: c.Store, Name: store.SectionGeoIP, Load: s.publish, Derived: true}
	c.Assets.MadeBy(wire.AssetGeoIP, s.Section)
	return s, s.Section.CatchUp(ctx)
}

// Offered reports whether PoPs are being given a database.
func (s *Service) Offered() bool { return s.offered.Load() }

// State returns the current one.
func (s *Service) State(ctx context.Context) (*State, error) {
	state := &State{Asset: s.config.Assets.Get(wire.AssetGeoIP)}
	if failure := s.failure.Load(); failure != nil {
		state.Failure = *failure
	}
	stored, err := store.GeoIPs.Read(ctx, s.config.Store, "")
	if errors.Is(err, store.ErrNotFound) {
		return state, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the GeoIP settings: %w", err)
	}
	state.GeoIP = *stored
	return state, nil
}

// publish does not fail for a file that cannot be made, as on a full disk: that must not keep a
// node from starting or leading. PoPs then keep the file that they have, and Mend tries again.
func (s *Service) publish(ctx context.Context, revision uint64) error {
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	jobs.Wake(s.changed)
	var write func(io.Writer) error
	if state.File != nil {
		write = func(w io.Writer) error { return s.readPieces(ctx, state.File, w) }
	}
	_, err = s.config.Assets.Put(wire.AssetGeoIP, revision, write, func(string) error { return nil })
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err != nil {
		s.config.Log.Error("cannot offer the GeoIP database, so PoPs keep the one that they have", "error", err)
		s.failure.Store(new(err.Error()))
		return nil
	}
	s.failure.Store(nil)
	s.offered.Store(state.File != nil)
	return nil
}

// Mend tries each minute to offer a file that could not be, until ctx ends. It runs on every node.
func (s *Service) Mend(ctx context.Context) error {
	for jobs.Pause(ctx, time.Minute) {
		if s.failure.Load() != nil {
			s.Section.Spoil() // which the assets' Repair acts on
		}
	}
	return nil
}

// Upload puts a file in place of the last, and ends any subscription.
func (s *Service) Upload(ctx context.Context, actor access.Actor, body io.Reader) (*State, error) {
	file, err := s.receive(ctx, body)
	if err != nil {
		return nil, err
	}
	return s.replace(ctx, actor, "geoip.upload", store.GeoIP{File: file}, nil)
}

// Remove takes the database from the PoPs, and ends any subscription. check may be nil.
func (s *Service) Remove(ctx context.Context, actor access.Actor, check Precondition) (*State, error) {
	return s.replace(ctx, actor, "geoip.remove", store.GeoIP{}, func(before *State) error {
		if before.File == nil {
			return problem.New(problem.NotFound, "the fleet has no GeoIP database")
		}
		if check == nil {
			return nil
		}
		return check(before)
	})
}

// Precondition refuses a change, given the state that it would replace.
type Precondition func(*State) error

type audited struct {
	Type    string    `json:"type"`
	BuiltAt time.Time `json:"builtAt"`
	Hash    string    `json:"hash"`
	Source  string    `json:"source,omitempty"`
}

func auditedOf(g store.GeoIP) *audited {
	if g.File == nil {
		return nil
	}
	a := &audited{Type: g.File.Type, BuiltAt: g.File.BuiltAt, Hash: g.File.Hash.String()}
	if g.Subscription != nil {
		a.Source = weburl.Origin(g.Subscription.URL)
	}
	return a
}

// replace stores a state whose file's pieces are stored already. check may be nil.
func (s *Service) replace(ctx context.Context, actor access.Actor, action string, after store.GeoIP, check Precondition) (*State, error) {
	return cache.Change(ctx, s.Section, func() (*State, error) {
		before, err := s.State(ctx)
		if err == nil && check != nil {
			err = check(before)
		}
		if err != nil {
			return nil, err
		}
		after.ChangedAt = s.config.Now()
		if before.File != nil {
			after.Retired = before.File.ID
		}
		change := access.Change[audited]{Action: action, Target: "geoip", Before: auditedOf(before.GeoIP), After: auditedOf(after)}
		err = s.Section.Commit(ctx, func(tx store.Tx) error {
			return errors.Join(store.GeoIPs.Save(tx, after), tx.Audit(change.By(actor, after.ChangedAt)))
		})
		if err != nil {
			return nil, err
		}
		s.dropPieces(ctx, func(file uint64) bool { return file == before.Retired })
		if failure := s.failure.Load(); failure != nil {
			return nil, fmt.Errorf("the GeoIP database is stored, but cannot be offered to PoPs yet: %s", *failure)
		}
		return s.State(ctx)
	})
}

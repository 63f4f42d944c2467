// Package modules holds the use cases for operators' own redirect modules.
package modules

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// MaxBytes is the size of the largest module.
	MaxBytes = 16 << 20
	// kept is how many modules there are to roll back through.
	kept = 5
)

// Config is what the use cases stand on.
type Config struct {
	// Schemes are those that a module may redirect to beside http and https.
	Schemes scheme.Set
	Store   store.Store
	Assets  *assets.Store
	HasPoP  func(name string) bool
	Now     func() time.Time
}

// Service is safe for concurrent use.
type Service struct {
	config  Config
	Section *cache.Section
	// trying lets one upload at a time be compiled.
	trying sync.Mutex
	runner runner
}

// Deployment is which module goes where.
type Deployment struct {
	// General are those for every PoP, from the one in use back. With none it is the built-in one.
	General []store.Module
	Canary  *store.Module
	// Asset is what PoPs must confirm.
	Asset wire.Asset
}

// For returns a PoP's module, or nil for the built-in one.
func (d *Deployment) For(pop string) *store.Module {
	switch {
	case d.Canary != nil && d.Canary.PoP == pop:
		return d.Canary
	case len(d.General) > 0:
		return &d.General[0]
	default:
		return nil
	}
}

func deploymentOf(all []store.Module) *Deployment {
	d := new(Deployment)
	for _, m := range all {
		if m.PoP == "" {
			d.General = append(d.General, m)
		} else {
			d.Canary = &m
		}
	}
	return d
}

// Open offers what is stored.
func Open(ctx context.Context, c Config) (*Service, error) {
	s := &Service{config: c}
	s.Section = &cache.Section{Store: c.Store, Name: store.SectionModules, Load: s.publish, Derived: true}
	c.Assets.MadeBy(wire.AssetModules, s.Section)
	return s, s.Section.CatchUp(ctx)
}

// Close releases what Explain has loaded.
func (s *Service) Close() error { return s.runner.close() }

// Deployment returns the current one.
func (s *Service) Deployment(ctx context.Context) (*Deployment, error) {
	all, err := store.Modules.List(ctx, s.config.Store)
	if err != nil {
		return nil, fmt.Errorf("list modules: %w", err)
	}
	d := deploymentOf(all)
	d.Asset = s.config.Assets.Get(wire.AssetModules)
	return d, nil
}

func (s *Service) publish(ctx context.Context, revision uint64) error {
	d, err := s.Deployment(ctx)
	if err != nil {
		return err
	}
	var file wire.Modules
	load := func(m *store.Module) (loaded wire.Module) {
		if m != nil && err == nil {
			loaded.Push = m.ID
			loaded.Wasm, err = store.ReadWasm(ctx, s.config.Store, m.ID)
		}
		return loaded
	}
	file.General = load(d.For(""))
	file.Canary = load(d.Canary)
	if d.Canary != nil {
		file.CanaryPoP = d.Canary.PoP
	}
	var data []byte
	if d.Canary != nil || len(d.General) > 0 {
		data = wire.Encode(&file)
	}
	if err == nil {
		err = s.config.Assets.Offer(wire.AssetModules, revision, data)
	}
	if err != nil {
		return fmt.Errorf("offer the modules: %w", err)
	}
	return nil
}

// Precondition refuses a change, given the deployment that it would replace. A nil one refuses none.
type Precondition func(*Deployment) error

// Push tries a module, and sends it to one PoP as a canary or, if pop is empty, to all. Either ends an earlier canary.
func (s *Service) Push(ctx context.Context, actor access.Actor, file io.Reader, pop string, check Precondition) (*Deployment, error) {
	if pop != "" && !s.config.HasPoP(pop) {
		return nil, problem.New(problem.NotFound, "there is no PoP named %.63q", pop)
	}
	wasm, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(wasm) > MaxBytes || err != nil && len(wasm) == MaxBytes {
		return nil, problem.New(problem.TooLarge, "the module has over %d bytes, which is the limit", MaxBytes)
	} else if err != nil {
		return nil, problem.New(problem.InvalidModule, "the module broke off: %v", err)
	}
	s.trying.Lock()
	defer s.trying.Unlock()
	if err := try(ctx, wasm, s.config.uploadOptions()); err != nil {
		return nil, err
	}
	return s.change(ctx, actor, "module.push", wasm, check, func(d *Deployment) ([]store.Module, error) {
		m := store.Module{ID: uint64(s.config.Now().UnixMicro()), PoP: pop, Hash: sha256.Sum256(wasm), Size: len(wasm), PushedAt: s.config.Now()}
		if len(d.General) > 0 {
			m.ID = max(m.ID, d.General[0].ID+1)
			if pop == "" && d.General[0].Hash == m.Hash { // so that a rollback goes to something else
				d.General = d.General[1:]
			}
		}
		if pop == "" {
			d.General = d.General[:min(len(d.General), kept-1)]
		}
		return append([]store.Module{m}, d.General...), nil
	})
}

// RollBack ends the canary if there is one, and otherwise goes back to the module before.
func (s *Service) RollBack(ctx context.Context, actor access.Actor, check Precondition) (*Deployment, error) {
	return s.change(ctx, actor, "module.rollback", nil, check, func(d *Deployment) ([]store.Module, error) {
		switch {
		case d.Canary != nil:
			return d.General, nil
		case len(d.General) > 0:
			return d.General[1:], nil
		default:
			return nil, problem.New(problem.InvalidRequest, "the built-in module is in use, and there is nothing to roll back")
		}
	})
}

// Reset goes back to the built-in module, and forgets the others.
func (s *Service) Reset(ctx context.Context, actor access.Actor, check Precondition) (*Deployment, error) {
	return s.change(ctx, actor, "module.reset", nil, check, func(*Deployment) ([]store.Module, error) { return nil, nil })
}

type audited struct {
	Module string `json:"module"`
	Canary string `json:"canary,omitempty"`
}

// BuiltIn is the name of the module that has no upload.
const BuiltIn = "built-in"

// Name is a module's SHA-256, or BuiltIn for nil.
func Name(m *store.Module) string {
	if m == nil {
		return BuiltIn
	}
	return fmt.Sprintf("%x", m.Hash[:])
}

func auditedOf(d *Deployment) *audited {
	a := &audited{Module: Name(d.For(""))}
	if d.Canary != nil {
		a.Canary = Name(d.Canary) + " at " + d.Canary.PoP
	}
	return a
}

// change stores the modules that plan returns in place of those there are. A new one among them is wasm.
func (s *Service) change(ctx context.Context, actor access.Actor, action string, wasm []byte, check Precondition, plan func(*Deployment) ([]store.Module, error)) (*Deployment, error) {
	checked := func(d *Deployment) ([]store.Module, error) {
		if check != nil {
			if err := check(d); err != nil {
				return nil, err
			}
		}
		return plan(d)
	}
	return cache.Change(ctx, s.Section, func() (*Deployment, error) { return s.replace(ctx, actor, action, wasm, checked) })
}

func (s *Service) replace(ctx context.Context, actor access.Actor, action string, wasm []byte, plan func(*Deployment) ([]store.Module, error)) (*Deployment, error) {
	before, err := store.Modules.List(ctx, s.config.Store)
	if err != nil {
		return nil, fmt.Errorf("list modules: %w", err)
	}
	after, err := plan(deploymentOf(before))
	if err != nil {
		return nil, err
	}
	change := access.Change[audited]{Action: action, Target: "module", Before: auditedOf(deploymentOf(before)), After: auditedOf(deploymentOf(after))}
	err = s.Section.Commit(ctx, func(tx store.Tx) (err error) {
		for _, m := range before {
			if !slices.Contains(after, m) {
				err = errors.Join(err, store.Modules.Delete(tx, store.NumberKey(m.ID)))
			}
		}
		for _, m := range after {
			if !slices.Contains(before, m) {
				err = errors.Join(err, store.PutModule(tx, m, wasm))
			}
		}
		return errors.Join(err, tx.Audit(change.By(actor, s.config.Now())))
	})
	if err != nil {
		return nil, err
	}
	return s.Deployment(ctx)
}

// Running names the module that decides at a PoP, and says why if the PoP has gone
// back to the built-in one. Both are empty for a PoP that has yet to report.
func Running(m *wire.ModuleStatus) (name, failure string) {
	switch {
	case m == nil:
		return "", ""
	case m.Hash == wire.Hash{}:
		return BuiltIn, m.Failure
	default:
		return Name(&store.Module{Hash: m.Hash}), ""
	}
}

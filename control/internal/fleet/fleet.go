package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

const maxPoPs = 1000

// validName is one token of a NATS subject, and free of wildcards.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$`)

// Config is what the fleet stands on.
type Config struct {
	Store  store.Store
	Assets *assets.Store
	Head   func(context.Context) (uint64, error)
	// Term is the log's current one.
	Term func() uint64
	// FolderID is empty, and Sync nil, unless other control nodes share the store. Sync takes in what they have done.
	FolderID string
	Sync     func(context.Context) error
	// Invitation is what every join token has in common.
	Invitation func() wire.Token
	Disconnect func(pop string)
	// TokenKey marks the secrets of join tokens as this installation's. Revoked takes the hash of one.
	TokenKey   []byte
	Revoked    func(ctx context.Context, secretHash []byte) (bool, error)
	LedgerHead func() wire.LedgerHead
	Now        func() time.Time
	Log        *slog.Logger
}

// Fleet is safe for concurrent use.
type Fleet struct {
	config Config
	// Section orders writes to the store, which are too slow to make under mu.
	Section *cache.Section
	stopped chan struct{}
	// contactChanged wakes KeepContacts.
	contactChanged chan struct{}
	// local is the name of this node's built-in PoP, and is guarded by Section.
	local string

	mu   sync.Mutex
	pops map[string]*pop
	// parting has how many pages of the ledger each PoP that is being revoked has stored.
	parting map[string]uint64
	changed chan struct{} // closed, and replaced, whenever pops changes
}

// Open loads the PoPs.
func Open(ctx context.Context, c Config) (*Fleet, error) {
	f := &Fleet{config: c, stopped: make(chan struct{}), parting: map[string]uint64{}, changed: make(chan struct{})}
	f.Section = &cache.Section{Store: c.Store, Name: store.SectionPoPs, Load: f.load}
	f.contactChanged = make(chan struct{}, 1)
	c.Assets.MadeBy(wire.AssetRoster, f.Section)
	return f, f.Section.CatchUp(ctx)
}

// load keeps what is known of the PoPs that remain.
func (f *Fleet) load(ctx context.Context, _ uint64) error {
	stored, err := store.PoPs.List(ctx, f.config.Store)
	if err != nil {
		return fmt.Errorf("load the PoPs: %w", err)
	}
	f.update(func() {
		before := f.pops
		f.pops = make(map[string]*pop, len(stored))
		for _, p := range stored {
			known := before[p.Name]
			if known == nil || known.CreatedAt.UnixMilli() != p.CreatedAt.UnixMilli() {
				f.pops[p.Name] = newPoP(p)
				continue
			}
			known.SecretHash = p.SecretHash
			known.Placement = p.Placement
			known.Contact = p.Contact
			if known.latest.at.IsZero() {
				known.PoP = p
			}
			f.pops[p.Name] = known
		}
	})
	f.offerRoster()
	return nil
}

func (f *Fleet) sync(ctx context.Context) error {
	if f.config.Sync == nil {
		return nil
	}
	return f.config.Sync(ctx)
}

// Add registers a PoP, and returns its token, which cannot be had again.
func (f *Fleet) Add(ctx context.Context, actor access.Actor, name string, changes Changes) (*wire.Token, error) {
	if !validName.MatchString(name) {
		return nil, problem.New(problem.InvalidRequest, "a PoP's name is up to 63 letters, digits, hyphens and underscores, and starts with a letter or digit").In("name")
	}
	if IsBuiltIn(name) {
		return nil, problem.New(problem.NameTaken, "the name %q is kept for the built-in PoP", name).In("name")
	}
	placement, err := changes.applyTo(wire.Placement{})
	if err != nil {
		return nil, err
	}
	return cache.Change(ctx, f.Section, func() (*wire.Token, error) {
		if f.Has(name) {
			return nil, problem.New(problem.NameTaken, "there is already a PoP named %q: revoke it first to give it a new token", name).In("name")
		}
		if len(f.names()) >= maxPoPs {
			return nil, problem.New(problem.InvalidRequest, "there are already %d PoPs, which is the limit", maxPoPs)
		}
		entry := access.Change[audited]{Action: "pop.add", Target: name, After: auditedOf(name, placement)}.By(actor, f.config.Now())
		return f.issue(ctx, store.PoP{Name: name, CreatedAt: f.config.Now(), Placement: placement, Level: wire.OwnLevel}, f.newSecret(name), &entry)
	})
}

func audit(tx store.Tx, entry *store.AuditEntry) error {
	if entry == nil {
		return nil
	}
	return tx.Audit(*entry)
}

func (f *Fleet) issue(ctx context.Context, p store.PoP, secret string, entry *store.AuditEntry) (*wire.Token, error) {
	token := f.config.Invitation()
	token.PoP = p.Name
	token.Secret = secret
	p.SecretHash = secrets.DigestOf(token.Secret)
	return &token, f.put(ctx, p, entry)
}

func (f *Fleet) put(ctx context.Context, p store.PoP, entry *store.AuditEntry) error {
	return f.Section.Amend(ctx, func(tx store.Tx) error { return errors.Join(store.PoPs.Save(tx, p), audit(tx, entry)) }, func() {
		f.update(func() { f.pops[p.Name] = newPoP(p) })
		f.offerRoster()
	})
}

// Revoke ends a PoP's token, and disconnects it.
func (f *Fleet) Revoke(ctx context.Context, actor access.Actor, name string) error {
	parts := f.keepsLedger(name)
	if parts {
		f.update(func() { f.parting[name] = 0 })
		defer f.update(func() { delete(f.parting, name) })
	}
	err := f.Section.Change(ctx, func() error {
		if !f.Has(name) {
			return errNoPoP(name)
		}
		if name == f.local {
			return problem.New(problem.InvalidRequest, "the built-in PoP has no token to revoke: start with --edge-listen off to do without it")
		}
		return f.remove(ctx, name, new(access.Change[audited]{Action: "pop.revoke", Target: name, Before: &audited{Name: name}}.By(actor, f.config.Now())))
	})
	if err != nil {
		return err
	}
	if parts {
		f.awaitParting(ctx, name)
	}
	f.config.Disconnect(name)
	return nil
}

func (f *Fleet) remove(ctx context.Context, name string, entry *store.AuditEntry) error {
	err := f.Section.Amend(ctx, func(tx store.Tx) error { return errors.Join(store.PoPs.Delete(tx, name), audit(tx, entry)) }, func() {
		f.update(func() { delete(f.pops, name) })
		f.offerRoster()
	})
	if err != nil {
		return err
	}
	return f.freeName(ctx, name)
}

// Authenticate checks a connecting PoP, or fails if that cannot be done now. Its first success
// is stored before it can hold a link, so no receipt ever leaves out a PoP that does.
func (f *Fleet) Authenticate(ctx context.Context, name, secret string) (bool, error) {
	if err := f.sync(ctx); err != nil {
		return false, err
	}
	if !f.Has(name) {
		return f.rejoin(ctx, name, secret)
	}
	find := func() (store.PoP, bool) {
		p, ok := f.stored(name)
		return p, ok && secrets.Digest(p.SecretHash).Matches(secret)
	}
	if p, ok := find(); !ok || !p.LastSeen.IsZero() {
		return ok, nil
	}
	return cache.Change(ctx, f.Section, func() (bool, error) {
		p, ok := find()
		if !ok || !p.LastSeen.IsZero() {
			return ok, nil
		}
		p.LastSeen = f.config.Now()
		if err := f.put(ctx, p, nil); err != nil {
			return false, err
		}
		f.config.Log.Info("a PoP joined", "pop", name)
		return true, nil
	})
}

// Save stores when each PoP was last seen, for the list after a restart.
func (f *Fleet) Save(ctx context.Context) error {
	return f.Section.Change(ctx, func() error {
		return f.Section.Annotate(ctx, func(tx store.Tx) (err error) {
			for _, name := range f.names() {
				p, _ := f.stored(name)
				err = errors.Join(err, store.PoPs.Save(tx, p))
			}
			return err
		})
	})
}

// Has reports whether there is a PoP of that name.
func (f *Fleet) Has(name string) bool {
	_, ok := f.stored(name)
	return ok
}

func (f *Fleet) stored(name string) (store.PoP, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p, ok := f.pops[name]; ok {
		return p.PoP, true
	}
	return store.PoP{}, false
}

func (f *Fleet) names() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.pops))
}

// update changes pops, and wakes whoever awaits a receipt.
func (f *Fleet) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	close(f.changed)
	f.changed = make(chan struct{})
}

// Addresses are where join tokens send a PoP.
func (f *Fleet) Addresses() []string { return f.config.Invitation().Addresses }

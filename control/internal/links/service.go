package links

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/wire"
)

// Config is what the use cases stand on.
type Config struct {
	Store store.Links
	// Documents is the same database.
	Documents store.Documents
	// Shared says that other nodes write too, so that only the store knows which codes exist.
	Shared       bool
	Codec        *codes.Codec
	Allocator    *codes.Allocator
	Destinations *destination.Checker
	Domains      *domains.Service
	// Blocking returns the entry that blocks a destination, or nil.
	Blocking func(destination string) (*blocklist.Entry, error)
	// Require, if not nil, refuses a feature that some PoP cannot serve.
	Require func(level wire.Level, feature string) *problem.Error
	// Profile returns an account as it stands now.
	Profile func(store.Account) store.Profile
	// FindOwner returns an account or a team whose links an actor sees.
	FindOwner func(actor access.Actor, name string) (store.Profile, error)
	// Inspect is told of each link that has a new destination, and must not wait.
	Inspect func(link uint64)
	// Changed is called after an edit, a delete or a takedown, so that the feed sends it at once. It must not wait.
	Changed func()
	// AwaitPoPs waits a moment for every PoP to have a change.
	AwaitPoPs func(ctx context.Context, version uint64)
	// Reserved, if not nil, refuses an alias that was lost in a restore.
	Reserved func(key string) *problem.Error
	// DefaultTTL, if not 0, is the life of a link made with no expiry.
	DefaultTTL time.Duration
	// CreateRate, if not 0, limits the links a second of each account that has no limit of its own.
	CreateRate int
	Now        func() time.Time
	Metrics    prometheus.Registerer
}

// Service is safe for concurrent use.
type Service struct {
	config     Config
	names      *nameFilter
	quota      *quota
	guesses    *guesses
	aliasLocks *aliasLocks
	busySets   *busySets

	created, reads prometheus.Counter
}

// New returns the service. It is quicker on unknown codes after LoadNames.
func New(c Config) *Service {
	with := promauto.With(c.Metrics)
	return &Service{
		config: c, names: &nameFilter{off: c.Shared}, guesses: newGuesses(),
		quota:      &quota{usual: c.CreateRate, accounts: map[store.Account]*rate.Limiter{}},
		aliasLocks: &aliasLocks{seed: maphash.MakeSeed()},
		busySets:   &busySets{busy: map[link.Set]chan struct{}{}},
		created:    with.NewCounter(prometheus.CounterOpts{Name: "edgehop_links_created_total", Help: "Links created."}),
		reads:      with.NewCounter(prometheus.CounterOpts{Name: "edgehop_store_reads_total", Help: "Database reads made to find a link by its code."}),
	}
}

// ShortURL is the link's address.
func (s *Service) ShortURL(l *link.Link) string {
	return s.config.Domains.Get(l.Domain).ShortURL(l.Code)
}

// DefaultTTL is the life of a link that is made with no expiry, or 0 if that is for ever.
func (s *Service) DefaultTTL() time.Duration { return s.config.DefaultTTL }

// now has the precision that the store keeps.
func (s *Service) now() time.Time { return link.Rounded(s.config.Now()) }

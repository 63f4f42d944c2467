package links_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/domains/domainstest"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/testkit"
)

// countingStore counts the reads that look a code up.
type countingStore struct {
	store.Store
	reads int
}

func (c *countingStore) Link(ctx context.Context, id uint64) (*link.Link, error) {
	c.reads++
	return c.Store.Link(ctx, id)
}

func (c *countingStore) LinkByName(ctx context.Context, code string) (*link.Link, error) {
	c.reads++
	return c.Store.LinkByName(ctx, code)
}

func (c *countingStore) AliasesByFold(ctx context.Context, folded string) ([]string, error) {
	c.reads++
	return c.Store.AliasesByFold(ctx, folded)
}

// service runs the use cases on a real database, with a fixed key and a still clock.
type service struct {
	*links.Service
	links.Config
	t       *testing.T
	db      *countingStore
	elapsed time.Duration
}

func newService(t *testing.T) *service {
	t.Helper()
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "edgehop.db"))
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, db.Close()) })
	s := &service{t: t, db: &countingStore{Store: db}}
	s.restart(0)
	testkit.OK(t, s.LoadNames(t.Context()))
	return s
}

// restart leaves the names unloaded.
func (s *service) restart(createRate int) {
	s.t.Helper()
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	allocator, err := codes.NewAllocator(s.t.Context(), s.db, now)
	testkit.OK(s.t, err)
	allocator.Release()
	hosts := domainstest.Open(s.t, s.db, "https://go.example")
	s.Config = links.Config{
		Store: s.db, Documents: s.db, Changed: func() {}, AwaitPoPs: func(context.Context, uint64) {}, Codec: codes.NewCodec([codes.KeySize]byte{}), Allocator: allocator, Destinations: hosts.Destinations, Domains: hosts.Service,
		CreateRate: createRate, Now: func() time.Time { return now.Add(s.elapsed) },
		Blocking: func(string) (*blocklist.Entry, error) { return nil, nil },
		Profile:  func(id store.Account) store.Profile { return member(id).Profile }, Inspect: func(uint64) {},
	}
	s.Service = links.New(s.Config)
}

// uncounted lets goroutines share the service.
func (s *service) uncounted() {
	s.Store = s.db.Store
	s.Service = links.New(s.Config)
}

func admin() access.Actor {
	return access.Actor{Profile: store.Profile{ID: store.Admin, Name: "admin", Role: store.RoleAdmin}}
}

func member(id store.Account) access.Actor {
	return access.Actor{Profile: store.Profile{ID: id, Role: store.RoleMember}}
}

func (s *service) try(actor access.Actor, r links.Request, idempotencyKey string) ([]links.Result, error) {
	r.Destination = new("https://e.example/")
	return s.Create(s.t.Context(), actor, []links.Request{r}, idempotencyKey)
}

// create returns the new link's code.
func (s *service) create(r links.Request) string {
	s.t.Helper()
	results, err := s.try(admin(), r, "")
	testkit.OK(s.t, err)
	if results[0].Refusal != nil {
		s.t.Fatal(results[0].Refusal)
	}
	return results[0].Link.Code
}

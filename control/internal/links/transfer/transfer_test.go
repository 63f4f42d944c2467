package transfer_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/domains/domainstest"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/links/transfer/formats"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/testkit"
)

const file = "alias,url,created\nlunch,https://example.com/lunch,03/04/2024\n"

// service runs the use cases on a real database.
type service struct {
	*transfer.Service
	config transfer.Config
	t      *testing.T
	now    time.Time
}

func newService(t *testing.T) *service {
	t.Helper()
	s, dir := &service{t: t, now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)}, t.TempDir()
	db, err := sqlite.Open(t.Context(), filepath.Join(dir, "edgehop.db"))
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, db.Close()) })
	allocator, err := codes.NewAllocator(t.Context(), db, s.now)
	testkit.OK(t, err)
	allocator.Release()
	hosts := domainstest.Open(t, db, "https://go.example")
	now := func() time.Time { return s.now }
	s.config = transfer.Config{Domains: hosts.Service, Now: now, Dir: filepath.Join(dir, "uploads"), Links: links.New(links.Config{
		Store: db, Codec: codes.NewCodec([codes.KeySize]byte{}), Allocator: allocator, Destinations: hosts.Destinations, Domains: hosts.Service,
		Blocking: func(string) (*blocklist.Entry, error) { return nil, nil }, Now: now,
		Profile: func(id store.Account) store.Profile { return member(id).Profile }, Inspect: func(uint64) {},
	})}
	s.Service, err = transfer.Open(s.config)
	testkit.OK(t, err)
	return s
}

func admin() access.Actor {
	return access.Actor{Profile: store.Profile{ID: store.Admin, Role: store.RoleAdmin}}
}

func member(id store.Account) access.Actor {
	return access.Actor{Profile: store.Profile{ID: id, Role: store.RoleMember}}
}

// bring imports the file, and wants a kind of refusal or, if that is empty, its one link.
func (s *service) bring(actor access.Actor, o transfer.Options, want problem.Kind) {
	s.t.Helper()
	summary, err := s.Import(s.t.Context(), actor, strings.NewReader(file), o)
	if problem.KindOf(err) != want || want == "" && (err != nil || summary.Imported != 1) {
		s.t.Fatalf("got %+v and %v, want %q", summary, err, want)
	}
}

func (s *service) wantFiles(want int) {
	s.t.Helper()
	if files, err := os.ReadDir(s.config.Dir); err != nil || len(files) != want {
		s.t.Fatalf("there are %d uploads (%v), want %d", len(files), err, want)
	}
}

func TestNoUploadOutlastsItsImportOrACrash(t *testing.T) {
	s := newService(t)
	s.bring(admin(), transfer.Options{DryRun: true}, formats.AmbiguousDates)
	s.bring(admin(), transfer.Options{DryRun: true, Options: formats.Options{Dates: formats.DayFirst}}, "")
	s.bring(admin(), transfer.Options{Options: formats.Options{Dates: formats.DayFirst}}, "")
	s.wantFiles(0)

	testkit.OK(t, os.WriteFile(filepath.Join(s.config.Dir, "import-1"), []byte(file), 0o600))
	_, err := transfer.Open(s.config)
	testkit.OK(t, err)
	s.wantFiles(0)
}

func TestAnUploadThatStopsShortImportsNothing(t *testing.T) {
	s, settled := newService(t), transfer.Options{Options: formats.Options{Dates: formats.DayFirst}}
	_, err := s.Import(t.Context(), admin(), io.MultiReader(strings.NewReader(file), iotest.ErrReader(io.ErrUnexpectedEOF)), settled)
	if problem.KindOf(err) != problem.InvalidRequest {
		t.Fatalf("got %v, want a refusal", err)
	}
	s.wantFiles(0)
	s.bring(admin(), settled, "")
}

func TestAnInterruptedImportIsFinishedByTheNext(t *testing.T) {
	s := newService(t)
	// Long rows end a batch early, so that a few make several.
	var rows strings.Builder
	for i := range 300 {
		rows.WriteString("https://example.com/" + strings.Repeat("x", 30_000+i) + "\n")
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	done := 0
	_, err := s.Import(ctx, admin(), strings.NewReader(rows.String()), transfer.Options{Progress: func(p transfer.Progress) {
		if done = p.Done; done > 0 {
			interrupt()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v after %d rows, want an interruption", err, done)
	}
	summary, err := s.Import(t.Context(), admin(), strings.NewReader(rows.String()), transfer.Options{})
	if testkit.OK(t, err); summary.Existing != done || summary.Imported != 300-done {
		t.Errorf("after %d rows, the next run found %d and imported %d", done, summary.Existing, summary.Imported)
	}
}

func TestMembersCannotTakeEveryPlaceFromAdmins(t *testing.T) {
	s := newService(t)
	var uploads sync.WaitGroup
	t.Cleanup(uploads.Wait)
	for _, id := range []store.Account{2, 2, 3, 4} {
		upload, sender := io.Pipe()
		t.Cleanup(func() { testkit.OK(t, sender.Close()) })
		uploads.Go(func() { _, _ = s.Import(t.Context(), member(id), upload, transfer.Options{DryRun: true}) })
		_, err := io.WriteString(sender, file) // returns once the upload has its place
		testkit.OK(t, err)
	}
	s.bring(member(5), transfer.Options{Options: formats.Options{Dates: formats.DayFirst}}, problem.RateLimited)
	s.bring(admin(), transfer.Options{Options: formats.Options{Dates: formats.DayFirst}}, "")
}

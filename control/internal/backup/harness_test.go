package backup

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox/inboxtest"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/engines"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

func hour(n int) time.Time { return time.Date(2030, time.January, 1, n, 0, 0, 123e6, time.UTC) }

func now() time.Time { return hour(12) }

// site is an installation's databases.
type site struct {
	*engines.Databases
	t *testing.T
}

// open takes "" for SQLite.
func open(t *testing.T, url string) *site {
	t.Helper()
	db, err := engines.Open(t.Context(), url, t.TempDir())
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, db.Close()) })
	return &site{db, t}
}

func (s *site) write(fn func(store.Tx) error) {
	s.t.Helper()
	testkit.OK(s.t, s.Store.Write(s.t.Context(), fn))
}

func plain(id uint64) *link.Link {
	return &link.Link{ID: id, Code: fmt.Sprintf("g%06d", id), Owner: store.Admin, CreatedAt: hour(0), UpdatedAt: hour(0), Settings: link.Settings{Destination: "https://e.example/", RedirectStatus: 302}}
}

// furnished has some of everything, with every field set somewhere. The file in testdata is its backup.
func furnished(t *testing.T) *site {
	s, ctx := open(t, ""), t.Context()
	testkit.Get(secrets.Load(ctx, s.Store))(t)
	testkit.Get(s.Store.UpdateCounter(ctx, func(c *store.Counter) { *c = store.Counter{HighWater: 20_000, StartedAt: hour(1)} }))(t)
	testkit.OK(t, s.Store.BeginTerm(ctx, 7))
	full := &link.Link{
		ID: 1, Code: "Café/Menu", Kind: link.Alias, Owner: 2, CreatedAt: hour(1), UpdatedAt: hour(2), Visits: 3, Domain: "go.example", ImportedClicks: 44,
		Settings: link.Settings{
			Destination: "https://e.example/?a", Title: "Menu \U0001F35C", RedirectStatus: 308, ExpiresAt: hour(30), ForwardPath: true, Tags: []string{"Print", "food"},
			Rules: []rules.Rule{{LongURL: "https://e.example/b"}}, ForwardQuery: true, StartsAt: time.UnixMilli(5).UTC(), Fallback: "https://e.example/c",
			CacheSeconds: 6, MaxVisits: 7, PasswordHash: "$argon2id$",
		},
	}
	down, swept := plain(2), plain(3)
	down.Kind, down.Code, down.Takedown = link.Random, "Unguessable12", link.Takedown{At: hour(3), Reason: "Court", Legal: true}
	swept.Destination, swept.DeletedAt = "", hour(4)
	s.write(func(tx store.Tx) error {
		return errors.Join(
			tx.Insert(plain(0), ""), tx.Insert(full, "café/menu"), tx.Insert(down, ""), tx.Insert(swept, ""), tx.Update(full),
			store.Previews.Put(tx, "1", store.Preview{Destination: full.Destination, FetchedAt: 1, FinalURL: "f", Title: "t", Description: "d", Image: "i", SiteName: "s", Failure: "x"}),
			store.AbuseReports.Save(tx, store.AbuseReport{Link: 1, Count: 2, FirstAt: hour(1), LastAt: hour(2), Notes: []store.Note{{At: 1, Reason: "spam", Details: "Junk"}}}),
			tx.Audit(store.AuditEntry{At: hour(1), Actor: "ana", Key: "k", Action: "link.create", Target: "g", Link: new(uint64(0)), After: []byte(`{"a": 1}`)}),
			tx.Audit(store.AuditEntry{At: hour(2), Actor: "admin", Action: "pop.revoke", Target: "nrt", Before: []byte(`{"name":"nrt"}`)}),
			putSettings(tx),
		)
	})
	s.deliver(1, 0, 1, 1)
	s.fold()
	s.deliver(2, 1)
	return s
}

func putSettings(tx store.Tx) error {
	return errors.Join(
		store.Profiles.Save(tx, store.Profile{ID: 2, Name: "ana", Role: store.RoleMember, CreateRate: 5, Suspended: true, CreatedAt: hour(0)}),
		store.Keys.Save(tx, store.Key{ID: "k", Account: 2, Name: "script", SecretHash: []byte{1}, CreatedAt: hour(0), RevokedAt: hour(1)}),
		store.PutLogin(tx, store.Login{Account: 2, PasswordHash: "$argon2id$", SSO: store.Subject{Issuer: "https://id.example", ID: "a"}, SignedInAt: hour(1)}),
		store.PoPs.Save(tx, store.PoP{Name: "lis", SecretHash: []byte{2}, CreatedAt: hour(0), LastSeen: hour(1)}),
		store.Domains.Save(tx, store.Domain{Name: "go.example", Origin: "https://go.example", RootURL: "https://e.example/", NotFoundURL: "https://e.example/404", CreatedAt: hour(0)}),
		store.Blocks.Save(tx, store.Block{Entry: blocklist.Entry{Host: "bad.example"}, Note: "Phishing", CreatedAt: hour(0), Rank: 1}),
		store.Blocks.Save(tx, store.Block{Entry: blocklist.Entry{Host: "bad.example", Path: "/fine"}, Effect: blocklist.Allow, CreatedAt: hour(1), Rank: 2}),
		store.PutList(tx, store.List{Name: "empty", Effect: blocklist.Allow}, new(blocklist.Hashes)),
		store.PutList(tx, store.List{Name: "feed", URL: "https://l.example/", Refresh: time.Hour, Entries: 2, Skipped: 1, Digest: "d", UpdatedAt: hour(0), CheckedAt: hour(1), Failure: "503"},
			&blocklist.Hashes{Entries: []uint64{4, math.MaxUint64}, PathHosts: []uint64{6}}),
		store.PutModule(tx, store.Module{ID: 9, PoP: "lis", Hash: wire.Hash{3}, Size: 4, PushedAt: hour(0)}, []byte("\x00asm")),
		store.ACMEKey.Save(tx, []byte("ACME key")),
		store.Certificates.Save(tx, store.Certificate{Name: "go.example", Own: true, Directory: "https://ca.example/", Chain: []byte("chain"), Key: []byte("key")}),
		store.Webhooks.Save(tx, store.Webhook{ID: "w", URL: "https://h.example/", Secret: []byte{5}, Events: []string{"link.created"}, CreatedAt: hour(0), WebhookProgress: store.WebhookProgress{
			Cursor: 5, Delivered: 3, Abandoned: 1, Missed: 1, DeliveredAt: hour(1), FailedAt: hour(0), LastError: "500",
		}}),
	)
}

func (s *site) changeProgress(change func(*store.WebhookProgress)) {
	s.write(func(tx store.Tx) error {
		w, err := store.Webhooks.Get(tx, "w")
		if err != nil {
			return err
		}
		change(&w.WebhookProgress)
		return store.Webhooks.Save(tx, *w)
	})
}

func (s *site) inbox() *inbox.Inbox {
	return inbox.New(inbox.Config{Store: s.Clicks, AsideDir: s.t.TempDir(), Now: now, Log: slog.New(slog.DiscardHandler)})
}

// deliver sends a numbered batch, with a click on each link.
func (s *site) deliver(number uint64, links ...uint64) {
	s.t.Helper()
	var clicks []click.Click
	for _, link := range links {
		clicks = append(clicks, click.Click{Link: link, Time: hour(11).UnixMilli(), Country: "PT", Referrer: "news.example"})
	}
	testkit.Get(s.inbox().Take(s.t.Context(), "lis", &wire.Clicks{Batch: inboxtest.Batch(click.Header{Boot: math.MaxUint64, Number: number, Dropped: 2}, clicks...)}))(s.t)
}

func (s *site) fold() {
	s.t.Helper()
	testkit.Get(stats.NewCounter(stats.CounterConfig{Store: s.Clicks, Documents: s.Store, Inbox: s.inbox(), Now: time.Now}).Step(s.t.Context()))(s.t)
}

func (s *site) service() *Service { return New(Config{Store: s.Store, Clicks: s.Clicks, Now: now}) }

func (s *site) backUp() []byte {
	s.t.Helper()
	var file bytes.Buffer
	testkit.OK(s.t, s.service().Write(s.t.Context(), access.Job("test"), &file))
	return file.Bytes()
}

func (s *site) target() Target { return Target{Store: s.Store, Clicks: s.Clicks, Now: now} }

func (s *site) restore(file []byte) error {
	_, err := s.target().Restore(s.t.Context(), testkit.Get(NewReader(bytes.NewReader(file)))(s.t))
	return err
}

// moveTo returns the installation as it is after a backup and a restore.
func (s *site) moveTo(url string) *site {
	s.t.Helper()
	moved := open(s.t, url)
	testkit.OK(s.t, moved.restore(s.backUp()))
	return moved
}

// holdings are what a store answers, asked with no help from the package under test.
type holdings struct {
	Secrets      store.Secrets
	ACMEKey      []byte
	Links        []link.Link
	Names        []string
	Tags         []store.Tag
	Folded       []string
	Previews     map[string]store.Preview
	Reports      []store.AbuseReport
	Audit        []store.AuditEntry
	Profiles     []store.Profile
	Keys         []store.Key
	Login        *store.Login
	PoPs         []store.PoP
	Domains      []store.Domain
	Blocks       []store.Block
	Lists        []store.List
	Hashes       blocklist.Hashes
	Modules      []store.Module
	Wasm         []byte
	Certificates []store.Certificate
	Webhooks     []store.Webhook
	Rollups      map[string]rollup.Rollup
	Totals       map[uint64]store.Total
	Warm         []store.Warmth
	Inbox        []store.Delivery
	Boots        []store.Boot
	Dropped      map[string]uint64
}

func (s *site) holdings() holdings {
	t, ctx, db := s.t, s.t.Context(), s.Store
	t.Helper()
	h := holdings{
		Secrets: *testkit.Get(store.OwnSecrets.Read(ctx, db, ""))(t), ACMEKey: *testkit.Get(store.ACMEKey.Read(ctx, db, ""))(t),
		Links: testkit.Get(db.Newest(ctx, store.Page{Oldest: true, Limit: 10_000, IncludeDeleted: true}))(t),
		Names: testkit.Get(db.Names(ctx, "", 100))(t), Tags: testkit.Get(db.Tags(ctx, 0, "", 100))(t), Folded: testkit.Get(db.AliasesByFold(ctx, "/go.example/café/menu"))(t),
		Previews: testkit.Get(store.Previews.All(ctx, db))(t), Reports: testkit.Get(store.AbuseReports.List(ctx, db))(t),
		Profiles: testkit.Get(store.Profiles.List(ctx, db))(t), Keys: testkit.Get(store.Keys.List(ctx, db))(t), Login: testkit.Get(store.LoginBySubject(ctx, db, store.Subject{Issuer: "https://id.example", ID: "a"}))(t), PoPs: testkit.Get(store.PoPs.List(ctx, db))(t),
		Domains: testkit.Get(store.Domains.List(ctx, db))(t), Blocks: testkit.Get(store.Blocks.List(ctx, db))(t), Lists: testkit.Get(store.Lists.List(ctx, db))(t), Modules: testkit.Get(store.Modules.List(ctx, db))(t),
		Wasm: testkit.Get(store.ReadWasm(ctx, db, 9))(t), Certificates: testkit.Get(store.Certificates.List(ctx, db))(t), Webhooks: testkit.Get(store.Webhooks.List(ctx, db))(t),
		Rollups: map[string]rollup.Rollup{}, Totals: testkit.Get(s.Clicks.Totals(ctx, []uint64{0, 1, rollup.AllLinks}))(t), Warm: testkit.Get(s.Clicks.Warm(ctx, 0, 0, 10_000))(t),
		Boots: testkit.Get(s.Clicks.Boots(ctx))(t), Dropped: testkit.Get(s.Clicks.Dropped(ctx))(t),
	}
	h.Profiles[0].CreatedAt = time.Time{}
	for _, e := range testkit.Get(db.AuditLog(ctx, store.AuditPage{Oldest: true, Limit: 10_000}))(t) {
		if !strings.HasPrefix(e.Action, "backup.") {
			h.Audit = append(h.Audit, e)
		}
	}
	testkit.OK(t, store.ReadHashes(ctx, db, "feed", &h.Hashes))
	testkit.OK(t, s.Clicks.AllRollups(ctx, func(link uint64, p rollup.Period, r *rollup.Rollup) error {
		h.Rollups[fmt.Sprint(link, p)] = *r
		return nil
	}))
	testkit.OK(t, s.Clicks.Deliveries(ctx, testkit.Get(s.Clicks.Progress(ctx))(t).Folded, func(d store.Delivery) bool {
		h.Inbox = append(h.Inbox, d)
		return true
	}))
	return h
}

// wantAlike passes over the numbers that each store gives for itself.
func wantAlike(t *testing.T, got, want holdings) {
	t.Helper()
	testkit.Equal(t, got, want, cmpopts.IgnoreFields(link.Link{}, "Version"), cmpopts.IgnoreFields(store.AuditEntry{}, "ID"),
		cmpopts.IgnoreFields(store.Delivery{}, "ID"), cmpopts.IgnoreFields(store.WebhookProgress{}, "Cursor"))
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

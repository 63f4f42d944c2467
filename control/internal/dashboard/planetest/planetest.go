// Package planetest is a dashboard over real use cases and a real database, with PoPs whose reports a test makes up.
package planetest

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"html"
	"io"
	"log/slog"
	"math"
	"mime/multipart"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox/inboxtest"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/dashboard/sitetest"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	// Term is the control plane's.
	Term = 7
	// Markup is what a page must show as Escaped.
	Markup = "<img src=x>"
	// Escaped is Markup as text.
	Escaped = "&lt;img src=x&gt;"
)

// Plane has a site with nothing mounted but receipts. Its base URL is https://sho.example.
type Plane struct {
	*sitetest.Site
	Admin, Member, Reader access.Actor
	// Address is the one that join tokens carry.
	Address string
	// ArchiveDir has the files of Archive.
	ArchiveDir string

	DB         *sqlite.Store
	Clicks     *inboxtest.Inbox
	Assets     *assets.Store
	Blocklists *blocklists.Service
	Accounts   *accounts.Service
	Domains    *domains.Service
	Links      *links.Service
	Stats      *stats.Service
	Catalog    *catalog.Catalog
	Archive    *archive.Archive
	Reports    *reports.Service
	Shares     *shares.Service
	Fleet      *fleet.Fleet
	Log        *slog.Logger

	t       *testing.T
	elapsed atomic.Int64
}

// New returns a plane with no links and no PoPs.
func New(t *testing.T) *Plane {
	t.Helper()
	ctx := t.Context()
	dir := t.TempDir()
	p := &Plane{t: t, Address: "nats.example:4222", Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	p.DB = testkit.Must(sqlite.Open(ctx, filepath.Join(dir, "edgehop.db")))
	p.CloseLater(p.DB)
	p.Assets = testkit.Must(assets.Open(filepath.Join(dir, "assets"), func() {}))
	p.Clicks = inboxtest.New(t, p.Now)
	p.Blocklists = testkit.Must(blocklists.Open(ctx, blocklists.Config{Store: p.DB, Assets: p.Assets, HTTP: new(http.Client), Now: p.Now, Log: p.Log}))
	p.CloseLater(p.Blocklists)

	people := testkit.Must(accounts.Open(ctx, p.DB, p.Now))
	p.Admin.Profile = people.Profile(store.Admin)
	p.Member.Profile = testkit.Must(people.Add(ctx, p.Admin, "member", accounts.Settings{}))
	p.Reader.Profile = testkit.Must(people.Add(ctx, p.Admin, "reader", accounts.Settings{Role: new(store.RoleReadOnly)}))

	c := links.Config{
		Store: p.DB, Documents: p.DB, Changed: func() {}, Codec: codes.NewCodec([codes.KeySize]byte{}), Allocator: testkit.Must(codes.NewAllocator(ctx, p.DB, p.Now())),
		Destinations: testkit.Must(destination.NewChecker("https://sho.example")), Blocking: p.Blocklists.Blocking, Profile: people.Profile, FindOwner: people.FindOwner, Inspect: func(uint64) {}, Now: p.Now,
		AwaitPoPs: func(context.Context, uint64) {},
	}
	c.Allocator.Release()
	c.Domains = testkit.Must(domains.Open(ctx, domains.Config{Store: p.DB, Assets: p.Assets, Destinations: c.Destinations, Blocking: c.Blocking, Now: p.Now}))
	p.Accounts = people
	p.Domains = c.Domains
	p.Links = links.New(c)
	p.Stats = stats.New(p.Clicks.Store, p.DB, p.Now)
	p.Catalog = catalog.New(catalog.Config{
		Store: p.DB, Links: p.Links, Domains: p.Domains, Accounts: people, Stats: p.Stats, Index: p.openIndex(dir), Codec: c.Codec, Blocking: c.Blocking, Now: p.Now,
	})
	p.openReports(dir)

	p.Fleet = testkit.Must(fleet.Open(ctx, fleet.Config{
		Store: p.DB, Assets: p.Assets, Head: p.DB.Head, Term: func() uint64 { return Term }, Now: p.Now, Log: p.Log,
		Invitation: func() wire.Token {
			return wire.Token{Addresses: []string{p.Address}, PublicKey: make([]byte, ed25519.PublicKeySize)}
		},
		Disconnect: func(string) {},
		Revoked:    func(context.Context, []byte) (bool, error) { return true, nil },
	}))
	p.Site = sitetest.NewOn(t, p.DB, p.Fleet, p.Now)
	return p
}

func (p *Plane) openReports(dir string) {
	p.ArchiveDir = filepath.Join(dir, "archive")
	p.Archive = archive.New(archive.Config{Store: p.Clicks.Store, Inbox: p.Clicks.Inbox, Files: objects.Folder(p.ArchiveDir), Now: p.Now, Log: p.Log})
	p.Reports = reports.New(reports.Config{
		Stats: p.Stats, Archive: p.Archive, Store: p.DB, Catalog: p.Catalog, Links: p.Links, Domains: p.Domains, Accounts: p.Accounts, Now: p.Now, Log: p.Log,
	})
	p.Shares = shares.New(shares.Config{Store: p.DB, Accounts: p.Accounts, Links: p.Links, Reports: p.Reports, Now: p.Now})
}

func (p *Plane) openIndex(dir string) *search.Index {
	index := search.New(p.DB, dir)
	p.CloseLater(index)
	return index
}

// CloseLater closes a part when the test ends.
func (p *Plane) CloseLater(part io.Closer) {
	p.t.Cleanup(func() {
		if err := part.Close(); err != nil {
			p.t.Error(err)
		}
	})
}

// Now stands still unless Advance moves it.
func (p *Plane) Now() time.Time {
	return time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC).Add(time.Duration(p.elapsed.Load()))
}

// Advance moves the clock.
func (p *Plane) Advance(d time.Duration) { p.elapsed.Add(int64(d)) }

// Join adds PoPs, which have joined and have yet to report.
func (p *Plane) Join(names ...string) {
	p.t.Helper()
	for _, name := range names {
		if token := testkit.Must(p.Fleet.Add(p.t.Context(), p.Admin, name, fleet.Changes{})); !testkit.Must(p.Fleet.Authenticate(p.t.Context(), name, token.Secret)) {
			p.t.Fatalf("%s could not join", name)
		}
	}
}

// Synced is the status of a PoP that has every change and asset.
func (p *Plane) Synced() *wire.Status {
	head := testkit.Must(p.DB.Head(p.t.Context()))
	held := p.Assets.Current()
	for i := range held {
		held[i].Term = Term
	}
	return &wire.Status{Position: wire.Position{Term: Term, Seq: head}, Snapshot: wire.Manifest{Size: 1}, Assets: held}
}

// WantAudited fails the test unless this was the last thing done, and by the admin.
func (p *Plane) WantAudited(action, target string) {
	p.t.Helper()
	last := testkit.Must(p.DB.AuditLog(p.t.Context(), store.AuditPage{Before: math.MaxUint64, Limit: 1}))[0]
	if last.Actor != p.Admin.Name || last.Action != action || last.Target != target {
		p.t.Errorf("the audit log ends with %s %s by %s, want %s %s", last.Action, last.Target, last.Actor, action, target)
	}
}

// WantClosed fails the test if a route, given as "GET /path", is open to any of the actors.
func (p *Plane) WantClosed(routes []string, actors ...access.Actor) {
	p.t.Helper()
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		for _, actor := range actors {
			p.As(actor).Send(method, path, "", nil).Want(http.StatusForbidden)
		}
	}
}

// Upload posts fields, and then a file.
func Upload(b *sitetest.Browser, path string, fields url.Values, file []byte) *sitetest.Page {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name := range fields {
		testkit.Must(io.WriteString(testkit.Must(form.CreateFormField(name)), fields.Get(name)))
	}
	testkit.Must(testkit.Must(form.CreateFormFile("file", "chosen")).Write(file))
	return b.Send(http.MethodPost, path, form.FormDataContentType(), testkit.Must(&body, form.Close()))
}

// Path returns the first path in a page's attributes that begins with prefix, so that a test goes where the page leads.
func (p *Plane) Path(page *sitetest.Page, prefix string) string {
	p.t.Helper()
	page.Want(page.Status, `="`+prefix)
	return html.UnescapeString(regexp.MustCompile(`="(` + regexp.QuoteMeta(prefix) + `[^"]*)"`).FindStringSubmatch(page.Body)[1])
}

// Form makes a form's values from name, value, name, value.
func Form(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values
}

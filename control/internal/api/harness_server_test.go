package api_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox/inboxtest"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/fleet/hotset"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/codes"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const term = 1

// server is the API on loopback, over a real database, with a clock that the test moves.
type server struct {
	*httptest.Server
	t     *testing.T
	dir   string
	db    *sqlite.Store
	links *links.Service
	codec *codes.Codec
	// screening, if not nil, is called when a destination is checked against the blocklist.
	screening  func()
	assetStore *assets.Store
	review     *abuse.Queue
	hotSet     *hotset.HotSet // not running
	clicks     *inboxtest.Inbox
	elapsed    atomic.Int64
}

// start takes the settings in c, and fills in the rest.
func start(t *testing.T, c links.Config) *server {
	t.Helper()
	s := &server{t: t, dir: t.TempDir()}
	var err error
	s.db, err = sqlite.Open(t.Context(), filepath.Join(s.dir, "edgehop.db"))
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, s.db.Close()) })

	config := api.Config{Now: s.now, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	s.openSafety(&config)
	s.openLinks(&config, c)
	s.openFleet(&config)
	s.openModules(&config)
	s.openVisitors(&config)
	s.openTransfer(&config)
	s.openQR(&config)
	s.openWebhooks(&config)
	s.openSignIn(&config)
	s.openCertificates(&config)
	s.openDoctor(&config)
	mux := http.NewServeMux()
	api.Mount(mux, config)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func (s *server) openSafety(config *api.Config) {
	t := s.t
	var err error
	s.assetStore, err = assets.Open(filepath.Join(s.dir, "assets"), func() {})
	testkit.OK(t, err)
	config.Blocklists, err = blocklists.Open(t.Context(), blocklists.Config{Store: s.db, Assets: s.assetStore, HTTP: new(http.Client), Now: s.now, Log: config.Log})
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, config.Blocklists.Close()) })
	config.Accounts, err = accounts.Open(t.Context(), s.db, s.now)
	testkit.OK(t, err)
	_, err = config.Accounts.AdoptFileKey(t.Context(), "folder", secrets.DigestOf(adminKey))
	testkit.OK(t, err)
}

func (s *server) openLinks(config *api.Config, c links.Config) {
	t := s.t
	s.codec = codes.NewCodec([codes.KeySize]byte{})
	c.Store, c.Documents, c.Codec, c.Now = s.db, s.db, s.codec, s.now
	c.Profile, c.Inspect, c.Changed = config.Accounts.Profile, func(uint64) {}, func() {}
	c.FindOwner = config.Accounts.FindOwner
	c.AwaitPoPs = func(context.Context, uint64) {}
	c.Blocking = func(destination string) (*blocklist.Entry, error) {
		if s.screening != nil {
			s.screening()
		}
		return config.Blocklists.Blocking(destination)
	}
	var err error
	c.Destinations, err = destination.NewChecker(baseURL)
	testkit.OK(t, err)
	c.Domains, err = domains.Open(t.Context(), domains.Config{Store: s.db, Assets: s.assetStore, Destinations: c.Destinations, Blocking: c.Blocking, Now: s.now})
	testkit.OK(t, err)
	c.Allocator, err = codes.NewAllocator(t.Context(), s.db, s.now())
	testkit.OK(t, err)
	c.Allocator.Release()
	config.Reservations, err = abuse.OpenReservations(t.Context(), s.db, s.now)
	testkit.OK(t, err)
	s.links = links.New(c)
	testkit.OK(t, s.links.LoadNames(t.Context()))
	s.review, s.clicks = abuse.New(s.db, s.links.Reported, s.now, nil), inboxtest.New(t, s.now)
	config.Links, config.Abuse, config.Stats = s.links, s.review, stats.New(s.clicks.Store, s.db, s.now)
	index := search.New(s.db, s.dir)
	t.Cleanup(func() { testkit.OK(t, index.Close()) })
	config.Domains = c.Domains
	config.Catalog = catalog.New(catalog.Config{
		Store: s.db, Links: s.links, Domains: c.Domains, Accounts: config.Accounts, Stats: config.Stats, Index: index,
		Codec: s.codec, Blocking: config.Blocklists.Blocking, Now: s.now,
	})
	files := archive.New(archive.Config{Store: s.clicks.Store, Inbox: s.clicks.Inbox, Files: objects.Folder(filepath.Join(s.dir, "archive")), Now: s.now, Log: config.Log})
	config.Reports = reports.New(reports.Config{
		Stats: config.Stats, Archive: files, Store: s.db, Catalog: config.Catalog, Links: s.links, Domains: c.Domains, Accounts: config.Accounts, Now: s.now, Log: config.Log,
	})
	config.Shares = shares.New(shares.Config{Store: s.db, Accounts: config.Accounts, Links: s.links, Reports: config.Reports, Now: s.now})
}

func (s *server) openFleet(config *api.Config) {
	var err error
	config.Fleet, err = fleet.Open(s.t.Context(), fleet.Config{
		Store: s.db, Assets: s.assetStore, Head: s.db.Head, Term: func() uint64 { return term }, Now: s.now, Log: config.Log,
		Invitation: func() wire.Token { return wire.Token{Addresses: []string{"nats.example:4222"}} },
		Disconnect: func(string) {},
	})
	testkit.OK(s.t, err)
	s.hotSet, err = hotset.Open(s.t.Context(), hotset.Config{
		Source: s.db, Clicks: s.clicks.Store, Dir: filepath.Join(s.dir, "hotset"), Size: 10, Term: term, KeepChanges: 1000,
		Announce: func() {}, Now: s.now, Log: config.Log,
	})
	testkit.OK(s.t, err)
	config.HotSet = s.hotSet
}

func (s *server) openModules(config *api.Config) {
	service, err := modules.Open(s.t.Context(), modules.Config{Store: s.db, Assets: s.assetStore, HasPoP: config.Fleet.Has, Now: s.now})
	testkit.OK(s.t, err)
	s.t.Cleanup(func() { testkit.OK(s.t, service.Close()) })
	config.Modules = service
}

func (s *server) now() time.Time { return hour(0).Add(time.Duration(s.elapsed.Load())) }

func (s *server) advance(d time.Duration) { s.elapsed.Add(int64(d)) }

// click counts clicks on a link, marked as a PoP would mark them.
func (s *server) click(code string, clicks ...click.Click) {
	s.t.Helper()
	l, err := s.links.Resolve(s.t.Context(), code)
	testkit.OK(s.t, err)
	for i := range clicks {
		clicks[i].Link, clicks[i].Owner = l.ID, l.Record().Owner
	}
	s.clicks.DeliverOn(l.Key(), clicks...)
	_, err = stats.NewCounter(stats.CounterConfig{Store: s.clicks.Store, Documents: s.db, Inbox: s.clicks.Inbox, Now: s.now}).Step(s.t.Context())
	testkit.OK(s.t, err)
}

// report passes on a visitor's report, as a PoP would.
func (s *server) report(code, details string) {
	s.t.Helper()
	_, err := s.review.Take(s.t.Context(), inboxtest.PoP, &wire.AbuseReport{Key: code, Reason: "phishing", Details: details})
	testkit.OK(s.t, err)
}

// join makes an account, and returns the header that carries its key.
func (s *server) join(name, role string) (header string) {
	s.t.Helper()
	s.do("POST /v1/accounts", `{"name": "`+name+`", "role": "`+role+`"}`).want(http.StatusCreated)
	return bearer(s.addKey(name, "first").Key)
}

func (s *server) addKey(account, name string, headers ...string) api.Key {
	s.t.Helper()
	return decode[api.Key](s.do("POST /v1/accounts/"+account+"/keys", `{"name": "`+name+`"}`, headers...), http.StatusCreated)
}

func bearer(key string) string { return "Authorization: Bearer " + key }

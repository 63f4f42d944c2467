package control

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/clicks/inbox"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/search"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/recovery"
	"github.com/edgehop/edgehop/control/internal/recovery/history"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/safety/inspect"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/wire"
)

func (p *plane) openAccounts(ctx context.Context) (err error) {
	if p.accounts, err = accounts.Open(ctx, p.store, time.Now); err != nil {
		return err
	}
	p.watch.Add(p.accounts.Section)
	p.workers = append(p.workers, func(ctx context.Context) error { return p.accounts.SaveKeyUses(ctx, p.Log) })
	if err := p.accounts.TraceMakers(ctx); err != nil {
		return err
	}
	p.info.AdminKeyPath = p.dir.Join(secrets.AdminKeyFile)
	key, created, err := secrets.LoadAdminKey(p.info.AdminKeyPath)
	if err != nil {
		return err
	}
	p.info.NewAdminKey = created
	adoption, err := p.accounts.AdoptFileKey(ctx, p.dir.ID, key)
	if err != nil {
		return err
	}
	if adoption.Revoked != (accounts.Made{}) {
		p.Log.Warn(`the admin key was replaced, and what the old one made is revoked with it; "edgehop login-link" lets people back in. If it leaked, look in "edgehop audit" for the roles, PoPs and links that it changed`,
			"revoked", adoption.Revoked.String())
	}
	if !adoption.Works {
		p.Log.Warn("the key in this file was revoked, has expired, or is another account's; to get a new one, remove the file and restart", "file", p.info.AdminKeyPath)
	}
	return nil
}

// openInspector returns what to call with each link that has a new destination.
func (p *plane) openInspector() func(link uint64) {
	if p.Fetch == nil && p.ScannerURL == "" {
		return func(uint64) {}
	}
	c := inspect.Config{
		Network: p.Fetch, Store: p.store, Blocking: p.blocklists.Blocking, Now: time.Now, Log: p.Log, Metrics: p.Metrics,
		Condemn: func(ctx context.Context, actor access.Actor, l *link.Link, reason string) error {
			return p.links.Condemn(ctx, actor, l, reason)
		},
	}
	if p.ScannerURL != "" {
		c.Scanner = &inspect.Scanner{URL: p.ScannerURL, Key: p.ScannerKey, HTTP: new(http.Client)}
	}
	inspector := inspect.New(c)
	p.workers = append(p.workers, inspector.Run)
	return inspector.Queue
}

func (p *plane) tidyAudit(ctx context.Context) error {
	if p.AuditRetention == 0 {
		return nil
	}
	before := time.Now().Add(-p.AuditRetention)
	return store.Drain(func(limit int) (int, error) { return p.store.ForgetAudit(ctx, before, limit) })
}

func (p *plane) openSignIn(ctx context.Context) error {
	p.signIn = signin.New(signin.Config{
		Store: p.store, Accounts: p.accounts, PublicURL: p.SignIn.DashboardURL, SSO: p.SignIn.SSO, Now: time.Now, Log: p.Log,
	})
	link, err := p.signIn.SetupLink(ctx)
	if link.Path != "" {
		p.info.SetupPath = p.SignIn.DashboardURL + link.Path
	}
	return err
}

func (p *plane) openBlocklists(ctx context.Context) (err error) {
	p.assets, err = assets.Open(p.dir.Join("assets"), p.node.Hurry)
	if err != nil {
		return err
	}
	p.blocklists, err = blocklists.Open(ctx, blocklists.Config{
		Store: p.store, Key: p.secrets.BlocklistKey, Schemes: p.Schemes, Assets: p.assets, HTTP: new(http.Client), Now: time.Now, Log: p.Log, Metrics: p.Metrics,
	})
	if err != nil {
		return err
	}
	p.closers = append(p.closers, p.blocklists.Close)
	p.workers = append(p.workers, func(ctx context.Context) error { return p.assets.Repair(ctx, p.Log) })
	p.duties = append(p.duties, p.blocklists.Follow)
	manual, lists := p.blocklists.Sections()
	p.watch.Add(manual)
	p.watch.AddSlow(lists)
	return nil
}

// remakeWait is how long the making of a deleted alias waits for a PoP that is slow or disconnected.
const remakeWait = 2 * time.Second

func (p *plane) openLinks(ctx context.Context, destinations *destination.Checker) (err error) {
	// The fleet is opened later.
	require := func(level wire.Level, feature string) *problem.Error { return p.fleet.Require(level, feature) }
	p.domains, err = domains.Open(ctx, domains.Config{DNSZone: p.DNSZone, Store: p.store, Assets: p.assets, Destinations: destinations, Blocking: p.blocklists.Blocking, Require: require, Now: time.Now})
	if err != nil {
		return err
	}
	p.watch.Add(p.domains.Section)
	var db store.Links = history.CheckedLinks{Links: p.store, Monitor: p.monitor}
	if p.shared() {
		db = cache.Guarded{Links: p.store, Sections: []*cache.Section{p.accounts.Section, p.domains.Section, p.reservations.Section}}
	}
	p.links = links.New(links.Config{
		Store: db, Documents: p.store, Changed: p.node.Hurry, Shared: p.shared(), Codec: p.secrets.Codec, Allocator: p.allocator, Destinations: destinations, Domains: p.domains,
		Blocking: p.blocklists.Blocking, Profile: p.accounts.Profile, FindOwner: p.accounts.FindOwner, Inspect: p.openInspector(), Reserved: p.reservations.Check, Require: require,
		AwaitPoPs:  func(ctx context.Context, version uint64) { p.fleet.AwaitChange(ctx, version, remakeWait) },
		DefaultTTL: p.DefaultTTL, CreateRate: p.CreateRate, Now: time.Now, Metrics: p.Metrics,
	})
	p.duties = append(p.duties, p.tidy)
	return nil
}

func (p *plane) openCatalog(context.Context) error {
	index := search.New(p.bareStore, p.dir.Path)
	p.catalog = catalog.New(catalog.Config{
		Store: p.store, Links: p.links, Domains: p.domains, Accounts: p.accounts, Stats: p.stats, Index: index,
		Codec: p.secrets.Codec, Blocking: p.blocklists.Blocking, Now: time.Now,
	})
	p.closers = append(p.closers, index.Close)
	p.workers = append(p.workers, func(ctx context.Context) error { return index.Run(ctx, p.Log) })
	return nil
}

func (p *plane) openReports(context.Context) error {
	p.reports = reports.New(reports.Config{
		Stats: p.stats, Archive: p.archive, NoArchive: p.NoArchive, Store: p.store,
		Catalog: p.catalog, Links: p.links, Domains: p.domains, Accounts: p.accounts, Now: time.Now, Log: p.Log,
	})
	p.shares = shares.New(shares.Config{Store: p.store, Accounts: p.accounts, Links: p.links, Reports: p.reports, Now: time.Now})
	return nil
}

// tidy does the work that nothing waits for.
func (p *plane) tidy(ctx context.Context) error {
	interval := time.Minute
	if p.SweepAfter > 0 {
		interval = max(min(interval, p.SweepAfter), time.Second)
	}
	for err := p.links.LoadNames(ctx); ; err = errors.Join(p.links.Tidy(ctx, p.SweepAfter), p.tidyAudit(ctx), p.forms.Tidy(ctx), p.fleet.Save(ctx)) {
		if err != nil && ctx.Err() == nil {
			p.Log.Error("housekeeping failed", "error", err)
		}
		select {
		case <-ctx.Done():
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), health.ShutdownGrace)
			defer cancel()
			return p.fleet.Save(ctx)
		case <-time.After(interval):
		}
	}
}

func (p *plane) openTransfer(context.Context) (err error) {
	p.transfer, err = transfer.Open(transfer.Config{Links: p.links, Catalog: p.catalog, Domains: p.domains, Now: time.Now, Accounts: p.accounts, Stats: p.stats, Dir: p.dir.Join("uploads")})
	return err
}

// clickWorkers is how many PoPs' batches can share one commit.
const clickWorkers = 32

func (p *plane) openClicks(context.Context) error {
	if p.WrapClicks != nil {
		p.clicks = p.WrapClicks(p.clicks)
	}
	p.stats = stats.New(p.clicks, p.store, time.Now)
	in := inbox.New(inbox.Config{Store: p.clicks, AsideDir: p.dir.Join("unreadable"), Now: time.Now, Log: p.Log, Metrics: p.Metrics})
	files, err := objects.Open(p.Archive, p.dir.Path)
	if err != nil {
		return err
	}
	if dir := objects.LeftBehind(files, p.dir.Path); dir != "" {
		p.Log.Warn("reports do not read the raw clicks in the data folder, since --archive names another place: move the folder's contents there", "folder", dir)
	}
	if p.shared() && p.Archive == "" && !p.NoArchive {
		p.Log.Warn("raw clicks go to this node's data folder: with several control nodes, give all the same --archive, or filtered reports, lists of clicks and webhooks will have gaps")
	}
	p.archive = archive.New(archive.Config{
		Store: p.clicks, Inbox: in, Files: files, Retention: p.ClickRetention, Off: p.NoArchive,
		Now: time.Now, Log: p.Log, Metrics: p.Metrics,
	})
	counter := stats.NewCounter(stats.CounterConfig{Store: p.clicks, Documents: p.store, Inbox: in, Now: time.Now, Log: p.Log, Metrics: p.Metrics})
	p.duties = append(p.duties, counter.Run, p.archive.Run)
	return listen(p, p.broker.Bulk, wire.TopicClicks, clickWorkers, in.Take)
}

func (p *plane) openModules(ctx context.Context) (err error) {
	if p.modules, err = modules.Open(ctx, modules.Config{Store: p.store, Assets: p.assets, HasPoP: p.fleet.Has, Schemes: p.Schemes, Now: time.Now}); err != nil {
		return err
	}
	p.watch.AddSlow(p.modules.Section)
	p.closers = append(p.closers, p.modules.Close)
	return nil
}

func (p *plane) openCertificates(ctx context.Context) error {
	ring, err := keyring.Open(p.HTTPS.Files, p.Log)
	if err != nil {
		return err
	}
	c := certificates.Config{
		Store: p.store, Assets: p.assets, ACME: p.HTTPS.ACME, Ring: ring, Now: time.Now, Log: p.Log, Metrics: p.Metrics,
		Hosts: p.shortHosts, OptionalHosts: p.domains.OptionalHosts, Spool: p.dir.Join("unsaved-certificates"),
	}
	p.info.TLS = p.HTTPS.TLS
	if p.info.TLS {
		p.Listener = tls.NewListener(p.Listener, ring.Config())
		if !ring.Covers(p.HTTPS.Name) {
			c.OwnName = p.HTTPS.Name
		}
	}
	if p.shared() {
		c.Leader = func(ctx context.Context, q certificates.Question) (certificates.Orders, error) {
			return ordersCall.Ask(ctx, p.broker.Main, q)
		}
	}
	if p.certificates, err = certificates.Open(ctx, c); err != nil {
		return err
	}
	p.watch.AddSlow(p.certificates.Section)
	p.workers = append(p.workers, ring.Watch)
	p.duties = append(p.duties, func(ctx context.Context) error {
		p.fleet.AwaitStatuses(ctx, recovery.PoPWait) // a PoP that has yet to reconnect would fail a challenge
		return p.certificates.Run(ctx)
	})
	p.mountChallenges(p.mux)
	if l := p.HTTPS.ChallengeListener; l != nil {
		mux := http.NewServeMux()
		p.mountChallenges(mux)
		p.workers = append(p.workers, func(ctx context.Context) error { return health.Serve(ctx, l, mux, p.Log) })
	}
	return nil
}

func (p *plane) shortHosts() (hosts []string, changed <-chan struct{}) {
	changed = p.domains.Changed() // first, so that no change is missed
	return p.domains.CertificateHosts(), changed
}

func (p *plane) openWebhooks(context.Context) error {
	p.webhooks = webhooks.New(webhooks.Config{
		Store: p.store, ShortURL: p.links.ShortURL, Profile: p.accounts.Profile, Clicks: p.reports, Now: time.Now, Log: p.Log, Metrics: p.Metrics,
		Host: func(domain string) string { return p.domains.Get(domain).Host },
	})
	p.duties = append(p.duties, p.webhooks.Run)
	return nil
}

// foldWait covers several of the longest folds, with their rests.
const foldWait = 30 * time.Second

func (p *plane) openBackup(context.Context) error {
	p.backup = backup.New(backup.Config{Store: p.store, Clicks: p.clicks, Archive: p.archive, FoldWait: foldWait, DiskFull: p.storage.DiskFull, Now: time.Now})
	return listen(p, p.broker.Main, wire.TopicTakedowns, 1, p.takeTakedowns)
}

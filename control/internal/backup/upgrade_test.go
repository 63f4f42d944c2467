package backup

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/engines"
	"github.com/edgehop/edgehop/control/internal/store/storetest"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/testkit"
)

// The engines' migrations are tested here, beside the installation that has some of everything.
// testdata/release has that installation as the first release stored it in each engine.

var session = store.Ticket{SecretHash: []byte{0, 0xff}, Kind: store.Session, Account: 2, UsedAt: hour(1), ExpiresAt: hour(9)}

// lengthened has what the dumps have: more than a page of links and previews, and a list in several parts.
func lengthened(t *testing.T) *site {
	s := furnished(t)
	hashes := &blocklist.Hashes{PathHosts: []uint64{6}}
	for n := range uint64(1<<17 + 1) {
		hashes.Entries = append(hashes.Entries, n>>14)
	}
	s.write(func(tx store.Tx) error {
		err := errors.Join(
			store.PutList(tx, store.List{Name: "feed", Entries: len(hashes.Entries), Digest: "long"}, hashes),
			store.Blocks.Save(tx, store.Block{Entry: blocklist.Entry{Host: "a.example", Path: "/\xff\x00"}, CreatedAt: hour(0), Rank: 3}),
		)
		for id := uint64(10); id < 610; id++ {
			l := plain(id)
			l.ExpiresAt = hour(int(id))
			err = errors.Join(err, tx.Insert(l, ""), store.Previews.Put(tx, store.NumberKey(id), store.Preview{Title: l.Code}))
		}
		return err
	})
	return s
}

func dump(t *testing.T, name string) []byte {
	packed := testkit.Get(os.ReadFile(filepath.Join("testdata", "release", name+".gz")))(t)
	return testkit.Get(io.ReadAll(testkit.Get(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
}

// released is a database that the release has left.
type released struct {
	url string
	dir string
	// lead has a node of the release hold the leader's lease for some time. It is nil for SQLite.
	lead func(time.Duration)
}

func releasedSQLite(t *testing.T) released {
	dir := t.TempDir()
	for _, name := range []string{"edgehop.db", "clicks.db"} {
		testkit.OK(t, os.WriteFile(filepath.Join(dir, name), dump(t, name), 0o600))
	}
	return released{dir: dir}
}

func releasedPostgres(t *testing.T, url string) released {
	conn := testkit.Get(pgx.Connect(t.Context(), url))(t)
	t.Cleanup(func() { testkit.OK(t, conn.Close(context.Background())) })
	forPsql := regexp.MustCompile(`(?m)^\\.*$`)
	testkit.Get(conn.Exec(t.Context(), string(forPsql.ReplaceAll(dump(t, "postgres.sql"), nil))))(t)
	return released{url: url, lead: func(ttl time.Duration) {
		const hold = `INSERT INTO edgehop.leases VALUES ('lead', 'old', '', $1) ON CONFLICT (name) DO UPDATE SET expires_at = $1`
		testkit.Get(conn.Exec(t.Context(), hold, time.Now().Add(ttl).UnixMilli()))(t)
	}}
}

func releasedMongoDB(t *testing.T, url string) released {
	client := testkit.Get(mongo.Connect(options.Client().ApplyURI(url)))(t)
	t.Cleanup(func() { testkit.OK(t, client.Disconnect(context.Background())) })
	name, _, _ := strings.Cut(url[strings.LastIndex(url, "/")+1:], "?")
	db := client.Database(name)
	for _, collection := range []string{"links", "previews"} {
		shard := bson.D{{Key: "shardCollection", Value: name + "." + collection}, {Key: "key", Value: bson.M{"_id": "hashed"}}}
		testkit.OK(t, client.Database("admin").RunCommand(t.Context(), shard).Err())
	}
	collections := map[string][]bson.D{}
	for line := range bytes.Lines(dump(t, "mongodb.txt")) {
		collection, text, _ := bytes.Cut(line, []byte(" "))
		var document bson.D
		testkit.OK(t, bson.UnmarshalExtJSON(text, true, &document))
		collections[string(collection)] = append(collections[string(collection)], document)
	}
	for collection, documents := range collections {
		testkit.Get(db.Collection(collection).InsertMany(t.Context(), documents, options.InsertMany().SetOrdered(false)))(t)
	}
	return released{url: url, lead: func(ttl time.Duration) {
		hold := bson.M{"$set": bson.M{"v.holder.id": "old", "v.expires": time.Now().Add(ttl)}}
		testkit.Get(db.Collection("settings").UpdateByID(t.Context(), "lease\x00lead\x00", hold, options.UpdateOne().SetUpsert(true)))(t)
	}}
}

// start opens the database as a node does, and closes it.
func (r released) start(ctx context.Context) error {
	db, err := engines.Open(ctx, r.url, r.dir)
	if err != nil {
		return err
	}
	return db.Close()
}

func (r released) wantWhole(t *testing.T) {
	ctx := t.Context()
	s := &site{testkit.Get(engines.Open(ctx, r.url, r.dir))(t), t}
	defer func() { testkit.OK(t, s.Close()) }()
	got, want := s.holdings(), lengthened(t).holdings()
	testkit.Get(secrets.Load(ctx, s.Store))(t)
	got.Secrets = want.Secrets // which were made at random
	wantAlike(t, got, want)
	testkit.Equal(t, got.Links, want.Links) // with their versions
	testkit.Equal(t, got.Webhooks, want.Webhooks)
	testkit.Equal(t, testkit.Get(store.Tickets.List(ctx, s.Store))(t), []store.Ticket{session})
	testkit.Equal(t, testkit.Get(s.Store.CountLinks(ctx, 0))(t), store.LinkCount{Undeleted: 603, ImportedClicks: 44})
	testkit.Equal(t, testkit.Get(s.Store.Sweep(ctx, hour(20), 100))(t), 10)
	s.write(func(tx store.Tx) error {
		reply, replyErr := tx.Reply(2, "order")
		testkit.Equal(t, reply, &store.Reply{Fingerprint: []byte{1}, Body: []byte("reply"), At: hour(1)})
		reusable, err := tx.LinksTo(2, "https://e.example/?a", 9)
		testkit.Equal(t, len(reusable), 1)
		return errors.Join(replyErr, err, store.TrimTickets(tx, 2, store.Session, 0))
	})
	testkit.Equal(t, testkit.Get(store.Tickets.List(ctx, s.Store))(t), nil)
	s.wantLookups()
}

// wantLookups gives an old link an external ID, which the release had no index for.
func (s *site) wantLookups() {
	page := store.Page{Before: math.MaxUint64, Limit: 1}
	old := testkit.Get(s.Store.Newest(s.t.Context(), page))(s.t)[0]
	old.ExternalID = "order-17"
	s.write(func(tx store.Tx) error { return tx.Update(&old) })
	page.Lookup = link.ByExternalID("order-17")
	page.Limit = 9
	testkit.Equal(s.t, testkit.Get(s.Store.Newest(s.t.Context(), page))(s.t), []link.Link{old})
}

func TestTheReleasesDatabaseIsUpgraded(t *testing.T) {
	load := releasedSQLite
	if storetest.ChosenEngine() != "" {
		server := startServer(t)
		fill := map[string]func(*testing.T, string) released{"postgres": releasedPostgres, "mongodb": releasedMongoDB}[storetest.ChosenEngine()]
		load = func(t *testing.T) released { return fill(t, testkit.Get(server.NewDatabase())(t)) }
	}

	t.Run("whenever it is interrupted", func(t *testing.T) {
		r := load(t)
		for allowed := time.Millisecond; ; allowed += allowed / 2 {
			ctx, cancel := context.WithTimeout(t.Context(), allowed)
			err := r.start(ctx)
			cancel()
			if err == nil {
				break
			}
			if allowed > 20*time.Second {
				t.Fatal(err)
			}
		}
		r.wantWhole(t)
	})

	t.Run("by several nodes at once, but not under one of the release", func(t *testing.T) {
		if storetest.ChosenEngine() == "" {
			t.Skip(storetest.ServerHint)
		}
		r := load(t)
		r.lead(time.Hour)
		wantError(t, r.start(t.Context()), store.ErrReleaseRunning)

		r.lead(time.Second)
		errs := make([]error, 3)
		var nodes sync.WaitGroup
		for i := range errs {
			nodes.Go(func() { errs[i] = r.start(t.Context()) })
		}
		nodes.Wait()
		testkit.OK(t, errs...)
		r.wantWhole(t)
	})
}

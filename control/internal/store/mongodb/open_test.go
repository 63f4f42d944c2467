package mongodb

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/storetest/mongodbtest"
	"github.com/edgehop/edgehop/shared/testkit"
)

func wantRefusal(t *testing.T, url, reason string) {
	t.Helper()
	_, _, err := Open(t.Context(), url, 1)
	if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "s3c") {
		t.Errorf("%s: got the error %v, want one with %q and no password", url, err, reason)
	}
}

func TestABadURLIsExplainedWithoutItsPassword(t *testing.T) {
	for url, reason := range map[string]string{
		"mongodb://ana:%s3cret@127.0.0.1/db":                 "percent-encoded",
		"mongodb://ana:a@b:s3cret@127.0.0.1/db":              "percent-encoded",
		"mongodb://ana:s3c/ret@127.0.0.1/db":                 "percent-encoded",
		"mongodb://ana:s3cret@127.0.0.1:port/db":             "port",
		"mongodb://ana:s3cret@127.0.0.1/db?maxPoolSize=many": "maxPoolSize",
		"mongodb://ana:s3cret/db":                            "not valid",
		"mongodb://ana:s3cret":                               "not valid",
	} {
		if _, _, err := parseURL(url); err == nil {
			t.Fatalf("%s was taken", url)
		}
		wantRefusal(t, url, reason)
	}
}

func TestAURLNamesTheDatabaseAndCannotWeakenIt(t *testing.T) {
	for url, want := range map[string]string{
		"mongodb://127.0.0.1": "edgehop", "MongoDB://a:b@127.0.0.1/?tls=false": "edgehop",
		"mongodb://127.0.0.1/links?w=1&readPreference=secondary&readConcernLevel=local": "links",
	} {
		settings, name, err := parseURL(url)
		testkit.OK(t, err)
		testkit.Alike(t, name, want)
		testkit.Alike(t, []any{settings.WriteConcern.W, settings.ReadConcern.Level, settings.ReadPreference.Mode().String()}, []any{"majority", "majority", "primary"})
	}
}

func TestAWrongPasswordIsNotRepeated(t *testing.T) {
	wantRefusal(t, strings.Replace(newDatabase(t), "://", "://ana:s3cret@", 1), "auth")
}

func TestAStandaloneServerIsRefused(t *testing.T) {
	wantRefusal(t, testkit.Get(ownCluster(t, mongodbtest.Standalone).NewDatabase())(t), "--replSet")
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url := newDatabase(t)
	s, _ := node(t, url, 1)
	testkit.Get(s.db.in(settings).UpdateOne(t.Context(), doc("_id", schemas.key()), bson.D{is("$inc", doc("v.version", 1))}))(t)
	wantRefusal(t, url, "newer Edgehop")
}

func TestSeveralNodesStartAtOnceOnAnEmptyDatabase(t *testing.T) {
	const nodes = 4
	url, errs := newDatabase(t), make([]error, nodes)
	var starting sync.WaitGroup
	for n := range uint64(nodes) {
		starting.Go(func() {
			s, clicks, err := Open(t.Context(), url, 1)
			if errs[n] = err; err == nil {
				errs[n] = errors.Join(create(t.Context(), s, n, 1), clicks.Close(), s.Close())
			}
		})
	}
	starting.Wait()
	testkit.OK(t, errors.Join(errs...))
	s, _ := node(t, url, 1)
	testkit.Alike(t, testkit.Get(s.Head(t.Context()))(t), nodes)
	testkit.Alike(t, len(testkit.Get(store.Profiles.List(t.Context(), s))(t)), 1)
}

func TestTheReleaseCannotReadTheHeadOfAnUpgradedDatabase(t *testing.T) {
	url := newDatabase(t)
	s, _ := node(t, url, 1)
	readAsTheRelease := func() error {
		var head struct{ Group key }
		return s.db.in(settings).FindOne(t.Context(), doc("_id", logHeads.key())).Decode(&head)
	}
	testkit.Get(s.db.in(settings).UpdateByID(t.Context(), schemas.key(), doc("$set", doc("v.version", 1))))(t)
	testkit.OK(t, readAsTheRelease())
	upgraded, _ := node(t, url, 1)
	testkit.OK(t, create(t.Context(), upgraded, 0, 1))
	testkit.Equal(t, readAsTheRelease() != nil, true)
}

func TestADatabaseOfVersionTwoGainsTheIndexOfLookups(t *testing.T) {
	url := newDatabase(t)
	s, _ := node(t, url, 1)
	testkit.OK(t, create(t.Context(), s, 0, 1), s.db.in(links).Indexes().DropOne(t.Context(), byLookup))
	testkit.Get(s.db.in(settings).UpdateByID(t.Context(), schemas.key(), doc("$set", doc("v.version", 2))))(t)

	upgraded, _ := node(t, url, 1)

	found := testkit.Get(schemas.get(upgraded.db.reader(t.Context())))(t)
	testkit.Equal(t, found.Version, schemaVersion)
	testkit.Equal(t, found.Upgrading, false)
	testkit.OK(t, create(t.Context(), upgraded, 1, 1), upgraded.db.in(links).Indexes().DropOne(t.Context(), byLookup))
}

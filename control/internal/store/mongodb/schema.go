package mongodb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	schemaVersion = 3
	// leastWireVersion is MongoDB 8.0's.
	leastWireVersion = 25
	// setUpTimeout allows for an index over links that were stored before the database was sharded.
	setUpTimeout  = time.Hour
	setUpAttempts = 5
)

type collection string

// The collections.
const (
	links    collection = "links"
	names    collection = "names"
	previews collection = "previews"
	rollups  collection = "rollups"
	totals   collection = "totals"

	documents collection = "documents"
	settings  collection = "settings"
	changes   collection = "changes"
	tags      collection = "tags"
	replies   collection = "replies"
	audit     collection = "audit"
	parts     collection = "parts"
	inbox     collection = "inbox"
)

// The indexes that queries name.
const (
	byID          = "_id_"
	byOwner       = "by_owner"
	byDomain      = "by_domain"
	byTag         = "by_tag"
	byLookup      = "by_lookup"
	byDestination = "by_destination"
)

// layout is how a collection is set up. One with no shard key stays on the database's primary shard.
type layout struct {
	shardKey bson.D
	indexes  []mongo.IndexModel
}

func layouts() map[collection]layout {
	// An index has only the documents that have its first field.
	index := func(name string, fields ...string) mongo.IndexModel {
		var keys bson.D
		for _, field := range fields {
			keys = append(keys, is(field, 1))
		}
		return mongo.IndexModel{Keys: keys, Options: options.Index().SetName(name).SetPartialFilterExpression(doc(fields[0], doc("$exists", true)))}
	}
	hashedID := doc("_id", "hashed")
	return map[collection]layout{
		links: {hashedID, []mongo.IndexModel{
			index(byOwner, "owner", "_id"), index(byDomain, "domain", "_id"), index(byTag, "folded", "_id"),
			index(byDestination, "hash", "_id"), index("by_death", "dead"), index("by_imported", "imported"),
			index(byLookup, "lookups", "_id"),
		}},
		names:     {shardKey: doc("find", "hashed")},
		previews:  {shardKey: hashedID},
		rollups:   {shardKey: bson.D{is("link", "hashed"), is("slot", 1), is("day", 1)}},
		totals:    {shardKey: hashedID},
		replies:   {indexes: []mongo.IndexModel{index("by_age", "at")}},
		audit:     {indexes: []mongo.IndexModel{index("by_link", "v.link", "_id")}},
		documents: {}, settings: {}, changes: {}, tags: {}, parts: {}, inbox: {},
	}
}

// schema is written last, once all else is set up.
type schema struct {
	Version int
	Sharded bool
	// Upgrading is set while data of version 1 is being converted. The links below NextLink have been.
	Upgrading bool
	NextLink  uint64
}

const schemas kind[schema] = "schema"

func (db *database) in(c collection) *mongo.Collection { return db.Collection(string(c)) }

func (db *database) admin(ctx context.Context, command bson.D) *mongo.SingleResult {
	return db.Client().Database("admin").RunCommand(ctx, command)
}

// prepare checks the server and the schema. Any number of nodes may run it at once.
func (db *database) prepare(ctx context.Context) (err error) {
	var server struct {
		Msg            string `bson:"msg"`
		SetName        string `bson:"setName"`
		MaxWireVersion int    `bson:"maxWireVersion"`
	}
	if err := db.admin(ctx, doc("hello", 1)).Decode(&server); err != nil {
		return err
	}
	sharded := server.Msg == "isdbgrid"
	switch {
	case !sharded && server.SetName == "":
		return errors.New("the server is a standalone one, which has no transactions: start it with --replSet and run rs.initiate(), or use a sharded cluster")
	case server.MaxWireVersion < leastWireVersion:
		return errors.New("the server is older than MongoDB 8.0: upgrade it")
	}
	for range setUpAttempts {
		found, readErr := schemas.get(db.reader(ctx))
		switch {
		case errors.Is(readErr, store.ErrNotFound):
		case readErr != nil:
			return readErr
		case found.Version > schemaVersion:
			return fmt.Errorf("it was written by a newer Edgehop (schema %d, this one reads %d): upgrade", found.Version, schemaVersion)
		case found.Version == schemaVersion && (found.Sharded || !sharded):
			return nil
		}
		// A step may be refused because another node is taking it.
		if err = db.setUp(ctx, sharded); err == nil {
			break
		}
	}
	return err
}

// setUp does no harm when it is repeated.
func (db *database) setUp(ctx context.Context, sharded bool) error {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	var steps errgroup.Group
	for c, l := range layouts() {
		steps.Go(func() error {
			if err := db.create(ctx, c, l, sharded); err != nil {
				return fmt.Errorf("set up the collection %s: %w", c, err)
			}
			return nil
		})
	}
	if err := steps.Wait(); err != nil {
		return err
	}
	admin := store.Profile{ID: store.Admin, Name: "admin", Role: store.RoleAdmin, CreatedAt: time.Now()}
	err := store.Profiles.Save(store.Sink(func(d store.Document) error {
		seed := doc("$setOnInsert", doc("body", d.Body))
		_, err := db.in(documents).UpdateByID(ctx, keyOf(d.Kind, d.Key), seed, options.UpdateOne().SetUpsert(true))
		return err
	}), admin)
	if err != nil {
		return err
	}
	_, err = db.in(settings).BulkWrite(ctx, []mongo.WriteModel{
		logHeads.row(logHead{}).seed(), inboxHeads.row(inboxHead{}).seed(), foldHeads.row(foldHead{}).seed(),
		mongo.NewUpdateOneModel().SetFilter(doc("_id", schemas.key())).SetUpsert(true).
			SetUpdate(bson.D{is("$setOnInsert", doc("v.version", schemaVersion)), is("$max", doc("v.sharded", sharded))}),
	})
	return err
}

func (db *database) create(ctx context.Context, c collection, l layout, sharded bool) error {
	if l.shardKey != nil {
		l.indexes = append(l.indexes, mongo.IndexModel{Keys: l.shardKey})
	}
	if l.indexes == nil {
		return db.CreateCollection(ctx, string(c))
	}
	if _, err := db.in(c).Indexes().CreateMany(ctx, l.indexes); err != nil || !sharded || l.shardKey == nil {
		return err
	}
	return db.admin(ctx, bson.D{is("shardCollection", db.Name()+"."+string(c)), is("key", l.shardKey)}).Err()
}

package mongodb

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// tagCount counts the undeleted links that have one spelling of a tag, so that a list of tags asks no shard of links.
type tagCount struct {
	// ID is the owner (0 for all together), the folded tag and the spelling.
	ID    key   `bson:"_id"`
	Links int64 `bson:"links"`
	// First is the lowest ID that has had it.
	First uint64 `bson:"first"`
}

// tag adds a link to the counts of its tags, or with -1 takes it off.
func (t *tx) tag(l *link.Link, by int64) {
	if len(l.Tags) == 0 || !l.DeletedAt.IsZero() {
		return
	}
	for _, tag := range l.Tags {
		for _, owner := range []store.Account{0, l.Owner} {
			id := keyOf(number(owner), alias.Fold(tag), tag)
			if t.tags[id] == nil {
				t.tags[id] = &tagCount{First: l.ID}
			}
			t.tags[id].Links += by
			t.tags[id].First = min(t.tags[id].First, l.ID)
		}
	}
}

func (t *tx) countTags() error {
	var fewer []key
	for id, change := range t.tags {
		if change.Links != 0 {
			t.add(tags, mongo.NewUpdateOneModel().SetFilter(doc("_id", id)).SetUpsert(true).
				SetUpdate(bson.D{is("$inc", doc("links", change.Links)), is("$min", doc("first", change.First))}))
		}
		if change.Links < 0 {
			fewer = append(fewer, id)
		}
	}
	if fewer == nil {
		return nil
	}
	return t.deleteWhere(tags, bson.D{among("_id", fewer), is("links", 0)})
}

// Tags implements store.Links, with the spelling of the oldest link.
func (s *Store) Tags(ctx context.Context, owner store.Account, after string, limit int) (found []store.Tag, err error) {
	var folded string
	var oldest uint64
	within := bson.D{is("$gte", keyOf(number(owner), alias.Fold(after)).end()), is("$lt", keyOf(number(owner)).end())}
	q := query{from: tags, filter: doc("_id", within), sort: doc("_id", 1), batch: min(limit, defaultBatch) + 100}
	err = each(s.db.reader(ctx), q, func(c *tagCount) error {
		switch parts := c.ID.parts(); {
		case len(parts) != 3:
		case len(found) > 0 && parts[1] == folded:
			last := &found[len(found)-1]
			last.Links += c.Links
			if c.First < oldest {
				last.Name = parts[2]
				oldest = c.First
			}
		case len(found) >= limit:
			return errEnough
		default:
			found = append(found, store.Tag{Name: parts[2], Links: c.Links})
			folded = parts[1]
			oldest = c.First
		}
		return nil
	})
	return found, err
}

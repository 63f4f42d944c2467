package mongodb

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// idStep keeps a query's list of IDs far below the size of a document.
	idStep = 10_000
	// censusTimeout is for a read of all links.
	censusTimeout = 5 * time.Minute
)

// eachOf calls take for the documents that have some values in a field.
func eachOf[T, V any](find finder, q query, field string, values []V, take func(*T) error) error {
	filter := q.filter
	for some := range slices.Chunk(values, idStep) {
		q.filter = append(bson.D{among(field, some)}, filter...)
		if err := each(find, q, take); err != nil {
			return err
		}
	}
	return nil
}

// Link implements store.Links.
func (s *Store) Link(ctx context.Context, id uint64) (*link.Link, error) {
	d, err := one[linkDoc](s.db.reader(ctx), query{from: links, filter: doc("_id", id)})
	if err != nil {
		return nil, err
	}
	return new(d.link()), nil
}

// LinksByID implements store.Links.
func (s *Store) LinksByID(ctx context.Context, ids []uint64) (found []link.Link, err error) {
	err = eachOf(s.db.reader(ctx), query{from: links}, "_id", slices.Compact(slices.Sorted(slices.Values(ids))), func(d *linkDoc) error {
		found = append(found, d.link())
		return nil
	})
	return found, err
}

// LinkByName implements store.Links, with two reads of one shard each. The second waits
// for whatever the first saw, as the link's shard may commit later than the name's.
func (s *Store) LinkByName(ctx context.Context, name string) (found *link.Link, err error) {
	err = s.db.since(ctx, s.db.horizon.time(), func(ctx context.Context) error {
		named, err := one[nameDoc](s.db.within(ctx), query{from: names, filter: doc("find", nameKey(exactName, name))})
		if err != nil {
			return err
		}
		d, err := one[linkDoc](s.db.within(ctx), query{from: links, filter: doc("_id", named.Link)})
		if err == nil {
			found = new(d.link())
		}
		return err
	})
	return found, err
}

// AliasesByFold implements store.Links.
func (s *Store) AliasesByFold(ctx context.Context, folded string) ([]string, error) {
	return first(s.db.reader(ctx), query{from: names, filter: doc("find", nameKey(foldedName, folded))}, 2, (*nameDoc).name)
}

// Names implements store.Links.
func (s *Store) Names(ctx context.Context, after string, limit int) ([]string, error) {
	filter := doc("_id", bson.D{is("$gt", nameKey(exactName, after)), is("$lt", keyOf(exactName).end())})
	return first(s.db.reader(ctx), query{from: names, filter: filter, sort: doc("_id", 1)}, limit, (*nameDoc).name)
}

// Newest implements store.Links.
func (s *Store) Newest(ctx context.Context, page store.Page) ([]link.Link, error) {
	return newest(s.db.reader(ctx), page)
}

func newest(find finder, page store.Page) ([]link.Link, error) {
	return store.MergeOwners(page, func(owner store.Account) ([]link.Link, error) { return newestOf(find, owner, page) })
}

// newestOf has each shard walk the index of the filter that is likely the narrowest.
func newestOf(find finder, owner store.Account, page store.Page) ([]link.Link, error) {
	q := paged(links, page.Oldest, page.From, page.Before)
	missing := doc("$exists", false)
	q.index = byID
	if owner != 0 {
		q.filter = append(q.filter, is("owner", owner))
		q.index = byOwner
	}
	switch {
	case page.Domain == nil:
	case *page.Domain == "":
		q.filter = append(q.filter, is("domain", missing))
	default:
		q.filter = append(q.filter, is("domain", *page.Domain))
		q.index = byDomain
	}
	if page.Tag != "" {
		q.filter = append(q.filter, is("folded", alias.Fold(page.Tag)))
		q.index = byTag
	}
	if page.Lookup != "" {
		q.filter = append(q.filter, is("lookups", page.Lookup))
		q.index = byLookup
	}
	if !page.IncludeDeleted {
		q.filter = append(q.filter, is("deleted", missing))
	}
	return first(find, q, page.Limit, (*linkDoc).link)
}

func ownedBy(owner store.Account) bson.D {
	if owner == 0 {
		return bson.D{}
	}
	return doc("owner", owner)
}

// MostImported implements store.Links.
func (s *Store) MostImported(ctx context.Context, owner store.Account, limit int) ([]link.Link, error) {
	q := query{from: links, filter: append(ownedBy(owner), is("imported", doc("$gt", 0))), sort: doc("imported", -1)}
	return first(s.db.reader(ctx), q, limit, (*linkDoc).link)
}

// CountLinks implements store.Census. The server's sum turns to floating point rather than overflow.
func (s *Store) CountLinks(ctx context.Context, owner store.Account) (store.LinkCount, error) {
	ctx, cancel := context.WithTimeout(ctx, censusTimeout)
	defer cancel()
	var sums []store.LinkCount
	long := func(field string) bson.E {
		return is(field, doc("$toLong", doc("$min", bson.A{"$" + field, int64(math.MaxInt64)})))
	}
	cursor, err := s.db.in(links).Aggregate(ctx, []bson.D{
		doc("$match", ownedBy(owner)),
		doc("$group", bson.D{
			is("_id", 0), is("undeleted", doc("$sum", doc("$cond", bson.A{"$deleted", 0, 1}))), is("importedclicks", doc("$sum", "$imported")),
		}),
		doc("$project", bson.D{long("undeleted"), long("importedclicks")}),
	})
	if err == nil {
		err = cursor.All(ctx, &sums)
	}
	if err != nil {
		return store.LinkCount{}, fmt.Errorf("count links: %w", err)
	}
	return append(sums, store.LinkCount{})[0], nil
}

// Sweep implements store.Links. It logs no change, as PoPs already say 410.
func (s *Store) Sweep(ctx context.Context, diedBefore time.Time, limit int) (int, error) {
	return written(ctx, s, func(t *tx) (int, error) {
		if err := t.sendLinks(); err != nil {
			return 0, err
		}
		dead, err := first(t.find, query{from: links, filter: doc("dead", doc("$lt", diedBefore)), sort: doc("dead", 1)}, limit, (*linkDoc).link)
		if err != nil || len(dead) == 0 {
			return 0, err
		}
		var previews []string
		for _, l := range dead {
			l.Sweep()
			t.keep(l, false)
			previews = append(previews, store.NumberKey(l.ID))
		}
		return len(dead), t.DeleteDocuments(store.Previews.Kind, previews...)
	})
}

package mongodb

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
)

// releasedVersion is the first release's.
const releasedVersion = 1

// upgradeRows are converted by one transaction.
const upgradeRows = 200

// An upgradeStep converts a few rows of version 1, and reports whether there may be more. The same transaction
// removes them or notes its place, so an upgrade can be interrupted, and several nodes can share the work.
type upgradeStep func(*tx) (more bool, err error)

// upgrade brings version 1, which had a field for each of a link's and a kind of row for each entity, to the present one.
// Version 2 needs no conversion, but its nodes must have stopped, as they would drop the rollups that a total now holds.
func (s *Store) upgrade(ctx context.Context) error {
	var found *schema
	err := store.AwaitRelease(ctx, func() (held bool, err error) {
		found, err = schemas.get(s.db.reader(ctx))
		if err != nil || found.Version == schemaVersion {
			return false, err
		}
		upgrader := store.Holder{ID: "upgrade"}
		holder, err := s.Lease(ctx, store.LeaderLease, upgrader, time.Millisecond)
		return holder != upgrader, err
	})
	if err != nil || found.Version == schemaVersion && !found.Upgrading {
		return err
	}
	for _, step := range upgradeSteps() {
		for more := true; more; {
			if err := ctx.Err(); err != nil {
				return err
			}
			more, err = written(ctx, s, step)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func upgradeSteps() []upgradeStep {
	return []upgradeStep{
		beginUpgrade,
		move("identity", store.OwnSecrets.Save),
		move("acme", store.ACMEKey.Save),
		move("certificate", store.Certificates.Save),
		move("pop", store.PoPs.Save),
		move("domain", store.Domains.Save),
		move("webhook", store.Webhooks.Save),
		move("account", store.Profiles.Save),
		move("key", store.Keys.Save),
		move("login", store.PutLogin),
		move("ticket", store.PutTicket),
		move("report", store.AbuseReports.Save),
		move("block", putReleasedBlock),
		moveRows("module", 1, putReleasedModule),
		moveRows("list", 1, putReleasedList),
		movePreviews,
		convertLinks,
	}
}

// beginUpgrade shuts the release out. It refuses the version when it starts, and a node of it that
// was only cut off fails at its next write, because it cannot read a head whose group is not text.
func beginUpgrade(t *tx) (bool, error) {
	found, err := schemas.get(t.find)
	if err != nil || found.Version == schemaVersion {
		return false, err
	}
	if found.Version > releasedVersion {
		found.Version = schemaVersion
		return false, schemas.row(*found).put(t.transaction)
	}
	t.add(settings, mongo.NewUpdateOneModel().SetFilter(doc("_id", logHeads.key())).SetUpdate(doc("$set", doc("group", false))))
	return false, schemas.row(schema{Version: schemaVersion, Sharded: found.Sharded, Upgrading: true}).put(t.transaction)
}

func move[T any](name string, put func(store.DocumentTx, T) error) upgradeStep {
	return moveRows(name, upgradeRows, func(t *tx, r *row[T]) error { return put(t, r.Value) })
}

func moveRows[T any](name string, limit int, put func(*tx, *row[T]) error) upgradeStep {
	return func(t *tx) (bool, error) {
		rows, err := first(t.find, kind[T](name).query(), limit, itself[row[T]])
		for i := 0; i < len(rows) && err == nil; i++ {
			t.add(settings, deletion(rows[i].ID))
			err = put(t, rows[i])
		}
		return len(rows) == limit, err
	}
}

type releasedBlock struct {
	Block store.Block
	Place int64
}

func putReleasedBlock(tx store.DocumentTx, b releasedBlock) error {
	b.Block.Rank = b.Place
	return store.Blocks.Save(tx, b.Block)
}

func putReleasedModule(t *tx, r *row[store.Module]) error {
	var wasm []byte
	if err := each(t.find, partsOf(r.ID), appendTo(&wasm)); err != nil {
		return err
	}
	return errors.Join(t.deleteParts(r.ID), store.PutModule(t, r.Value, wasm))
}

func putReleasedList(t *tx, r *row[store.List]) error {
	hashes := &blocklist.Hashes{Entries: make([]uint64, 0, r.Value.Entries)}
	err := each(t.find, partsOf(r.ID), func(p *part) error {
		store.AppendHashes(hashes, strings.HasPrefix(string(p.ID), string(r.ID+keyOf("path hosts"))), p.Data)
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(t.deleteParts(r.ID), store.PutList(t, r.Value, hashes))
}

// movePreviews knows the old ones by their IDs, which are numbers.
func movePreviews(t *tx) (bool, error) {
	type released struct {
		Link    uint64        `bson:"_id"`
		Preview store.Preview `bson:"v"`
	}
	rows, err := first(t.find, paged(previews, true, 0, 0), upgradeRows, itself[released])
	for i := 0; i < len(rows) && err == nil; i++ {
		t.add(previews, deletion(rows[i].Link))
		err = store.Previews.Put(t, store.NumberKey(rows[i].Link), rows[i].Preview)
	}
	return len(rows) == upgradeRows, err
}

// releasedLink has the names of version 1's fields, in lower case.
type releasedLink struct {
	ID                                 uint64 `bson:"_id"`
	Code, Domain, To, Title, Tags      string
	Kind                               link.Kind
	Owner                              store.Account
	Status, Visits                     int
	Created, Updated, Expires, Deleted time.Time
	Version, Imported                  uint64
	Takedown                           link.Takedown
	Options                            *link.ReleasedOptions
	ForwardPath                        bool
}

// convertLinks is the last step, and ends the upgrade with the last link.
func convertLinks(t *tx) (bool, error) {
	progress, err := schemas.get(t.find)
	if err != nil || !progress.Upgrading {
		return false, err
	}
	rows, err := first(t.find, paged(links, true, progress.NextLink, 0), upgradeRows, itself[releasedLink])
	if err != nil {
		return false, err
	}
	for _, d := range rows {
		l := link.Link{
			ID: d.ID, Code: d.Code, Kind: d.Kind, Domain: d.Domain, Owner: d.Owner, CreatedAt: d.Created, UpdatedAt: d.Updated, DeletedAt: d.Deleted,
			Version: d.Version, Takedown: d.Takedown, Visits: d.Visits, ImportedClicks: d.Imported,
			Settings: link.Settings{Destination: d.To, Title: d.Title, RedirectStatus: d.Status, ExpiresAt: d.Expires, ForwardPath: d.ForwardPath},
		}
		if err := (link.Released{Options: d.Options, Tags: d.Tags}).MoveTo(&l.Settings); err != nil {
			return false, err
		}
		t.keep(l, false)
		progress.NextLink = l.ID + 1
	}
	progress.Upgrading = len(rows) == upgradeRows
	return progress.Upgrading, schemas.row(*progress).put(t.transaction)
}

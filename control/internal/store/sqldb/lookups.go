package sqldb

import (
	"context"
	"database/sql"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Tags implements store.Links. It seeks from each tag to the next, and counts each on its index.
func (s *Store) Tags(ctx context.Context, owner store.Account, after string, limit int) ([]store.Tag, error) {
	where := `tag IS NOT NULL AND ?2 = 0`
	if owner != 0 {
		where = `tag IS NOT NULL AND owner = ?2`
	}
	scan := func(rows *sql.Rows, t *store.Tag) error { return rows.Scan(&t.Name, &t.Links) }
	return All(ctx, s.db, scan, `WITH RECURSIVE seen(name, n) AS (
			SELECT {?3}, CAST(0 AS BIGINT) UNION ALL
			SELECT (SELECT {folded} FROM tags WHERE {folded} > name AND `+where+` ORDER BY {folded} LIMIT 1), n + 1 FROM seen WHERE name IS NOT NULL AND n < ?1)
		SELECT (SELECT tag FROM tags WHERE {folded} = name AND `+where+` LIMIT 1), (SELECT count(*) FROM tags WHERE {folded} = name AND `+where+`)
		FROM seen WHERE n > 0 AND name IS NOT NULL ORDER BY n`, limit, int64(owner), alias.Fold(after))
}

// index lists a link under each of its tags and lookups.
func (t *tx) index(l *link.Link) error {
	for _, tag := range l.Tags {
		err := t.add(`tags`, alias.Fold(tag), int64(l.ID), int64(l.Owner), sql.NullString{String: tag, Valid: l.DeletedAt.IsZero()})
		if err != nil {
			return err
		}
	}
	for _, lookup := range l.Lookups() {
		if err := t.add(`lookups`, string(lookup), int64(l.Owner), int64(l.ID)); err != nil {
			return err
		}
	}
	return nil
}

// unindex takes a link off the lists that it is on in the database.
func (t *tx) unindex(id uint64) error {
	stored, err := t.Link(id)
	if err != nil {
		return err
	}
	for _, tag := range stored.Tags {
		_, err := t.q.Only("tags").Exec(t.ctx, `DELETE FROM tags WHERE {folded} = {?} AND link_id = ?`, alias.Fold(tag), int64(id))
		if err != nil {
			return err
		}
	}
	return t.forgetLookups(stored)
}

func (t *tx) forgetLookups(l *link.Link) error {
	for _, lookup := range l.Lookups() {
		_, err := t.q.Only("lookups").Exec(t.ctx, `DELETE FROM lookups WHERE {lookup} = {?} AND link_id = ?`, string(lookup), int64(l.ID))
		if err != nil {
			return err
		}
	}
	return nil
}

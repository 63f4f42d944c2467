package sqldb

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
)

// keptBoots is how many of a PoP's starts are remembered. It sends batches in
// order, so only the last start to have delivered any can repeat one.
const keptBoots = 100

// Clicks implements store.Clicks.
type Clicks struct {
	db         DB
	inboxLimit int64
}

// NewClicks takes over a database that has been migrated. Its inbox takes about inboxLimit bytes.
func NewClicks(db DB, inboxLimit int64) *Clicks { return &Clicks{db: db, inboxLimit: inboxLimit} }

// DB returns the database that NewClicks was given.
func (s *Clicks) DB() DB { return s.db }

// Close implements store.Clicks.
func (s *Clicks) Close() error { return s.db.Close() }

// Receive implements store.Clicks. A boot's 64 bits are stored as a signed number.
func (s *Clicks) Receive(ctx context.Context, d store.Delivery, h click.Header) (fresh bool, err error) {
	var full bool
	err = s.db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		var last, id, bytes int64
		err := tx.Each(ctx, func(rows *sql.Rows) error { return rows.Scan(&last, &id, &bytes) },
			`SELECT coalesce((SELECT number FROM boots WHERE pop = ? AND boot = ?), 0), received + 1, inbox_bytes FROM progress`, d.PoP, int64(h.Boot))
		fresh = uint64(last) < h.Number
		full = fresh && bytes >= s.inboxLimit
		if err != nil || !fresh || full {
			return err
		}
		id = max(id, int64(d.ID))
		exec := func(text string, args ...any) {
			if err == nil {
				_, err = tx.Exec(ctx, text, args...)
			}
		}
		exec(`INSERT INTO inbox VALUES (?, ?, ?, ?, ?)`, id, d.PoP, d.At.UnixMilli(), d.Count, d.Batch)
		exec(`UPDATE progress SET received = ?, inbox_bytes = inbox_bytes + ?`, id, len(d.Batch))
		exec(`INSERT INTO boots VALUES (?1, ?2, ?3, ?4) ON CONFLICT (pop, boot) DO UPDATE SET number = ?3, delivery = ?4`, d.PoP, int64(h.Boot), h.Number, id)
		if last == 0 {
			exec(`DELETE FROM boots WHERE pop = ?1 AND boot IN (SELECT boot FROM boots WHERE pop = ?1 ORDER BY delivery DESC LIMIT ALL OFFSET ?2)`, d.PoP, keptBoots)
		}
		if h.Dropped > 0 {
			exec(`INSERT INTO dropped VALUES (?, ?) ON CONFLICT (pop) DO UPDATE SET clicks = least(dropped.clicks + excluded.clicks, ?)`, d.PoP, h.Dropped, int64(1<<53))
		}
		return err
	})
	if err == nil && full {
		err = store.ErrFull
	}
	return fresh && err == nil, err
}

// Deliveries implements store.Clicks. PostgreSQL sends every row, wanted or not, so it is asked for pages.
func (s *Clicks) Deliveries(ctx context.Context, after uint64, take func(store.Delivery) bool) error {
	for page := Pick(s.db, math.MaxInt, 64); ; {
		taken := 0
		err := s.db.Each(ctx, func(rows *sql.Rows) error {
			var d store.Delivery
			var at int64
			if err := rows.Scan(&d.ID, &d.PoP, &at, &d.Count, &d.Batch); err != nil {
				return err
			}
			d.At = time.UnixMilli(at).UTC()
			if !take(d) {
				return ErrEnough
			}
			after = d.ID
			taken++
			return nil
		}, `SELECT id, pop, received_at, clicks, batch FROM inbox WHERE id > ? ORDER BY id LIMIT ?`, after, page)
		if err != nil || taken < page {
			return err
		}
	}
}

// Progress implements store.Clicks.
func (s *Clicks) Progress(ctx context.Context) (p store.Progress, err error) {
	err = s.db.Each(ctx, func(rows *sql.Rows) error { return rows.Scan(&p.Received, &p.Folded, &p.Archived) },
		`SELECT received, folded, archived FROM progress`)
	return p, err
}

// MarkArchived implements store.Clicks.
func (s *Clicks) MarkArchived(ctx context.Context, through uint64) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		return advance(ctx, tx, `UPDATE progress SET archived = greatest(archived, ?)`, through)
	})
}

// advance moves one stage on, and drops the deliveries that both have passed.
func advance(ctx context.Context, tx *Tx, update string, through uint64) error {
	if _, err := tx.Exec(ctx, update, through); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE progress SET inbox_bytes = inbox_bytes -
		(SELECT coalesce(sum(length(batch)), 0) FROM inbox WHERE inbox.id <= least(folded, archived))`); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `DELETE FROM inbox WHERE id <= (SELECT least(folded, archived) FROM progress)`)
	return err
}

// Dropped implements store.Clicks.
func (s *Clicks) Dropped(ctx context.Context) (map[string]uint64, error) {
	dropped := map[string]uint64{}
	return dropped, s.db.Each(ctx, func(rows *sql.Rows) error {
		var pop string
		var clicks uint64
		err := rows.Scan(&pop, &clicks)
		dropped[pop] = clicks
		return err
	}, `SELECT pop, clicks FROM dropped`)
}

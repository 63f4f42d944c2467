package sqldb

import (
	"context"
	"database/sql"
	"math"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
)

// AuditLog implements store.Audit.
func (s *Store) AuditLog(ctx context.Context, page store.AuditPage) ([]store.AuditEntry, error) {
	conditions, args := auditFilters(page)
	order := `id < ? ORDER BY id DESC`
	bound := page.Before
	if page.Oldest {
		order = `id >= ? ORDER BY id`
		bound = page.From
	}
	text := `SELECT id, at, actor, key_id, action, target, link_id, before, after FROM audit WHERE ` + conditions + order + ` LIMIT ?`
	args = append(args, min(bound, math.MaxInt64), page.Limit)
	return All(ctx, s.db, func(rows *sql.Rows, e *store.AuditEntry) error {
		return rows.Scan(&e.ID, (*instant)(&e.At), &e.Actor, &e.Key, &e.Action, &e.Target, &e.Link, (*[]byte)(&e.Before), (*[]byte)(&e.After))
	}, text, args...)
}

// auditFilters returns conditions, each followed by AND, and their arguments.
func auditFilters(page store.AuditPage) (conditions string, args []any) {
	filter := func(on bool, condition string, values ...any) {
		if on {
			conditions += condition + ` AND `
			args = append(args, values...)
		}
	}
	if page.Link != nil {
		filter(true, `link_id = ?`, *page.Link)
	}
	filter(page.Actor != "", `actor = ?`, page.Actor)
	filter(page.Key != "", `key_id = ?`, page.Key)
	filter(page.Action != "", `action = ?`, page.Action)
	filter(!page.Since.IsZero(), `at >= ?`, page.Since.UnixMilli())
	filter(!page.Until.IsZero(), `at < ?`, page.Until.UnixMilli())
	var ranges []string
	var ends []any
	for _, subject := range page.Subjects {
		ranges = append(ranges, `action >= ? AND action < ?`)
		ends = append(ends, subject+".", subject+"/") // the character after the dot
	}
	filter(len(ranges) > 0, `(`+strings.Join(ranges, ` OR `)+`)`, ends...)
	return conditions, args
}

// ForgetAudit implements store.Audit. It keeps the last entry, so that IDs go on growing.
func (s *Store) ForgetAudit(ctx context.Context, before time.Time, limit int) (int, error) {
	return s.exec(ctx, `DELETE FROM audit WHERE id IN (SELECT id FROM audit ORDER BY id LIMIT ?) AND at < ? AND id < (SELECT max(id) FROM audit)`,
		limit, millis(before))
}

func (t *tx) Audit(e store.AuditEntry) error {
	var link sql.NullInt64
	if e.Link != nil {
		link = sql.NullInt64{Int64: int64(*e.Link), Valid: true}
	}
	return t.add(`audit (at, actor, key_id, action, target, link_id, before, after)`,
		millis(e.At), e.Actor, e.Key, e.Action, e.Target, link, nullIfEmpty(e.Before), nullIfEmpty(e.After))
}

func nullIfEmpty(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return data
}

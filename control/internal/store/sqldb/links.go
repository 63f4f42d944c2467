package sqldb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

// A link is stored as one value. The other columns of its row are there to be searched.
const selectLinks = `SELECT value FROM links `

func scanLink(rows *sql.Rows, l *link.Link) error {
	var value sql.RawBytes
	if err := rows.Scan(&value); err != nil {
		return err
	}
	return link.Decode(value, l)
}

// changing returns the columns that an edit may change: deleted, destination_hash, dead_at and value.
func changing(l *link.Link) []any {
	var hash sql.NullInt64
	if l.Reusable() {
		hash = sql.NullInt64{Int64: destinationHash(l.Owner, l.Destination), Valid: true}
	}
	deadAt := l.DeadAt()
	return []any{!l.DeletedAt.IsZero(), hash, sql.NullInt64{Int64: millis(deadAt), Valid: !deadAt.IsZero()}, link.Encode(l)}
}

func addLink(ctx context.Context, q Queries, l *link.Link) error {
	return q.Add(ctx, `links`, append([]any{int64(l.ID), int64(l.Owner), l.Domain, int64(l.ImportedClicks)}, changing(l)...)...)
}

// destinationHash is stored, so it must not change. It has 32 bits to keep the index small.
func destinationHash(owner store.Account, destination string) int64 {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(make([]byte, 0, 256), uint64(owner)), destination...))
	return int64(int32(binary.BigEndian.Uint32(sum[:])))
}

// Link implements store.Links.
func (s *Store) Link(ctx context.Context, id uint64) (*link.Link, error) {
	return found(One(ctx, s.db, scanLink, selectLinks+`WHERE id = ?`, id))
}

// LinksByID implements store.Links.
func (s *Store) LinksByID(ctx context.Context, ids []uint64) ([]link.Link, error) {
	return All(ctx, s.db, scanLink, selectLinks+`WHERE id = ANY(?)`, List(ids))
}

// LinkByName implements store.Links.
func (s *Store) LinkByName(ctx context.Context, key string) (*link.Link, error) {
	return linkByName(ctx, s.db, key)
}

func linkByName(ctx context.Context, q Reader, key string) (*link.Link, error) {
	domain, code := poplink.SplitKey(key)
	return found(One(ctx, q, scanLink, selectLinks+`WHERE id = (SELECT link_id FROM names WHERE domain = ? AND {code} = {?})`, domain, code))
}

func scanKey(rows *sql.Rows, key *string) error {
	var domain, code string
	err := rows.Scan(&domain, &code)
	*key = poplink.Key(domain, code)
	return err
}

// AliasesByFold implements store.Links.
func (s *Store) AliasesByFold(ctx context.Context, folded string) ([]string, error) {
	domain, code := poplink.SplitKey(folded)
	return All(ctx, s.db, scanKey, `SELECT domain, code FROM names `+Pick(s.db, `INDEXED BY names_by_fold `, ``)+
		`WHERE domain = ? AND {folded} = {?} AND folded IS NOT NULL LIMIT 2`, domain, code)
}

// Names implements store.Links.
func (s *Store) Names(ctx context.Context, after string, limit int) ([]string, error) {
	domain, code := poplink.SplitKey(after)
	return All(ctx, s.db, scanKey, `SELECT domain, code FROM names WHERE (domain, {code}) > (?, {?}) ORDER BY domain, {code} LIMIT ?`, domain, code, limit)
}

// Sweep implements store.Links. It logs no change, as PoPs already say 410.
func (s *Store) Sweep(ctx context.Context, diedBefore time.Time, limit int) (swept int, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, shared *Tx) error {
		dead, err := All(ctx, shared, scanLink, selectLinks+`WHERE dead_at < ? ORDER BY dead_at, id LIMIT ?`, millis(diedBefore), limit)
		swept = len(dead)
		if err != nil || swept == 0 {
			return err
		}
		return (&tx{ctx: ctx, q: shared.Queries}).sweep(dead)
	})
	return swept, err
}

// sweep deletes the rows and adds them again, which takes PostgreSQL one statement for all.
func (t *tx) sweep(dead []link.Link) error {
	var ids List
	var previews []string
	for i := range dead {
		ids = append(ids, dead[i].ID)
		previews = append(previews, store.NumberKey(dead[i].ID))
	}
	if _, err := t.q.Exec(t.ctx, `DELETE FROM links WHERE id = ANY(?)`, ids); err != nil {
		return err
	}
	for i := range dead {
		if err := t.forgetLookups(&dead[i]); err != nil {
			return err
		}
		dead[i].Sweep()
		if err := addLink(t.ctx, t.q, &dead[i]); err != nil {
			return err
		}
	}
	return t.DeleteDocuments(store.Previews.Kind, previews...)
}

// ForgetReplies implements store.Links.
func (s *Store) ForgetReplies(ctx context.Context, before time.Time, limit int) (int, error) {
	return s.exec(ctx, `DELETE FROM replies WHERE rowid IN (SELECT rowid FROM replies WHERE created_at < ? LIMIT ?)`, millis(before), limit)
}

package sqldb

import (
	"context"
	"database/sql"
	"math"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

// Write implements store.Links.
func (s *Store) Write(ctx context.Context, fn func(store.Tx) error) error {
	err := s.db.Write(ctx, func(ctx context.Context, shared *Tx) error {
		t, ok := shared.State.(*tx)
		if !ok {
			now, err := watermarks(ctx, shared.Queries)
			if err != nil {
				return err
			}
			t = &tx{ctx: ctx, q: shared.Queries, began: now, seq: now.Position.Seq}
			shared.State = t
		}
		return fn(t)
	})
	select {
	case s.committed <- struct{}{}:
	default:
	}
	return err
}

// tx implements store.Tx for a whole group, which moves the log's head once.
type tx struct {
	ctx context.Context
	q   Queries
	// began is as the transaction found it, but for its revisions, which are kept up to date.
	began  store.Watermarks
	seq    uint64
	absent store.Absent
}

func (t *tx) Finish(ctx context.Context) (err error) {
	if t.seq != t.began.Position.Seq {
		_, err = t.q.Only("log_head").Exec(ctx, `UPDATE log_head SET seq = ?`, t.seq)
	}
	return err
}

func (t *tx) add(table string, values ...any) error { return t.q.Add(t.ctx, table, values...) }

func (t *tx) Newest(page store.Page) ([]link.Link, error) { return newest(t.ctx, t.q, page) }

func (t *tx) Link(id uint64) (*link.Link, error) {
	if t.absent.ID(id) {
		return nil, store.ErrNotFound
	}
	return found(One(t.ctx, t.q.Only("links"), scanLink, selectLinks+`WHERE id = ?`, id))
}

func (t *tx) LinkByName(key string) (*link.Link, error) {
	if t.absent.Name(key) {
		return nil, store.ErrNotFound
	}
	return linkByName(t.ctx, t.q.Only("links", "names"), key)
}

// LinksTo reads more than one page only if it meets links that merely have the same hash.
func (t *tx) LinksTo(owner store.Account, destination string, limit int) (links []link.Link, err error) {
	const text = selectLinks + `WHERE destination_hash = ? AND id < ? ORDER BY id DESC LIMIT ?`
	for before := uint64(math.MaxInt64); len(links) < limit; {
		wanted := limit - len(links)
		page, err := All(t.ctx, t.q.Only("links"), scanLink, text, destinationHash(owner, destination), before, wanted)
		if err != nil {
			return nil, err
		}
		for _, l := range page {
			before = l.ID
			if l.Owner == owner && l.Destination == destination {
				links = append(links, l)
			}
		}
		if len(page) < wanted {
			break
		}
	}
	return links, nil
}

func (t *tx) Insert(l *link.Link, folded string) error {
	if err := t.claim(l, folded); err != nil {
		return err
	}
	t.absent.Insert(l)
	l.Version = t.seq + 1
	if err := addLink(t.ctx, t.q, l); err != nil {
		return err
	}
	if err := t.index(l); err != nil {
		return err
	}
	return t.log(wire.Event{Link: l.Record(), New: true})
}

func (t *tx) Update(l *link.Link) error {
	if err := t.unindex(l.ID); err != nil {
		return err
	}
	l.Version = t.seq + 1
	const update = `UPDATE links SET deleted = ?, destination_hash = ?, dead_at = ?, value = ?, owner = ? WHERE id = ?`
	if _, err := t.q.Only("links").Exec(t.ctx, update, append(changing(l), int64(l.Owner), l.ID)...); err != nil {
		return err
	}
	if err := t.index(l); err != nil {
		return err
	}
	return t.log(wire.Event{Link: l.Record()})
}

func (t *tx) UpdateVisits(l *link.Link) error {
	_, err := t.q.Only("links").Exec(t.ctx, `UPDATE links SET value = ? WHERE id = ?`, link.Encode(l), l.ID)
	return err
}

func (t *tx) log(event wire.Event) error {
	t.seq++
	return t.add(`changes`, int64(t.seq), !event.New, wire.Encode(&event))
}

func (t *tx) Reply(owner store.Account, key string) (*store.Reply, error) {
	return found(One(t.ctx, t.q.Only("replies"), func(rows *sql.Rows, r *store.Reply) error {
		return rows.Scan(&r.Fingerprint, &r.Body, (*instant)(&r.At))
	}, `SELECT fingerprint, body, created_at FROM replies WHERE owner = ? AND {key} = {?}`, int64(owner), key))
}

func (t *tx) Remember(owner store.Account, key string, r store.Reply) error {
	return t.add(`replies`, int64(owner), key, r.Fingerprint, r.Body, millis(r.At))
}

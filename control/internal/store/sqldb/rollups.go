package sqldb

import (
	"context"
	"database/sql"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
)

// withDays lists the days from ?2 to ?3, so that each costs one seek.
const withDays = `WITH RECURSIVE days(n) AS (SELECT CAST(?2 AS BIGINT) UNION ALL SELECT n + 1 FROM days WHERE n < ?3) `

// seek joins the rollups that meet a condition to each row before it. It leaves the planner no
// other way: PostgreSQL's takes a day that is newer than its statistics for empty, and would read it all.
func seek(on Reader, condition string) string {
	return Pick(on, ` CROSS JOIN rollups ON `+condition, ` CROSS JOIN LATERAL (SELECT * FROM rollups WHERE `+condition+` OFFSET 0) AS found`)
}

// counts scans through int64, which database/sql converts without a detour through text.
type counts struct{ people, bots int64 }

func (c counts) value() rollup.Counts {
	return rollup.Counts{People: uint64(c.people), Bots: uint64(c.bots)}
}

func scanRollup(rows *sql.Rows, r *rollup.Rollup, more ...any) (rollup.Period, error) {
	var day, slot int64
	var c counts
	var detail sql.RawBytes
	if err := rows.Scan(append([]any{&day, &slot, &c.people, &c.bots, &detail}, more...)...); err != nil {
		return rollup.Period{}, err
	}
	if err := r.ReadDetail(detail); err != nil {
		return rollup.Period{}, err
	}
	r.Counts = c.value()
	return rollup.Period{Day: day, Slot: int(slot)}, nil
}

func (s *Clicks) overBlock(ctx context.Context, selection string, link uint64, b rollup.Block, row func(*sql.Rows) error) error {
	text := withDays + selection + ` FROM days` + seek(s.db, `day = n AND link = ?1 AND slot BETWEEN ?4 AND ?5`)
	return s.db.Each(ctx, row, text, link, b.First.Day, b.Last.Day, b.First.Slot, b.Last.Slot)
}

// Rollups implements store.Clicks.
func (s *Clicks) Rollups(ctx context.Context, link uint64, b rollup.Block, take func(rollup.Period, *rollup.Rollup)) error {
	return s.overBlock(ctx, `SELECT day, slot, people, bots, detail`, link, b, func(rows *sql.Rows) error {
		r := new(rollup.Rollup)
		period, err := scanRollup(rows, r)
		if err == nil {
			take(period, r)
		}
		return err
	})
}

// Sum implements store.Clicks.
func (s *Clicks) Sum(ctx context.Context, link uint64, b rollup.Block) (rollup.Counts, error) {
	var c counts
	err := s.overBlock(ctx, `SELECT coalesce(sum(people), 0), coalesce(sum(bots), 0)`, link, b,
		func(rows *sql.Rows) error { return rows.Scan(&c.people, &c.bots) })
	return c.value(), err
}

// Daily implements store.Clicks, with one seek for each link and day.
func (s *Clicks) Daily(ctx context.Context, links []uint64, first int64, days int) (map[uint64][]uint64, error) {
	daily := map[uint64][]uint64{}
	return daily, s.db.Each(ctx, func(rows *sql.Rows) error {
		var link, day, people int64
		if err := rows.Scan(&link, &day, &people); err != nil {
			return err
		}
		if daily[uint64(link)] == nil {
			daily[uint64(link)] = make([]uint64, days)
		}
		daily[uint64(link)][day-first] = uint64(people)
		return nil
	}, withDays+`SELECT link, day, people FROM days CROSS JOIN `+Pick(s.db, `json_each(?1)`, `unnest(?1::int8[]) AS value`)+
		seek(s.db, `day = n AND link = value AND slot = ?4`)+` WHERE n <= ?3`,
		List(links), first, first+int64(days)-1, int64(rollup.WholeDay))
}

// Totals implements store.Clicks.
func (s *Clicks) Totals(ctx context.Context, links []uint64) (map[uint64]store.Total, error) {
	totals := map[uint64]store.Total{}
	return totals, s.db.Each(ctx, func(rows *sql.Rows) error {
		var link, first int64
		var c counts
		err := rows.Scan(&link, &c.people, &c.bots, &first)
		totals[uint64(link)] = store.Total{Counts: c.value(), First: rollup.Quarter(first)}
		return err
	}, `SELECT link, people, bots, first_quarter FROM totals WHERE link = ANY(?)`, List(links))
}

// Warm implements store.Clicks.
func (s *Clicks) Warm(ctx context.Context, from uint64, least rollup.Heat, limit int) ([]store.Warmth, error) {
	return All(ctx, s.db, func(rows *sql.Rows, w *store.Warmth) error {
		var link int64
		err := rows.Scan(&link, (*float64)(&w.Heat))
		w.Link = uint64(link)
		return err
	}, `SELECT link, heat FROM totals WHERE link >= ? AND link < ? AND heat >= ? ORDER BY link LIMIT ?`, from, int64(rollup.FirstGroup), float64(least), limit)
}

// Fold implements store.Clicks.
func (s *Clicks) Fold(ctx context.Context, after, through uint64, fn func(store.RollupTx) error) error {
	return s.db.Write(ctx, func(ctx context.Context, shared *Tx) error {
		if err := shared.Each(ctx, func(*sql.Rows) error { return store.ErrStale }, `SELECT 1 FROM progress WHERE folded != ?`, after); err != nil {
			return err
		}
		if err := Pick(shared, foldRowByRow, foldInBulk)(&rollupTx{ctx: ctx, q: shared.Queries}, fn); err != nil {
			return err
		}
		return advance(ctx, shared, `UPDATE progress SET folded = ?`, through)
	})
}

// FoldLimit implements store.Clicks. So many take a few seconds at most, and 50 MB.
func (s *Clicks) FoldLimit() (clicks, links int) {
	clicks = Pick(s.db, 500_000, 50_000)
	return clicks, clicks
}

func foldRowByRow(t *rollupTx, fn func(store.RollupTx) error) error { return fn(t) }

// rollupTx implements store.RollupTx with a statement for each row, which suits SQLite.
type rollupTx struct {
	ctx    context.Context
	q      Queries
	detail []byte
}

// Expect has nothing to save, as a read here crosses no network.
func (t *rollupTx) Expect([]uint64, []rollup.Period) error { return nil }

func (t *rollupTx) Rollup(link uint64, p rollup.Period) (*rollup.Rollup, error) {
	r := new(rollup.Rollup)
	return r, t.q.Each(t.ctx, func(rows *sql.Rows) error {
		_, err := scanRollup(rows, r)
		return err
	}, `SELECT day, slot, people, bots, detail FROM rollups WHERE day = ? AND link = ? AND slot = ?`, p.Day, int64(link), int64(p.Slot))
}

func (t *rollupTx) PutRollup(link uint64, p rollup.Period, r *rollup.Rollup) error {
	t.detail = r.AppendDetail(t.detail[:0])
	_, err := t.q.Exec(t.ctx, `INSERT OR REPLACE INTO rollups VALUES (?, ?, ?, ?, ?, ?)`,
		p.Day, int64(link), int64(p.Slot), int64(r.People), int64(r.Bots), t.detail)
	return err
}

// AddTotal spells rollup.Heat.Plus in SQL, which saves a read.
func (t *rollupTx) AddTotal(link uint64, total store.Total, heat rollup.Heat) error {
	_, err := t.q.Exec(t.ctx, `INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET
		people = people + ?2, bots = bots + ?3, first_quarter = min(first_quarter, ?4),
		heat = max(heat, ?5) + log2(1 + pow(2, -abs(heat - ?5)))`,
		int64(link), int64(total.People), int64(total.Bots), int64(total.First), float64(heat))
	return err
}

package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/clicks/archive"
	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	pageRows  = 500
	pageBytes = 4 << 20
)

// scan reads a store into records. It leaves out whatever a restore gives anew, such as
// numbers in the log, so that a restored store scans as its backup's source did.
type scan struct {
	codec
	store  store.Store
	clicks store.Clicks
	// archive is nil if raw clicks are left out.
	archive *archive.Archive
	// verifying leaves out the IDs of deliveries, which a backup may lack.
	verifying bool
	take      func(k uint8, body []byte) error
}

func put[T any](s *scan, k kind[T], values ...T) error {
	for i := range values {
		body, err := s.Marshal(&values[i])
		if err == nil {
			err = s.take(uint8(k), body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type step struct {
	kind uint8
	run  func(context.Context) error
}

// run reads each thing before what it refers to, which is never removed. So although
// the store changes meanwhile, a report has its link, a link its owner, and the counter
// is above every ID.
func (s *scan) run(ctx context.Context) error {
	for _, step := range []step{
		s.documents(isLedger), // first, so that the backup has all that its entries record
		s.documents(isOrdinary),
		{uint8(rollupKind), s.rollups},
		{uint8(totalKind), s.totals},
		{uint8(deliveryKind), s.deliveries},
		{uint8(pieceKind), s.archiveFiles},
		{uint8(intakeKind), s.intake},
		{uint8(linkKind), s.links},
		{uint8(auditKind), s.audit},
		s.documents(isReferent),
		{uint8(counterKind), s.counter},
	} {
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("copy the %s: %w", noun(step.kind), err)
		}
	}
	return nil
}

// links stops at the highest ID that there is at its start, so that it ends however fast links are made.
func (s *scan) links(ctx context.Context) error {
	last, err := s.store.Newest(ctx, store.Page{Before: math.MaxUint64, Limit: 1, IncludeDeleted: true})
	if err != nil || len(last) == 0 {
		return err
	}
	for from := uint64(0); from <= last[0].ID; {
		page, err := s.store.Newest(ctx, store.Page{Oldest: true, From: from, Limit: pageRows, IncludeDeleted: true})
		if err != nil || len(page) == 0 {
			return err
		}
		for i := range page {
			page[i].Version = 0
			from = page[i].ID + 1
		}
		if err := put(s, linkKind, page...); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) counter(ctx context.Context) error {
	c, err := s.store.UpdateCounter(ctx, func(*store.Counter) {})
	if err != nil {
		return err
	}
	c.StartedAt = c.StartedAt.Truncate(time.Millisecond) // all that a store keeps
	return put(s, counterKind, c)
}

func (s *scan) audit(ctx context.Context) error {
	last, err := s.store.AuditLog(ctx, store.AuditPage{Before: math.MaxUint64, Limit: 1})
	if err != nil || len(last) == 0 {
		return err
	}
	for from := uint64(0); from <= last[0].ID; {
		page, err := s.store.AuditLog(ctx, store.AuditPage{Oldest: true, From: from, Limit: pageRows})
		if err != nil || len(page) == 0 {
			return err
		}
		for i := range page {
			from = page[i].ID + 1
			page[i].ID = 0
		}
		if err := put(s, auditKind, page...); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) rollups(ctx context.Context) error {
	var detail []byte
	return s.clicks.AllRollups(ctx, func(link uint64, p rollup.Period, r *rollup.Rollup) error {
		detail = r.AppendDetail(detail[:0])
		return put(s, rollupKind, linkRollup{Link: link, Day: p.Day, Slot: p.Slot, People: r.People, Bots: r.Bots, Detail: detail})
	})
}

func (s *scan) totals(ctx context.Context) error {
	return s.clicks.AllTotals(ctx, func(link uint64, t store.Total, heat rollup.Heat) error {
		return put(s, totalKind, linkTotal{Link: link, People: t.People, Bots: t.Bots, First: t.First, Heat: heat})
	})
}

// deliveries are those that are still not folded when the rollups and totals have been read,
// and so are in none of them.
func (s *scan) deliveries(ctx context.Context) error {
	progress, err := s.clicks.Progress(ctx)
	for after := progress.Folded; err == nil && after < progress.Received; {
		var page []store.Delivery
		room := pageBytes
		err = s.clicks.Deliveries(ctx, after, func(d store.Delivery) bool {
			if d.ID > progress.Received {
				return false
			}
			after = d.ID
			if s.verifying {
				d.ID = 0
			}
			page = append(page, d)
			room -= len(d.Batch)
			return room > 0
		})
		if err != nil || len(page) == 0 {
			return err
		}
		err = put(s, deliveryKind, page...)
	}
	return err
}

// intake is read after all else of the clicks. It so covers every batch that the backup has
// any part of, and none of those is counted again if a PoP repeats it after a restore.
func (s *scan) intake(ctx context.Context) error {
	boots, bootsErr := s.clicks.Boots(ctx)
	dropped, err := s.clicks.Dropped(ctx)
	if err := errors.Join(bootsErr, err); err != nil {
		return err
	}
	slices.SortStableFunc(boots, func(a, b store.Boot) int { return cmp.Compare(a.PoP, b.PoP) }) // engines collate differently
	return put(s, intakeKind, intake{boots, dropped})
}

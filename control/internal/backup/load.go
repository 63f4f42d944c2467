package backup

import (
	"context"
	"fmt"

	"github.com/edgehop/edgehop/control/internal/clicks/rollup"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
)

const batchRecords = 1000

// loader puts records into a store, many to a transaction.
type loader struct {
	Target
	codec
	ctx   context.Context
	takes [kinds]func(body []byte) error
	taken fingerprints

	batch      batch
	deliveries uint64
	archive    archiveLoader
}

// batch is what waits to be written.
type batch struct {
	writes []func(store.Tx) error
	folds  []func(store.RollupTx) error
	// keys and ids are those of the links among the writes.
	keys  []string
	ids   []uint64
	bytes int
}

func newLoader(ctx context.Context, t Target, c codec) *loader {
	l := &loader{Target: t, codec: c, ctx: ctx, archive: archiveLoader{files: t.Archive}}
	on(l, counterKind, l.counter)
	on(l, linkKind, l.link)
	on(l, auditKind, l.audit)
	on(l, rollupKind, l.rollup)
	on(l, totalKind, l.total)
	l.takes[deliveryKind] = l.delivery
	l.takes[pieceKind] = l.piece
	on(l, intakeKind, func(i *intake) error { return l.Clicks.Resume(ctx, i.Boots, i.Dropped) })
	l.takes[documentKind] = func(body []byte) error {
		d, err := decode(c, documentKind, body)
		if err != nil {
			return err
		}
		return l.document(*d)
	}
	l.readFormat1()
	return l
}

// on says what to do with a kind. A record is encoded again for its fingerprint, since
// this release may have fields that the one which wrote it lacked.
func on[T any](l *loader, k kind[T], use func(*T) error) {
	l.takes[k] = func(body []byte) error {
		value, err := decode(l.codec, k, body)
		if err != nil {
			return err
		}
		if body, err = l.Marshal(value); err == nil {
			l.taken.add(uint8(k), body)
			err = use(value)
		}
		if err != nil {
			return fmt.Errorf("restore the %s: %w", noun(uint8(k)), err)
		}
		return nil
	}
}

func (l *loader) write(fn func(store.Tx) error) error {
	l.batch.writes = append(l.batch.writes, fn)
	return nil
}

func (l *loader) take(k uint8, body []byte) error {
	if err := l.takes[k](body); err != nil {
		return err
	}
	b := &l.batch
	b.bytes += len(body)
	_, mostFolds := l.Clicks.FoldLimit()
	if b.bytes >= pageBytes || len(b.writes) >= batchRecords || len(b.folds) >= min(batchRecords, mostFolds) {
		return l.flush()
	}
	return nil
}

func (l *loader) flush() error {
	b := l.batch
	l.batch = batch{}
	if len(b.folds) > 0 {
		if err := l.Clicks.Fold(l.ctx, 0, 0, func(tx store.RollupTx) error { return apply(tx, b.folds) }); err != nil {
			return fmt.Errorf("write the clicks: %w", err)
		}
	}
	if len(b.writes) == 0 {
		return nil
	}
	err := l.Store.Write(l.ctx, func(tx store.Tx) error {
		if err := tx.Expect(b.keys, b.ids); err != nil {
			return err
		}
		return apply(tx, b.writes)
	})
	if err == nil && len(b.ids) > 0 {
		// Nothing will follow the log from before the first start, so it need not hold each link a second time.
		var head uint64
		if head, err = l.Store.Head(l.ctx); err == nil {
			_, err = l.Store.Trim(l.ctx, head, len(b.ids))
		}
	}
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	return nil
}

func apply[Tx any](tx Tx, calls []func(Tx) error) error {
	for _, call := range calls {
		if err := call(tx); err != nil {
			return err
		}
	}
	return nil
}

// document encodes a PoP or a webhook anew, as the scan that verifies it will.
func (l *loader) document(saved store.Document) error {
	d, err := withoutPosition(saved, func() (uint64, error) { return 0, nil })
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	body, err := l.Marshal(d)
	if err != nil {
		return err
	}
	l.taken.add(uint8(documentKind), body)
	return l.write(func(tx store.Tx) error { return tx.PutDocument(d) })
}

func (l *loader) counter(saved *store.Counter) error {
	_, err := l.Store.UpdateCounter(l.ctx, func(c *store.Counter) { *c = *saved })
	return err
}

func (l *loader) link(saved *link.Link) error {
	var folded string
	if saved.Kind == link.Alias {
		folded = alias.Fold(saved.Code)
	}
	l.batch.keys = append(l.batch.keys, saved.Key())
	l.batch.ids = append(l.batch.ids, saved.ID)
	return l.write(func(tx store.Tx) error {
		if err := tx.Insert(saved, folded); err != nil {
			return fmt.Errorf("link %.300q: %w", saved.Label(), err)
		}
		return nil
	})
}

// audit puts back the nils that the codec made empty.
func (l *loader) audit(e *store.AuditEntry) error {
	if len(e.Before) == 0 {
		e.Before = nil
	}
	if len(e.After) == 0 {
		e.After = nil
	}
	return l.write(func(tx store.Tx) error { return tx.Audit(*e) })
}

func (l *loader) rollup(saved *linkRollup) error {
	r := &rollup.Rollup{Counts: rollup.Counts{People: saved.People, Bots: saved.Bots}}
	if err := r.ReadDetail(saved.Detail); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	l.batch.folds = append(l.batch.folds, func(tx store.RollupTx) error {
		return tx.PutRollup(saved.Link, rollup.Period{Day: saved.Day, Slot: saved.Slot}, r)
	})
	return nil
}

func (l *loader) total(t *linkTotal) error {
	l.batch.folds = append(l.batch.folds, func(tx store.RollupTx) error {
		return tx.AddTotal(t.Link, store.Total{Counts: rollup.Counts{People: t.People, Bots: t.Bots}, First: t.First}, t.Heat)
	})
	return nil
}

// delivery goes under a made-up number, which the intake that follows replaces.
func (l *loader) delivery(body []byte) error {
	d, err := decode(l.codec, deliveryKind, body)
	if err != nil {
		return err
	}
	l.deliveries++
	if _, err := l.Clicks.Receive(l.ctx, *d, click.Header{Number: l.deliveries}); err != nil {
		return fmt.Errorf("restore the %s: %w", noun(uint8(deliveryKind)), err)
	}
	d.ID = 0
	body, err = l.Marshal(d)
	l.taken.add(uint8(deliveryKind), body)
	return err
}

// piece has no fingerprint: each file has a checksum of its own.
func (l *loader) piece(body []byte) error {
	p, err := decode(l.codec, pieceKind, body)
	if err == nil {
		err = l.archive.take(l.ctx, p)
	}
	if err != nil {
		return fmt.Errorf("restore the %s: %w", noun(uint8(pieceKind)), err)
	}
	return nil
}

package mongodb

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/click"
)

const (
	// keptBoots is how many of a PoP's starts are remembered.
	keptBoots  = 100
	maxDropped = 1 << 53
)

// Clicks implements store.Clicks. A long fold does not hold up receipts, as each has a head of its own.
type Clicks struct {
	db         *database
	inboxLimit int64
	inbox      *writer[inboxHead, *inboxTx]
	folds      *writer[foldHead, *foldTx]
}

type inboxHead struct {
	Received, Archived uint64
	// Pruned is the last delivery to have been removed, and Bytes the size of those that are left.
	Pruned uint64
	Bytes  int64
}

// sender is what is remembered of a PoP. Its Boots have the least recently heard from first.
type sender struct {
	PoP     string
	Boots   []store.Boot
	Dropped uint64
}

const (
	inboxHeads kind[inboxHead] = "inbox"
	senders    kind[sender]    = "sender"
)

type deliveryDoc struct {
	ID    uint64    `bson:"_id"`
	PoP   string    `bson:"pop"`
	At    time.Time `bson:"at"`
	Count int       `bson:"count"`
	Size  int64     `bson:"size"`
	Batch []byte    `bson:"batch"`
}

type inboxTx struct {
	*transaction
	head *inboxHead
}

func beginInbox(t *transaction, head *inboxHead) *inboxTx { return &inboxTx{t, head} }

func (*inboxTx) finish() error { return nil }

// Close implements store.Clicks.
func (c *Clicks) Close() error {
	c.folds.close()
	if !c.inbox.close() {
		return nil
	}
	return c.db.release()
}

// Receive implements store.Clicks.
func (c *Clicks) Receive(ctx context.Context, d store.Delivery, h click.Header) (fresh bool, err error) {
	var full bool
	err = c.inbox.write(ctx, func(t *inboxTx) error {
		fresh = false
		full = false
		from, err := senders.get(t.find, d.PoP)
		if errors.Is(err, store.ErrNotFound) {
			from = &sender{PoP: d.PoP}
		} else if err != nil {
			return err
		}
		var last uint64
		if i := slices.IndexFunc(from.Boots, func(b store.Boot) bool { return b.Boot == h.Boot }); i >= 0 {
			last = from.Boots[i].Number
			from.Boots = slices.Delete(from.Boots, i, i+1)
		}
		fresh = last < h.Number
		if !fresh {
			return nil
		}
		if t.head.Bytes >= c.inboxLimit {
			err := t.prune()
			full = t.head.Bytes >= c.inboxLimit
			if err != nil || full {
				return err
			}
		}
		size := int64(len(d.Batch))
		t.head.Received = max(t.head.Received+1, d.ID)
		t.head.Bytes += size
		t.add(inbox, insertion(deliveryDoc{ID: t.head.Received, PoP: d.PoP, At: d.At, Count: d.Count, Size: size, Batch: d.Batch}))
		from.Boots = append(from.Boots[max(0, len(from.Boots)+1-keptBoots):], store.Boot{PoP: d.PoP, Boot: h.Boot, Number: h.Number})
		from.Dropped = min(from.Dropped+min(h.Dropped, maxDropped), maxDropped)
		return senders.row(*from, d.PoP).put(t.transaction)
	})
	if err == nil && full {
		err = store.ErrFull
	}
	return fresh && err == nil, err
}

// prune drops the deliveries that are both folded and archived.
func (t *inboxTx) prune() error {
	if t.head.Archived <= t.head.Pruned {
		return nil
	}
	folds, err := foldHeads.get(t.find)
	if err != nil {
		return err
	}
	through := min(folds.Folded, t.head.Archived, t.head.Received)
	if through <= t.head.Pruned {
		return nil
	}
	done := doc("_id", doc("$lte", through))
	err = each(t.find, query{from: inbox, filter: done, fields: doc("size", 1)}, func(d *deliveryDoc) error {
		t.head.Bytes -= d.Size
		return nil
	})
	if err != nil {
		return err
	}
	t.head.Pruned = through
	return t.deleteWhere(inbox, done)
}

// MarkArchived implements store.Clicks.
func (c *Clicks) MarkArchived(ctx context.Context, through uint64) error {
	return c.inbox.write(ctx, func(t *inboxTx) error {
		t.head.Archived = max(t.head.Archived, through)
		return t.prune()
	})
}

// Deliveries implements store.Clicks.
func (c *Clicks) Deliveries(ctx context.Context, after uint64, take func(store.Delivery) bool) error {
	q := above(inbox, after)
	q.batch = 64
	return each(c.db.reader(ctx), q, func(d *deliveryDoc) error {
		if !take(store.Delivery{ID: d.ID, PoP: d.PoP, At: d.At, Count: d.Count, Batch: d.Batch}) {
			return errEnough
		}
		return nil
	})
}

// Progress implements store.Clicks. It reads the fold's head first, so that no more is folded than received.
func (c *Clicks) Progress(ctx context.Context) (store.Progress, error) {
	folds, err := readHead(ctx, c.db, foldHeads)
	if err != nil {
		return store.Progress{}, err
	}
	in, err := readHead(ctx, c.db, inboxHeads)
	if err != nil {
		return store.Progress{}, err
	}
	return store.Progress{Received: in.Value.Received, Folded: folds.Value.Folded, Archived: in.Value.Archived}, nil
}

// Dropped implements store.Clicks.
func (c *Clicks) Dropped(ctx context.Context) (map[string]uint64, error) {
	found, err := senders.all(c.db.reader(ctx))
	dropped := map[string]uint64{}
	for _, s := range found {
		if s.Dropped > 0 {
			dropped[s.PoP] = s.Dropped
		}
	}
	return dropped, err
}

// Boots implements store.Clicks.
func (c *Clicks) Boots(ctx context.Context) (boots []store.Boot, err error) {
	found, err := senders.all(c.db.reader(ctx))
	for _, s := range found {
		boots = append(boots, s.Boots...)
	}
	return boots, err
}

// Resume implements store.Clicks.
func (c *Clicks) Resume(ctx context.Context, boots []store.Boot, dropped map[string]uint64) error {
	byPoP := map[string]sender{}
	for pop, clicks := range dropped {
		byPoP[pop] = sender{PoP: pop, Dropped: clicks}
	}
	for _, b := range boots {
		byPoP[b.PoP] = sender{PoP: b.PoP, Boots: append(byPoP[b.PoP].Boots, b), Dropped: dropped[b.PoP]}
	}
	return c.inbox.write(ctx, func(t *inboxTx) error {
		err := t.deleteWhere(settings, senders.query().filter)
		for s := range maps.Values(byPoP) {
			err = errors.Join(err, senders.row(s, s.PoP).put(t.transaction))
		}
		return err
	})
}

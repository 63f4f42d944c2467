package mongodb

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/edgehop/edgehop/control/internal/store"
)

type auditDoc struct {
	ID    uint64           `bson:"_id"`
	Entry store.AuditEntry `bson:"v"`
}

func (t *tx) Audit(e store.AuditEntry) error {
	t.head.Audit++
	e.ID = t.head.Audit
	if e.Link != nil {
		e.Link = new(*e.Link)
	}
	// Appending to nil copies, and turns empty to nil.
	e.Before = append([]byte(nil), e.Before...)
	e.After = append([]byte(nil), e.After...)
	t.add(audit, insertion(auditDoc{e.ID, e}))
	return nil
}

// AuditLog implements store.Audit.
func (s *Store) AuditLog(ctx context.Context, page store.AuditPage) ([]store.AuditEntry, error) {
	q := paged(audit, page.Oldest, page.From, page.Before)
	if page.Link != nil {
		q.filter = append(q.filter, is("v.link", *page.Link))
	}
	if page.Actor != "" {
		q.filter = append(q.filter, is("v.actor", page.Actor))
	}
	if all := auditFilters(page); len(all) > 0 {
		q.filter = append(q.filter, is("$and", all))
	}
	return first(s.db.reader(ctx), q, page.Limit, func(d *auditDoc) store.AuditEntry { return d.Entry })
}

func auditFilters(page store.AuditPage) (all []bson.D) {
	filter := func(on bool, condition bson.D) {
		if on {
			all = append(all, condition)
		}
	}
	filter(page.Key != "", doc("v.key", page.Key))
	filter(page.Action != "", doc("v.action", page.Action))
	filter(!page.Since.IsZero(), doc("v.at", doc("$gte", page.Since)))
	filter(!page.Until.IsZero(), doc("v.at", doc("$lt", page.Until)))
	var ranges []bson.D
	for _, subject := range page.Subjects {
		ranges = append(ranges, doc("v.action", bson.D{is("$gte", subject+"."), is("$lt", subject+"/")})) // the character after the dot
	}
	filter(len(ranges) > 0, doc("$or", ranges))
	return all
}

// ForgetAudit implements store.Audit.
func (s *Store) ForgetAudit(ctx context.Context, before time.Time, limit int) (int, error) {
	return written(ctx, s, func(t *tx) (int, error) {
		q := above(audit, 0)
		q.fields = doc("v.at", 1)
		oldest, err := first(t.find, q, limit, itself[auditDoc])
		var ids []uint64
		for _, d := range oldest {
			if d.Entry.At.Before(before) {
				ids = append(ids, d.ID)
			}
		}
		if err != nil || ids == nil {
			return 0, err
		}
		return len(ids), t.deleteWhere(audit, bson.D{among("_id", ids)})
	})
}

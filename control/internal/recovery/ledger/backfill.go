package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
)

// backfill begins the ledger of a database that has none with the blocks, revoked keys and
// suspensions that it has, so that these outlast the restore of an older backup too. Each is
// stamped no later than it was made: the database may itself be a restored one, and a lifting must overrule it.
func (l *Ledger) backfill(ctx context.Context) error {
	db := l.config.Store
	if _, err := indexes.Read(ctx, db, ""); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	blocks, blocksErr := store.Blocks.List(ctx, db)
	keys, keysErr := store.Keys.List(ctx, db)
	profiles, profilesErr := store.Profiles.List(ctx, db)
	if err := errors.Join(blocksErr, keysErr, profilesErr); err != nil {
		return fmt.Errorf("begin the ledger: %w", err)
	}
	var found []page
	for _, b := range blocks {
		if b.Effect == blocklist.Block {
			found = append(found, page{Stamp: b.CreatedAt.UnixMicro(), Entries: []entry{{Block: blockOf(b)}}})
		}
	}
	for _, k := range keys {
		if !k.RevokedAt.IsZero() {
			found = append(found, page{Stamp: k.RevokedAt.UnixMicro(), Entries: []entry{{Key: revokedKeyOf(k)}}})
		}
	}
	for _, p := range profiles {
		if p.Suspended {
			found = append(found, page{Stamp: p.CreatedAt.UnixMicro(), Entries: []entry{{Suspension: &suspension{Account: firstName(&p)}}}})
		}
	}
	if len(found) == 0 {
		return nil
	}
	if err := db.Write(ctx, func(tx store.Tx) error { return l.begin(tx, found) }); err != nil {
		return fmt.Errorf("begin the ledger: %w", err)
	}
	return nil
}

func (l *Ledger) begin(tx store.Tx, first []page) error {
	index, err := readIndex(tx)
	if err != nil || index.Head.Pages > 0 { // another node was quicker
		return err
	}
	for _, p := range first {
		sealed, err := l.sealer.seal(p)
		if err != nil {
			return err
		}
		if err := index.add(tx, p.Stamp, sealed); err != nil {
			return err
		}
	}
	if err := indexes.Put(tx, "", *index); err != nil {
		return err
	}
	return tx.Revise(store.SectionLedger)
}

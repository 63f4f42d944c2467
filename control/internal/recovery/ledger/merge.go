package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/store"
)

// ApplyAction is the audit log's name for an entry that was applied.
const ApplyAction = "ledger.apply"

// mergeEntries is about how many entries share a transaction.
const mergeEntries = 500

// Outcome is what a Merge came to.
type Outcome struct {
	// Pages counts those that the database lacked, and Foreign those that were not this installation's.
	Pages, Foreign int
	// Applied says what was changed, as in "took down the link promo".
	Applied     []string
	RevokedPoPs []string
}

// foundPage is one that the database lacks.
type foundPage struct {
	*page
	sealed []byte
}

// Merge adds the pages that the database lacks, and applies their entries unless later ones
// overrule them. source names who had them. Nodes load the result when they next look at the database.
func (l *Ledger) Merge(ctx context.Context, sealed [][]byte, source string) (Outcome, error) {
	var outcome Outcome
	err := l.Section.Change(ctx, func() error { return l.merge(ctx, sealed, source, &outcome) })
	for _, what := range outcome.Applied {
		l.config.Log.Warn("the ledger has an entry that the database had lost: "+what, "from", source)
	}
	if outcome.Pages > 0 && l.config.Grew != nil {
		l.config.Grew()
	}
	if err != nil {
		return outcome, fmt.Errorf("take the ledger of %s: %w", source, err)
	}
	return outcome, nil
}

// merge may be run again, and then finds fewer pages lacking.
func (l *Ledger) merge(ctx context.Context, sealed [][]byte, source string, outcome *Outcome) error {
	lacking, foreign, err := l.lacking(sealed)
	outcome.Foreign = foreign
	if err != nil || len(lacking) == 0 {
		return err
	}
	latest, err := l.latestStamps()
	if err != nil {
		return err
	}
	for len(lacking) > 0 {
		count := 0
		for entries := 0; count < len(lacking) && entries < mergeEntries; count++ {
			entries += len(lacking[count].Entries)
		}
		done, err := l.commit(ctx, lacking[:count], latest, source)
		if err != nil {
			return err
		}
		outcome.Pages += done.Pages
		outcome.Applied = append(outcome.Applied, done.Applied...)
		outcome.RevokedPoPs = append(outcome.RevokedPoPs, done.RevokedPoPs...)
		lacking = lacking[count:]
	}
	return nil
}

// lacking returns the newest first.
func (l *Ledger) lacking(sealed [][]byte) (lacking []foundPage, foreign int, err error) {
	known := l.held()
	for _, candidate := range sealed {
		hash := sha256.Sum256(candidate)
		if known[hash] != nil {
			continue
		}
		known[hash] = candidate
		opened, err := l.sealer.open(candidate)
		switch {
		case errors.Is(err, errForeign):
			foreign++
		case err != nil:
			return nil, 0, err
		default:
			lacking = append(lacking, foundPage{opened, candidate})
		}
	}
	slices.SortFunc(lacking, func(a, b foundPage) int { return cmp.Compare(b.Stamp, a.Stamp) })
	return lacking, foreign, nil
}

// latestStamps returns that of the latest entry for each subject.
func (l *Ledger) latestStamps() (map[string]int64, error) {
	latest := map[string]int64{}
	for _, sealed := range l.held() {
		opened, err := l.sealer.decrypt(sealed)
		if err != nil {
			return nil, err
		}
		for _, e := range opened.Entries {
			if c := e.closure(); c != nil {
				latest[c.subject()] = max(latest[c.subject()], opened.Stamp)
			}
		}
	}
	return latest, nil
}

// commit stores and applies some pages in one transaction, and brings latest up to them.
func (l *Ledger) commit(ctx context.Context, found []foundPage, latest map[string]int64, source string) (Outcome, error) {
	known, err := readKnown(ctx, l.config.Store)
	if err != nil {
		return Outcome{}, err
	}
	var a *applier
	err = l.Section.Commit(ctx, func(tx store.Tx) error {
		if !known.isCurrent(tx.Watermarks().Revisions) {
			return store.ErrStale
		}
		a = &applier{known: known, tx: tx, source: source, now: l.config.Now().UTC().Truncate(time.Millisecond), stamps: map[string]int64{}}
		a.accounts = maps.Clone(known.accounts)
		return a.take(found, latest)
	})
	if err != nil {
		return Outcome{}, err
	}
	maps.Copy(latest, a.stamps)
	return a.outcome, nil
}

// known is what entries are judged by that a transaction cannot look up.
type known struct {
	revisions store.Revisions
	// accounts has teams too, and former names.
	accounts    map[string]store.Account
	lastAccount store.Account
	keys        []store.Key
	leftovers   accounts.Leftovers
	// blocks has the subject of each.
	blocks map[string]bool
}

func readKnown(ctx context.Context, db store.Store) (known, error) {
	now, watermarksErr := db.Watermarks(ctx)
	profiles, profilesErr := store.Profiles.List(ctx, db)
	keys, keysErr := store.Keys.List(ctx, db)
	blocks, blocksErr := store.Blocks.List(ctx, db)
	leftovers, leftoversErr := accounts.ReadLeftovers(ctx, db)
	k := known{revisions: now.Revisions, accounts: map[string]store.Account{}, keys: keys, leftovers: leftovers, blocks: map[string]bool{}}
	for _, p := range profiles {
		for _, name := range p.Names() {
			k.accounts[name] = p.ID
		}
		k.lastAccount = max(k.lastAccount, p.ID)
	}
	for _, b := range blocks {
		k.blocks[blockOf(b).subject()] = true
	}
	return k, errors.Join(watermarksErr, profilesErr, keysErr, blocksErr, leftoversErr)
}

func (k known) isCurrent(now store.Revisions) bool {
	return now[store.SectionAccounts] == k.revisions[store.SectionAccounts] && now[store.SectionBlocks] == k.revisions[store.SectionBlocks]
}

// applier is one run of a transaction that applies entries.
type applier struct {
	known
	tx     store.Tx
	source string
	// at is when the entry in hand was made.
	at, now time.Time

	stamps  map[string]int64 // of the entries applied, by subject
	revised []store.Section
	outcome Outcome
}

func (a *applier) take(found []foundPage, latest map[string]int64) error {
	index, err := readIndex(a.tx)
	if err != nil {
		return err
	}
	for _, p := range found {
		if p.Stamp <= index.Forgotten { // the database had it once, and any entry that overruled it may be gone too
			continue
		}
		if err := index.add(a.tx, p.Stamp, p.sealed); err != nil {
			return err
		}
		a.outcome.Pages++
		if err := a.applyPage(p.page, latest); err != nil {
			return err
		}
	}
	for _, section := range a.revised {
		if err := a.tx.Revise(section); err != nil {
			return err
		}
	}
	return indexes.Put(a.tx, "", *index)
}

func (a *applier) applyPage(p *page, latest map[string]int64) error {
	a.at = time.UnixMicro(p.Stamp).UTC().Truncate(time.Millisecond)
	for _, e := range slices.Backward(p.Entries) {
		c := e.closure()
		if c == nil || p.Stamp <= max(latest[c.subject()], a.stamps[c.subject()]) {
			continue
		}
		a.stamps[c.subject()] = p.Stamp
		if err := c.apply(a); err != nil {
			return err
		}
	}
	return nil
}

// revise has every node load a section again.
func (a *applier) revise(section store.Section) {
	if !slices.Contains(a.revised, section) {
		a.revised = append(a.revised, section)
	}
}

func restoreJob() access.Actor { return access.Job("restore") }

type audited struct {
	Did     string    `json:"did"`
	FirstAt time.Time `json:"firstDoneAt"`
	From    string    `json:"from"`
}

// did audits a change. link is nil unless the target is one.
func (a *applier) did(what, target string, link *uint64) error {
	sentence := what + " " + target
	a.outcome.Applied = append(a.outcome.Applied, sentence)
	change := access.Change[audited]{Action: ApplyAction, Target: target, After: &audited{Did: sentence, FirstAt: a.at, From: a.source}}
	audit := change.By(restoreJob(), a.now)
	audit.Link = link
	return a.tx.Audit(audit)
}

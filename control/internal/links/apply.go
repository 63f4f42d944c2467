package links

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// maxSetName is in characters.
	maxSetName = 100
	// maxPostponedBytes bounds the rows that wait for the end of the file.
	maxPostponedBytes = 8 << 20
	// rowBytes is about what a row takes beside its text.
	rowBytes = 1 << 10
)

// ApplyOptions are those of one Apply.
type ApplyOptions struct {
	// Set makes the links. One with no name is never pruned.
	Set link.Set
	// Adopt takes into the set the file's links that something else has made.
	Adopt bool
	// DryRun gives the same steps, and changes nothing.
	DryRun bool
	// Report is told what becomes of each row, and of each link that is pruned.
	Report func(Step)
}

// Wanted is a link as a file wants it.
type Wanted struct {
	Line int
	// Link is as for Import.Add.
	Link link.Link
	// NeedsPassword says that the link has one, which the file does not hold.
	NeedsPassword bool
}

// Apply makes the links match one file, a batch of rows at a time. Each row is compared with its link, and
// changes it, within one transaction. It is not safe for concurrent use.
type Apply struct {
	*Import
	options ApplyOptions
	turn    *applyTurn
	seed    maphash.Seed

	// seen has the earlier rows by the hash of their identity, and claimed has their lines by the IDs of their links.
	seen    map[uint64]seenRow
	claimed map[uint64]int
	// members is nil until a row needs it.
	members *setMembers

	postponed      []*wantedRow
	postponedBytes int
	version        uint64
}

type seenRow struct {
	line     int
	settings uint64
}

// wantedRow is a row that has been checked.
type wantedRow struct {
	draft
	line          int
	needsPassword bool
}

// BeginApply waits until no other file is being applied to the set on this node. End must follow.
func (s *Service) BeginApply(ctx context.Context, actor access.Actor, o ApplyOptions) (*Apply, error) {
	if !actor.Changes(o.Set.Owner) {
		return nil, errReadsOnly()
	}
	if refusal := checkSetName(o.Set.Name); refusal != nil {
		return nil, refusal.In("name")
	}
	a := &Apply{Import: s.NewImport(actor, o.DryRun), options: o, seed: maphash.MakeSeed(), seen: map[uint64]seenRow{}, claimed: map[uint64]int{}}
	a.applying = a
	if o.DryRun {
		return a, nil
	}
	var err error
	a.turn, err = s.takeTurn(ctx, o.Set)
	return a, err
}

func checkSetName(name string) *problem.Error {
	return problem.CheckLine("a set's name", name, maxSetName)
}

// End lets the next file be applied to the set.
func (a *Apply) End(ctx context.Context) { a.turn.end(ctx) }

// Version is the change that PoPs must confirm for all of the file's links, and the pruned ones.
func (a *Apply) Version() uint64 { return a.version }

// Match takes the file's next rows. Some may be put off until Finish.
func (a *Apply) Match(ctx context.Context, wanted []Wanted) error {
	for some := range slices.Chunk(wanted, 4*changeStep) {
		var rows []*wantedRow
		for i := range some {
			row, err := a.check(ctx, &some[i])
			if err != nil {
				return err
			}
			if row != nil {
				rows = append(rows, row)
			}
		}
		if err := a.settle(ctx, rows, a.postponedBytes > maxPostponedBytes); err != nil {
			return err
		}
	}
	return nil
}

// Finish follows the file's last row.
func (a *Apply) Finish(ctx context.Context) error {
	for rows := range slices.Chunk(a.postponed, changeStep) {
		if err := a.settle(ctx, rows, true); err != nil {
			return err
		}
	}
	return nil
}

// check returns nil for a row that it has reported itself: one that is refused, or that repeats another.
func (a *Apply) check(ctx context.Context, w *Wanted) (*wantedRow, error) {
	row := &wantedRow{line: w.Line, needsPassword: w.NeedsPassword}
	w.Link.Owner = cmp.Or(w.Link.Owner, a.options.Set.Owner)
	var err error
	row.refusal, err = splitRefusal(a.fill(&row.draft, w.Link, a.s.now()))
	if err == nil {
		err = cmp.Or(a.register(ctx, &row.draft), ctx.Err())
	}
	if err != nil {
		return nil, err
	}
	if row.refusal != nil {
		a.options.Report(Step{Action: Refuse, Line: w.Line, After: &w.Link, Refusal: row.refusal})
		return nil, nil //nolint:nilerr // the refusal is the row's, and has been reported
	}
	row.link.Set = a.options.Set

	identity := a.identity(&row.link)
	settings := maphash.Bytes(a.seed, strconv.AppendBool(link.Encode(&link.Link{Settings: row.link.Settings}), isClosed(&row.link)))
	switch earlier, repeats := a.seen[identity]; {
	case !repeats:
		a.seen[identity] = seenRow{line: w.Line, settings: settings}
		return row, nil
	case earlier.settings == settings:
		a.options.Report(Step{Action: Keep, Line: w.Line, After: &row.link})
	default:
		a.options.Report(row.refused(errSameLink(earlier.line)))
	}
	return nil, nil
}

func errSameLink(line int) *problem.Error {
	return problem.New(problem.InvalidRequest, "line %d is about the same link, and says otherwise: remove one, or give each its own alias", line)
}

// settle changes the links of some rows, and makes those that are missing. Unless it is their last chance,
// it postpones the rows whose link cannot be told before the others have claimed theirs.
func (a *Apply) settle(ctx context.Context, rows []*wantedRow, lastChance bool) error {
	if err := a.loadMembers(ctx, rows); err != nil {
		return err
	}
	var steps []Step
	err := a.write(ctx, func(tx store.Tx) (err error) {
		steps, err = a.compareAll(tx, rows, lastChance)
		return err
	})
	if err != nil {
		return err
	}
	var missing []*wantedRow
	for i, step := range steps {
		switch step.Action {
		case postpone:
			a.postponed = append(a.postponed, rows[i])
			a.postponedBytes += rowBytes + rows[i].link.Size()
		case Create:
			missing = append(missing, rows[i])
		default:
			a.report(step)
		}
	}
	return a.create(ctx, missing)
}

// create leaves the making of links to the import.
func (a *Apply) create(ctx context.Context, rows []*wantedRow) error {
	if len(rows) == 0 {
		return nil
	}
	drafts := make([]draft, len(rows))
	for i, row := range rows {
		drafts[i] = row.draft
	}
	results, err := a.store(ctx, drafts)
	for i, result := range results {
		switch {
		case result.Refusal != nil:
			a.report(rows[i].refused(result.Refusal))
		case result.Reused: // someone has made it since it was looked for
			a.report(rows[i].refused(ErrChanged))
		default:
			a.report(Step{Action: Create, Line: rows[i].line, After: result.Link})
		}
	}
	return err
}

// report notes a step that has been committed.
func (a *Apply) report(step Step) {
	stored := step.Before != nil || step.Action == Create && !a.options.DryRun
	if stored && step.Action != Refuse {
		a.claimed[step.After.ID] = step.Line
		a.version = max(a.version, step.After.Version)
	}
	redirected := step.Action == Restore || step.Action == Update && !slices.Equal(step.Before.Destinations(), step.After.Destinations())
	if redirected && !a.options.DryRun {
		a.s.config.Inspect(step.After.ID)
	}
	a.options.Report(step)
}

// Prune deletes the links that the set has made, and that no row has claimed.
// The caller must be sure that it has given every row of the file, and that none was refused.
func (a *Apply) Prune(ctx context.Context) error {
	page := store.Page{Before: math.MaxUint64, Limit: changeStep, Lookup: link.BySet(a.options.Set)}
	for {
		var found []link.Link
		var steps []Step
		err := a.write(ctx, func(tx store.Tx) (err error) {
			found, err = tx.Newest(page)
			if err == nil {
				steps, err = a.prune(tx, found)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, step := range steps {
			a.report(step)
		}
		if len(found) < page.Limit {
			return nil
		}
		page.Before = found[len(found)-1].ID
	}
}

func (a *Apply) prune(tx store.Tx, members []link.Link) (steps []Step, err error) {
	for i := range members {
		l := &members[i]
		_, claimed := a.claimed[l.ID]
		if claimed || isClosed(l) || !a.actor.Changes(l.Owner) {
			continue
		}
		step, err := a.change(tx, Delete, l, a.s.deletion(a.actor))
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// write runs a transaction, in which a dry run writes nothing.
func (a *Apply) write(ctx context.Context, fn func(store.Tx) error) error {
	err := a.s.config.Store.Write(ctx, func(tx store.Tx) error {
		if a.options.DryRun {
			return fn(dryTx{tx})
		}
		if err := a.turn.check(tx); err != nil {
			return err
		}
		return fn(tx)
	})
	if err != nil {
		return fmt.Errorf("apply a file's links: %w", err)
	}
	a.s.config.Changed()
	return nil
}

// dryTx drops the writes of Service.update.
type dryTx struct{ store.Tx }

func (dryTx) Update(*link.Link) error                 { return nil }
func (dryTx) Audit(store.AuditEntry) error            { return nil }
func (dryTx) PutDocument(store.Document) error        { return nil }
func (dryTx) DeleteDocuments(string, ...string) error { return nil }

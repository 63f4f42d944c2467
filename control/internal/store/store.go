package store

import (
	"context"
	"errors"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/wire"
)

var (
	// ErrNotFound means that there is no such row.
	ErrNotFound = errors.New("not found")
	// ErrTaken means that a code or a name is in use.
	ErrTaken = errors.New("already taken")
	// ErrStale means that another node got there first.
	ErrStale = errors.New("another control node has changed this meanwhile")
)

// Store is safe for concurrent use. A write that returns nil is on disk.
type Store interface {
	Links
	Census
	Log
	Audit
	Nodes
	Documents

	// Kinds returns, in order, those of which there are documents.
	Kinds(ctx context.Context) ([]string, error)
	// UpdateCounter changes the code counter atomically, and returns the result.
	UpdateCounter(ctx context.Context, change func(*Counter)) (Counter, error)
	Close() error
}

// Writer runs transactions.
type Writer interface {
	// Write runs fn in a transaction, after every earlier one on any node. fn may be run
	// again, and so must set its results afresh. If it fails, nothing is written. If the
	// database is lost during the commit, all or nothing is.
	Write(ctx context.Context, fn func(Tx) error) error
}

// Keeper is all that a user of collections needs.
type Keeper interface {
	Writer
	Documents
}

// Links holds the links, dead ones too. A name is a link.Key.
type Links interface {
	Writer

	Link(ctx context.Context, id uint64) (*link.Link, error)
	// LinksByID returns those of the links that exist, in any order.
	LinksByID(ctx context.Context, ids []uint64) ([]link.Link, error)
	// LinkByName finds an alias or a random code, exactly.
	LinkByName(ctx context.Context, key string) (*link.Link, error)
	// AliasesByFold returns up to two of a domain's aliases that have a folded form.
	AliasesByFold(ctx context.Context, folded string) ([]string, error)
	// Names pages through the aliases and random codes in order.
	Names(ctx context.Context, after string, limit int) ([]string, error)
	// Newest pages through the links, highest ID first unless the page says otherwise.
	Newest(ctx context.Context, page Page) ([]link.Link, error)
	// MostImported returns the links with the most ImportedClicks, of one owner unless that is 0.
	MostImported(ctx context.Context, owner Account, limit int) ([]link.Link, error)
	// Tags pages through the tags of the undeleted links, of one owner unless that is 0, in the order of their folded forms.
	Tags(ctx context.Context, owner Account, after string, limit int) ([]Tag, error)

	// Sweep blanks up to limit links that died before a time, and counts them. It
	// removes their previews, and leaves links that were taken down, as evidence,
	// and expired ones that have a fallback.
	Sweep(ctx context.Context, diedBefore time.Time, limit int) (int, error)
	// ForgetReplies removes up to limit replies from before a time, and counts them.
	ForgetReplies(ctx context.Context, before time.Time, limit int) (int, error)
}

// Tag is one spelling of a tag, and how many undeleted links have it in any.
type Tag struct {
	Name  string
	Links int64
}

// Census counts links.
type Census interface {
	// CountLinks counts one owner's, unless that is 0. It may read them all.
	CountLinks(ctx context.Context, owner Account) (LinkCount, error)
}

// LinkCount sums up links.
type LinkCount struct {
	Undeleted uint64
	// ImportedClicks has those of deleted links too, as the totals of clicks do.
	ImportedClicks uint64
}

// Page selects links with an ID below Before or, if Oldest, with From or above, lowest first.
type Page struct {
	Before, From   uint64
	Oldest         bool
	Limit          int
	IncludeDeleted bool
	// Owners, if there are any, selects theirs.
	Owners Owners
	// Domain, if not nil, selects one domain's.
	Domain *string
	// Tag, if not empty, selects those that have it, in any letter case.
	Tag string
	// OtherTags are needed too. Only the search index heeds them.
	OtherTags []string
	// Lookup, if not empty, selects those that it finds. It cannot go with Tag.
	Lookup link.Lookup
}

// Tx is a transaction. Insert and Update each append a change to the log, and
// set the link's Version to its number.
type Tx interface {
	NodeTx
	DocumentTx

	// Expect names the keys and IDs that are about to be looked up or inserted, and
	// that likely do not exist, so that an engine may read them all at once. It changes no result.
	Expect(keys []string, ids []uint64) error
	Newest(page Page) ([]link.Link, error)
	Link(id uint64) (*link.Link, error)
	LinkByName(key string) (*link.Link, error)
	// LinksTo returns an owner's newest links to a destination that are neither deleted nor taken down.
	LinksTo(owner Account, destination string, limit int) ([]link.Link, error)
	// Insert returns ErrTaken, and leaves the transaction sound, if an alias or a
	// random code has l's key. folded is empty unless l is an alias.
	Insert(l *link.Link, folded string) error
	// Update must leave the link its domain, code, kind and imported clicks.
	Update(l *link.Link) error
	// UpdateVisits is for a link of which only Visits has changed. It logs no change.
	UpdateVisits(l *link.Link) error
	// NameWithPrefix returns any alias that begins so, or ErrNotFound. The prefix ends in a slash.
	NameWithPrefix(prefix string) (string, error)

	Reply(owner Account, key string) (*Reply, error)
	Remember(owner Account, key string, reply Reply) error

	Audit(e AuditEntry) error
}

// Reply is the first answer to a request that carried an idempotency key.
type Reply struct {
	Fingerprint []byte
	Body        []byte
	At          time.Time
}

// Log is the change log. Its numbers start at 1, and are dense and in commit order.
type Log interface {
	// BeginTerm appends a term to the history, from the next change on.
	BeginTerm(ctx context.Context, term uint64) error
	// ForgetTerms empties the history, so that no position from before lies in it. A term must be begun next.
	ForgetTerms(ctx context.Context) error
	Head(ctx context.Context) (uint64, error)
	// InHistory reports whether this database has passed through p.
	InHistory(ctx context.Context, p wire.Position) (bool, error)
	// Continues reports whether p lies in this database's history, with every
	// change after it still in the log.
	Continues(ctx context.Context, p wire.Position) (bool, error)
	// Changes returns those after a number: about maxBytes, and at least one if there is any.
	Changes(ctx context.Context, after uint64, maxBytes int) ([]Change, error)
	// Tally sums up the changes after a number.
	Tally(ctx context.Context, after uint64) (Tally, error)
	// Trim drops up to limit of the oldest changes, none above through, and counts them.
	Trim(ctx context.Context, through uint64, limit int) (int, error)
	// Committed signals, to one receiver, that this node has written.
	Committed() <-chan struct{}
}

// Change is a row of the log.
type Change struct {
	Seq   uint64
	Event []byte // an encoded wire.Event
	// Edit is false for a new link.
	Edit bool
}

// Tally sums up a run of changes.
type Tally struct {
	Through          uint64 // the last of them
	Changes, Edits   int
	Bytes, EditBytes int64
}

// Counter is the source of link IDs.
type Counter struct {
	// HighWater is above every value that has been leased.
	HighWater uint64
	// StartedAt is where the next start's time skip counts from: the latest start,
	// moved on by each lease since.
	StartedAt time.Time
}

// Drain repeats a removal until it has nothing left to do, in steps small
// enough not to hold up other writes.
func Drain(remove func(limit int) (int, error)) error {
	const step = 1000
	for {
		if n, err := remove(step); err != nil || n < step {
			return err
		}
	}
}

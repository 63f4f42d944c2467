package store

import (
	"context"
	"errors"
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

// Nodes is what lets several control nodes share one database.
type Nodes interface {
	// Watermarks reflects every write that returned before the call, on any node. It is asked often.
	Watermarks(ctx context.Context) (Watermarks, error)
	// Lease gives a lease to a holder for ttl, if it is free, has run out or is already
	// theirs, and returns who has it now. One clock judges: the database's. On a shared
	// database it does not wait behind other writes.
	Lease(ctx context.Context, name string, to Holder, ttl time.Duration) (Holder, error)
	// Release frees a lease, if the holder with this ID has it.
	Release(ctx context.Context, name, id string) error
}

// NodeTx is the part of a Tx that changes Nodes.
type NodeTx interface {
	// Watermarks costs no read. It has this transaction's own changes, and must not be modified.
	Watermarks() Watermarks
	// Revise adds one to a section's revision.
	Revise(s Section) error
}

// Watermarks is all that a node must watch, to know what the others have done.
type Watermarks struct {
	// Position is the log's head, in its current term.
	Position  wire.Position
	HighWater uint64
	Revisions Revisions
	// Server differs whenever the database's server may be another, or have restarted. It is 0 where
	// the engine cannot tell, or where such a change loses nothing.
	Server uint64
}

// Section is a part of the database that nodes keep in memory too. The names are stored.
type Section string

// The sections.
const (
	SectionAccounts     Section = "accounts"
	SectionDomains      Section = "domains"
	SectionBlocks       Section = "blocks"
	SectionLists        Section = "lists"
	SectionModules      Section = "modules"
	SectionCertificates Section = "certificates"
	SectionGeoIP        Section = "geoip"
	SectionPoPs         Section = "pops"
	SectionLedger       Section = "ledger"
	SectionReservations Section = "reservations"
)

// Revisions counts each section's changes. An engine keeps sections that it does not know.
type Revisions map[Section]uint64

// Holder is a node that has, or wants, a lease.
type Holder struct {
	ID string
	// Address is where other nodes reach it, if they need to.
	Address string
}

// LeaderLease is the lease that some node holds for as long as any runs.
const LeaderLease = "lead"

// ErrReleaseRunning refuses to migrate a shared store under a node that would go on writing in the old format.
var ErrReleaseRunning = errors.New("a control node of the earlier release is still running, and this release must change the database's format: " +
	"stop the other control nodes first, then start this one")

// AwaitRelease waits for the LeaderLease of a node of an earlier release to run out. held asks the database whether one has it.
func AwaitRelease(ctx context.Context, held func() (bool, error)) error {
	const patience = 7 * time.Second // its leases last five
	for began := time.Now(); ; {
		running, err := held()
		if err != nil || !running {
			return err
		}
		if time.Since(began) > patience {
			return ErrReleaseRunning
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

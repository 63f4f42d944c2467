package replication

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// ErrOtherInstallation means that the replica must not be written to.
var ErrOtherInstallation = errors.New(`it holds another installation than the data folder does: check that the right disk is mounted, ` +
	`bring that installation back into a new folder with "edgehop restore --replica", or give this one a replica of its own`)

// Replica is safe for concurrent use.
type Replica struct {
	Location Location
	ledger   object
	links    section
	clicks   section
}

// Open checks a replica's URL and, for a bucket, that credentials are given. It makes no request.
func Open(url string) (*Replica, error) {
	location, err := ParseLocation(url, os.Getenv)
	if err != nil {
		return nil, err
	}
	if location.Dir == "" {
		if err := location.PrepareAWS(); err != nil {
			return nil, err
		}
	}
	r := &Replica{Location: location}
	r.ledger, err = openObject(location, "ledger")
	if err != nil {
		return nil, err
	}
	r.links, err = openSection(location, "links")
	if err != nil {
		return nil, err
	}
	r.clicks, err = openSection(location, "clicks")
	if err != nil {
		return nil, err
	}
	return r, nil
}

// CheckOwner returns ErrOtherInstallation unless the replica is empty or is this installation's.
// An installation that has yet to be made has the empty name.
func (r *Replica) CheckOwner(ctx context.Context, installation string) error {
	m, err := r.links.readManifest(ctx)
	if err != nil {
		return err
	}
	if m != nil && m.Installation != installation {
		return ErrOtherInstallation
	}
	return nil
}

// ReadLedger returns nil if the replica has no ledger.
func (r *Replica) ReadLedger(ctx context.Context) ([]byte, error) {
	ledger, err := r.ledger.read(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the ledger from the replica %s: %w", r.Location, err)
	}
	return ledger, nil
}

// Owned is a replica as one installation may write to it.
type Owned struct {
	*Replica
	// Installation is the same for every database that descends from one first start, and no secret.
	Installation string
}

// WriteLedger replaces the ledger, of up to 64 MiB, unless the replica is another installation's.
func (o Owned) WriteLedger(ctx context.Context, ledger []byte) error {
	err := o.CheckOwner(ctx, o.Installation)
	if err == nil {
		err = o.ledger.write(ctx, ledger)
	}
	if err != nil {
		return fmt.Errorf("write the ledger to the replica %s: %w", o.Location, err)
	}
	return nil
}

package mongodb

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

// linkDoc is a stored link. The fields beside the link itself are there to be searched, and are left out when zero.
type linkDoc struct {
	ID       uint64        `bson:"_id"`
	Link     link.Link     `bson:"link"`
	Owner    store.Account `bson:"owner"`
	Domain   string        `bson:"domain,omitempty"`
	Deleted  bool          `bson:"deleted,omitempty"`
	Imported uint64        `bson:"imported,omitempty"`
	// Folded has the tags.
	Folded  []string      `bson:"folded,omitempty"`
	Lookups []link.Lookup `bson:"lookups,omitempty"`
	// Hash is there while the link can be reused.
	Hash *int64 `bson:"hash,omitempty"`
	// Dead is when it died or will, if it is ever to be swept.
	Dead time.Time `bson:"dead,omitempty"`
}

func docOf(l *link.Link) *linkDoc {
	d := &linkDoc{ID: l.ID, Link: *l, Owner: l.Owner, Domain: l.Domain, Deleted: !l.DeletedAt.IsZero(), Imported: l.ImportedClicks, Dead: l.DeadAt()}
	d.Lookups = l.Lookups()
	for _, tag := range l.Tags {
		d.Folded = append(d.Folded, alias.Fold(tag))
	}
	if l.Reusable() {
		d.Hash = new(destinationHash(l.Owner, l.Destination))
	}
	return d
}

func (d *linkDoc) link() link.Link { return d.Link }

// destinationHash is stored, so it must not change.
func destinationHash(owner store.Account, destination string) int64 {
	sum := sha256.Sum256([]byte(number(owner) + " " + destination))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// nameDoc leads to an alias or a random code. An alias has a second one, for its folded form.
type nameDoc struct {
	// ID keeps the names in order, and Find picks the shard.
	ID   key    `bson:"_id"`
	Find key    `bson:"find"`
	Link uint64 `bson:"link"`
}

// The first part of a nameDoc's keys.
const (
	exactName  = "n"
	foldedName = "f"
)

func nameKey(form, name string) key {
	domain, code := poplink.SplitKey(name)
	return keyOf(form, domain, code)
}

func (d *nameDoc) name() string {
	if parts := d.ID.parts(); len(parts) == 3 {
		return poplink.Key(parts[1], parts[2])
	}
	return ""
}

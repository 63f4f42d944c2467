package wire

import (
	"crypto/ed25519"
	"encoding/binary"
	"encoding/hex"
	"time"

	"github.com/edgehop/edgehop/shared/poplink"
)

// HeartbeatInterval is the longest that the feed, or a PoP's status, stays silent.
const HeartbeatInterval = time.Second

// Position names a prefix of the change log: the first Seq changes, as they
// stood during Term. A new term is drawn whenever the database may have changed
// hands, so one position never stands for two different logs.
// The zero Position belongs to no history.
type Position struct {
	Term uint64 `cbor:"1,keyasint"`
	Seq  uint64 `cbor:"2,keyasint"`
}

// Event is one change. A PoP passes over an event of a kind that it does not know.
type Event struct {
	// Link is a link's whole new state.
	Link *poplink.Record `cbor:"1,keyasint,omitempty"`
	// New says that Link has no earlier state, so forgetting it brings nothing old back.
	New bool `cbor:"2,keyasint,omitempty"`
}

// Batch is a run of changes, on the feed or in reply to a CatchUp. One with no
// events is a heartbeat. Batches are always sealed.
type Batch struct {
	Term uint64 `cbor:"1,keyasint"`
	// Events are the encoded changes After+1, After+2 and so on.
	After  uint64   `cbor:"2,keyasint"`
	Events [][]byte `cbor:"3,keyasint,omitempty"`
	// Head is the database's latest change.
	Head uint64 `cbor:"4,keyasint"`
	Mark Mark   `cbor:"5,keyasint"`
	// Snapshot is the current hot set, once one has been built.
	Snapshot *Manifest `cbor:"6,keyasint,omitempty"`
	// Nonce repeats that of the CatchUp, so that an old reply cannot pass for a new one.
	Nonce uint64 `cbor:"7,keyasint,omitempty"`
	// Reload says that the log does not lead on from the PoP's position: it must
	// forget all that it holds, and follow from Snapshot.
	Reload bool `cbor:"8,keyasint,omitempty"`
	// Assets are all the files that PoPs should hold, beside the snapshot.
	Assets []Asset `cbor:"9,keyasint,omitempty"`
	// Checkpoint is for the position at which Events end.
	Checkpoint *Checkpoint `cbor:"10,keyasint,omitempty"`
	// Ledger is the ledger's head. LedgerRun, in a reply, leads towards it.
	Ledger    LedgerHead `cbor:"11,keyasint,omitzero"`
	LedgerRun *LedgerRun `cbor:"12,keyasint,omitempty"`
}

// CatchUp asks for the changes after a position. The reply is a Batch.
type CatchUp struct {
	From  Position `cbor:"1,keyasint"`
	Nonce uint64   `cbor:"2,keyasint"`
	// Ledger is the head of the PoP's copy. It is nil from a PoP that keeps none.
	Ledger *LedgerHead `cbor:"3,keyasint,omitempty"`
}

// Mark is the code allocator's high-water mark. PoPs keep the highest and hand
// it back, so that a restored database skips what was issued since its backup.
// It has its own signature, so that no PoP can use up the code space.
type Mark struct {
	Counter   uint64 `cbor:"1,keyasint"`
	Signature []byte `cbor:"2,keyasint,omitempty"`
}

// SignMark returns the mark for a counter.
func SignMark(key ed25519.PrivateKey, counter uint64) Mark {
	return Mark{Counter: counter, Signature: sign(key, markContext, binary.BigEndian.AppendUint64(nil, counter))}
}

// SignedBy reports whether the owner of key made m.
func (m Mark) SignedBy(key ed25519.PublicKey) bool {
	return verify(key, markContext, binary.BigEndian.AppendUint64(nil, m.Counter), m.Signature)
}

// Hash is the SHA-256 of a snapshot, an asset or a module, and its name.
type Hash [32]byte

// String abbreviates h, for people and file names.
func (h Hash) String() string { return hex.EncodeToString(h[:8]) }

// Manifest describes a snapshot.
type Manifest struct {
	Hash  Hash  `cbor:"1,keyasint"`
	Size  int64 `cbor:"2,keyasint"`
	Count int   `cbor:"3,keyasint"`
	// The scan began after change Seq and ended before change End+1. So the
	// snapshot reflects every change up to Seq, and some up to End.
	Seq uint64 `cbor:"4,keyasint"`
	End uint64 `cbor:"5,keyasint"`
}

// Status is what a PoP reports after each change and each heartbeat interval.
type Status struct {
	// Folder identifies the PoP's data folder, to tell apart two processes that
	// were given one token.
	Folder string `cbor:"1,keyasint"`
	Level  Level  `cbor:"20,keyasint,omitempty"`
	// Position is what the PoP has applied and synced to disk. Receipts rest on it.
	Position Position `cbor:"2,keyasint"`
	Mark     Mark     `cbor:"3,keyasint"`
	Snapshot Manifest `cbor:"4,keyasint"`
	Entries  int      `cbor:"5,keyasint"`
	Release  string   `cbor:"6,keyasint"`
	Leaving  bool     `cbor:"7,keyasint,omitempty"`
	Traffic  Traffic  `cbor:"8,keyasint,omitzero"`
	// Assets are those that the PoP has on disk and in use.
	Assets []Asset      `cbor:"9,keyasint,omitempty"`
	Module ModuleStatus `cbor:"10,keyasint,omitzero"`
	// Steering is nil from a release that has none.
	Steering *Steering `cbor:"30,keyasint,omitempty"`
	// Recovery is nil from a PoP that keeps no ledger.
	Recovery *Recovery `cbor:"11,keyasint,omitempty"`
	// UntrustedProxy, if not empty, is an address from which X-Forwarded-For keeps coming, and is not believed.
	UntrustedProxy string   `cbor:"12,keyasint,omitempty"`
	Locating       Locating `cbor:"17,keyasint,omitzero"`
	// HTTP3Port is the UDP port on which the PoP answers HTTP/3, or 0.
	HTTP3Port uint16 `cbor:"40,keyasint,omitempty"`
}

// Traffic is what a PoP has seen since it started.
type Traffic struct {
	// Hits and Misses count visits to links, by whether the PoP answered alone. A 404 is neither.
	Hits   uint64 `cbor:"1,keyasint,omitempty"`
	Misses uint64 `cbor:"2,keyasint,omitempty"`
	// Spooled counts the clicks that wait to be shipped.
	Spooled uint64 `cbor:"3,keyasint,omitempty"`
}

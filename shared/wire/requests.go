package wire

import "github.com/edgehop/edgehop/shared/poplink"

// Miss asks for a link that the PoP does not hold.
type Miss struct {
	Key string `cbor:"1,keyasint"`
}

// Verdict is the kind of a MissReply or a ReportReply.
type Verdict uint8

// A PoP treats a verdict that it does not know as Unavailable.
const (
	Unavailable Verdict = iota
	Found
	NotFound
	// Respelled means that the key is a recognised misspelling of another one, or lies beneath it.
	Respelled
)

// MissReply answers a Miss.
type MissReply struct {
	Verdict Verdict         `cbor:"1,keyasint"`
	Link    *poplink.Record `cbor:"2,keyasint,omitempty"` // when Found
	Key     string          `cbor:"3,keyasint,omitempty"` // when Respelled
	// Domains is the Digest of the control plane's. A PoP with another may have asked about the wrong domain.
	Domains uint64 `cbor:"4,keyasint,omitempty"`
}

// ChunkSize is the most bytes of a file in one Chunk, before compression.
// It keeps an incompressible chunk under the NATS payload limit of 1 MiB.
const ChunkSize = 512 << 10

// ChunkRequest asks for up to ChunkSize bytes of a snapshot or, on TopicAsset, of an asset.
type ChunkRequest struct {
	Hash   Hash  `cbor:"1,keyasint"`
	Offset int64 `cbor:"2,keyasint"`
}

// Chunk answers a ChunkRequest. It is empty if the file is no longer offered.
type Chunk struct {
	Zstd []byte `cbor:"1,keyasint,omitempty"`
}

// Clicks carries one batch of package click.
type Clicks struct {
	Batch []byte `cbor:"1,keyasint"`
}

// ClicksReply answers Clicks.
type ClicksReply struct {
	// Taken says that the control plane has the batch on disk, so the PoP may
	// forget it. Otherwise it is to be sent again later.
	Taken bool `cbor:"1,keyasint,omitempty"`
}

// Screen asks whether a destination is blocked, or has a scheme that is not allowed. Only a PoP that cannot tell by itself does.
type Screen struct {
	Destination []byte `cbor:"1,keyasint"`
}

// ScreenReply answers Screen.
type ScreenReply struct {
	Blocked bool `cbor:"1,keyasint,omitempty"`
}

// MaxReportDetails is in characters.
const MaxReportDetails = 1000

// ReportReasons are what a link can be reported for.
func ReportReasons() []string { return []string{"phishing", "malware", "spam", "illegal", "other"} }

// AbuseReport is a visitor's complaint about a link.
type AbuseReport struct {
	// Key is the PoP's guess at the link. It counts only where a release does not send Pasted, or does not read it.
	Key     string `cbor:"1,keyasint"`
	Reason  string `cbor:"2,keyasint"`
	Details string `cbor:"3,keyasint,omitempty"`
	// Pasted is the link as the visitor gave it, and Host is where they found the form.
	Pasted string `cbor:"4,keyasint,omitempty"`
	Host   string `cbor:"5,keyasint,omitempty"`
}

// ReportReply answers an AbuseReport: Found if it was taken, NotFound or Unavailable.
type ReportReply struct {
	Verdict Verdict `cbor:"1,keyasint"`
}

// Admit asks about a visit to a link with a password or a limit on visits. One with
// a password goes on TopicUnlock, so that slow hashes hold up no other.
type Admit struct {
	Key string `cbor:"1,keyasint"`
	// Claim asks for the destination, and uses up a visit. Without it the visitor is only looking.
	Claim    bool   `cbor:"2,keyasint,omitempty"`
	Password []byte `cbor:"3,keyasint,omitempty"`
	// Unconfirmed says that the visitor has only followed the link, and pressed no button.
	// A link with few visits then grants no Claim.
	Unconfirmed bool `cbor:"4,keyasint,omitempty"`
	// FirstTry says that the PoP has had no wrong password for this link from the visitor's address.
	FirstTry bool `cbor:"5,keyasint,omitempty"`
	// Level is the PoP's. One that is too low for the link is told NotNow.
	Level Level `cbor:"6,keyasint,omitempty"`
}

// Admission is the kind of an AdmitReply.
type Admission uint8

// A PoP treats an admission that it does not know as NotNow.
const (
	NotNow Admission = iota
	// Answered means that Link is the link as it now stands: whole if the visit was
	// admitted, and otherwise as it is replicated.
	Answered
	WrongPassword
	TooManyAttempts
)

// AdmitReply answers Admit.
type AdmitReply struct {
	Admission Admission       `cbor:"1,keyasint"`
	Link      *poplink.Record `cbor:"2,keyasint,omitempty"`
}

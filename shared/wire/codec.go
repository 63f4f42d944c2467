// Package wire defines what the control plane and its PoPs say to each other
// over NATS, and the join token that introduces them.
//
// A message is a version byte and then CBOR with integer keys. Readers skip
// keys that they do not know, so fields can be added within a version.
package wire

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// Version is the first byte of every message.
const Version = 1

// ErrSignature means that the control plane did not sign a message.
var ErrSignature = errors.New("bad signature")

// Message is anything that is sent by itself.
type Message interface {
	Batch | Event | Mark | Manifest | Status | CatchUp | Miss | MissReply | ChunkRequest | Chunk | Clicks | ClicksReply |
		Asset | Screen | ScreenReply | AbuseReport | ReportReply | Admit | AdmitReply | Modules | Domains | DomainFiles | Token |
		Certificates | Challenge | ChallengeReply | Takedowns | TakedownsReply |
		Roster | HealthQuestion | Health |
		VisitorKeys | LedgerRun | Inquiry | InquiryReply | HandIn | HandInReply
}

// Encode returns m as it goes on the wire.
func Encode[M Message](m *M) []byte {
	body, err := cbor.Marshal(m)
	if err != nil {
		panic(err) // every Message is made of encodable fields
	}
	return append([]byte{Version}, body...)
}

// Decode is the inverse of Encode.
func Decode[M Message](data []byte) (*M, error) {
	if len(data) == 0 {
		return nil, errors.New("empty message")
	}
	if data[0] != Version {
		return nil, fmt.Errorf("message has version %d, and this release reads version %d", data[0], Version)
	}
	m := new(M)
	if err := cbor.Unmarshal(data[1:], m); err != nil {
		return nil, fmt.Errorf("decode message: %w", err)
	}
	return m, nil
}

// Signing contexts keep a signature on one kind of message from serving for another.
const (
	batchContext      = "edgehop batch"
	markContext       = "edgehop mark"
	checkpointContext = "edgehop checkpoint"
)

// Seal encodes a batch and appends its signature.
func Seal(key ed25519.PrivateKey, b *Batch) []byte {
	data := Encode(b)
	return append(data, sign(key, batchContext, data)...)
}

// Unseal checks and decodes what Seal made.
func Unseal(key ed25519.PublicKey, sealed []byte) (*Batch, error) {
	cut := len(sealed) - ed25519.SignatureSize
	if cut < 0 || !verify(key, batchContext, sealed[:cut], sealed[cut:]) {
		return nil, ErrSignature
	}
	return Decode[Batch](sealed[:cut])
}

func sign(key ed25519.PrivateKey, context string, data []byte) []byte {
	signature, err := key.Sign(nil, data, &ed25519.Options{Context: context})
	if err != nil {
		panic(err) // only a context over 255 bytes fails
	}
	return signature
}

func verify(key ed25519.PublicKey, context string, data, signature []byte) bool {
	return ed25519.VerifyWithOptions(key, data, signature, &ed25519.Options{Context: context}) == nil
}

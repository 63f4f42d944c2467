package peers

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"

	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/wire"
)

// questionPath is between a slash and "ASKER/QUESTION".
const questionPath = ".well-known/edgehop-health/"

// maxQuestion is far above the length of a real one's path.
const maxQuestion = 512

// OpenKey returns the PoP's private key, and makes one if the file has none.
func OpenKey(path string, log *slog.Logger) (*ecdh.PrivateKey, error) {
	stored, _ := os.ReadFile(path) // one that is missing or damaged is replaced, and peers learn of the new one
	if key, err := ecdh.X25519().NewPrivateKey(stored); err == nil {
		return key, nil
	}
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	if err := datadir.WriteFile(path, key.Bytes()); err != nil {
		log.Warn("cannot store the key that peers know this PoP by, so the next start makes another", "error", err)
	}
	return key, nil
}

// channel encrypts one PoP's questions to another, and the replies. Only those two can derive its key. Each
// direction has its own, so that a question cannot be turned back on its asker.
type channel struct{ aead cipher.AEAD }

func newChannel(own *ecdh.PrivateKey, other [32]byte, asker, asked string) (channel, error) {
	public, err := ecdh.X25519().NewPublicKey(other[:])
	if err != nil {
		return channel{}, err
	}
	secret, err := own.ECDH(public)
	if err != nil {
		return channel{}, err
	}
	key, err := hkdf.Key(sha256.New, secret, nil, fmt.Sprintf("edgehop health 1 %s %s", asker, asked), 32)
	if err != nil {
		return channel{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return channel{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return channel{aead}, err
}

func (c channel) sealQuestion(q *wire.HealthQuestion) []byte {
	return base64.RawURLEncoding.AppendEncode(nil, c.aead.Seal(nil, nil, wire.Encode(q), nil))
}

func (c channel) openQuestion(question []byte) (*wire.HealthQuestion, error) {
	sealed, err := base64.RawURLEncoding.AppendDecode(nil, question)
	if err != nil {
		return nil, err
	}
	plain, err := c.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, err
	}
	return wire.Decode[wire.HealthQuestion](plain)
}

// sealReply ties a reply to its question, so that an old one cannot be played again.
func (c channel) sealReply(question []byte, h *wire.Health) []byte {
	return c.aead.Seal(nil, nil, wire.Encode(h), question)
}

func (c channel) openReply(question, reply []byte) (*wire.Health, error) {
	plain, err := c.aead.Open(nil, nil, reply, question)
	if err != nil {
		return nil, err
	}
	return wire.Decode[wire.Health](plain)
}

// Answer returns the reply to a peer's question, given a request's path without its first slash. For any
// other path it returns nil, and the request is to be treated as a visit. It waits for nothing.
func (w *Watch) Answer(path []byte) []byte {
	rest, ok := bytes.CutPrefix(path, []byte(questionPath))
	if !ok || len(path) > maxQuestion {
		return nil
	}
	asker, question, _ := bytes.Cut(rest, []byte("/"))
	state := w.state.Load()
	from, known := state.askers[string(asker)]
	if !known {
		return nil
	}
	q, err := from.openQuestion(question)
	if err != nil {
		return nil
	}
	health := state.health
	if q.Certified == health.CertifiedDigest {
		health.Certified = nil
	}
	return from.sealReply(question, &health)
}

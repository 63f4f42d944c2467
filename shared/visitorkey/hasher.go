package visitorkey

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"

	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/wire"
)

// AgentDigest stands for a user agent, so that a long one is hashed once and not for each click.
type AgentDigest [aes.BlockSize]byte

// DigestOf returns a user agent's.
func DigestOf(userAgent string) AgentDigest {
	sum := sha256.Sum256([]byte(userAgent))
	return AgentDigest(sum[:aes.BlockSize])
}

// Hasher makes visitors' hashes. It is for one goroutine, and the zero Hasher knows no visitor.
type Hasher struct {
	today, yesterday cipher.Block
	// midnight is when today began by this machine's clock, in Unix milliseconds.
	midnight int64
	block    [aes.BlockSize]byte
}

func cipherOf(k wire.VisitorKey) cipher.Block {
	if !exists(k) {
		return nil
	}
	// The cipher's key is apart from the secret, which is only ever hashed.
	key := sha256.Sum256(append([]byte("edgehop visitor hash"), k.Secret[:]...))
	block, _ := aes.NewCipher(key[:]) // the size is valid
	return block
}

// Visitor returns click.Click's Visitor for a visit at a time in Unix milliseconds. It is the
// CBC-MAC of two blocks, which is a sound keyed hash for messages of one length.
func (h *Hasher) Visitor(millis int64, address *[16]byte, agent *AgentDigest) uint64 {
	key := h.today
	if millis < h.midnight && h.yesterday != nil {
		key = h.yesterday
	}
	if key == nil {
		return 0
	}
	h.block = *address
	block := h.block[:]
	key.Encrypt(block, block)
	subtle.XORBytes(block, block, agent[:])
	key.Encrypt(block, block)
	return max(binary.LittleEndian.Uint64(block)>>(64-8*click.VisitorBytes), 1)
}

package wire

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
)

// ServerName is the name in the certificate of every control plane's NATS
// server. The pinned CA, not the address dialled, says which one it is.
const ServerName = "nats.edgehop.internal"

// PinnedTLS returns a client's settings, which trust one CA, given in DER, and no other.
func PinnedTLS(ca []byte) (*tls.Config, error) {
	root, err := x509.ParseCertificate(ca)
	if err != nil {
		return nil, fmt.Errorf("read the control plane's CA: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(root)
	return &tls.Config{RootCAs: roots, ServerName: ServerName, MinVersion: tls.VersionTLS13}, nil
}

const tokenPrefix = "ehj_"

// Token is all that a PoP needs to join. It is a secret.
type Token struct {
	PoP       string            `cbor:"1,keyasint"`
	Secret    string            `cbor:"2,keyasint"`
	Addresses []string          `cbor:"3,keyasint"` // host:port
	CA        []byte            `cbor:"4,keyasint"` // DER
	PublicKey ed25519.PublicKey `cbor:"5,keyasint"` // checks the feed
}

// Text spells the token as one word. It ends in a checksum, so that a bad paste
// is told apart from a revoked token.
func (t *Token) Text() string {
	data := Encode(t)
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(data)
}

// ParseToken is the inverse of Text. It ignores white space, which mail and
// terminals put into long words.
func ParseToken(text string) (*Token, error) {
	body, ok := strings.CutPrefix(strings.Join(strings.Fields(text), ""), tokenPrefix)
	if !ok {
		return nil, fmt.Errorf("that is not a join token, which starts with %q: make one with \"edgehop pop add NAME\"", tokenPrefix)
	}
	data, err := base64.RawURLEncoding.Strict().DecodeString(body)
	cut := len(data) - crc32.Size
	if err != nil || cut < 0 || crc32.ChecksumIEEE(data[:cut]) != binary.BigEndian.Uint32(data[cut:]) {
		return nil, errors.New("the join token is cut short or mistyped: copy it again, whole")
	}
	t, err := Decode[Token](data[:cut])
	if err != nil {
		return nil, fmt.Errorf("read the join token: %w", err)
	}
	if t.PoP == "" || len(t.Addresses) == 0 || len(t.PublicKey) != ed25519.PublicKeySize {
		return nil, errors.New("the join token lacks a name, an address or a key")
	}
	return t, nil
}

package store

import (
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

// Secrets are made once, and never leave the control plane.
type Secrets struct {
	CodeKey     []byte
	SigningSeed []byte
	CACert      []byte // DER
	CAKey       []byte // PKCS #8
}

// OwnSecrets has the installation's one value.
var OwnSecrets = Collection[Secrets]{Kind: "secrets"}

// PoP is an unrevoked PoP.
type PoP struct {
	Name       string
	SecretHash []byte
	CreatedAt  time.Time
	// LastSeen is zero until the PoP has joined. It and Seq are saved now and then, for display.
	LastSeen  time.Time
	Seq       uint64
	Placement wire.Placement
	// Contact is kept up to date only while some PoP has a placement.
	Contact wire.Contact
	// Level is the last that it reported, and is saved with LastSeen. A new token is taken to be for this release.
	Level wire.Level
}

// PoPs are the fleet's credentials, by name.
var PoPs = Collection[PoP]{Kind: "pop", KeyOf: func(p PoP) string { return p.Name }}

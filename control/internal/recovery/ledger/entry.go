package ledger

import "crypto/sha256"

// entry has one of its fields. The CBOR keys here and in those types are stored.
type entry struct {
	Takedown     *takedown     `cbor:"1,keyasint,omitempty"`
	LinkPassword *linkPassword `cbor:"2,keyasint,omitempty"`
	Block        *block        `cbor:"3,keyasint,omitempty"`
	Key          *revokedKey   `cbor:"4,keyasint,omitempty"`
	PoP          *revokedPoP   `cbor:"5,keyasint,omitempty"`
	Suspension   *suspension   `cbor:"6,keyasint,omitempty"`
	Role         *role         `cbor:"7,keyasint,omitempty"`
	Password     *oldPassword  `cbor:"8,keyasint,omitempty"`
	Pin          *pin          `cbor:"9,keyasint,omitempty"`
	Webhook      *webhook      `cbor:"10,keyasint,omitempty"`
	Reservation  *reservation  `cbor:"11,keyasint,omitempty"`
	Membership   *membership   `cbor:"12,keyasint,omitempty"`
	Group        *group        `cbor:"13,keyasint,omitempty"`
	DomainTeams  *domainTeams  `cbor:"14,keyasint,omitempty"`
	Renaming     *renaming     `cbor:"15,keyasint,omitempty"`
	Withdrawal   *withdrawal   `cbor:"16,keyasint,omitempty"`
	LimitedKey   *limitedKey   `cbor:"17,keyasint,omitempty"`
	Share        *share        `cbor:"24,keyasint,omitempty"`
}

// closure is something that was closed, or opened again.
type closure interface {
	// subject is the same for the entries that overrule each other. Only the latest of them is applied.
	subject() string
	// apply makes the database agree, unless it does.
	apply(a *applier) error
}

// closure is nil for an entry of a kind that this release does not know.
func (e entry) closure() closure {
	switch {
	case e.Takedown != nil:
		return e.Takedown
	case e.LinkPassword != nil:
		return e.LinkPassword
	case e.Block != nil:
		return e.Block
	case e.Key != nil:
		return e.Key
	case e.PoP != nil:
		return e.PoP
	case e.Suspension != nil:
		return e.Suspension
	case e.Role != nil:
		return e.Role
	case e.Password != nil:
		return e.Password
	case e.Pin != nil:
		return e.Pin
	case e.Webhook != nil:
		return e.Webhook
	case e.Share != nil:
		return e.Share
	case e.Reservation != nil:
		return e.Reservation
	case e.Membership != nil:
		return e.Membership
	case e.Group != nil:
		return e.Group
	case e.DomainTeams != nil:
		return e.DomainTeams
	case e.Renaming != nil:
		return e.Renaming
	case e.Withdrawal != nil:
		return e.Withdrawal
	case e.LimitedKey != nil:
		return e.LimitedKey
	default:
		return nil
	}
}

// fingerprint tells one credential from another. It is of no help in guessing
// a password, as it is made from the salted hash and does not have the salt.
type fingerprint [16]byte

func fingerprintOf(credential string) fingerprint {
	sum := sha256.Sum256([]byte(credential))
	return fingerprint(sum[:])
}

package store

import "errors"

// Handover is kept for each link that has ever changed hands, so that its clicks can follow it.
type Handover struct {
	// First made the link. Its clicks count for First until a day's rollup names another owner.
	First Account `cbor:"1,keyasint"`
	Owner Account `cbor:"2,keyasint"`
}

// Handovers are kept by the NumberKey of their link.
var Handovers = Collection[Handover]{Kind: "handover"}

// UnsettledHandover says that an account's sums of clicks have yet to gain or lose a link.
type UnsettledHandover struct {
	Account Account `cbor:"1,keyasint"`
	Link    uint64  `cbor:"2,keyasint"`
}

// UnsettledHandovers have keys that begin with the UnsettledPrefix of their account.
var UnsettledHandovers = Collection[UnsettledHandover]{
	Kind:  "handover-unsettled",
	KeyOf: func(u UnsettledHandover) string { return UnsettledPrefix(u.Account) + NumberKey(u.Link) },
}

// UnsettledPrefix selects one account's UnsettledHandovers.
func UnsettledPrefix(a Account) string { return NumberKey(a) + "/" }

// NoteHandover must be called in the transaction that gives a link another owner.
func NoteHandover(tx DocumentTx, link uint64, from, to Account) error {
	if from == to {
		return nil
	}
	handover, err := Handovers.Get(tx, NumberKey(link))
	if errors.Is(err, ErrNotFound) {
		handover = &Handover{First: from}
	} else if err != nil {
		return err
	}
	handover.Owner = to
	return errors.Join(
		Handovers.Put(tx, NumberKey(link), *handover),
		UnsettledHandovers.Save(tx, UnsettledHandover{Account: from, Link: link}),
		UnsettledHandovers.Save(tx, UnsettledHandover{Account: to, Link: link}),
	)
}

package store

import (
	"errors"
	"time"
)

// TicketKind says what a ticket is good for. The names are stored.
type TicketKind string

// The kinds of ticket.
const (
	OneTimeLink TicketKind = "link"
	Session     TicketKind = "session"
)

// Ticket is a random secret that stands for an account, less the secret.
type Ticket struct {
	SecretHash []byte
	Kind       TicketKind
	Account    Account
	UsedAt     time.Time
	ExpiresAt  time.Time
}

// Tickets are kept by their SecretHash. Change them through the functions below.
var Tickets = Collection[Ticket]{Kind: Transient + "ticket", KeyOf: func(t Ticket) string { return string(t.SecretHash) }}

// heldTickets has each ticket again, under its account and kind. They are listed last used first.
var heldTickets = Collection[Ticket]{
	Kind:  Transient + "held-ticket",
	KeyOf: func(t Ticket) string { return holderPrefix(t.Account, t.Kind) + string(t.SecretHash) },
	Order: func(a, b Ticket) int { return b.UsedAt.Compare(a.UsedAt) },
}

func holderPrefix(account Account, kind TicketKind) string {
	return NumberKey(account) + "/" + string(kind) + "/"
}

// PutTicket adds a ticket, or replaces it with one of the same account and kind.
func PutTicket(tx DocumentTx, t Ticket) error {
	return errors.Join(Tickets.Save(tx, t), heldTickets.Save(tx, t))
}

// DeleteTicket does nothing if there is no such ticket.
func DeleteTicket(tx DocumentTx, secretHash []byte) error {
	t, err := Tickets.Get(tx, string(secretHash))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return deleteTickets(tx, *t)
}

// TrimTickets removes an account's tickets of a kind, but for the keep that were used last.
func TrimTickets(tx DocumentTx, account Account, kind TicketKind, keep int) error {
	held, err := heldTickets.list(tx.EachDocument, holderPrefix(account, kind))
	if err != nil {
		return err
	}
	return deleteTickets(tx, held[min(keep, len(held)):]...)
}

func deleteTickets(tx DocumentTx, tickets ...Ticket) error {
	var keys, heldKeys []string
	for _, t := range tickets {
		keys = append(keys, Tickets.KeyOf(t))
		heldKeys = append(heldKeys, heldTickets.KeyOf(t))
	}
	return errors.Join(tx.DeleteDocuments(Tickets.Kind, keys...), tx.DeleteDocuments(heldTickets.Kind, heldKeys...))
}

// SignOut ends all of an account's sessions, and its one-time link.
func SignOut(tx DocumentTx, account Account) error {
	return errors.Join(TrimTickets(tx, account, Session, 0), TrimTickets(tx, account, OneTimeLink, 0))
}

package ledger

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/edgehop/edgehop/control/internal/store"
)

// revokedTokens has the name of each revoked PoP, by the hash of its token's secret. Unlike pages, they are kept for good.
var revokedTokens = store.Collection[string]{Kind: "revoked-token"}

// TokenRevoked reports whether a join token, given by the hash of its secret, has been.
func (l *Ledger) TokenRevoked(ctx context.Context, secretHash []byte) (bool, error) {
	_, err := revokedTokens.Read(ctx, l.config.Store, hex.EncodeToString(secretHash))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// revokedPoP is one token of a PoP. The name may have been given another since.
type revokedPoP struct {
	Name       string `cbor:"1,keyasint"`
	SecretHash []byte `cbor:"2,keyasint"`
}

func (r *revokedPoP) subject() string { return fmt.Sprintf("token %x", r.SecretHash) }

func (r *revokedPoP) remember(tx store.Tx) error {
	return revokedTokens.Put(tx, hex.EncodeToString(r.SecretHash), r.Name)
}

func (r *revokedPoP) apply(a *applier) error {
	if err := r.remember(a.tx); err != nil {
		return err
	}
	pop, err := store.PoPs.Get(a.tx, r.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || !bytes.Equal(pop.SecretHash, r.SecretHash) {
		return err
	}
	if err := store.PoPs.Delete(a.tx, r.Name); err != nil {
		return err
	}
	a.revise(store.SectionPoPs)
	a.outcome.RevokedPoPs = append(a.outcome.RevokedPoPs, r.Name)
	return a.did("revoked the PoP", r.Name, nil)
}

// webhook is one that was removed, and must not be sent links again.
type webhook struct {
	ID string `cbor:"1,keyasint"`
}

func (w *webhook) subject() string { return "webhook " + w.ID }

func (w *webhook) apply(a *applier) error {
	all, err := store.Webhooks.ListIn(a.tx)
	if err != nil || !slices.ContainsFunc(all, func(other store.Webhook) bool { return other.ID == w.ID }) {
		return err
	}
	if err := store.Webhooks.Delete(a.tx, w.ID); err != nil {
		return err
	}
	return a.did("removed the webhook", w.ID, nil)
}

// share is the link to a report, which was revoked.
type share struct {
	ID string `cbor:"1,keyasint"`
}

func (s *share) subject() string { return "share " + s.ID }

func (s *share) apply(a *applier) error {
	_, err := store.Shares.Get(a.tx, s.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := store.Shares.Delete(a.tx, s.ID); err != nil {
		return err
	}
	return a.did("revoked the shared report", s.ID, nil)
}

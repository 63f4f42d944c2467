package webhooks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/grants"
	"github.com/edgehop/edgehop/control/internal/store"
)

// disabling is stored, under its ID, for each webhook that gets no events. Its cursor
// stays where it is, so it goes on from there once it is enabled.
type disabling struct {
	// At is in Unix milliseconds.
	At     int64  `cbor:"1,keyasint" json:"-"`
	Reason string `cbor:"2,keyasint" json:"reason"`
}

var disablings = store.Collection[disabling]{Kind: "webhook-disabled"}

// Disable stops a webhook's deliveries, unless they are stopped already. The reason is shown to admins.
func Disable(tx store.Tx, actor access.Actor, id, reason string, now time.Time) error {
	if _, err := disablings.Get(tx, id); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	state := disabling{At: now.UnixMilli(), Reason: reason}
	change := access.Change[disabling]{Action: "webhook.disable", Target: id, After: &state}
	return errors.Join(disablings.Put(tx, id, state), tx.Audit(change.By(actor, now)))
}

// disableGone does as Standard Webhooks asks of a sender that is answered 410.
func (s *Service) disableGone(ctx context.Context, id string) error {
	s.config.Log.Warn(`a webhook's endpoint answered 410 Gone, so it is disabled; "edgehop webhook enable" resumes it`, "webhook", id)
	return s.change(context.WithoutCancel(ctx), id, func(tx store.Tx, _ *store.Webhook) error {
		return Disable(tx, access.Job("webhooks"), id, "its endpoint answered 410 Gone", s.now())
	})
}

// Enable resumes a webhook, with the first event that it has yet to get. It ends a wait for a retry too.
func (s *Service) Enable(ctx context.Context, actor access.Actor, id string) error {
	if err := allow(actor); err != nil {
		return err
	}
	return s.change(ctx, id, func(tx store.Tx, w *store.Webhook) error {
		if err := stopWaiting(tx, w); err != nil {
			return err
		}
		state, err := disablings.Get(tx, id)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		change := access.Change[disabling]{Action: "webhook.enable", Target: id, Before: state}
		return errors.Join(disablings.Delete(tx, id), grants.SetWebhookMaker(tx, id, actor.Maker), tx.Audit(change.By(actor, s.now())))
	})
}

func stopWaiting(tx store.Tx, w *store.Webhook) error {
	w.RetryAt = time.Time{}
	if w.Clicks != nil {
		w.Clicks.RetryAt = time.Time{}
	}
	return store.Webhooks.Save(tx, *w)
}

// checkEnabled returns errStopped for a webhook that is disabled.
func (s *Service) checkEnabled(ctx context.Context, id string) error {
	_, err := disablings.Read(ctx, s.config.Store, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read whether it is disabled: %w", err)
	}
	return errStopped
}

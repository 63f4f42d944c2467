package webhooks

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// failedTest is stored, under its ID, for each webhook whose last test was not delivered.
type failedTest struct {
	At    int64  `cbor:"1,keyasint"` // Unix milliseconds
	Error string `cbor:"2,keyasint"`
	// Delivered is the webhook's count at the time. Once that has grown, the failure is past.
	Delivered uint64 `cbor:"3,keyasint,omitempty"`
}

var failedTests = store.Collection[failedTest]{Kind: store.Transient + "webhook-failed-test"}

// deliveries counts a webhook's events and batches of clicks together.
func deliveries(w *store.Webhook) uint64 {
	if w.Clicks == nil {
		return w.Delivered
	}
	return w.Delivered + w.Clicks.Delivered
}

// Test posts an event of type Tested, once. If that is delivered, the webhook stops waiting to retry.
// If not, its Status says so.
func (s *Service) Test(ctx context.Context, actor access.Actor, id string) (Attempt, error) {
	if err := allow(actor); err != nil {
		return Attempt{}, err
	}
	w, err := store.Webhooks.Read(ctx, s.config.Store, id)
	if err != nil {
		return Attempt{}, explainRead(id, err)
	}
	attempt, err := postJSON(ctx, s, w, messageID(w, []byte(rand.Text())), &Event{Type: Tested, Timestamp: s.now()})
	if err != nil {
		return attempt, err
	}
	err = s.change(ctx, id, func(tx store.Tx, w *store.Webhook) error {
		if attempt.outcome == delivered {
			return errors.Join(stopWaiting(tx, w), failedTests.Delete(tx, id))
		}
		return failedTests.Put(tx, id, failedTest{At: s.now().UnixMilli(), Error: attempt.Error, Delivered: deliveries(w)})
	})
	if err != nil && problem.KindOf(err) != problem.NotFound && !problem.IsNoSpace(err) {
		return attempt, fmt.Errorf("note a webhook's test: %w", err)
	}
	return attempt, nil
}

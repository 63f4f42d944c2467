package api

import (
	"context"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/webhooks"
)

// NewWebhook asks for changes to links to be posted to a URL.
type NewWebhook struct {
	URL    string   `json:"url" example:"https://example.com/hooks/edgehop"`
	Events []string `json:"events,omitempty" doc:"Some of link.created, link.updated, link.deleted, link.taken-down and link.clicked, which posts clicks in batches. By default, all but link.clicked."`
}

// Webhook is an endpoint, and how its deliveries stand.
type Webhook struct {
	ID              string         `json:"id"`
	URL             string         `json:"url" doc:"Without any password."`
	Events          []string       `json:"events" nullable:"false"`
	Secret          string         `json:"secret,omitempty" doc:"Verifies signatures. Given only when the webhook is made."`
	CreatedAt       time.Time      `json:"createdAt"`
	Disabled        bool           `json:"disabled" doc:"It gets no events until it is enabled. They wait for it."`
	DisabledAt      *time.Time     `json:"disabledAt"`
	DisabledReason  string         `json:"disabledReason,omitempty"`
	Lag             uint64         `json:"lag" doc:"The changes, of any type, that it has yet to deal with."`
	Delivered       uint64         `json:"delivered"`
	Abandoned       uint64         `json:"abandoned" doc:"Events that were given up, as the endpoint would not take them."`
	Missed          uint64         `json:"missed" doc:"Changes, of any type, that were trimmed from the log before their turn."`
	Failures        int            `json:"failures" doc:"Failed attempts at the next event; 0 while all is well."`
	RetryAt         *time.Time     `json:"retryAt"`
	LastDeliveredAt *time.Time     `json:"lastDeliveredAt"`
	LastFailedAt    *time.Time     `json:"lastFailedAt"`
	LastError       string         `json:"lastError,omitempty"`
	Clicks          *WebhookClicks `json:"clicks,omitempty" doc:"For a webhook that takes link.clicked. Its clicks are delivered apart from its other events, and are in none of their counts."`
}

// WebhookClicks is how a webhook's batches of clicks stand.
type WebhookClicks struct {
	Delivered       uint64     `json:"delivered" doc:"Clicks, not batches."`
	Abandoned       uint64     `json:"abandoned" doc:"The clicks of batches that were given up."`
	Gaps            uint64     `json:"gaps" doc:"How often it may have missed clicks, because the leader's archive lacked them."`
	Cursor          string     `json:"cursor" doc:"For GET /v1/clicks, to list the clicks that it has yet to get."`
	Failures        int        `json:"failures" doc:"Failed attempts at the next batch; 0 while all is well."`
	RetryAt         *time.Time `json:"retryAt"`
	LastDeliveredAt *time.Time `json:"lastDeliveredAt"`
	LastFailedAt    *time.Time `json:"lastFailedAt"`
	LastError       string     `json:"lastError,omitempty"`
}

// WebhookList is every webhook, oldest first.
type WebhookList struct {
	Webhooks []Webhook `json:"webhooks" nullable:"false"`
}

// WebhookTest is how a test delivery went.
type WebhookTest struct {
	Delivered bool   `json:"delivered"`
	Status    int    `json:"status,omitempty" doc:"The endpoint's answer, if it gave one."`
	Error     string `json:"error,omitempty"`
}

func presentWebhook(w webhooks.Status) Webhook {
	return Webhook{
		ID: w.ID, URL: w.URL, Events: w.Events, CreatedAt: w.CreatedAt,
		Disabled: !w.DisabledAt.IsZero(), DisabledAt: optionalTime(w.DisabledAt), DisabledReason: w.DisabledReason,
		Lag: w.Lag, Delivered: w.Delivered, Abandoned: w.Abandoned, Missed: w.Missed, Failures: w.Failures, RetryAt: optionalTime(w.RetryAt),
		LastDeliveredAt: optionalTime(w.DeliveredAt), LastFailedAt: optionalTime(w.FailedAt), LastError: w.LastError,
		Clicks: presentWebhookClicks(w.Clicks),
	}
}

func presentWebhookClicks(p *store.ClickProgress) *WebhookClicks {
	if p == nil {
		return nil
	}
	return &WebhookClicks{
		Delivered: p.Sent, Abandoned: p.Lost, Gaps: p.Missed, Cursor: p.After, Failures: p.Failures, RetryAt: optionalTime(p.RetryAt),
		LastDeliveredAt: optionalTime(p.DeliveredAt), LastFailedAt: optionalTime(p.FailedAt), LastError: p.LastError,
	}
}

func (s *server) addWebhook(ctx context.Context, in *struct{ Body NewWebhook }) (*reply[Webhook], error) {
	added, secret, err := s.Webhooks.Add(ctx, actorOf(ctx), in.Body.URL, in.Body.Events)
	shown := presentWebhook(added)
	shown.Secret = secret
	return &reply[Webhook]{shown}, err
}

func (s *server) listWebhooks(ctx context.Context, _ *struct{}) (*reply[WebhookList], error) {
	all, err := s.Webhooks.List(ctx, actorOf(ctx))
	return &reply[WebhookList]{WebhookList{each(all, presentWebhook)}}, err
}

type webhookInput struct {
	ID string `path:"webhook" doc:"The webhook's ID."`
}

func (s *server) testWebhook(ctx context.Context, in *webhookInput) (*reply[WebhookTest], error) {
	attempt, err := s.Webhooks.Test(ctx, actorOf(ctx), in.ID)
	return &reply[WebhookTest]{WebhookTest{Delivered: attempt.Error == "", Status: attempt.Status, Error: attempt.Error}}, err
}

func (s *server) enableWebhook(ctx context.Context, in *webhookInput) (*struct{}, error) {
	return &struct{}{}, s.Webhooks.Enable(ctx, actorOf(ctx), in.ID)
}

func (s *server) removeWebhook(ctx context.Context, in *webhookInput) (*struct{}, error) {
	return &struct{}{}, s.Webhooks.Remove(ctx, actorOf(ctx), in.ID)
}

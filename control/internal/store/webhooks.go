package store

import "time"

// Webhooks are the endpoints that changes to links are posted to. They are kept by ID, and listed oldest first.
var Webhooks = Collection[Webhook]{
	Kind:  "webhook",
	KeyOf: func(w Webhook) string { return w.ID },
	Order: func(a, b Webhook) int { return a.CreatedAt.Compare(b.CreatedAt) },
}

// Webhook is an endpoint, and how far through the log it is.
type Webhook struct {
	ID  string
	URL string
	// Secret is kept as it is, because every delivery is signed with it.
	Secret []byte
	// Events are the types that it takes, each one word. None means all.
	Events    []string
	CreatedAt time.Time
	WebhookProgress
	// Clicks is nil unless it takes clicks.
	Clicks *ClickProgress `cbor:",omitempty"`
}

// ClickProgress is how far through the clicks a webhook is. Its events are batches, and its Cursor is not used.
type ClickProgress struct {
	// After is the cursor, in the list of clicks, that the next batch follows.
	After string
	// Pending is the size of the next batch once that has been tried, so that a repeat has the same clicks.
	Pending int
	// Sent counts the clicks that were delivered, and Lost those of the batches that were given up.
	Sent, Lost uint64
	WebhookProgress
}

// WebhookProgress is all that delivery remembers, and has a fixed size.
type WebhookProgress struct {
	// Cursor is the last change that has been dealt with.
	Cursor uint64
	// Failures counts the attempts at the next event, and Strikes what they count against it.
	Failures, Strikes int
	// RetryAt is zero unless the next event is waiting out a failure.
	RetryAt time.Time

	Delivered, Abandoned uint64
	// Missed counts the changes that were trimmed from the log before their turn.
	Missed                uint64
	DeliveredAt, FailedAt time.Time
	LastError             string
}

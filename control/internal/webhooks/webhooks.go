package webhooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/accounts/grants"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// MaxWebhooks also bounds the deliveries in flight, at two each, and a metric's labels.
	MaxWebhooks = 20
	maxURL      = 2048
	secretSize  = 32
)

// Config is what webhooks stand on.
type Config struct {
	Store    store.Store
	ShortURL func(*link.Link) string
	// Host returns that of a link's domain.
	Host    func(domain string) string
	Profile func(store.Account) store.Profile
	Clicks  Clicks
	// Timeout bounds one attempt. The default is 15 seconds.
	Timeout time.Duration
	// Poll is how often the log is looked at. The default is four times a second.
	Poll    time.Duration
	Now     func() time.Time
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Service is safe for concurrent use. Its use cases are for admins.
type Service struct {
	config  Config
	client  *http.Client
	metrics metrics
}

// New returns the service. Nothing is delivered until Run.
func New(c Config) *Service {
	c.Timeout = cmp.Or(c.Timeout, 15*time.Second)
	c.Poll = cmp.Or(c.Poll, 250*time.Millisecond)
	return &Service{config: c, client: newClient(), metrics: newMetrics(c.Metrics)}
}

// Status is a webhook as it may be shown: without its secret, or its URL's password.
type Status struct {
	ID, URL   string
	Events    []string
	CreatedAt time.Time
	store.WebhookProgress
	// Lag counts the changes that have yet to be dealt with, of any type.
	Lag uint64
	// Clicks is nil unless it takes clicks.
	Clicks *store.ClickProgress
	// DisabledAt is zero while it gets events.
	DisabledAt     time.Time
	DisabledReason string
	// TestError is empty unless the last test failed, at TestedAt, and nothing has been delivered since.
	TestError string
	TestedAt  time.Time
}

func statusOf(w *store.Webhook, head uint64) Status {
	status := Status{ID: w.ID, URL: addressOf(w).Redacted(), Events: w.Events, CreatedAt: w.CreatedAt, WebhookProgress: w.WebhookProgress, Lag: lagOf(w, head), Clicks: w.Clicks}
	if len(w.Events) == 0 {
		status.Events = Types()
	}
	return status
}

func lagOf(w *store.Webhook, head uint64) uint64 { return head - min(head, w.Cursor) }

func addressOf(w *store.Webhook) *url.URL {
	u, _ := url.Parse(w.URL) // Add has checked it
	return cmp.Or(u, new(url.URL))
}

// audited leaves out the URL's path and query, which are often a secret.
type audited struct {
	Host   string   `json:"host"`
	Events []string `json:"events,omitempty"`
}

func auditedOf(w *store.Webhook) *audited { return &audited{Host: addressOf(w).Host, Events: w.Events} }

func allow(actor access.Actor) error {
	if !actor.IsAdmin() {
		return problem.New(problem.Forbidden, "only an admin may see or change webhooks")
	}
	return nil
}

func checkURL(address string) error {
	if len(address) > maxURL {
		return problem.New(problem.InvalidRequest, "a webhook's URL is %d bytes long, and the limit is %d", len(address), maxURL).In("url")
	}
	if u, ok := weburl.Parse(address); !ok || u.Hostname() == "" || strings.Contains(address, " ") {
		return problem.New(problem.InvalidRequest, "a webhook's address must be an http or https URL, such as https://example.com/hooks/edgehop").In("url")
	}
	return nil
}

func checkEvents(events []string) error {
	for _, event := range events {
		if !slices.Contains(Choices(), event) {
			return problem.New(problem.InvalidRequest, "there is no event %.40q: choose from %s", event, strings.Join(Choices(), ", ")).In("events")
		}
	}
	return nil
}

// Add has the changes from now on posted to an address: those of some types or,
// with none given, all but clicks. The secret is never shown again.
func (s *Service) Add(ctx context.Context, actor access.Actor, address string, events []string) (added Status, secret string, err error) {
	address = strings.TrimSpace(address)
	if err := cmp.Or(allow(actor), checkURL(address), checkEvents(events)); err != nil {
		return added, "", err
	}
	w := store.Webhook{
		ID: strings.ToLower(rand.Text()[:12]), URL: address, Secret: make([]byte, secretSize),
		Events: slices.Compact(slices.Sorted(slices.Values(events))), CreatedAt: s.now(),
	}
	_, _ = rand.Read(w.Secret) // never fails
	if w.Cursor, err = s.config.Store.Head(ctx); err != nil {
		return added, "", fmt.Errorf("find the log's head: %w", err)
	}
	if w.Clicks, err = s.startClicks(ctx, w.Events); err != nil {
		return added, "", err
	}
	err = s.config.Store.Write(ctx, func(tx store.Tx) error {
		all, err := store.Webhooks.ListIn(tx)
		if err != nil {
			return err
		}
		if len(all) >= MaxWebhooks {
			return problem.New(problem.InvalidRequest, "there are already %d webhooks, which is the limit: remove one", MaxWebhooks)
		}
		change := access.Change[audited]{Action: "webhook.add", Target: w.ID, After: auditedOf(&w)}
		return errors.Join(store.Webhooks.Save(tx, w), grants.SetWebhookMaker(tx, w.ID, actor.Maker), tx.Audit(change.By(actor, w.CreatedAt)))
	})
	if err != nil {
		return added, "", fmt.Errorf("add a webhook: %w", err)
	}
	return statusOf(&w, w.Cursor), "whsec_" + base64.StdEncoding.EncodeToString(w.Secret), nil
}

// List returns every webhook, oldest first.
func (s *Service) List(ctx context.Context, actor access.Actor) ([]Status, error) {
	if err := allow(actor); err != nil {
		return nil, err
	}
	all, head, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	disabled, err := disablings.All(ctx, s.config.Store)
	if err != nil {
		return nil, fmt.Errorf("read the disabled webhooks: %w", err)
	}
	failed, err := failedTests.All(ctx, s.config.Store)
	if err != nil {
		return nil, fmt.Errorf("read the webhooks' tests: %w", err)
	}
	list := make([]Status, len(all))
	for i := range all {
		list[i] = statusOf(&all[i], head)
		if test, found := failed[all[i].ID]; found && test.Delivered == deliveries(&all[i]) {
			list[i].TestError = test.Error
			list[i].TestedAt = time.UnixMilli(test.At).UTC()
		}
		if state, found := disabled[all[i].ID]; found {
			list[i].DisabledAt = time.UnixMilli(state.At).UTC()
			list[i].DisabledReason = state.Reason
			list[i].RetryAt = time.Time{}
			if list[i].Clicks != nil {
				list[i].Clicks.RetryAt = time.Time{}
			}
		}
	}
	return list, nil
}

func (s *Service) load(ctx context.Context) (all []store.Webhook, head uint64, err error) {
	all, err = store.Webhooks.List(ctx, s.config.Store)
	if err == nil && len(all) > 0 {
		head, err = s.config.Store.Head(ctx)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read the webhooks: %w", err)
	}
	return all, head, nil
}

// Remove forgets a webhook, and all that it had yet to get. A delivery that is under way may still arrive.
func (s *Service) Remove(ctx context.Context, actor access.Actor, id string) error {
	if err := allow(actor); err != nil {
		return err
	}
	return s.change(ctx, id, func(tx store.Tx, w *store.Webhook) error {
		change := access.Change[audited]{Action: "webhook.remove", Target: id, Before: auditedOf(w)}
		return errors.Join(store.Webhooks.Delete(tx, id), disablings.Delete(tx, id), failedTests.Delete(tx, id), grants.SetWebhookMaker(tx, id, ""), tx.Audit(change.By(actor, s.now())))
	})
}

// change runs fn in a transaction, if the webhook exists.
func (s *Service) change(ctx context.Context, id string, fn func(store.Tx, *store.Webhook) error) error {
	return s.config.Store.Write(ctx, func(tx store.Tx) error {
		w, err := store.Webhooks.Get(tx, id)
		if err != nil {
			return explainRead(id, err)
		}
		return fn(tx, w)
	})
}

func explainRead(id string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return problem.New(problem.NotFound, "no webhook has the ID %.40q", id)
	}
	return fmt.Errorf("read a webhook: %w", err)
}

// now has the precision that the store keeps.
func (s *Service) now() time.Time { return link.Rounded(s.config.Now()) }

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/webhooks"
)

type webhookCommands struct {
	Add    webhookAddCommand    `cmd:"" help:"Add a webhook, and print its secret. It is shown only this once."`
	List   webhookListCommand   `cmd:"" help:"List webhooks, and how far behind each is."`
	Test   webhookTestCommand   `cmd:"" help:"Post a test event. If it arrives, waiting events follow at once."`
	Enable webhookEnableCommand `cmd:"" help:"Resume a disabled webhook, with the events that it has yet to get."`
	Remove webhookRemoveCommand `cmd:"" help:"Remove a webhook."`
}

type webhookAddCommand struct {
	Address string   `arg:"" name:"url" help:"Where to post events."`
	Events  []string `aliases:"event" placeholder:"TYPE" help:"Only these: link.created, link.updated, link.deleted, link.taken-down or link.clicked. By default, all but link.clicked."`
	clientFlags
}

func (*webhookAddCommand) Help() string {
	return `Deliveries are signed as Standard Webhooks, and start with the next change or click. Examples:

  edgehop webhook add https://example.com/hooks/edgehop --events link.deleted,link.taken-down
  edgehop webhook add https://example.com/hooks/clicks --events link.clicked`
}

func (w *webhookAddCommand) Run(ctx context.Context) error {
	added, err := w.client().AddWebhook(ctx, api.NewWebhook{URL: w.Address, Events: w.Events})
	return w.show(added, err, func() {
		fmt.Println(added.Secret)
		fmt.Fprintf(os.Stderr, "\nGive this secret to the receiver, then try \"edgehop webhook test %s\".\n", added.ID)
	})
}

type webhookListCommand struct{ clientFlags }

func (w *webhookListCommand) Run(ctx context.Context) error {
	list, err := w.client().Webhooks(ctx)
	return w.show(list, err, func() { printWebhooks(list) })
}

func printWebhooks(list *api.WebhookList) {
	rows := [][]string{{"ID", "URL", "EVENTS", "STATE", "LAG", "DELIVERED", "ABANDONED", "MISSED", "LAST ERROR"}}
	for i := range list.Webhooks {
		w := &list.Webhooks[i]
		changes := slices.DeleteFunc(slices.Clone(w.Events), func(event string) bool { return event == webhooks.Clicked })
		events := strings.Join(changes, ",")
		if len(changes) == len(webhooks.Types()) {
			events = "all"
		}
		if len(changes) > 0 {
			state, lastError := webhookState(w, w.Failures, w.LastDeliveredAt, w.LastFailedAt, w.LastError)
			rows = append(rows, []string{w.ID, w.URL, events, state, count(w.Lag), count(w.Delivered), count(w.Abandoned), count(w.Missed), lastError})
		}
		if c := w.Clicks; c != nil {
			state, lastError := webhookState(w, c.Failures, c.LastDeliveredAt, c.LastFailedAt, c.LastError)
			rows = append(rows, []string{w.ID, w.URL, webhooks.Clicked, state, "-", count(c.Delivered), count(c.Abandoned), count(c.Gaps), lastError})
		}
	}
	printRows(rows, `No webhooks yet. Add one with "edgehop webhook add URL".`)
}

// webhookState sums up how a webhook's changes, or its clicks, are getting through.
func webhookState(w *api.Webhook, failures int, deliveredAt, failedAt *time.Time, cause string) (state, lastError string) {
	switch {
	case w.Disabled:
		return "disabled", formatTime(w.DisabledAt) + ": " + w.DisabledReason
	case failedAt == nil:
		return "ok", "-"
	case failures > 0 || deliveredAt == nil || deliveredAt.Before(*failedAt):
		return "failing", formatTime(failedAt) + ": " + cause
	default:
		return "ok", formatTime(failedAt) + ": " + cause
	}
}

type webhookArgument struct {
	ID string `arg:"" help:"The webhook's ID, from \"webhook list\"."`
	clientFlags
}

type webhookTestCommand struct{ webhookArgument }

func (w *webhookTestCommand) Run(ctx context.Context) error {
	result, err := w.client().TestWebhook(ctx, w.ID)
	err = w.show(result, err, func() {
		if result.Delivered {
			fmt.Printf("Delivered: the endpoint answered %d.\n", result.Status)
		}
	})
	if err == nil && !result.Delivered {
		return fmt.Errorf("the test event was not delivered: %s", result.Error)
	}
	return err
}

type webhookEnableCommand struct{ webhookArgument }

func (w *webhookEnableCommand) Run(ctx context.Context) error {
	err := w.client().EnableWebhook(ctx, w.ID)
	return w.show(map[string]string{"enabled": w.ID}, err, func() { fmt.Printf("Enabled %s.\n", w.ID) })
}

type webhookRemoveCommand struct{ webhookArgument }

func (w *webhookRemoveCommand) Run(ctx context.Context) error {
	err := w.client().RemoveWebhook(ctx, w.ID)
	return w.show(map[string]string{"removed": w.ID}, err, func() { fmt.Printf("Removed %s.\n", w.ID) })
}

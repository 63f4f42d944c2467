package settings

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/webhooks"
)

const webhooksPath = "/settings/webhooks"

type webhooksPage struct {
	Webhooks []webhook
	// Form has a box for each type of event.
	Form dashboard.Form
	// Secret is that of a webhook which has just been added, and Added its ID.
	Secret, Added string
}

type webhook struct {
	webhooks.Status
	// Twin says that another webhook has the same endpoint.
	Twin bool
}

// EveryChange reports whether it takes all changes to links, and no clicks.
func (w webhook) EveryChange() bool { return w.Clicks == nil && len(w.Events) == len(webhooks.Types()) }

// Both is the progress of its changes and its clicks together.
func (w webhook) Both() store.WebhookProgress {
	both := w.WebhookProgress
	if w.Clicks == nil {
		return both
	}
	both.Delivered += w.Clicks.Delivered
	both.Failures += w.Clicks.Failures
	both.DeliveredAt = slices.MaxFunc([]time.Time{w.DeliveredAt, w.Clicks.DeliveredAt}, time.Time.Compare)
	both.FailedAt = slices.MaxFunc([]time.Time{w.FailedAt, w.Clicks.FailedAt}, time.Time.Compare)
	return both
}

// Stamp stands for the webhook's being disabled, this time.
func (w webhook) Stamp() string { return strconv.FormatInt(w.DisabledAt.UnixMilli(), 10) }

func (p *pages) webhooks(c *dashboard.Call) ([]webhook, error) {
	all, err := p.Webhooks.List(c.Context(), c.Actor)
	rows := make([]webhook, len(all))
	for i, w := range all {
		twin := slices.ContainsFunc(all, func(other webhooks.Status) bool { return other.URL == w.URL && other.ID != w.ID })
		rows[i] = webhook{Status: w, Twin: twin}
	}
	return rows, err
}

func (p *pages) showWebhooks(c *dashboard.Call, page webhooksPage) (err error) {
	if page.Webhooks, err = p.webhooks(c); err != nil {
		return err
	}
	if page.Form.Values == nil {
		page.Form.Values = url.Values{}
		for _, event := range webhooks.Types() {
			page.Form.Set(event, "on")
		}
	}
	return p.webhooksView.Page(c, "Webhooks", page)
}

func (p *pages) addWebhook(c *dashboard.Call, form dashboard.Form) error {
	events := slices.DeleteFunc(webhooks.Choices(), func(event string) bool { return !form.Checked(event) })
	switch {
	case len(events) == 0:
		c.Refused(&form, "events", problem.New(problem.InvalidRequest, "choose at least one event"))
		return p.showWebhooks(c, webhooksPage{Form: form})
	case slices.Equal(events, webhooks.Types()):
		events = nil // which takes in types that are added later
	}
	added, secret, err := p.Webhooks.Add(c.Context(), c.Actor, form.Text("url"), events)
	if c.Refused(&form, "url", err) {
		return p.showWebhooks(c, webhooksPage{Form: form})
	} else if err != nil {
		return err
	}
	return p.showWebhooks(c, webhooksPage{Secret: secret, Added: added.ID})
}

func (p *pages) testWebhook(c *dashboard.Call) error {
	attempt, err := p.Webhooks.Test(c.Context(), c.Actor, c.R.PathValue("id"))
	switch {
	case err != nil:
		return c.Failed(webhooksPath, err)
	case attempt.Error != "":
		return c.Partly(webhooksPath, "The test was not delivered: "+attempt.Error, 0)
	default:
		return c.Done(webhooksPath, fmt.Sprintf("The test was delivered, and answered with %d.", attempt.Status))
	}
}

func (p *pages) enableWebhook(c *dashboard.Call) error {
	all, err := p.webhooks(c)
	if err != nil {
		return err
	}
	for _, w := range all {
		if w.ID == c.R.PathValue("id") && w.DisabledReason != "" && !c.Saw(w.Stamp()) {
			return c.Failed(webhooksPath, problem.New(problem.Outdated, "the webhook has been disabled anew since you opened the page: %s", w.DisabledReason))
		}
	}
	if err := p.Webhooks.Enable(c.Context(), c.Actor, c.R.PathValue("id")); err != nil {
		return c.Failed(webhooksPath, err)
	}
	return c.Done(webhooksPath, "The webhook is enabled, and gets the events that were waiting.")
}

func (p *pages) removeWebhook(c *dashboard.Call) error {
	if err := p.Webhooks.Remove(c.Context(), c.Actor, c.R.PathValue("id")); err != nil {
		return c.Failed(webhooksPath, err)
	}
	return c.Done(webhooksPath, "The webhook is removed.")
}

package settings_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/testkit"
)

const webhooksPath = "/settings/webhooks"

// addWebhook has a receiver hear of new links, and trust the secret that the page shows.
func (s *site) addWebhook() (r *webhookstest.Receiver, path string) {
	s.t.Helper()
	r = webhookstest.New(s.t)
	page := s.admin.Post(webhooksPath, form("url", r.URL, webhooks.Created, "on")).Want(http.StatusOK, "whsec_")
	r.Trust(html.UnescapeString(regexp.MustCompile(`whsec_[^<]+`).FindString(page.Body)))
	return r, strings.TrimSuffix(s.Path(page, webhooksPath+"/"), "/test")
}

func (s *site) awaitWebhooks(text string) {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline) && !strings.Contains(s.admin.Get(webhooksPath).Body, text); {
		time.Sleep(5 * time.Millisecond)
	}
	s.admin.Get(webhooksPath).Want(http.StatusOK, text)
}

func TestAWebhooksSecretIsShownOnceAndSignsItsTest(t *testing.T) {
	s := start(t)
	r, path := s.addWebhook()
	s.admin.Get(webhooksPath).Want(http.StatusOK, r.URL, `"hint">link.created</p>`, "No events yet").Lacks("whsec_")
	s.admin.Post(path+"/test", nil).Follow().Want(http.StatusOK, "The test was delivered")
	r.Answer(webhookstest.Status(http.StatusBadGateway))
	s.admin.Post(path+"/test", nil).Follow().Want(http.StatusOK, "The test was not delivered", "502")
	s.admin.Post(path+"/remove", nil).Follow().Want(http.StatusOK, "No webhooks yet")
	s.admin.Post(path+"/test", nil).Follow().Want(http.StatusOK, "Nothing was changed. No webhook has the ID")
}

func TestAWebhookShowsHowItsDeliveriesGo(t *testing.T) {
	s := start(t)
	r, _ := s.addWebhook()
	stopped := make(chan error)
	go func() { stopped <- s.webhooks.Run(t.Context()) }()
	t.Cleanup(func() { <-stopped })
	s.shorten("")
	s.awaitWebhooks("Up to date")
	r.Answer(webhookstest.Status(http.StatusBadGateway))
	s.shorten("")
	s.awaitWebhooks("Retrying")
	s.admin.Get(webhooksPath).Want(http.StatusOK, "502", "1 failed attempt", `"Delivered" class="num">1<`, `"Lag" class="num">1<`)
}

func TestADisabledWebhookSaysWhyAndCanBeEnabled(t *testing.T) {
	s := start(t)
	r, path := s.addWebhook()
	stopped := make(chan error)
	go func() { stopped <- s.webhooks.Run(t.Context()) }()
	t.Cleanup(func() { <-stopped })
	r.Answer(webhookstest.Status(http.StatusGone))
	s.shorten("")
	s.awaitWebhooks("Its endpoint answered 410 Gone.")
	r.Answer(webhookstest.Status(http.StatusOK))
	s.admin.Post(path+"/enable", nil).Follow().Want(http.StatusOK, "The webhook is enabled").Lacks("Disabled")
	s.awaitWebhooks("Up to date")
}

func TestABadWebhookIsRefusedWithWhatWasTyped(t *testing.T) {
	s := start(t)
	page := s.admin.Post(webhooksPath, form("url", markup, webhooks.Deleted, "on")).Want(http.StatusUnprocessableEntity, errorAt("url"), escaped, `name="link.deleted" checked`)
	page.Lacks(markup, `name="link.created" checked`)
	s.admin.Post(webhooksPath, form("url", "https://hooks.example/")).Want(http.StatusUnprocessableEntity, "Choose at least one event.", `value="https://hooks.example/"`)
	if added := testkit.Must(s.webhooks.List(t.Context(), s.Admin)); len(added) > 0 {
		t.Errorf("refused forms added %+v", added)
	}
	s.admin.Post(webhooksPath, form("url", "https://me:hunter2@hooks.example/?<b>", webhooks.Deleted, "on")).Want(http.StatusOK, "hooks.example").Lacks("hunter2", "?<b>")
}

func TestAWebhookGetsClicksOnlyIfTheyAreTicked(t *testing.T) {
	s := start(t)
	s.admin.Get(webhooksPath).Want(http.StatusOK, `name="link.clicked"`, `name="link.created" checked`).Lacks(`name="link.clicked" checked`)
	r := webhookstest.New(t)
	page := s.admin.Post(webhooksPath, form("url", r.URL, webhooks.Clicked, "on")).Want(http.StatusOK, "0 clicks delivered")
	r.Trust(html.UnescapeString(regexp.MustCompile(`whsec_[^<]+`).FindString(page.Body)))
	stopped := make(chan error)
	go func() { stopped <- s.webhooks.Run(t.Context()) }()
	t.Cleanup(func() { <-stopped })
	s.Clicks.Deliver(click.Click{Link: 1}, click.Click{Link: 2})
	s.awaitWebhooks("2 clicks delivered, in 1 batch")
	r.Answer(webhookstest.Status(http.StatusBadGateway))
	s.Clicks.Deliver(click.Click{Link: 1})
	s.awaitWebhooks("1 failed attempt at a batch of clicks")
}

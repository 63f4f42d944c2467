package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/control/internal/webhooks/webhookstest"
	"github.com/edgehop/edgehop/shared/testkit"
)

// openWebhooks does not run the service, so only tests are posted.
func (s *server) openWebhooks(config *api.Config) {
	config.Webhooks = webhooks.New(webhooks.Config{Store: s.db, Clicks: config.Reports, Now: s.now, Log: config.Log})
}

func webhooksAttempts() []attempt {
	return []attempt{
		{"POST /v1/webhooks", "", `{"url": "https://e.example/"}`, 403, 403, 201},
		{"GET /v1/webhooks", "", "", 403, 403, 200},
		{"POST /v1/webhooks/{webhook}/test", "", "", 403, 403, 404},
		{"POST /v1/webhooks/{webhook}/enable", "", "", 403, 403, 404},
		{"DELETE /v1/webhooks/{webhook}", "", "", 403, 403, 404},
	}
}

func (s *server) addWebhook(url string) api.Webhook {
	s.t.Helper()
	return decode[api.Webhook](s.do("POST /v1/webhooks", `{"url": "`+url+`"}`), http.StatusCreated)
}

func TestAWebhooksSecretsAreNeitherListedNorAudited(t *testing.T) {
	s := start(t, links.Config{})
	added := s.addWebhook("https://ana:" + private + "@e.example/" + private)
	s.create("")
	testkit.Equal(t, fetch[api.WebhookList](s, "/v1/webhooks").Webhooks, []api.Webhook{
		{ID: added.ID, URL: "https://ana:xxxxx@e.example/" + private, Events: webhooks.Types(), CreatedAt: hour(0), Lag: 1},
	})
	s.do("DELETE /v1/webhooks/"+added.ID, "").want(http.StatusNoContent)
	testkit.Equal(t, fetch[api.WebhookList](s, "/v1/webhooks").Webhooks, []api.Webhook{})

	var audited []string
	for _, e := range fetch[api.AuditPage](s, "/v1/audit").Entries {
		if e.Target == added.ID {
			audited = append(audited, e.Action+" "+string(e.Before)+" "+string(e.After))
		}
	}
	testkit.Equal(t, audited, []string{`webhook.remove {"host":"e.example"} null`, `webhook.add null {"host":"e.example"}`})
}

func TestATestDeliverySaysHowItWent(t *testing.T) {
	s, receiver := start(t, links.Config{}), webhookstest.New(t)
	added := s.addWebhook(receiver.URL)
	receiver.Trust(added.Secret)
	test := func() api.WebhookTest {
		return decode[api.WebhookTest](s.do("POST /v1/webhooks/"+added.ID+"/test", ""), http.StatusOK)
	}
	testkit.Equal(t, test(), api.WebhookTest{Delivered: true, Status: 204})
	receiver.Answer(webhookstest.Status(http.StatusNotFound))
	testkit.Equal(t, test(), api.WebhookTest{Status: 404, Error: "answered 404 Not Found"})
	testkit.Equal(t, receiver.Seen()[0].Body, `{"type":"webhook.test","timestamp":"2030-01-01T00:00:00Z"}`)
}

func TestABadWebhookIsRefused(t *testing.T) {
	start(t, links.Config{}).wantRefusals([]refusal{
		{"POST /v1/webhooks", `{"url": "e.example/hook"}`, 422, "invalid-request", "http or https"},
		{"POST /v1/webhooks", `{"url": "ftp://e.example/"}`, 422, "invalid-request", "http or https"},
		{"POST /v1/webhooks", `{"url": "https://e.example/` + strings.Repeat("x", 2048) + `"}`, 422, "invalid-request", "2048"},
		{"POST /v1/webhooks", `{"url": "https://e.example/", "events": ["link.visited"]}`, 422, "invalid-request", "link.taken-down"},
	})
}

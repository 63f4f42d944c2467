package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
)

// Me gets the key's own account.
func (c *Client) Me(ctx context.Context) (*api.Account, error) {
	return call[api.Account](ctx, c, http.MethodGet, "/v1/me", nil)
}

// AddAccount makes an account.
func (c *Client) AddAccount(ctx context.Context, account api.NewAccount) (*api.Account, error) {
	return send[api.Account](ctx, c, http.MethodPost, "/v1/accounts", account)
}

// Accounts lists them all.
func (c *Client) Accounts(ctx context.Context) (*api.AccountList, error) {
	return call[api.AccountList](ctx, c, http.MethodGet, "/v1/accounts", nil)
}

// EditAccount changes an account.
func (c *Client) EditAccount(ctx context.Context, name string, settings api.AccountSettings) (*api.Account, error) {
	return send[api.Account](ctx, c, http.MethodPatch, accountPath(name), settings)
}

// WithdrawInvitation removes an account that has never been used.
func (c *Client) WithdrawInvitation(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, accountPath(name)+"/invitation")
}

// TakeDownAccount suspends an account, and takes its links down.
func (c *Client) TakeDownAccount(ctx context.Context, name string, grounds api.Grounds, wait time.Duration) (*api.AccountTakedown, error) {
	return send[api.AccountTakedown](ctx, c, http.MethodPost, accountPath(name)+"/takedown"+waitQuery(wait), grounds)
}

// AddKey makes an API key with no limits.
func (c *Client) AddKey(ctx context.Context, account, name string) (*api.Key, error) {
	return c.AddLimitedKey(ctx, account, api.NewKey{Name: name})
}

// AddLimitedKey makes an API key, which may have scopes and an expiry.
func (c *Client) AddLimitedKey(ctx context.Context, account string, key api.NewKey) (*api.Key, error) {
	return send[api.Key](ctx, c, http.MethodPost, accountPath(account)+"/keys", key)
}

// Keys lists an account's API keys.
func (c *Client) Keys(ctx context.Context, account string) (*api.KeyList, error) {
	return call[api.KeyList](ctx, c, http.MethodGet, accountPath(account)+"/keys", nil)
}

// RevokeKey ends an API key and, without keepMade, all that it made.
func (c *Client) RevokeKey(ctx context.Context, account, id string, keepMade bool) error {
	return c.do(ctx, http.MethodDelete, accountPath(account)+"/keys/"+url.PathEscape(id)+"?keepMade="+strconv.FormatBool(keepMade))
}

// Audit gets a page of the audit log.
func (c *Client) Audit(ctx context.Context, q api.AuditQuery) (*api.AuditPage, error) {
	query := pageQuery(q.Paging)
	query.Set("code", q.Code)
	query.Set("domain", q.Domain)
	query.Set("match", string(q.Match))
	query.Set("actor", q.Actor)
	for name, value := range map[string]string{"account": q.Account, "key": q.Key, "action": q.Action} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, at := range map[string]time.Time{"from": q.From, "to": q.To} {
		if !at.IsZero() {
			query.Set(name, at.Format(time.RFC3339Nano))
		}
	}
	return call[api.AuditPage](ctx, c, http.MethodGet, "/v1/audit?"+query.Encode(), nil)
}

func accountPath(name string) string { return "/v1/accounts/" + url.PathEscape(name) }

// AddLoginLink makes a one-time link to the dashboard.
func (c *Client) AddLoginLink(ctx context.Context, account string) (*api.LoginLink, error) {
	return call[api.LoginLink](ctx, c, http.MethodPost, accountPath(account)+"/login-link", nil)
}

// AddWebhook makes a webhook. The reply has its secret.
func (c *Client) AddWebhook(ctx context.Context, webhook api.NewWebhook) (*api.Webhook, error) {
	return send[api.Webhook](ctx, c, http.MethodPost, "/v1/webhooks", webhook)
}

// Webhooks lists them all.
func (c *Client) Webhooks(ctx context.Context) (*api.WebhookList, error) {
	return call[api.WebhookList](ctx, c, http.MethodGet, "/v1/webhooks", nil)
}

// TestWebhook has a test event posted.
func (c *Client) TestWebhook(ctx context.Context, id string) (*api.WebhookTest, error) {
	return call[api.WebhookTest](ctx, c, http.MethodPost, webhookPath(id)+"/test", nil)
}

// EnableWebhook resumes a disabled webhook.
func (c *Client) EnableWebhook(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodPost, webhookPath(id)+"/enable")
}

// RemoveWebhook ends a webhook.
func (c *Client) RemoveWebhook(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, webhookPath(id))
}

func webhookPath(id string) string { return "/v1/webhooks/" + url.PathEscape(id) }

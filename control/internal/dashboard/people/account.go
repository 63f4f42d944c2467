package people

import (
	"slices"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	keysPath   = "/settings/keys"
	keyRevoked = "The key is revoked. Requests that carry it are refused from now on."
	// fileKeyAdvice is shown before and after the key in admin.key is revoked.
	fileKeyAdvice = "The edgehop command uses the key in admin.key by default, also for login-link. Set EDGEHOP_KEY to another, or remove that file and restart the server, which writes a new key and revokes all that the old one made."
)

// keyring is an account's keys, newest first, and the form that adds one.
type keyring struct {
	// Path takes the form.
	Path, Origin string
	Keys         []accounts.KeyStatus
	// Suspended says that the account is, so that none of its keys works.
	Suspended bool
	Form      dashboard.Form
	// Secret is that of a key which has just been made.
	Secret string
}

func (p *pages) keyring(c *dashboard.Call, account store.Account, path string) (keyring, error) {
	keys, err := p.accounts.ListKeys(c.Context(), c.Actor, account)
	slices.Reverse(keys)
	return keyring{Path: path, Origin: p.origin(c), Keys: keys, Suspended: p.accounts.Profile(account).Suspended}, err
}

// Ticked reports whether the form has a scope.
func (k keyring) Ticked(scope string) bool { return slices.Contains(k.Form.Values["scope"], scope) }

func (p *pages) makeKey(c *dashboard.Call, account store.Account, form dashboard.Form) (secret string, err error) {
	var limits accounts.KeyLimits
	limits.ExpiresAt, err = form.Day("expiresAt", c.Zone, 1)
	if err != nil {
		return "", err
	}
	for _, scope := range form.Values["scope"] {
		limits.Scopes = append(limits.Scopes, store.Scope(scope))
	}
	_, secret, err = p.accounts.AddLimitedKey(c.Context(), c.Actor, account, form.Get("name"), limits)
	return secret, err
}

// addKey returns the keyring to show, which has either the secret or the refusal.
func (p *pages) addKey(c *dashboard.Call, account store.Account, path string, form dashboard.Form) (keyring, error) {
	secret, refusal := p.makeKey(c, account, form)
	ring, err := p.keyring(c, account, path)
	if err != nil {
		return ring, err
	}
	if c.Refused(&form, problem.FieldOf(refusal), refusal) {
		ring.Form = form
		return ring, nil
	}
	ring.Secret = secret
	return ring, refusal
}

func (p *pages) revokeKey(c *dashboard.Call, account store.Account, back string) error {
	revoke := p.accounts.RevokeKey
	if c.Query("keepMade") == "true" {
		revoke = p.accounts.RevokeKeyAlone
	}
	if err := revoke(c.Context(), c.Actor, account, c.R.PathValue("id")); err != nil {
		return err
	}
	if accounts.IsFileKey(c.R.PathValue("id")) {
		return c.Partly(back, keyRevoked+" "+fileKeyAdvice, 0)
	}
	return c.Done(back, keyRevoked)
}

func (p *pages) showOwnKeys(c *dashboard.Call) error {
	ring, err := p.keyring(c, c.Actor.ID, keysPath)
	if err != nil {
		return err
	}
	return p.keysView.Page(c, "API keys", ring)
}

func (p *pages) addOwnKey(c *dashboard.Call, form dashboard.Form) error {
	ring, err := p.addKey(c, c.Actor.ID, keysPath, form)
	if err != nil {
		return err
	}
	return p.keysView.Page(c, "API keys", ring)
}

func (p *pages) revokeOwnKey(c *dashboard.Call) error { return p.revokeKey(c, c.Actor.ID, keysPath) }

const accountPath = "/settings/account"

type accountPage struct {
	signin.Status
	Form dashboard.Form
}

func (p *pages) showAccount(c *dashboard.Call, form dashboard.Form) error {
	status, err := p.SignIn.Status(c.Context(), c.Actor.ID)
	if err != nil {
		return err
	}
	return p.accountView.Page(c, "Account", accountPage{status, form})
}

func (p *pages) changePassword(c *dashboard.Call, form dashboard.Form) error {
	session, err := p.SignIn.ChangePassword(c.Context(), c.Actor, signin.Password(form.Get("current")), signin.Password(form.Get("password")), p.from(c.R))
	field := "current"
	if problem.KindOf(err) == problem.InvalidRequest {
		field = "password"
	}
	if err != nil {
		return c.ShowAgain(form, field, err, p.showAccount)
	}
	if err := p.keep(c, session); err != nil {
		return err
	}
	return c.Done(accountPath, "Your password is changed, and your other browsers are signed out.")
}

package people

import (
	"slices"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/web"
)

const (
	keysPath   = "/settings/keys"
	keyRevoked = "The key is revoked. Requests that carry it are refused from now on."
)

// keyring is an account's keys, newest first, and the form that adds one.
type keyring struct {
	// Path takes the form.
	Path, Origin string
	Keys         []store.Key
	Form         web.Form
	// Secret is that of a key which has just been made.
	Secret string
}

func (p *pages) keyring(c *web.Call, account store.Account, path string) keyring {
	keys := p.accounts.Keys(account)
	slices.Reverse(keys)
	return keyring{Path: path, Origin: p.origin(c), Keys: keys}
}

// addKey returns the keyring to show, which has either the secret or the refusal.
func (p *pages) addKey(c *web.Call, account store.Account, path string, form web.Form) (keyring, error) {
	_, secret, err := p.accounts.AddKey(c.Context(), c.Actor, account, form.Get("name"))
	ring := p.keyring(c, account, path)
	if c.Refused(&form, "name", err) {
		ring.Form = form
		return ring, nil
	}
	ring.Secret = secret
	return ring, err
}

func (p *pages) revokeKey(c *web.Call, account store.Account, back string) error {
	if err := p.accounts.RevokeKey(c.Context(), c.Actor, account, c.R.PathValue("id")); err != nil {
		return err
	}
	return c.Done(back, keyRevoked)
}

func (p *pages) showOwnKeys(c *web.Call) error {
	return p.keysView.Page(c, "API keys", p.keyring(c, c.Actor.ID, keysPath))
}

func (p *pages) addOwnKey(c *web.Call, form web.Form) error {
	ring, err := p.addKey(c, c.Actor.ID, keysPath, form)
	if err != nil {
		return err
	}
	return p.keysView.Page(c, "API keys", ring)
}

func (p *pages) revokeOwnKey(c *web.Call) error { return p.revokeKey(c, c.Actor.ID, keysPath) }

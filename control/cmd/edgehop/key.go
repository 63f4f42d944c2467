package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/store"
)

type keyCommands struct {
	Add    keyAddCommand    `cmd:"" help:"Print a new API key. It is shown only this once."`
	List   keyListCommand   `cmd:"" help:"List an account's keys."`
	Revoke keyRevokeCommand `cmd:"" help:"End a key, and all that it made."`
}

type keyFlags struct {
	Account string `placeholder:"NAME" help:"Whose keys. By default, your own."`
	clientFlags
}

// account is the one that --account names, or else the key's own.
func (f keyFlags) account(ctx context.Context) (string, error) {
	if f.Account != "" {
		return f.Account, nil
	}
	me, err := f.client().Me(ctx)
	if err != nil {
		return "", f.advise(err)
	}
	return me.Name, nil
}

type keyAddCommand struct {
	Name    string        `arg:"" help:"What the key is for, such as newsletter."`
	Scopes  []store.Scope `name:"scope" aliases:"scopes" env:"EDGEHOP_KEY_SCOPE" placeholder:"SCOPE" help:"Keep it to links:read, links:create, links:write or clicks:read. Repeat it for several. By default it has the account's whole role."`
	Expires string        `env:"EDGEHOP_KEY_EXPIRES" placeholder:"WHEN" help:"When it stops working: 90d, 2030-01-31 (at that day's end) or 2030-01-31T12:00:00Z."`
	keyFlags
}

func (k *keyAddCommand) Run(ctx context.Context) error {
	account, err := k.account(ctx)
	if err != nil {
		return err
	}
	expiry, err := parseExpiry(k.Expires, time.Now())
	if err != nil {
		return err
	}
	wanted := api.NewKey{Name: k.Name, Scopes: k.Scopes}
	if !expiry.At.IsZero() {
		wanted.ExpiresAt = &expiry.At
	}
	key, err := k.client().AddLimitedKey(ctx, account, wanted)
	return k.show(key, err, func() {
		fmt.Println(key.Key)
		if wanted.ExpiresAt == nil && key.ExpiresAt != nil {
			fmt.Fprintf(os.Stderr, "It expires at %s, with the key that made it.\n", formatTime(key.ExpiresAt))
		}
	})
}

type keyListCommand struct{ keyFlags }

// isSuspended is false of one's own account, whose key works, and of any other for someone who may not list them.
func (k *keyListCommand) isSuspended(ctx context.Context) (bool, error) {
	if k.Account == "" {
		return false, nil
	}
	list, err := k.client().Accounts(ctx)
	if refusal, ok := errors.AsType[*api.Problem](err); ok && refusal.Status == http.StatusForbidden {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(list.Accounts, func(a api.Account) bool { return a.Suspended && strings.EqualFold(a.Name, k.Account) }), nil
}

func (k *keyListCommand) Run(ctx context.Context) error {
	account, err := k.account(ctx)
	if err != nil {
		return err
	}
	suspended, err := k.isSuspended(ctx)
	if err != nil {
		return k.advise(err)
	}
	list, err := k.client().Keys(ctx, account)
	return k.show(list, err, func() {
		rows := [][]string{{"ID", "NAME", "CREATED", "STATE", "MADE BY", "HAS MADE", "SCOPES", "EXPIRES", "LAST USED"}}
		for _, key := range list.Keys {
			rows = append(rows, []string{
				key.ID, key.Name, formatTime(&key.CreatedAt), keyState(key, suspended), cmp.Or(key.MadeBy, "-"), cmp.Or(accounts.Made(key.Made).String(), "-"),
				cmp.Or(access.JoinScopes(key.Scopes, ","), "all"), formatTime(key.ExpiresAt), formatTime(key.LastUsedAt),
			})
		}
		printRows(rows, `No keys yet. Make one with "edgehop key add NAME".`)
	})
}

func keyState(key api.Key, suspended bool) string {
	switch {
	case key.RevokedAt != nil:
		return "revoked " + formatTime(key.RevokedAt)
	case key.ExpiresAt != nil && !key.ExpiresAt.After(time.Now()):
		return "expired"
	case suspended:
		return "suspended"
	default:
		return "active"
	}
}

type keyRevokeCommand struct {
	ID       string `arg:"" help:"The key's ID, from \"key list\"."`
	KeepMade bool   `help:"Keep the keys, passwords, sessions, webhooks and shared reports that it made. Only for a key that has not leaked."`
	keyFlags
}

func (*keyRevokeCommand) Help() string {
	return `"key list" shows what each key has made. The key that you are using is spared. To rotate a key:

  export EDGEHOP_KEY=$(edgehop key add NAME)
  edgehop key revoke --keep-made OLD_ID`
}

type revokedKey struct {
	ID   string      `json:"revoked"`
	Made api.KeyMade `json:"made"`
}

func (k *keyRevokeCommand) Run(ctx context.Context) error {
	account, err := k.account(ctx)
	if err != nil {
		return err
	}
	c := k.client()
	before, err := c.Keys(ctx, account)
	if err != nil {
		return k.advise(err)
	}
	revoked := revokedKey{ID: k.ID}
	for _, key := range before.Keys {
		if key.ID == k.ID {
			revoked.Made = key.Made
		}
	}
	err = c.RevokeKey(ctx, account, k.ID, k.KeepMade)
	return k.show(revoked, err, func() {
		fmt.Printf("Revoked %s.\n", k.ID)
		if accounts.IsFileKey(k.ID) {
			fmt.Fprintf(os.Stderr, "Commands use the key in admin.key by default, login-link too. If this was that one, %s.\n", fileKeyAdvice)
		}
		made := accounts.Made(revoked.Made).String()
		switch {
		case made == "":
		case k.KeepMade:
			fmt.Printf("Kept what it made: %s.\n", made)
		default:
			fmt.Printf("Revoked what it made: %s.\n", made)
		}
	})
}

package abuse

import (
	"context"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Sanctions are what touches both an account and its links.
type Sanctions struct {
	Links    *links.Service
	Accounts *accounts.Service
}

// Sanctioned is an account whose links are down.
type Sanctioned struct {
	Account store.Profile
	// Links counts those that were not down already.
	Links int
	// Version is the change that PoPs must confirm.
	Version uint64
}

// TakeDownAccount suspends an account, unless it is the built-in admin or a team, and takes down all
// its links. It goes on if the caller gives up: half a takedown is no use.
func (s Sanctions) TakeDownAccount(ctx context.Context, actor access.Actor, name string, t link.Takedown) (done Sanctioned, err error) {
	done.Account, err = s.Accounts.FindOwner(actor, name)
	if err == nil && done.Account.ID != store.Admin && !done.Account.IsTeam() {
		done.Account, err = s.Accounts.Edit(ctx, actor, done.Account.Name, accounts.Settings{Suspended: new(true)})
	}
	if err == nil {
		done.Links, done.Version, err = s.Links.TakeDownAll(context.WithoutCancel(ctx), actor, done.Account.ID, t)
	}
	return done, err
}

package teams_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/dashboard/planetest"
	"github.com/edgehop/edgehop/control/internal/dashboard/teams"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestAnAdminLooksAfterATeam(t *testing.T) {
	p := planetest.New(t)
	teams.Mount(p.Site.Site, teams.Config{Accounts: p.Accounts, Links: p.Links})
	admin := p.As(p.Admin)
	const path = "/settings/teams/sales"
	admin.Post("/settings/teams", url.Values{"name": {"member"}}).Want(http.StatusConflict, "already an account")
	old := admin.Post("/settings/teams", url.Values{"name": {"sales"}}).Follow()
	old.Fill(path+"/join", "account", "nobody").Send().Want(http.StatusNotFound, "There is no account named", `value="nobody"`)
	old.Fill(path+"/join", "account", "member").Send().Follow().Want(http.StatusOK, "1 member")

	old.Fill(path, "name", "sales", "groups", "EU\r\n"+planetest.Markup).Send().Follow().Want(http.StatusOK, planetest.Escaped+"\nEU")
	old.Fill(path, "name", "sales", "groups", "US").Send().Want(http.StatusConflict, "Someone else has")
	p.As(p.Member).Get(path).Want(http.StatusNotFound)
	member := access.Actor{Profile: p.Accounts.Profile(p.Member.ID)}
	p.As(member).Get(path).Want(http.StatusOK, "1 member").Lacks("Take out", "Hand over")

	request := links.Request{Patch: link.Patch{Destination: new("https://e.example/"), Owner: new("sales")}}
	testkit.Get(p.Links.Create(t.Context(), member, []links.Request{request}, ""))(t)
	admin.Get(path).Fill(path+"/remove").Send().Want(http.StatusUnprocessableEntity, "still owns links")
	admin.Get("/settings/handover?from=sales").Fill("/settings/handover", "to", "member").Send().Want(http.StatusSeeOther)
	admin.Get(path).Fill(path+"/remove").Send().Follow().Want(http.StatusOK, "No teams yet")

	p.Advance(time.Minute)
	admin.Post("/settings/teams", url.Values{"name": {"sales"}}).Follow()
	old.Fill(path+"/remove").Send().Follow().Want(http.StatusOK, "Nothing was changed")
}

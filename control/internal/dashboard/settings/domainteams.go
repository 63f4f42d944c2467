package settings

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// KeptTo reports whether a team is one of the domain's.
func (d domain) KeptTo(team store.Account) bool { return slices.Contains(d.Teams, team) }

// TeamsStamp tells one choice of teams from another.
func (d domain) TeamsStamp() string { return fmt.Sprint(d.Teams) }

func (p *pages) keepDomainToTeams(c *dashboard.Call, form dashboard.Form) error {
	path := domainsPath + "/" + url.PathEscape(c.R.PathValue("host"))
	kept, err := p.Domains.KeepTo(c.Context(), c.Actor, c.R.PathValue("host"), func(current domains.Domain) ([]store.Account, error) {
		if !c.Saw(domain{Domain: current}.TeamsStamp()) {
			return nil, problem.New(problem.Outdated, "someone else has changed this domain's teams since you opened the page")
		}
		return p.Accounts.FindTeams(c.Actor, form.Values["team"])
	})
	switch {
	case err != nil:
		return c.Failed(path, err)
	case len(kept.Teams) == 0:
		return c.Done(path, "Everyone may make links on "+kept.Host+".")
	default:
		return c.Done(path, kept.Host+" is kept to "+strings.Join(p.Accounts.NamesOf(kept.Teams), ", ")+".")
	}
}

package dashboard

import (
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/problem"
)

type navGroup struct {
	Label string
	Items []navItem
}

type navItem struct {
	Label, Path, Icon string
	Current           bool
	who               Audience
}

// navigation returns the pages that the viewer may see.
func navigation(c *Call) []navGroup {
	item := func(label, path, icon string, who Audience) navItem {
		here := strings.Replace(c.R.URL.Path+"/", "/link/", "/links/", 1)
		return navItem{Label: label, Path: path, Icon: icon, Current: strings.HasPrefix(here, path+"/"), who: who}
	}
	groups := []navGroup{
		{"", []navItem{
			item("Links", "/links", "link", Everyone),
			item("Overview", "/overview", "chart", Everyone),
			item("Unknown codes", "/unknown-codes", "search", Overseers),
			item("Fleet", "/fleet", "server", Watchers),
		}},
		{"Safety", []navItem{
			item("Reports", "/safety/reports", "flag", Admins),
			item("Takedown", "/safety/takedown", "ban", Admins),
			item("Blocklists", "/safety/blocklists", "shield", Admins),
			item("Audit log", "/safety/audit", "history", Admins),
		}},
		{"Settings", []navItem{
			item("Account", "/settings/account", "user", Everyone),
			item("API keys", "/settings/keys", "key", Writers),
			item("Teams", "/settings/teams", "flag", Everyone),
			item("People", "/settings/people", "people", Admins),
			item("Domains", "/settings/domains", "globe", Admins),
			item("HTTPS", "/settings/certificates", "lock", Admins),
			item("Webhooks", "/settings/webhooks", "send", Admins),
			item("GeoIP", "/settings/geoip", "globe", Watchers),
			item("Module", "/settings/module", "box", Watchers),
		}},
		{"", []navItem{item("API reference", "/reference", "code", Everyone)}},
	}
	for i := range groups {
		groups[i].Items = slices.DeleteFunc(groups[i].Items, func(item navItem) bool { return !item.who.admits(c.Actor) })
	}
	return slices.DeleteFunc(groups, func(g navGroup) bool { return len(g.Items) == 0 })
}

// leadIn takes a section's own path to its first page. Other paths in it that no area has are not found.
func leadIn(c *Call) error {
	for _, group := range navigation(c) {
		for _, item := range group.Items {
			if strings.HasPrefix(item.Path+"/", c.R.URL.Path) {
				return c.Redirect(item.Path)
			}
		}
	}
	return problem.New(problem.NotFound, "there is no page at this address")
}

package linkpages

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/store"
)

const historyPage = 20

// event is an entry of the audit log, in words.
type event struct {
	At         time.Time
	Actor, Did string
	Changes    []difference
}

type difference struct{ Name, Before, After string }

// history is for whoever sees the link.
func (p *pages) history(c *dashboard.Call, l *shown) (events []event, pages dashboard.Pager, err error) {
	entries, next, err := p.Catalog.History(c.Context(), &l.Link, c.Query("history"), historyPage)
	if err != nil {
		return nil, pages, err
	}
	if c.Query("history") != "" {
		pages.First = c.With("history", "") + "#history"
	}
	if next != "" {
		pages.Next = c.With("history", next) + "#history"
	}
	for _, entry := range entries {
		events = append(events, eventOf(entry, c.Zone))
	}
	// Links that were made together share an entry, and old entries are forgotten.
	if pages.Next == "" && (len(entries) == 0 || entries[len(entries)-1].Before != nil) {
		creation := event{At: l.CreatedAt, Actor: l.OwnerName, Did: "created it"}
		moved := slices.ContainsFunc(entries, func(e store.AuditEntry) bool { return e.Action == "link.transfer" })
		if moved || pages.First != "" || p.Accounts.Profile(l.Owner).IsTeam() { // its owner may not be its maker
			creation = event{At: l.CreatedAt, Did: "It was created"}
		}
		events = append(events, creation)
	}
	return events, pages, nil
}

func eventOf(entry store.AuditEntry, zone *time.Location) event {
	did := map[string]string{
		"link.create": "created it", "link.import": "imported it", "link.edit": "edited it", "link.delete": "deleted it",
		"link.undelete": "restored it", "link.remake": "made it again",
		"link.transfer": "moved it", "link.takedown": "took it down", "link.restore": "restored it", "report.dismiss": "dismissed the reports on it",
	}
	e := event{At: entry.At, Actor: entry.Actor, Did: cmp.Or(did[entry.Action], entry.Action)}
	if !strings.HasPrefix(entry.Action, "link.") {
		return e // what visitors reported is for admins
	}
	before := describeState(entry.Before, zone)
	after := describeState(entry.After, zone)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if before[name] == after[name] {
			continue
		}
		d := difference{name, before[name], after[name]}
		if name == "Password" && d.After != "" {
			d.Before = ""
			d.After = "a new one"
		} else if name == "Password" {
			d.Before = ""
		}
		e.Changes = append(e.Changes, d)
	}
	return e
}

// describeState puts a link's fields, as the audit log has them, into words.
func describeState(state json.RawMessage, zone *time.Location) map[string]string {
	labels := map[string]string{
		"longUrl": "Destination", "redirectStatus": "Status", "expiresAt": "Expiry", "startsAt": "Start", "takedownReason": "Reason",
		"legal": "Legal grounds", "fallbackUrl": "After expiry", "forwardQuery": "Forward the query", "forwardPath": "Forward the path",
		"cacheSeconds": "Seconds kept by browsers", "maxVisits": "Visit limit", "externalId": "External ID",
		"cardTitle": "Card title", "cardDescription": "Card description", "cardImage": "Card image",
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(state, &fields) // there are none before a link is made
	delete(fields, "state")            // the action says it
	words := map[string]string{}
	for name, value := range fields {
		words[cmp.Or(labels[name], dashboard.Capital(name))] = describeValue(name, value, zone)
	}
	return words
}

func describeValue(name string, value json.RawMessage, zone *time.Location) string {
	var text string
	var list []string
	var at time.Time
	var stored []rules.Rule
	switch {
	case name == "rules" && json.Unmarshal(value, &stored) == nil:
		return rulesInWords(stored, zone)
	case strings.HasSuffix(name, "At") && json.Unmarshal(value, &at) == nil:
		return at.In(zone).Format(dashboard.TimeLayout)
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &list) == nil:
		return strings.Join(list, ", ")
	case string(value) == "true":
		return "yes"
	default:
		return string(value)
	}
}

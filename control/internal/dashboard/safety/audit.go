package safety

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const auditPerPage = 50

type auditPage struct {
	Entries []auditRow
	Filter  dashboard.Form
	dashboard.Pager
}

type auditRow struct {
	store.AuditEntry
	// TargetPath is that of a link's page, if the target is one.
	TargetPath  string
	Differences []difference
}

// Ends reports whether the action took something away, which is what a reader looks for first.
func (r auditRow) Ends() bool {
	_, verb, _ := strings.Cut(r.Action, ".")
	return slices.Contains([]string{"delete", "remove", "revoke", "takedown", "leave", "withdraw"}, verb)
}

func auditQuery(c *dashboard.Call, filter dashboard.Form) (accounts.AuditQuery, error) {
	since, sinceErr := filter.Day("from", c.Zone, 0)
	until, untilErr := filter.Day("to", c.Zone, 1)
	return accounts.AuditQuery{
		Actor: filter.Text("actor"), Account: filter.Text("account"), Key: filter.Text("key"), Action: filter.Text("action"),
		Since: since, Until: until, Before: cmp.Or(uint64(cursorOf(c)), math.MaxUint64), Limit: auditPerPage,
	}, cmp.Or(sinceErr, untilErr)
}

func (p *pages) showAudit(c *dashboard.Call) error {
	page := auditPage{Filter: dashboard.Form{Values: c.R.URL.Query()}}
	wanted, err := auditQuery(c, page.Filter)
	if c.Refused(&page.Filter, problem.FieldOf(err), err) {
		return p.auditView.Page(c, "Audit log", page)
	}
	if page.Filter.Text("code") != "" {
		l, err := p.find(c)
		if c.Refused(&page.Filter, "code", err) {
			return p.auditView.Page(c, "Audit log", page)
		} else if err != nil {
			return err
		}
		wanted.Link = &l.ID
		if c.Query("domain") != "" { // the form has no field for that
			page.Filter.Set("code", p.Links.ShortURL(l))
		}
	}
	entries, more, err := p.Accounts.Audit(c.Context(), c.Actor, wanted)
	if c.Refused(&page.Filter, "to", err) {
		return p.auditView.Page(c, "Audit log", page)
	} else if err != nil {
		return err
	}
	if cursorOf(c) > 0 {
		page.First = c.With("cursor", "")
	}
	if more {
		page.Next = c.With("cursor", strconv.FormatUint(entries[len(entries)-1].ID, 10))
	}
	paths, err := p.linkPaths(c, entries)
	if err != nil {
		return err
	}
	for _, e := range entries {
		row := auditRow{AuditEntry: e, Differences: differencesOf(e)}
		if e.Link != nil {
			row.TargetPath = paths[*e.Link]
		}
		page.Entries = append(page.Entries, row)
	}
	return p.auditView.Page(c, "Audit log", page)
}

// linkPaths are by ID, as a target such as "a.example/x" may be a code on either of two domains.
func (p *pages) linkPaths(c *dashboard.Call, entries []store.AuditEntry) (map[uint64]string, error) {
	var ids []uint64
	for _, e := range entries {
		if e.Link != nil {
			ids = append(ids, *e.Link)
		}
	}
	found, err := p.Audit.LinksByID(c.Context(), ids)
	paths := map[uint64]string{}
	for _, l := range found {
		paths[l.ID] = dashboard.LinkPath(l.Domain, l.Code)
	}
	return paths, err
}

var (
	wordStart = regexp.MustCompile(`[A-Z]`)
	hash      = regexp.MustCompile(`\b([0-9a-f]{8})[0-9a-f]{24,}\b`)
)

// difference is a field that a change touched. A side that did not have it is empty.
type difference struct{ Field, Before, After string }

// differencesOf leaves out a name that only repeats the target, and cuts hashes as the other pages do.
func differencesOf(e store.AuditEntry) []difference {
	found := slices.DeleteFunc(differences(e.Before, e.After), func(d difference) bool { return d.Field == "name" && d.Before+d.After == e.Target })
	for i, d := range found {
		if d.Field == "digest" || strings.HasPrefix(e.Action, "module.") {
			found[i].Before = hash.ReplaceAllString(d.Before, "$1")
			found[i].After = hash.ReplaceAllString(d.After, "$1")
		}
	}
	return found
}

// differences compares two states of the audit log, which are JSON objects or nil.
func differences(before, after json.RawMessage) (found []difference) {
	was := fieldsOf(before)
	is := fieldsOf(after)
	names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d := difference{label(name), readable(was[name]), readable(is[name])}
		// Of what is made or removed, a setting that is off is not worth a line.
		unset := (before == nil || after == nil) && slices.Contains([]string{"false", "0"}, string(was[name])+string(is[name]))
		if d.Before != d.After && !unset {
			found = append(found, d)
		}
	}
	return found
}

func fieldsOf(state json.RawMessage) (fields map[string]json.RawMessage) {
	if len(state) > 0 && json.Unmarshal(state, &fields) != nil {
		return map[string]json.RawMessage{"value": state}
	}
	return fields
}

// label turns "takedownReason" into "takedown reason".
func label(name string) string {
	if name == "longUrl" {
		return "destination"
	}
	return strings.Replace(strings.ToLower(wordStart.ReplaceAllString(name, " $0")), " url", " URL", 1)
}

func readable(value json.RawMessage) string {
	var text string
	var texts []string
	switch {
	case string(value) == "true":
		return "yes"
	case string(value) == "false":
		return "no"
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &texts) == nil:
		return strings.Join(texts, ", ")
	default:
		return string(value)
	}
}

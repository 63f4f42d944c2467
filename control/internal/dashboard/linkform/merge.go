package linkform

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// seenField holds the link's settings as they were when the form showed them. Whoever
// alters it changes only which of their own fields count as edited, so it is not signed.
const seenField = "seen"

// Change is something that another person has changed since the form was opened.
type Change struct {
	Label string
	// Theirs is what the link has now. It is empty for none, and for the rules, which are too long for a field.
	Theirs string
	// Clash says that this form changes it too, to Yours.
	Clash bool
	Yours string
}

// RulesLabel is the Label of a change to the rules.
const RulesLabel = "Rules"

// mergedFields are those that hold one value each.
var mergedFields = []struct{ name, label string }{
	{"url", "Destination"}, {"title", "Title"}, {"starts", "Start"}, {"expires", "Expiry"}, {"fallback", "After expiry"}, {"visits", "Visit limit"},
	{"utm_source", "Campaign source"}, {"utm_medium", "Campaign medium"}, {"utm_campaign", "Campaign name"}, {"utm_term", "Campaign term"}, {"utm_content", "Campaign content"},
	{"template", "Template"}, {"card-title", "Card title"}, {"card-description", "Card description"}, {"card-image", "Card image"},
	{"forward-query", "Forward the query"}, {"forward-path", "Forward the path"}, {"status", "Status"}, {"cache", "Seconds kept by browsers"},
	{"external-id", "External ID"}, {"metadata", "Metadata"},
}

// withoutSecret has, in place of the password's hash, a mark that only tells it from others.
func withoutSecret(s link.Settings) link.Settings {
	if s.PasswordHash != "" {
		s.PasswordHash = fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.PasswordHash)))
	}
	return s
}

func encodeSeen(s link.Settings) string {
	return base64.RawURLEncoding.EncodeToString(link.Encode(&link.Link{Settings: withoutSecret(s)}))
}

func decodeSeen(text string) (link.Settings, error) {
	var l link.Link
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || link.Decode(data, &l) != nil || len(l.Rules) > rules.MaxRules {
		return link.Settings{}, problem.New(problem.InvalidRequest, "this page is too old to be saved: copy what you typed, and open the link's editor again")
	}
	return l.Settings, nil
}

// merger holds the three forms of a merge: what was shown, what was typed, and the link as it is now.
type merger struct {
	seen, mine, theirs *Form
	changes            []Change
}

// Merge brings a form up to a link's present settings: what its user did not touch takes the link's value, and the rest
// stays as typed. It returns what others have changed. If any of that clashes, the form must be shown again before it is saved.
func (f *Form) Merge(current link.Settings) ([]Change, error) {
	seen, err := decodeSeen(f.Get(seenField))
	if err != nil {
		return nil, err
	}
	m := &merger{seen: showing(seen, f.Zone), mine: f, theirs: showing(current, f.Zone)}
	f.settleCampaign(m.seen)
	moved := f.meaning("url") != m.seen.meaning("url")
	for _, field := range mergedFields {
		m.mergeField(field.name, field.label)
	}
	f.Set("url", f.campaign().putIn(f.Text("url")))
	m.mergeTags()
	m.mergePassword(seen.PasswordHash, withoutSecret(current).PasswordHash)
	m.mergeRules(moved)
	f.Set(seenField, encodeSeen(current))
	return m.changes, nil
}

func (m *merger) mergeField(name, label string) {
	seen := m.seen.meaning(name)
	mine := m.mine.meaning(name)
	theirs := m.theirs.meaning(name)
	if mine == seen {
		m.takeUntouched(name)
	}
	if theirs != seen && theirs != mine {
		m.changes = append(m.changes, Change{Label: label, Theirs: m.theirs.inWords(name), Clash: mine != seen, Yours: m.mine.inWords(name)})
	}
}

// takeUntouched gives a field the link's value.
func (m *merger) takeUntouched(name string) {
	if name == "url" && m.theirs.Get(name) == m.seen.Get(name) {
		return // its user may have respelled the campaign, which its meaning leaves out
	}
	m.mine.Set(name, m.theirs.Get(name))
	if m.theirs.Has(name + exactSuffix) {
		m.mine.Set(name+exactSuffix, m.theirs.Get(name+exactSuffix))
	}
}

func (f *Form) inWords(name string) string {
	switch name {
	case "starts", "expires":
		at, err := f.moment(name).parse("", f.Zone)
		if err != nil || at.IsZero() {
			return f.Text(name)
		}
		return at.In(f.Zone).Format(dashboard.TimeLayout)
	case "forward-query", "forward-path", "template":
		if f.Checked(name) {
			return "yes"
		}
		return "no"
	default:
		return f.meaning(name)
	}
}

func (m *merger) mergeTags() {
	theirs := m.theirs.meaning("tags")
	mine := SplitTags(m.mine.meaning("tags"))
	if theirs == m.seen.meaning("tags") || theirs == JoinTags(mine) || len(mine) > link.MaxTags { // so many are refused anyway
		return
	}
	m.mine.Set("tags", JoinTags(mergeTags(SplitTags(m.seen.meaning("tags")), mine, SplitTags(theirs))))
	m.changes = append(m.changes, Change{Label: "Tags", Theirs: theirs})
}

// mergePassword takes the marks of withoutSecret.
func (m *merger) mergePassword(seen, theirs string) {
	mine := m.mine.password()
	if theirs == seen || theirs == "" && mine != nil && *mine == "" {
		return
	}
	change := Change{Label: "Password", Clash: mine != nil}
	if theirs != "" {
		change.Theirs = "a new one"
	}
	if mine != nil && *mine != "" {
		change.Yours = "the one that you typed"
	}
	m.changes = append(m.changes, change)
}

// mergeRules is told whether this form's user has changed the destination, which a new split would take the visitors of.
func (m *merger) mergeRules(moved bool) {
	theirs := m.theirs.ruleMeanings()
	if slices.Equal(theirs, m.seen.ruleMeanings()) || slices.Equal(theirs, m.mine.ruleMeanings()) {
		return
	}
	// A new campaign rewrites every rule's destinations, and is no edit of the rules themselves.
	if m.theirs.campaign() != m.seen.campaign() {
		for _, r := range slices.Concat(m.seen.Rules, m.mine.Rules) {
			for i, target := range r.Targets {
				r.Targets[i].URL = m.theirs.campaign().spreadTo(target.URL, m.seen.campaign())
			}
		}
	}
	seen := m.seen.ruleMeanings()
	if slices.Equal(theirs, seen) {
		return
	}
	merged, ok := splice(m.seen.Rules, editOf(seen, m.mine), editOf(seen, m.theirs))
	if ok {
		m.mine.Rules = merged
	}
	diverted := moved && m.seen.CatchAll() < 0 && m.theirs.CatchAll() >= 0
	m.changes = append(m.changes, Change{Label: RulesLabel, Clash: !ok || diverted, Yours: "as they are below"})
}

// ruleEdit replaces the rules from start up to end.
type ruleEdit struct {
	start, end int
	with       []Rule
}

func (e ruleEdit) empty() bool { return e.start == e.end && len(e.with) == 0 }

// editOf returns the shortest run that must be replaced to turn rules with the meanings in seen into a form's.
func editOf(seen []string, f *Form) ruleEdit {
	edited := f.ruleMeanings()
	shorter := min(len(seen), len(edited))
	start := 0
	for start < shorter && seen[start] == edited[start] {
		start++
	}
	kept := 0
	for start+kept < shorter && seen[len(seen)-1-kept] == edited[len(edited)-1-kept] {
		kept++
	}
	return ruleEdit{start: start, end: len(seen) - kept, with: f.Rules[start : len(edited)-kept]}
}

// splice makes two edits, unless they overlap or add rules at one place, whose order would then be a guess.
func splice(seen []Rule, a, b ruleEdit) (merged []Rule, ok bool) {
	switch {
	case a.empty():
		return slices.Concat(seen[:b.start], b.with, seen[b.end:]), true
	case a.end <= b.start && b.end <= a.start:
		return nil, false
	case a.end <= b.start:
		return slices.Concat(seen[:a.start], a.with, seen[a.end:b.start], b.with, seen[b.end:]), true
	case b.end <= a.start:
		return splice(seen, b, a)
	default:
		return nil, false
	}
}

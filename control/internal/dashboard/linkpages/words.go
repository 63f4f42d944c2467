package linkpages

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/edgehop/edgehop/control/internal/dashboard"
	"github.com/edgehop/edgehop/control/internal/links/rules"
)

// ruleText is a rule in words.
type ruleText struct {
	When    string
	Targets []targetText
	// Shadowing is the number of an earlier rule that takes all its visits, or 0.
	Shadowing int
}

type targetText struct{ URL, Share string }

func describeRules(all []rules.Rule, zone *time.Location) []ruleText {
	texts := make([]ruleText, len(all))
	for i, r := range all {
		texts[i].When = describeWhen(r.When, zone)
		texts[i].Shadowing = rules.Shadowing(all, i) + 1
		total := 0
		for _, v := range r.Split {
			total += v.Weight
		}
		for _, v := range r.Variants() {
			target := targetText{URL: v.LongURL}
			if total > 0 {
				target.Share = fmt.Sprintf("%.3g%%", 100*float64(v.Weight)/float64(total))
			}
			texts[i].Targets = append(texts[i].Targets, target)
		}
	}
	return texts
}

// rulesInWords puts them all on one line.
func rulesInWords(all []rules.Rule, zone *time.Location) string {
	var lines []string
	for _, r := range describeRules(all, zone) {
		var targets []string
		for _, t := range r.Targets {
			targets = append(targets, strings.TrimSpace(t.Share+" to "+t.URL))
		}
		lines = append(lines, r.When+": "+strings.Join(targets, ", "))
	}
	return strings.Join(lines, "; ")
}

func describeWhen(w rules.When, zone *time.Location) string {
	var parts []string
	anyOf := func(lead string, values []string, name func(string) string) {
		names := make([]string, len(values))
		for i, value := range values {
			names[i] = name(value)
		}
		if len(names) > 0 {
			parts = append(parts, lead+" "+strings.Join(names, " or "))
		}
	}
	anyOf("from", w.Countries, dashboard.CountryName)
	anyOf("on", w.Devices, deviceName)
	anyOf("in", w.Languages, languageName)
	for _, name := range slices.Sorted(maps.Keys(w.Query)) {
		parts = append(parts, "with "+name+"="+w.Query[name])
	}
	if !w.From.IsZero() {
		parts = append(parts, "since "+w.From.In(zone).Format(dashboard.TimeLayout))
	}
	if !w.Until.IsZero() {
		parts = append(parts, "until "+w.Until.In(zone).Format(dashboard.TimeLayout))
	}
	if len(parts) == 0 {
		return "Any visit"
	}
	return "Visits " + strings.Join(parts, ", ")
}

func languageName(tag string) string {
	return cmp.Or(display.English.Tags().Name(language.Make(tag)), tag)
}

func deviceName(name string) string {
	switch name {
	case "ios":
		return "iOS"
	case "macos":
		return "macOS"
	default:
		return dashboard.Capital(name)
	}
}

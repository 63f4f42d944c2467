package dashboard

import (
	"fmt"
	"html/template"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
)

// The data of the components in templates/components.html.
type (
	stat    struct{ Label, Value, Note string }
	empty   struct{ Icon, Title, Advice, ActionLabel, ActionPath string }
	copying struct{ Label, Text string }
	confirm struct{ ID, Label, Action, Question, Consequence string }
)

// Pager is the data of the "pager" component: the paths of a list's other pages, or "" where there is none.
type Pager struct{ First, Next string }

func componentFuncs() template.FuncMap {
	icons := map[string]string{}
	for line := range strings.Lines(string(must(kitFiles.ReadFile("icons.txt")))) {
		name, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		icons[name] = path
	}
	return template.FuncMap{
		"icon": func(name string) (template.HTML, error) {
			path, ok := icons[name]
			if !ok {
				return "", fmt.Errorf("no icon is named %q", name)
			}
			return template.HTML(`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="` + path + `"/></svg>`), nil //nolint:gosec // from our own file
		},
		"linkPath":     LinkPath,
		"takedownPath": TakedownPath,
		"stat":         func(label, value, note string) stat { return stat{label, value, note} },
		"empty":        func(icon, title, advice string) empty { return empty{Icon: icon, Title: title, Advice: advice} },
		"action": func(label, path string, e empty) empty {
			e.ActionLabel = label
			e.ActionPath = path
			return e
		},
		"copying": func(label, text string) copying { return copying{label, text} },
		"pager":   func(first, next string) Pager { return Pager{first, next} },
		"confirm": func(id, label, action, question, consequence string) confirm {
			return confirm{id, label, action, question, consequence}
		},
	}
}

// field is the data of the "field" component.
type field struct {
	ID, Name, Label, Value, Error         string
	Kind, Hint, Placeholder, Autocomplete string
	Required, Autofocus, Unlabelled       bool
	Options                               []Option
}

func fieldFuncs() template.FuncMap {
	return template.FuncMap{
		"field": func(f Form, name, label string) field {
			return field{ID: "field-" + name, Name: name, Label: label, Value: f.Get(name), Error: f.Errors[name], Kind: "text", Autocomplete: "off"}
		},
		"kind":         func(kind string, f field) field { f.Kind = kind; return f },
		"id":           func(id string, f field) field { f.ID = id; return f },
		"hint":         func(hint string, f field) field { f.Hint = hint; return f },
		"placeholder":  func(text string, f field) field { f.Placeholder = text; return f },
		"autocomplete": func(token string, f field) field { f.Autocomplete = token; return f },
		"required":     func(f field) field { f.Required = true; return f },
		"autofocus":    func(f field) field { f.Autofocus = true; return f },
		"unlabelled":   func(f field) field { f.Unlabelled = true; return f },
		"choices": func(options []Option, f field) field {
			f.Kind = "select"
			f.Options = slices.Concat(f.Options, options)
			return f
		},
		"choice": func(value, label string, f field) field {
			f.Kind = "select"
			f.Options = slices.Concat(f.Options, []Option{{value, label}})
			return f
		},
	}
}

// Layouts of times. InputTime is that of a datetime-local field.
const (
	InputTime  = "2006-01-02T15:04"
	dateLayout = "2 Jan 2006"
	TimeLayout = "2 Jan 2006, 15:04"
)

// funcs are the template functions that depend on the viewer.
func (r *renderer) funcs() template.FuncMap {
	stamp := func(t time.Time, text string) template.HTML {
		if t.IsZero() {
			return "—"
		}
		const element = `<time datetime="%s" title="%s">%s</time>`
		exact := t.In(r.call.Zone).Format("2 Jan 2006, 15:04:05 MST")
		return template.HTML(fmt.Sprintf(element, t.UTC().Format(time.RFC3339), exact, text)) //nolint:gosec // only formatted times
	}
	return template.FuncMap{
		"actor":          func() access.Actor { return r.call.Actor },
		"lacksCountries": func() bool { return r.call.LacksCountries() },
		"zone":           func() string { return r.call.Zone.String() },
		"here":           func(pairs ...string) string { return r.call.With(pairs...) },
		"query":          func(name string) string { return r.call.Query(name) },
		"date":           func(t time.Time) template.HTML { return stamp(t, t.In(r.call.Zone).Format(dateLayout)) },
		"time":           func(t time.Time) template.HTML { return stamp(t, t.In(r.call.Zone).Format(TimeLayout)) },
		"ago":            func(t time.Time) template.HTML { return stamp(t, ago(t, r.call.Now())) },
	}
}

// ago gives the date of what is more than a week old, or yet to come.
func ago(t, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(t); {
	case age < -time.Minute || age >= 7*day:
		return t.In(now.Location()).Format(dateLayout)
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	default:
		return Count(int64(age/day), "day", "days") + " ago"
	}
}

// Count gives a number with its noun: "1 link", "1,200 links".
func Count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(n) + " " + many
}

// formatFuncs take numbers of any type, as templates cannot convert them.
func formatFuncs() template.FuncMap {
	whole := func(n reflect.Value) int64 { return n.Convert(reflect.TypeFor[int64]()).Int() }
	return template.FuncMap{
		"number":   func(n reflect.Value) string { return humanize.Comma(whole(n)) },
		"count":    func(n reflect.Value, one, many string) string { return Count(whole(n), one, many) },
		"bytes":    func(n reflect.Value) string { return humanize.Bytes(uint64(whole(n))) },
		"percent":  func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
		"sentence": Sentence,
	}
}

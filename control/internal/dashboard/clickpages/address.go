package clickpages

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/dashboard"
)

// address is a report's URL, which holds all of its state. Its methods return changed copies.
type address struct {
	path  string
	query url.Values
}

func addressOf(c *dashboard.Call) address {
	return address{path: c.R.URL.EscapedPath(), query: c.R.URL.Query()}
}

func (a address) String() string {
	if len(a.query) == 0 {
		return a.path
	}
	return a.path + "?" + a.query.Encode()
}

// set removes a parameter that is given no values.
func (a address) set(name string, values ...string) address {
	a.query = maps.Clone(a.query)
	a.query.Del(name)
	if len(values) > 0 {
		a.query[name] = values
	}
	return a
}

func (a address) has(d reports.Dimension, value string) bool {
	return slices.Contains(a.query[string(d)], value)
}

func (a address) with(d reports.Dimension, value string) address {
	if a.has(d, value) {
		return a
	}
	return a.set(string(d), slices.Concat(a.query[string(d)], []string{value})...)
}

func (a address) without(d reports.Dimension, value string) address {
	others := slices.DeleteFunc(slices.Clone(a.query[string(d)]), func(other string) bool { return other == value })
	return a.set(string(d), others...)
}

// typed turns what the "Add a filter" form sent into that filter.
func (a address) typed() address {
	d := reports.Dimension(a.query.Get("by"))
	value := strings.TrimSpace(a.query.Get("is"))
	a = a.set("by").set("is")
	if value == "" || !slices.Contains(reports.Dimensions(), d) {
		return a
	}
	return a.with(d, valueNamed(d, value))
}

// hidden returns the fields with which a form keeps all parameters but some.
func (a address) hidden(except ...string) (fields []dashboard.Option) {
	for _, name := range slices.Sorted(maps.Keys(a.query)) {
		if slices.Contains(except, name) {
			continue
		}
		for _, value := range a.query[name] {
			fields = append(fields, dashboard.Option{Label: name, Value: value})
		}
	}
	return fields
}

package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	// plainRegex is a regular expression for one path, or for it and all beneath it.
	plainRegex = regexp.MustCompile(`^(\^?)((?:[\pL\d/_~%@,=.-]|\\[^\w])+?)(/\?|/\??\(\.[*+]\)|/\.\*|\(/\.\*\)\??)?(\$?)$`)
	escaped    = regexp.MustCompile(`\\(.)`)
	// restOfPath ends a destination that takes what a pattern matched, and backReference is any such thing.
	restOfPath    = regexp.MustCompile(`^([^?#]*?)(?:/:splat|/\*|/\$1)$`)
	backReference = regexp.MustCompile(`:splat|\$\d|/\*$`)
)

const (
	unreadPattern = "the source is a pattern that no one link can stand for: only a plain path, or one that passes on all beneath it, is imported"
	ownPathAlone  = "Links that sent every subpath to one page answer their own path alone"
)

// resolvePattern makes a plain link of a row whose source is a wildcard or a regular expression, or gives it a fault.
func (r *record) resolvePattern() {
	if r.fault != "" || !r.list && !r.isGeneric() {
		return
	}
	source := r.get(r.source())
	isRegex, err := r.isRegex()
	switch {
	case err != nil:
		r.fault = err.Error()
	case isRegex:
		r.resolveRegex(source)
	case strings.Contains(strings.TrimSuffix(source, "/*"), "*"), strings.Contains(source, "/:"):
		r.fault = unreadPattern
	case strings.HasSuffix(source, "/*"):
		r.set(r.source(), cmp.Or(strings.TrimSuffix(source, "/*"), "/"))
		r.coverSubpaths(r.get(fieldDestination))
	}
}

func (r *record) isRegex() (bool, error) {
	switch matching := r.value(fieldMatching); plain(matching) {
	case "", "plain", "exact", "url":
	case "regex", "regexp":
		return true, nil
	default:
		return false, fmt.Errorf("%.40q in %.40q is a way of matching that no link has", matching, r.label(fieldMatching))
	}
	isRegex, err := parseFlag(r.value(fieldRegex))
	if err != nil {
		return false, fmt.Errorf("%.40q in %.40q %w", r.get(fieldRegex), r.label(fieldRegex), err)
	}
	return isRegex, nil
}

func (r *record) resolveRegex(source string) {
	match := plainRegex.FindStringSubmatch(source)
	if match == nil {
		r.fault = unreadPattern
		return
	}
	r.set(r.source(), escaped.ReplaceAllString(match[2], "$1"))
	tail := match[3]
	anchored := match[1] != "" && match[4] != ""
	target := r.get(fieldDestination)
	switch {
	case strings.HasPrefix(tail, "(/"): // whose group has the slash
		before, found := strings.CutSuffix(target, "$1")
		if found {
			target = strings.TrimSuffix(before, "/") + "/$1"
		}
		r.coverSubpaths(target)
	case tail != "" && tail != "/?":
		r.coverSubpaths(target)
	case backReference.MatchString(target):
		r.fault = unreadPattern
	case !anchored:
		r.changes = append(r.changes, "Regular expressions that also matched longer paths answer their own path alone")
	}
}

// coverSubpaths is for a source that matches all beneath it.
func (r *record) coverSubpaths(target string) {
	match := restOfPath.FindStringSubmatch(target)
	if match != nil {
		target = cmp.Or(match[1], "/")
		r.splat = true
		r.set(fieldDestination, target)
	} else {
		r.changes = append(r.changes, ownPathAlone)
	}
	if backReference.MatchString(target) {
		r.fault = unreadPattern
	}
}

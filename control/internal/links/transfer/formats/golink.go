package formats

import (
	"errors"
	"regexp"
	"strings"

	"github.com/edgehop/edgehop/wasm/placeholder"
)

var (
	// pathAction is the visit's path, perhaps escaped, which {path} always is.
	pathAction = regexp.MustCompile(`\{\{-? *(?:(?:Path|Query)Escape +\.Path|\.Path(?: *\| *(?:Path|Query)Escape)?) *-?\}\}`)
	// pathIfAny is the same within a condition that changes nothing, and subpathIfAny is what forwarding the path does.
	pathIfAny    = regexp.MustCompile(`\{\{ *if +\.Path *\}\}\{path\}\{\{ *end *\}\}|\{\{ *with +\.Path *\}\}\{\{ *(?:(?:Path|Query)Escape +)?\. *\}\}\{\{ *end *\}\}`)
	subpathIfAny = regexp.MustCompile(`^([^?#{]*[^?#{/])(?:\{\{ *if +\.Path *\}\}/\{path\}|\{\{ *with +\.Path *\}\}/\{\{ *\. *\}\})\{\{ *end *\}\}$`)

	errGoTemplate = errors.New("the destination is a Go template that does more than insert the path, which Edgehop does not run: make the link by hand, as a template or with rules")
)

// readGoTemplate turns one of golink's templates into a link that does the same, or refuses it.
func (r *reading) readGoTemplate(l *Link) {
	if !r.templates || !strings.Contains(l.Destination, "{{") {
		return
	}
	converted := pathAction.ReplaceAllLiteralString(l.Destination, "{path}")
	converted = pathIfAny.ReplaceAllLiteralString(converted, "{path}")
	subpath := subpathIfAny.FindStringSubmatch(converted)
	switch {
	case subpath != nil:
		l.Destination = subpath[1]
	case strings.Contains(converted, "{{"), placeholder.In([]byte(l.Destination)):
		r.refuse(errGoTemplate)
	default:
		l.Destination = converted
		l.Template = true
		l.ForwardPath = false
	}
}

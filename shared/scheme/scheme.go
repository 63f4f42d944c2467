// Package scheme decides which URL schemes a redirect may have, in the same way at the control plane and at every PoP.
package scheme

import (
	"fmt"
	"slices"
	"strings"
)

// Limits on the schemes that an admin allows.
const (
	maxSchemes = 100
	maxLength  = 200
)

// Of returns a URL's scheme in lower case. It is empty unless the URL begins with a valid one and a colon,
// so a blank or a control character, which a browser would drop, leaves it with none.
func Of[Text string | []byte](url Text) string {
	for i := range min(len(url), maxLength+1) {
		switch c := url[i]; {
		case c == ':':
			return strings.ToLower(string(url[:i]))
		case 'a' <= c|0x20 && c|0x20 <= 'z':
		case i > 0 && ('0' <= c && c <= '9' || c == '+' || c == '-' || c == '.'):
		default:
			return ""
		}
	}
	return ""
}

// IsWeb reports whether a URL's scheme is http or https. It allocates nothing.
func IsWeb[Text string | []byte](url Text) bool {
	if len(url) < len("http:") || url[0]|0x20 != 'h' || url[1]|0x20 != 't' || url[2]|0x20 != 't' || url[3]|0x20 != 'p' {
		return false
	}
	return url[4] == ':' || len(url) >= len("https:") && url[4]|0x20 == 's' && url[5] == ':'
}

// IsApp reports whether a URL has a scheme that an admin could allow.
func IsApp[Text string | []byte](url Text) bool {
	if IsWeb(url) {
		return false
	}
	name := Of(url)
	return name != "" && !Forbidden(name)
}

// Forbidden reports whether a scheme, in lower case, runs code or reads files in the visitor's browser.
func Forbidden(name string) bool {
	switch name {
	case "javascript", "data", "file", "blob", "vbscript":
		return true
	default:
		return false
	}
}

// Set is the schemes that are allowed beside http and https, in lower case and in order.
type Set []string

// NewSet reads names as an admin types them, such as "myapp", "MyApp:" or "myapp://".
func NewSet(typed []string) (Set, error) {
	if len(typed) > maxSchemes {
		return nil, fmt.Errorf("there are %d schemes, and the limit is %d", len(typed), maxSchemes)
	}
	var set Set
	for _, text := range typed {
		bare := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(text), "//"), ":")
		name := Of(bare + ":")
		switch {
		case len(name) != len(bare):
			return nil, fmt.Errorf("%.60q is not a scheme, such as myapp or mailto", text)
		case Forbidden(name):
			return nil, fmt.Errorf("%s: can never be allowed, as it runs code or reads files in the visitor's browser", name)
		case name != "" && !IsWeb(name+":"):
			set = append(set, name)
		}
	}
	slices.Sort(set)
	return slices.Compact(set), nil
}

// Allows reports whether a URL's scheme is http, https or in the set. A forbidden one never is, whatever the set holds.
func (s Set) Allows(url []byte) bool {
	return IsWeb(url) || IsApp(url) && slices.Contains(s, Of(url))
}

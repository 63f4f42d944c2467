package destination

import (
	"fmt"
	"strings"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
)

// Allow sets the schemes that destinations may have beside http and https. It must come before any other use.
func (c *Checker) Allow(schemes scheme.Set) { c.schemes = schemes }

// Schemes returns what Allow set.
func (c *Checker) Schemes() scheme.Set { return c.schemes }

// spellApp leaves an app link as it was typed, since only its app knows its syntax,
// but for the scheme's letter case and the bytes that no Location may have.
func spellApp(text string) (string, *problem.Error) {
	name := scheme.Of(text)
	spelled := []byte(name)
	for _, c := range []byte(text[len(name):]) {
		if c <= ' ' || c > '~' || c == '\\' {
			spelled = fmt.Appendf(spelled, "%%%02X", c)
		} else {
			spelled = append(spelled, c)
		}
	}
	if len(spelled) > poplink.MaxDestination {
		return "", refuseEncodedLength(len(spelled))
	}
	return string(spelled), nil
}

func refuseScheme(name string) *problem.Error {
	name = strings.ToLower(name)
	if scheme.Forbidden(name) {
		return refuse("the destination's scheme is %s:, which is never allowed", name)
	}
	return refuse("the destination's scheme is %.40s:, and only http: and https: are allowed unless an admin adds it to --allow-schemes", name)
}

// Package destination decides which URLs may be redirected to, and how each is spelled.
package destination

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
)

// maxAuthority is far above any real host and port. It keeps from the parser
// the long hosts on which IDNA takes quadratic time.
const maxAuthority = 1024

var (
	anyScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	// hostAndPort is "example.com:8080/x", which would pass for a scheme.
	hostAndPort = regexp.MustCompile(`^(localhost|[^:/]+\.[^:/]+):\d+([/?#]|$)`)
)

// Checker knows the installation's own addresses, to refuse loops. It is safe for concurrent use.
type Checker struct {
	base string
	own  *atomic.Pointer[map[site]bool]
	// also is one more, which is about to be its own.
	also    site
	schemes scheme.Set
}

// site is a host as a browser sees it, with its port unless that is a default one.
type site struct{ host, port string }

// NewChecker takes the URL that short links start with.
func NewChecker(baseURL string) (*Checker, error) {
	u, err := whatwg.Parse(baseURL)
	if err != nil || !scheme.IsWeb(u.Protocol()) || u.Username()+u.Password()+u.Search()+u.Hash() != "" || u.Pathname() != "/" {
		return nil, fmt.Errorf("the base URL %q must be a scheme and a host alone, such as https://go.example.com", baseURL)
	}
	c := &Checker{base: u.Protocol() + "//" + u.Host(), own: new(atomic.Pointer[map[site]bool])}
	c.Own([]string{c.base})
	return c, nil
}

// Own replaces the installation's addresses, which are valid origins.
func (c *Checker) Own(origins []string) {
	own := map[site]bool{}
	for _, origin := range origins {
		own[siteAt(origin)] = true
	}
	c.own.Store(&own)
}

// With returns a checker that takes one more valid origin for the installation's.
func (c *Checker) With(origin string) *Checker {
	return &Checker{base: c.base, own: c.own, also: siteAt(origin), schemes: c.schemes}
}

func (c *Checker) owns(s site) bool { return s == c.also || (*c.own.Load())[s] }

func siteAt(origin string) site {
	u, err := whatwg.Parse(origin)
	if err != nil {
		return site{}
	}
	return siteOf(u)
}

// Base is the base URL in normal form, with no trailing slash.
func (c *Checker) Base() string { return c.base }

// Check returns the URL to store and serve, or the reason why there is none.
// Clean ASCII is kept as typed; anything else is spelled as a browser would send it.
func (c *Checker) Check(typed string) (string, *problem.Error) {
	text := strings.TrimFunc(typed, func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) || r == '\ufeff' })
	if refusal := screenBytes(text); refusal != nil {
		return "", refusal
	}
	if scheme.IsApp(text) && c.schemes.Allows([]byte(text)) {
		return spellApp(text)
	}
	authority, refusal := screen(text)
	if refusal != nil {
		return "", refusal
	}
	// No path, query or fragment makes a URL invalid, so a clean one's are not parsed.
	origin, clean := cleanOrigin(text, authority)
	if clean && isOrdinary(authority) && !c.owns(site{host: authority}) {
		return text, nil
	}
	if !clean {
		origin = text
	}
	u, err := whatwg.Parse(origin)
	if err != nil {
		return "", refuse("the destination's host or port is not valid")
	}
	if u.Username() != "" || u.Password() != "" {
		return "", refuse("the destination has a user name or password in it (user:password@), which would hide its real host")
	}
	if c.owns(siteOf(u)) {
		return "", refuse("the destination is on this shortener's own domain, %s, and could redirect in a loop", u.Host())
	}
	if !clean {
		text = spell(text, u)
	}
	if len(text) > poplink.MaxDestination {
		return "", refuseEncodedLength(len(text))
	}
	return text, nil
}

func refuseEncodedLength(length int) *problem.Error {
	return refuse("the destination is %d bytes long once percent-encoded, and the limit is %d", length, poplink.MaxDestination)
}

// screenBytes makes the checks that hold for every scheme.
func screenBytes(text string) *problem.Error {
	switch {
	case text == "":
		return refuse("the destination is empty")
	case len(text) > poplink.MaxDestination:
		return refuse("the destination is %d bytes long, and the limit is %d", len(text), poplink.MaxDestination)
	case !utf8.ValidString(text):
		return refuse("the destination is not valid UTF-8")
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return refuse("the destination has a line break or another control character in it")
	default:
		return nil
	}
}

// screen makes the checks of a web address that need no parser, and returns the host with its
// port and user, as typed.
func screen(text string) (string, *problem.Error) {
	name, rest, ok := strings.Cut(text, ":")
	if !ok || !scheme.IsWeb(text) {
		if anyScheme.MatchString(text) && !hostAndPort.MatchString(text) {
			return "", refuseScheme(name)
		}
		return "", refuseSchemeless(text)
	}
	authority := strings.TrimLeft(rest, `/\`)
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		authority = authority[:end]
	}
	if len(authority) > maxAuthority {
		return "", refuse("the destination's host is over %d bytes long", maxAuthority)
	}
	return authority, nil
}

// refuseSchemeless suggests a scheme, if that would make a URL of the text.
func refuseSchemeless(text string) *problem.Error {
	guess := "https://" + strings.TrimLeft(text, "/")
	if authority, refusal := screen(guess); refusal == nil {
		if _, err := whatwg.Parse("https://" + authority); err == nil {
			return refuse("the destination has no scheme: did you mean %s", guess)
		}
	}
	return refuse("the destination is not a URL, such as https://example.com/page")
}

// cleanOrigin returns the "scheme://authority" of a URL that is clean ASCII.
func cleanOrigin(text, authority string) (origin string, clean bool) {
	end := strings.IndexByte(text, ':') + len("://") + len(authority)
	if end > len(text) || !strings.HasSuffix(text[:end], "://"+authority) || strings.Contains(authority, "@") {
		return "", false
	}
	for i := range len(text) {
		if text[i] <= ' ' || text[i] > '~' || text[i] == '\\' {
			return "", false
		}
	}
	return text[:end], true
}

// isOrdinary reports whether a host is one that every parser leaves as it is: a
// name in lower case, with no port and no label that IDNA would look into.
func isOrdinary(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	return last != "" && last[0] >= 'a' && host[0] != '.' && !strings.Contains(host, "--") && !strings.Contains(host, "..") &&
		strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

func siteOf(u *whatwg.Url) site {
	s := site{host: strings.TrimSuffix(u.Hostname(), "."), port: u.Port()}
	if s.port == "80" || s.port == "443" {
		s.port = ""
	}
	return s
}

func refuse(format string, args ...any) *problem.Error {
	return problem.New(problem.InvalidDestination, format, args...)
}

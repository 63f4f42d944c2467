package destination

import (
	"crypto/rand"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/placeholder"
)

// spell returns a URL as a browser would send it, given how it parsed. The braces of its placeholders stay, though a browser
// would encode those in a path: the link may be a template, or become one.
func spell(text string, parsed *whatwg.Url) string {
	rest := []byte(text)
	if !placeholder.In(rest) || strings.Contains(parsed.Host(), "{") {
		return parsed.Href(false)
	}
	// The parser leaves these as they are, and no text has them.
	opening := rand.Text()
	closing := rand.Text()
	var masked strings.Builder
	for start, end := placeholder.Next(rest); start >= 0; start, end = placeholder.Next(rest) {
		masked.Write(rest[:start])
		masked.WriteString(opening + string(rest[start+1:end-1]) + closing)
		rest = rest[end:]
	}
	masked.Write(rest)
	u, err := whatwg.Parse(masked.String())
	if err != nil {
		return parsed.Href(false)
	}
	return strings.NewReplacer(opening, "{", closing, "}").Replace(u.Href(false))
}

// CheckTemplate refuses a checked destination whose placeholders could not be filled.
func CheckTemplate(checked string) *problem.Error {
	text := []byte(checked)
	if placeholder.In(text[:placeholder.Fixed(text)]) {
		return refuse("%.200s has a placeholder where it could choose the host: put it after the host and a slash, or in the query or the fragment", checked)
	}
	if _, err := placeholder.Fill(nil, text, []byte("1/2/3/4/5/6/7/8/9"), abi.MaxLocation); err != nil {
		return refuse("%.200s cannot be a template: %v", checked, err)
	}
	return nil
}

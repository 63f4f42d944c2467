package destination_test

import (
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"pgregory.net/rapid"

	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/shared/property"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/redirect"
)

func appChecker() *destination.Checker {
	checker := testkit.Must(destination.NewChecker("https://sho.example"))
	checker.Allow(scheme.Set{"mailto", "myapp"})
	return checker
}

func TestAppLinksAndPlaceholdersKeepTheirSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		" MyApp://Open/ä b\\?x=%7e ":         "myapp://Open/%C3%A4%20b%5C?x=%7e", //nolint:gocritic // pasted with spaces
		"mailto:ana@e.example?subject=a":     "mailto:ana@e.example?subject=a",
		"myapp://sho.example/x":              "myapp://sho.example/x",
		"https://bücher.example/ä/{1}/{x}":   "https://xn--bcher-kva.example/%C3%A4/{1}/%7Bx%7D",
		"https://e.example/ä/%7B1%7D/{path}": "https://e.example/%C3%A4/%7B1%7D/{path}",
		"tel:1":                              "",
		"\tJavaScript:alert(1)":              "",
		"myapp:a\nb":                         "",
	} {
		if got, refusal := appChecker().Check(typed); got != want {
			t.Errorf("%q is stored as %q (%v), want %q", typed, got, refusal, want)
		}
	}
}

func pieces(of ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(of), 0, 8), func(parts []string) string { return strings.Join(parts, "") })
}

// browserOrigin is where a browser would go. It is empty for what a browser would refuse.
func browserOrigin(address string) string {
	u, err := whatwg.Parse(address)
	if err != nil {
		return ""
	}
	return u.Protocol() + "//" + u.Username() + "@" + u.Host()
}

// checkStaysOnHost reports whether the template could be stored, and gave a redirect.
func checkStaysOnHost(fatalf func(string, ...any), typed, path, query string, forwards bool) bool {
	template, refusal := appChecker().Check(typed)
	if refusal != nil || destination.CheckTemplate(template) != nil || browserOrigin(template) == "" {
		return false
	}
	b := abi.Behaviour{Template: true, ForwardPath: forwards, ForwardQuery: forwards}
	d := redirect.Decide(&abi.Request{Destination: []byte(template), Path: []byte(path), Query: []byte(query), Behaviour: b.Bytes()}, nil)
	if got := browserOrigin(string(d.Location)); len(d.Location) > 0 && got != browserOrigin(template) {
		fatalf("%q with the path %q and the query %q leads to %q, which is on %q", template, path, query, d.Location, got)
	}
	return len(d.Location) > 0
}

func TestNoPathOrQueryTakesATemplateOffItsHost(t *testing.T) {
	starts := rapid.SampledFrom([]string{"https://t.example", "https://t.example/", "http://t.example:81", "https://", "myapp://item", "myapp://", "myapp:", "myapp:/", "mailto:"})
	templates := pieces("{1}", "{2}", "{path}", "/", "//", "?", "#", ".", "@", ":", "a", "ä")
	hostile := pieces("/", "//", "\\", "..", ".", "@", ":", "?", "#", "%", "%2F", "%5c", "%2e", "%40", "\t", "\n", " ", "{1}", "other.example", "https:", "ä")
	redirects := 0
	property.Check(t, func(t *rapid.T) {
		for range 50 {
			typed := starts.Draw(t, "start") + templates.Draw(t, "template")
			if checkStaysOnHost(t.Fatalf, typed, "/"+hostile.Draw(t, "path"), hostile.Draw(t, "query"), rapid.Bool().Draw(t, "forwards")) {
				redirects++
			}
		}
	})
	if redirects < 1000 {
		t.Errorf("only %d visits were redirected, which shows too little", redirects)
	}
}

func FuzzATemplateStaysOnItsHost(f *testing.F) {
	f.Add("https://t.example/{path}?q={1}#{2}", "//other.example/..", "@", true)
	f.Add("myapp:{1}{2}", "/%2F/%2f", "", false)
	f.Fuzz(func(t *testing.T, typed, path, query string, forwards bool) {
		checkStaysOnHost(t.Fatalf, typed, path, query, forwards)
	})
}

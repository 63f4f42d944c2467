package browser

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/shared/testkit"
)

// mostPages is far above what the dashboard has, and stops a walk that would never end.
const mostPages = 120

// walk opens each page that can be reached by links from the first, with all of it
// unfolded. Of those that share a path, it takes only those with a parameter that is new.
func (b *tab) walk(look func(address string)) (seen []string) {
	b.t.Helper()
	known := map[string]bool{"/links": true}
	for queue := []string{"/links"}; len(queue) > 0; queue = queue[1:] {
		if seen = append(seen, queue[0]); len(seen) > mostPages {
			b.t.Fatalf("the walk does not end: %v", seen)
		}
		b.open(queue[0])
		eval[bool](b, `document.querySelectorAll("details").forEach((d) => { d.name = ""; d.open = true }), true`)
		look(queue[0])
		for _, address := range eval[[]string](b, `[...document.querySelectorAll("a[href]:not([download])")].map((a) => new URL(a.getAttribute("href"), location).href)`) {
			if !strings.HasPrefix(address, b.dashboard+"/") {
				continue
			}
			u, err := url.Parse(address)
			testkit.OK(b.t, err)
			if isNew(known, u) && b.isPage(u.RequestURI()) {
				queue = append(queue, u.RequestURI())
			}
		}
	}
	return seen
}

func isNew(known map[string]bool, u *url.URL) bool {
	before := len(known)
	known[u.Path] = true
	for name := range u.Query() {
		if d := reports.Dimension(name); slices.Contains(reports.Dimensions(), d) && !d.SelectsLinks() {
			name = "any filter of clicks"
		}
		known[u.Path+"?"+name] = true
	}
	return len(known) > before
}

// isPage is false for a file to download.
func (b *tab) isPage(address string) bool {
	b.t.Helper()
	return eval[bool](b, `fetch(%q, {method: "HEAD"}).then((r) => r.headers.get("content-type").startsWith("text/html"))`, address)
}

// skipUnlessWalking keeps the tests that open every page, which take a minute, for "make test-pages".
func skipUnlessWalking(t *testing.T) {
	t.Helper()
	if os.Getenv("EDGEHOP_TEST_PAGES") == "" {
		t.Skip(`run "make test-pages"`)
	}
}

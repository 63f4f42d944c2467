package scheme_test

import (
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestASetIsReadAsAnAdminTypesIt(t *testing.T) {
	set := testkit.Get(scheme.NewSet([]string{"Tel:", " myapp:// ", "https", "", "tel", "itms-apps"}))(t)
	testkit.Equal(t, set, scheme.Set{"itms-apps", "myapp", "tel"})
	for _, typed := range []string{"javascript", " JavaScript:", "DATA", "file://", "blob", "vbscript", "java\tscript", "my app", "1x", "a:b", "*"} {
		if set, err := scheme.NewSet([]string{typed}); err == nil {
			t.Errorf("%q was read as %q", typed, set)
		}
	}
}

func FuzzABrowserReadsWhatIsAllowedWithAnAllowedScheme(f *testing.F) {
	for _, url := range []string{
		"myapp://x", "HTTPS://e.example", "javascript:1", "jAvAsCrIpT:1", " javascript:1", "\x01data:,", "java\tscript:1", "java\nscript:1", "ftp://e.example", "httpx:1",
	} {
		f.Add(url)
	}
	// No admin can make this set, but a PoP does not rely on that.
	set := scheme.Set{"data", "javascript", "myapp"}
	f.Fuzz(func(t *testing.T, url string) {
		parsed, err := whatwg.Parse(url)
		if err != nil || !set.Allows([]byte(url)) {
			return
		}
		if name := parsed.Scheme(); name != "http" && name != "https" && name != "myapp" {
			t.Errorf("%q is allowed, and a browser reads its scheme as %q", url, name)
		}
	})
}

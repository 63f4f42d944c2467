package blocklist

import (
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

func TestADomainCoversItsSubdomainsAndNothingElse(t *testing.T) {
	s := blocking(t, "bad.site.example", "203.0.113.9")
	wantBlocked(t, s, true, "https://bad.site.example", "http://a.b.bad.site.example/x", "https://bad.site.example?q", "https://a..bad.site.example#f",
		"https://good.example@bad.site.example/", `https://bad.site.example\@good.example/`)
	wantBlocked(t, s, false, "https://site.example/", "https://notbad.site.example/", "https://bad.site.example.com/", "https://bad.site.example@good.example/",
		"https://good.example/bad.site.example", "https://good.example?@bad.site.example", "http://203.0.113.90/", "http://203.0.113.9.example/", "", "https://")
}

func TestEverySpellingOfAHostBlocksEveryOther(t *testing.T) {
	for host, spellings := range map[string][]string{
		"bad.example": {
			"BAD.Example", "bad.example.", "bad.example..", "bad.example:8443", "bad.example.:", "%62ad%2Eexample", "ｂａｄ。example", "b\u00adad.example",
			"bad.example:" + strings.Repeat("0", 4*maxHost) + "80", strings.Repeat("u", 4*maxHost) + "@bad.example",
		},
		"xn--bcher-kva.example": {"bücher.example", "BÜCHER.example.", "bu\u0308cher.example", "b%C3%BCcher.example", "XN--BCHER-KVA.example"},
		"xn--a.example":         {"XN--A.example.", "xn--a.example:8443"},
		"203.0.113.9": {
			"3405803785", "0xCB007109", "0313.0.0161.011", "203.28937", "0xcb.0.0x71.9", "203.0.113.9.", "0xcb.0.0x71.9..", "203.0.113.9:81", "[::ffff:203.0.113.9]", "[0:0:0:0:0:FFFF:cb00:7109]:81",
		},
		"[2001:db8::1]": {"[2001:DB8:0:0:0:0:0:0001]", "[2001:db8::1]:81"},
	} {
		s := blocking(t, host)
		for _, spelling := range spellings {
			wantBlocked(t, s, true, "https://"+spelling, "HTTP://"+spelling+"/x")
			for _, url := range []string{spelling, "https://" + spelling + "/"} {
				if got, err := NewEntry(url); got != (Entry{Host: host}) {
					t.Errorf("NewEntry(%.80q) = %q, %v, want %q", url, got, err, host)
				}
			}
		}
	}
}

func TestAnEntryNeedsAHost(t *testing.T) {
	for _, url := range []string{"", ".", "https://", "a b.example", "1.2.3.4.5", "[::1", `"link":"https://good.example/"`, strings.Repeat("é", 4*maxHost), "ü" + strings.Repeat("n", 2*maxHost)} {
		if e, err := NewEntry(url); err == nil {
			t.Errorf("NewEntry(%.80q) = %q", url, e)
		}
	}
}

func FuzzTheFastSplitFindsTheHostThatABrowserVisits(f *testing.F) {
	for _, url := range []string{"https://a.example/b?c#d", "http://a_b.example?x", "http://1.2.3.0x4", "https://xn--bcher-kva.example#", "http://a.example.", "http://xn--.a", "http://a.xn--", "http://xn--a-.b", `http://a\b`} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		host, rest, fast := splitPlain([]byte(url))
		if !fast {
			return
		}
		if slowHost, slowRest, err := split(url); slowHost != string(host) || slowRest != string(rest) {
			t.Errorf("the fast split gives %q %q, and the slow one %q %q, %v", host, rest, slowHost, slowRest, err)
		}
		if u, err := whatwg.Parse(url); err == nil && u.Hostname() != string(host) {
			t.Errorf("the fast split gives %q, and a browser visits %q", host, u.Hostname())
		}
	})
}

func FuzzAnEntryBlocksItsOwnSpelling(f *testing.F) {
	for _, url := range []string{"a.example", "Bücher.example:81/a/../%2525252541%5c?q=%3F#f", "0x7f.1/#/page", "[::1]?q", "a.example/%ff%20", "a.example/a//../b;c"} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		e, err := NewEntry("http://" + url)
		if err != nil {
			return
		}
		wantBlocked(t, blocking(t, "http://"+url), true, "http://"+url)
		if again, err := NewEntry("http://" + e.String()); again != e && len(e.Path) < maxPath {
			t.Errorf("%q is spelled %q, and then %q, %v", url, e, again, err)
		}
	})
}

package express

import (
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestOnlyTheUsualUnreadHeadersAreLeftOut(t *testing.T) {
	const start = "GET /a HTTP/1.1\r\nHost: a\r\n"
	testkit.Equal(t, string(withoutUnreadHeaders(nil, []byte(start+"Accept: */*\r\nReferer: b\r\nsec-ch-ua-mobile: ?0\r\n\r\n"))), start+"Referer: b\r\n\r\n")
	for _, rest := range []string{"Accept: a\r\n b\r\n\r\n", "Accept: a\n\r\n", "Accept : a\r\n\r\n", "\r\nAccept: a\r\n\r\n", "Accept: a\r\n"} {
		testkit.Equal(t, string(withoutUnreadHeaders(nil, []byte(start+rest))), start+rest)
	}
	for c := range 256 {
		for at := range 17 {
			text := []byte(strings.Repeat("~ ", 9)[:17])
			text[at] = byte(c)
			testkit.Equal(t, isPrintable(text), ' ' <= c && c <= '~')
		}
	}
}

func FuzzLeavingOutHeadersChangesNoVerdict(f *testing.F) {
	for _, rest := range []string{
		"Accept: */*\r\nReferer: b\r\n\r\n", "Accept: a\rb\r\n\r\n", "Accept: \x00\r\n\r\n", "Accept: a\r\n b\r\n\r\n", "A: b\nAccept: a\r\n\r\n", "\r\nAccept: a\r\n\r\n",
	} {
		f.Add([]byte("GET /a HTTP/1.1\r\nHost: a\r\n" + rest))
	}
	f.Add([]byte("\nAccept: a\r\nGET / HTTP/1.1\r\nHost: a\r\n\r\n"))
	f.Add([]byte("\r\nAccept: a\r\nGET / HTTP/1.1\r\nHost: a\r\n\r\n"))
	whole, trimmed := newMessage(), newMessage()
	f.Fuzz(func(t *testing.T, request []byte) {
		if len(request) >= maxRequest {
			return
		}
		usual := trimmed.parse(request)
		testkit.Equal(t, usual, whole.parseWhole(request))
		for _, name := range []string{"Host", "Referer", "User-Agent", "Connection"} {
			if usual {
				testkit.Equal(t, string(trimmed.request.Header.Peek(name)), string(whole.request.Header.Peek(name)))
			}
		}
	})
}

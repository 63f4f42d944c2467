// Package blocklist decides whether a destination is blocked, in the same way at
// the control plane and at every PoP.
//
// An entry is a host, which covers its subdomains, or a host and a path, which
// covers what lies beneath that path. Entries and destinations are brought to one
// spelling, and compared by a keyed 64-bit hash. Those hashes are stored, so
// neither the spelling nor the hash may change.
package blocklist

import (
	"bytes"
	"errors"
	"net/netip"
	"path"
	"strings"
	"unicode"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/edgehop/edgehop/shared/scheme"
)

const (
	maxHost = 1024
	// emptyLabel is what IDNA decodes to nothing.
	emptyLabel = "xn--"
)

var errNoHost = errors.New("it has no valid host")

// Entry is something to block or allow, in its one spelling.
type Entry struct {
	Host string
	// Path is empty for the whole host, or begins with "/", "?" or "#".
	Path string
}

func (e Entry) String() string {
	if strings.HasPrefix(e.Path, "/") || e.Path == "" {
		return e.Host + e.Path
	}
	return e.Host + "/" + e.Path
}

// NewEntry spells an entry from a URL, with or without its scheme. The port is ignored.
func NewEntry(url string) (Entry, error) {
	if isPlainName(url) {
		return Entry{Host: url}, nil
	}
	host, rest, err := split(AsHTTP(url))
	if err != nil {
		return Entry{}, err
	}
	if len(host) > maxHost { // DNS takes a quarter of that, and its spelling might not be read again
		return Entry{}, errNoHost
	}
	e := Entry{Host: host, Path: spellPath(rest, path.Clean)}
	// A fragment is dropped, unless that would turn one page into its whole host.
	if before, _, _ := strings.Cut(e.Path, "#"); before != "" {
		e.Path = before
	}
	return e, nil
}

// AsHTTP gives a URL the scheme http, in place of the one that it has or lacks.
func AsHTTP(url string) string {
	name, rest, ok := strings.Cut(url, "://")
	if ok && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return "http://" + rest
	}
	return "http://" + url
}

// webForm returns the web address that an app link names, such as "browser://a.example/x", "browser:https://a.example/x"
// or "mailto:me@a.example", so that a blocked site cannot be reached through an app. A telephone number names none.
func webForm(url string) string {
	if !scheme.IsApp(url) {
		return url
	}
	_, rest, _ := strings.Cut(url, ":")
	switch {
	case scheme.IsWeb(rest):
		return rest
	case strings.HasPrefix(rest, "//"), strings.ContainsAny(rest, ".@"):
		return "http://" + rest
	default:
		return "http://"
	}
}

// isPlainName reports whether a host is a domain name that is already in its one spelling.
func isPlainName[Text string | []byte](host Text) bool {
	last := 0
	for i := range len(host) {
		switch c := host[i]; {
		case c == '.' && i > last && string(host[last:i]) != emptyLabel:
			last = i + 1
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '-', c == '_':
		default:
			return false
		}
	}
	return last < len(host) && len(host) <= maxHost && string(host[last:]) != emptyLabel && host[last] > '9' // a last label of digits makes an address
}

// splitPlain is split for the usual URL, and allocates nothing.
func splitPlain(url []byte) (host, rest []byte, ok bool) {
	if host, ok = bytes.CutPrefix(url, []byte("https://")); !ok {
		host, ok = bytes.CutPrefix(url, []byte("http://"))
	}
	for i, c := range host {
		if c == '/' || c == '?' || c == '#' {
			rest = host[i:]
			host = host[:i]
			break
		}
	}
	return host, rest, ok && isPlainName(host)
}

// split returns the host that a browser would visit, and what follows it.
func split(url string) (host, rest string, err error) {
	protocol, authority, _ := strings.Cut(url, ":")
	authority = strings.TrimLeft(authority, `/\`)
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		rest = authority[end:]
		authority = authority[:end]
	}
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	if name, ok := strings.CutSuffix(strings.TrimRight(authority, "0123456789"), ":"); ok {
		authority = name
	}
	if len(authority) > 3*maxHost { // IDNA takes quadratic time
		return "", "", errNoHost
	}
	u, err := whatwg.Parse(protocol + "://" + authority)
	if err != nil {
		// The parser refuses some xn-- labels that browsers take.
		host = strings.TrimRight(strings.ToLower(authority), ".")
		if isPlainName(host) {
			return host, rest, nil
		}
		return "", "", errNoHost
	}
	host = strings.Trim(u.Hostname(), ".")
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && address.Is4In6() {
		host = address.Unmap().String()
	}
	if host == "" {
		return "", "", errNoHost
	}
	// Dots that were trimmed may have hidden an address, as in "0x7f.1..".
	if last := host[strings.LastIndexByte(host, '.')+1]; '0' <= last && last <= '9' && strings.HasSuffix(u.Hostname(), ".") {
		return split(protocol + "://" + host + rest)
	}
	return host, rest, nil
}

// parent returns the domain above a host, or nothing.
func parent(host []byte) []byte {
	if last := host[bytes.LastIndexByte(host, '.')+1]; last <= '9' && isAddress(host) {
		return nil
	}
	_, above, _ := bytes.Cut(host, []byte("."))
	return above
}

func isAddress(host []byte) bool {
	_, err := netip.ParseAddr(string(host))
	return err == nil
}

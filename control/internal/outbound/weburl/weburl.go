// Package weburl reads the addresses that an operator gives for servers. A link's
// destination is for a browser to follow, and is read by package destination.
package weburl

import "net/url"

// Parse takes only an absolute http or https URL. Its host may be a port alone, as in http://:8080.
func Parse(text string) (_ *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Origin is the part of a URL that is safe to show, as the rest may hold a key.
func Origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

package blocklists

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
)

const (
	maxHeaders     = 10
	maxHeaderBytes = 4096
	// keyLength is the shortest run of a secret's characters that is taken for part of a key.
	keyLength = 8
	// A value below shortestSecret, such as a version's number, would match in any text.
	shortestSecret = 4
)

var (
	keyLike = regexp.MustCompile(`[\w-]{8,}`)
	// ownHeaders say how the list is sent, which is not the subscriber's to choose.
	ownHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Host", "If-Modified-Since", "If-None-Match", "Range", "Transfer-Encoding", "Upgrade"}
)

// ParseHeaders reads lines such as "Auth-Key: secret", and passes over empty ones. Its refusals repeat no secret.
func ParseHeaders(lines ...string) (map[string]string, error) {
	headers := map[string]string{}
	for _, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, problem.New(problem.InvalidRequest, `a header is a name, a colon and a value, as in "Auth-Key: secret"`)
		}
		if _, repeated := headers[name]; repeated {
			return nil, problem.New(problem.InvalidRequest, "a header is given twice")
		}
		headers[name] = value
	}
	return checkHeaders(headers)
}

// checkHeaders returns them as they will be sent.
func checkHeaders(headers map[string]string) (map[string]string, error) {
	if len(headers) > maxHeaders {
		return nil, problem.New(problem.InvalidRequest, "a subscription has up to %d headers", maxHeaders)
	}
	checked := map[string]string{}
	for name, value := range headers {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		value = strings.TrimSpace(value)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, problem.New(problem.InvalidRequest, "a header's name is letters, digits and hyphens, as in Auth-Key")
		case slices.Contains(ownHeaders, name):
			return nil, problem.New(problem.InvalidRequest, "the header %s cannot be set", name)
		case value == "" || len(name)+len(value) > maxHeaderBytes || problem.CheckLine("", value, maxHeaderBytes) != nil:
			return nil, problem.New(problem.InvalidRequest, "a header needs a value, and is one line of text of up to %d bytes", maxHeaderBytes)
		case checked[name] != "":
			return nil, problem.New(problem.InvalidRequest, "a header is given twice")
		}
		checked[name] = value
	}
	return checked, nil
}

// sameServer reports whether a secret that was meant for one URL may go to another:
// to the same host and port, or from plain HTTP to the same host's HTTPS.
func sameServer(from, to *url.URL) bool {
	if !strings.EqualFold(from.Hostname(), to.Hostname()) {
		return false
	}
	if from.Scheme == to.Scheme {
		return portOf(from) == portOf(to)
	}
	return to.Scheme == "https" && portOf(from) == "80" && portOf(to) == "443"
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	default:
		return "80"
	}
}

// redact takes a feed's secrets out of text that its server may have repeated them in.
func (f *feed) redact(text string) string {
	var secrets []string
	for _, value := range f.Headers {
		secrets = append(secrets, value)
		secrets = append(secrets, strings.Fields(value)...) // "Bearer key"
	}
	for _, word := range keyLike.FindAllString(f.URL, -1) {
		if !strings.Contains(weburl.Origin(f.URL), word) {
			secrets = append(secrets, word)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		// A quoted line is cut short, perhaps in the middle of a secret.
		for end := len(secret); end >= min(len(secret), keyLength); end-- {
			text = strings.ReplaceAll(text, secret[:end], "...")
		}
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

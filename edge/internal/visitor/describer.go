package visitor

import (
	"net/url"
	"strings"

	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/visitorkey"
)

// maxLinkReferrers is how many new referrers visits may bring to one link in an hour.
const maxLinkReferrers = 5000

// Describer reads what a visitor's headers say of them. It remembers its
// answers, and is for one goroutine.
type Describer struct {
	agents    memo[Browser]
	labels    memo[string]
	referrers *allowance
}

// Browser is what a User-Agent header comes to.
type Browser struct {
	click.Agent
	Digest visitorkey.AgentDigest
}

// NewDescriber returns a describer.
func NewDescriber() *Describer {
	return &Describer{
		agents: newMemo(func(userAgent string) Browser {
			return Browser{Agent: describeAgent(userAgent), Digest: visitorkey.DigestOf(userAgent)}
		}),
		referrers: newAllowance(maxLinkReferrers, referrerHost),
		labels:    newMemo(func(label string) string { return label }),
	}
}

// Agent classifies a User-Agent header.
func (d *Describer) Agent(userAgent []byte) Browser { return d.agents.get(userAgent) }

// Label returns text as a string, which is made only once.
func (d *Describer) Label(text []byte) string { return d.labels.get(text) }

// Referrer returns the host in a Referer header, "" if there is none, or Other. The
// header came with a visit to a link, at a time in Unix milliseconds.
func (d *Describer) Referrer(referer []byte, link uint64, millis int64) string {
	if len(referer) == 0 {
		return ""
	}
	return d.referrers.get(originOf(referer), link, millis)
}

// originOf cuts off what follows the host, which would only keep answers from being shared.
func originOf(referer []byte) []byte {
	slashes := 0
	for i, c := range referer {
		if c == '/' {
			slashes++
		}
		if slashes == 3 || c == '?' || c == '#' {
			return referer[:i]
		}
	}
	return referer
}

// referrerHost admits only what browsers send as a host, since it is shown to the link's owner.
func referrerHost(origin string) string {
	u, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if len(host) > click.MaxName || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") != "" {
		return ""
	}
	return host
}

// memoSize keeps a memo under about 10 MB, whatever visitors send.
const memoSize = 16_384

// memo remembers a function's results. When it is full it starts again, which
// costs the common keys one call each and a hit nothing.
type memo[V any] struct {
	compute func(string) V
	known   map[string]V
}

func newMemo[V any](compute func(string) V) memo[V] {
	return memo[V]{compute: compute, known: map[string]V{}}
}

func (m *memo[V]) get(key []byte) V {
	value, ok := m.known[string(key)]
	if !ok {
		if len(m.known) == memoSize {
			clear(m.known)
		}
		text := string(key)
		value = m.compute(text)
		m.known[text] = value
	}
	return value
}

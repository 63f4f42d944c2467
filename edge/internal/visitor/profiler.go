package visitor

import (
	"bytes"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/text/language"

	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/wasm/abi"
)

const (
	maxShards = 4
	// MaxUserAgent is how much of the header is read. The rest tells nothing more.
	MaxUserAgent = 512
	maxLanguages = 200
)

// Profiler describes visitors on the redirect path, for the links that need it. It
// is safe for concurrent use.
type Profiler struct{ shards []shard }

type shard struct {
	sync.Mutex
	traits    memo[abi.Traits]
	languages memo[string]
	places    *geoip.Locator
}

// Headers are what a request says of its visitor.
type Headers struct {
	Address                   netip.Addr
	UserAgent, AcceptLanguage []byte
	// Country is what a trusted proxy said, if anything.
	Country []byte
}

// Profile is what rules can ask about a visitor.
type Profile struct {
	Traits            abi.Traits
	Country, Language string
}

// NewProfiler shares the database, and keeps caches of its own.
func NewProfiler(places *geoip.Source) *Profiler {
	p := &Profiler{shards: make([]shard, min(runtime.GOMAXPROCS(0), maxShards))}
	for i := range p.shards {
		s := &p.shards[i]
		s.traits = newMemo(func(userAgent string) abi.Traits { return traitsOf(describeAgent(userAgent)) })
		s.languages = newMemo(preferredLanguage)
		s.places = geoip.NewLocator(places)
	}
	return p
}

// Profile allocates nothing for headers that it has seen before.
func (p *Profiler) Profile(h *Headers) Profile {
	var claimed [2]byte
	if len(h.Country) == len(claimed) {
		claimed = [2]byte(h.Country)
	}
	languages := h.AcceptLanguage
	if len(languages) > maxLanguages {
		languages = languages[:max(bytes.LastIndexByte(languages[:maxLanguages], ','), 0)]
	}
	s := &p.shards[rand.IntN(len(p.shards))] //nolint:gosec // only spreads the load
	s.Lock()
	defer s.Unlock()
	return Profile{
		Traits:  s.traits.get(h.UserAgent[:min(len(h.UserAgent), MaxUserAgent)]),
		Country: s.places.Place(h.Address, claimed).Country, Language: s.languages.get(languages),
	}
}

func traitsOf(a click.Agent) abi.Traits {
	if a.Bot {
		return abi.Bot
	}
	return abi.Device(a.Device) | abi.Device(strings.ToLower(a.OS))
}

// preferredLanguage is the visitor's first choice alone: one that they would merely put up with matches no rule.
func preferredLanguage(acceptLanguage string) string {
	tags, _, err := language.ParseAcceptLanguage(acceptLanguage)
	if err != nil { // one tag that it does not know spoils all
		first, _, _ := strings.Cut(acceptLanguage, ",")
		tags, _, _ = language.ParseAcceptLanguage(first)
	}
	if len(tags) == 0 {
		return ""
	}
	return strings.ToLower(tags[0].String())
}

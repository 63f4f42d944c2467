package visitor

import (
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/wasm/abi"
)

func TestAVisitorsLanguageIsTheirFirstChoiceAlone(t *testing.T) {
	p := NewProfiler(new(geoip.Source))
	for header, want := range map[string]string{
		"en,de;q=0.1": "en", "de;q=0.1,pt-BR": "pt-br", "fr,no such tag": "fr", "": "", "de;q=0": "", "nl" + strings.Repeat(",en;q=0.5", 99): "nl",
	} {
		if got := p.Profile(&Headers{AcceptLanguage: []byte(header)}).Language; got != want {
			t.Errorf("%.40q prefers %q, want %q", header, got, want)
		}
	}
}

func TestAUserAgentGivesItsTraits(t *testing.T) {
	p := NewProfiler(new(geoip.Source))
	const webKit = " AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 "
	for userAgent, want := range map[string]abi.Traits{
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X)" + webKit + "Mobile/15E148 Safari/604.1": abi.IOS | abi.Mobile,
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webKit + "Safari/605.1.15":                   abi.MacOS | abi.Desktop,
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:125.0) Gecko/20100101 Firefox/125.0":               abi.Windows | abi.Desktop,
		"Mozilla/5.0 (X11; Linux x86_64; rv:125.0) Gecko/20100101 Firefox/125.0":                         abi.Linux | abi.Desktop,
		"Twitterbot/1.0": abi.Bot,
	} {
		if got := p.Profile(&Headers{UserAgent: []byte(userAgent)}).Traits; got != want {
			t.Errorf("%q has the traits %09b, want %09b", userAgent, got, want)
		}
	}
}

package forwarded_test

import (
	"bytes"
	"net/netip"
	"testing"

	"github.com/edgehop/edgehop/shared/forwarded"
)

var proxies = forwarded.Proxies{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fd00::/8")}

// headers makes an X-Forwarded-For header of each line.
func headers(lines string) [][]byte { return bytes.Split([]byte(lines), []byte("\n")) }

func TestTheVisitorIsTheNearestHopThatIsNotTrusted(t *testing.T) {
	for _, tc := range []struct{ name, peer, forwardedFor, want string }{
		{"no header", "10.0.0.1", "", "10.0.0.1"},
		{"behind two proxies", "10.0.0.1", "203.0.113.9, 10.0.0.2", "203.0.113.9"},
		{"a peer that is not trusted", "198.51.100.7", "203.0.113.9, 10.0.0.2", "198.51.100.7"},
		{"the visitor's own words", "10.0.0.1", "192.0.2.1, 10.0.0.3, 203.0.113.9", "203.0.113.9"},
		{"several headers", "10.0.0.1", "192.0.2.1\n203.0.113.9\n10.0.0.2", "203.0.113.9"},
		{"only proxies", "10.0.0.1", "10.0.0.3,10.0.0.2", "10.0.0.3"},
		{"a port", "10.0.0.1", "203.0.113.9:4711", "203.0.113.9"},
		{"IPv6 with a port", "fd00::1", "[2001:db8::9]:4711", "2001:db8::9"},
		{"mapped IPv4", "10.0.0.1", "::ffff:203.0.113.9, ::ffff:10.0.0.2", "203.0.113.9"},
		{"a zone", "10.0.0.1", "203.0.113.9, fd00::2%eth0", "203.0.113.9"},
		{"a hop that is no address", "10.0.0.1", "192.0.2.1, unknown, 10.0.0.2", "10.0.0.2"},
	} {
		if got := proxies.Address(netip.MustParseAddr(tc.peer), headers(tc.forwardedFor)); got.String() != tc.want {
			t.Errorf("%s: the visitor is %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestBareAddressesCostNoAllocation(t *testing.T) {
	peer, forwardedFor := netip.MustParseAddr("10.0.0.1"), headers("2001:db8::9, 10.0.0.2")
	if n := testing.AllocsPerRun(100, func() { proxies.Address(peer, forwardedFor) }); n > 0 {
		t.Errorf("there were %v allocations", n)
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("203.0.113.9, 10.0.0.2")
	f.Add(",[fd00::2%eth0]:80\n::ffff:10.0.0.2,")
	proxy, stranger := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("198.51.100.7")
	f.Fuzz(func(t *testing.T, words string) {
		if got := proxies.Address(proxy, headers(words)); !got.IsValid() || got.Is4In6() || got.Zone() != "" {
			t.Errorf("%s is not a plain address", got)
		}
		direct := proxies.Address(stranger, headers(words))
		relayed := proxies.Address(proxy, headers(words+", "+stranger.String()))
		if direct != stranger || relayed != stranger {
			t.Errorf("the visitor's words made them %s directly, and %s through a proxy", direct, relayed)
		}
	})
}

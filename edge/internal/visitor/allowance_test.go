package visitor

import (
	"fmt"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestMadeUpReferrersAreBoundedForEachLinkAndForAll(t *testing.T) {
	d := NewDescriber()
	// flood sends new hosts, each so many times, and returns how many were kept.
	flood := func(link uint64, times int) (kept int) {
		for i := range 3 * maxLinkReferrers {
			name := ""
			for range times {
				name = d.Referrer(fmt.Appendf(nil, "https://%d.%d.example/", i, link), link, 0)
			}
			if name != Other {
				kept++
			}
		}
		return kept
	}
	testkit.Equal(t, flood(1, 1), maxLinkReferrers)
	testkit.Equal(t, flood(2, 2), 2*maxLinkReferrers)
	rest := flood(3, 2) + flood(4, 2) + flood(5, 2)
	testkit.Equal(t, 3*maxLinkReferrers+rest, 2*maxValues)
	testkit.Equal(t, d.Referrer([]byte("https://0.1.example/page"), 5, 0), "0.1.example")
	testkit.Equal(t, d.Referrer(nil, 5, 0), "")
}

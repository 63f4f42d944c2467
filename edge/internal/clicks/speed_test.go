package clicks

import (
	"net/netip"
	"testing"
	"time"
)

// BenchmarkAClick is all that recording costs a PoP, from the visitor's path to the encoded batch.
func BenchmarkAClick(b *testing.B) {
	for name, location := range map[string]string{
		"plain":  "https://example.com/a/page/of/usual/length?id=12345",
		"tagged": "https://example.com/a/page?utm_source=newsletter&utm_medium=email&utm_campaign=spring",
	} {
		b.Run(name, func(b *testing.B) {
			p := newPoP(b, b.TempDir(), 1<<20)
			v := visit(0)
			v.Time = time.Now()
			v.UserAgent = []byte("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36")
			v.Location = []byte(location)
			for i := 0; b.Loop(); i++ {
				v.Link = uint64(i % 1000)
				v.Address = netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})
				p.Record(v)
				if i%1000 == 0 {
					p.drain()
				}
				if i%10_000 == 0 {
					p.builder.Finish(p.last)
				}
			}
		})
	}
}

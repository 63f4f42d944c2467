package server

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/clicks"
	"github.com/edgehop/edgehop/edge/internal/domains/domainstest"
	"github.com/edgehop/edgehop/edge/internal/express"
	"github.com/edgehop/edgehop/edge/internal/modules"
	"github.com/edgehop/edgehop/edge/internal/replica"
	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/edge/internal/spool"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/sandbox"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/visitorkey"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm"
)

const benchLinks = 10_000

// BenchmarkARedirect is all that a redirect costs but the network: parsing, the module, the answer, and its click
// up to the spool. Read cpu-ns/op, which has the recorder's share even if that ran on another core.
func BenchmarkARedirect(b *testing.B) {
	module := testkit.Must(sandbox.Open(b.Context(), []byte(wasm.Redirect), sandbox.Options{CacheDir: b.TempDir()}))
	defer func() { testkit.OK(b, module.Close(b.Context())) }()
	for _, kind := range []struct{ name, destination string }{
		{"plain", site + "a/page/of/usual/length?id=%d"},
		{"tagged", site + "page?utm_source=newsletter&utm_medium=email&utm_campaign=week-%d"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			handler := newBenchHandler(b, module, kind.destination)
			requests := browserRequests()
			e := express.Exchange{Request: new(fasthttp.Request), Response: new(fasthttp.Response)}
			in := new(bytes.Reader)
			reader := bufio.NewReader(in)
			began := cpuTime(b)
			for i := 0; b.Loop(); i++ {
				in.Reset(requests[i%len(requests)])
				reader.Reset(in)
				e.Request.Reset()
				e.Response.Reset()
				e.Request.Header.DisableNormalizing()
				e.Peer = netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})
				e.Time = time.Now()
				if e.Request.Header.Read(reader) != nil || !handler.Try(&e) || e.Response.StatusCode() != fasthttp.StatusFound {
					b.Fatalf("request %d was not redirected", i)
				}
				if i%64 == 0 {
					runtime.Gosched() // as a loop does when it waits for the next requests
				}
			}
			b.ReportMetric(float64(cpuTime(b)-began)/float64(b.N), "cpu-ns/op")
		})
	}
}

// cpuTime is the whole process's so far.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testkit.OK(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// browserRequests are for links of Zipf popularity, from ten browsers and five referrers.
func browserRequests() [][]byte {
	chance := rand.New(rand.NewPCG(1, 2))
	popularity := rand.NewZipf(chance, 1.01, 1, benchLinks-1)
	requests := make([][]byte, 1<<10)
	for i := range requests {
		requests[i] = []byte(get(fmt.Sprint("/code", popularity.Uint64()),
			fmt.Sprintf("User-Agent: Mozilla/5.0 (%s) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
				[]string{"Windows NT 10.0; Win64; x64", "Linux; Android 10; K"}[chance.IntN(2)], 140+chance.IntN(5)),
			fmt.Sprintf("Referer: https://news%d.example/", chance.IntN(5)),
			"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
			"Accept-Language: en-US,en;q=0.9", "Accept-Encoding: gzip, deflate, br, zstd", "Upgrade-Insecure-Requests: 1",
			"Sec-Fetch-Dest: document", "Sec-Fetch-Mode: navigate", "Sec-Fetch-Site: cross-site", "Sec-Fetch-User: ?1"))
	}
	return requests
}

// newBenchHandler runs a recorder. destination is a format for one of 50 numbers.
func newBenchHandler(b *testing.B, module *sandbox.Sandbox, destination string) *Handler {
	log := slog.New(slog.DiscardHandler)
	metrics := prometheus.NewRegistry()
	links := testkit.Must(replica.Open(b.TempDir(), replica.DefaultLimits(), log))
	for i := range benchLinks {
		record := &poplink.Record{ID: uint64(i + 1), Key: fmt.Sprint("code", i), Destination: fmt.Appendf(nil, destination, i%50)}
		testkit.OK(b, links.Apply(1, [][]byte{wire.Encode(&wire.Event{Link: record})}))
	}
	links.Trust()
	keys := visitorkey.Open(filepath.Join(b.TempDir(), visitorkey.File), log)
	keys.Settle(new(wire.VisitorKeys))
	recorder := clicks.New(clicks.Config{
		Spool: testkit.Must(spool.Open(b.TempDir(), 1<<28)), Send: func(context.Context, []byte) error { return nil },
		Places: new(geoip.Source), Keys: keys, Log: log, Metrics: metrics,
	})
	var recording sync.WaitGroup
	recording.Go(func() { testkit.OK(b, recorder.Run(b.Context())) })
	b.Cleanup(func() {
		recording.Wait()
		testkit.OK(b, links.Close())
	})
	return NewHandler(Config{
		Resolver: resolver.New(resolver.Config{
			Domains: domainstest.Default(), Replica: links, Origin: world{}, Guard: world{}, Log: log, Metrics: metrics,
			Module: modules.New(module, nil, "bench", b.TempDir(), log, metrics),
		}),
		Clicks: recorder, Metrics: metrics,
	})
}

package clicks

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/edgehop/edgehop/edge/internal/spool"
	"github.com/edgehop/edgehop/shared/click"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/visitorkey"
	"github.com/edgehop/edgehop/shared/wire"
)

// pop is a recorder, and a control plane that can be down.
type pop struct {
	*Recorder
	down atomic.Bool
	// What the control plane has taken, to be read once the recorder has stopped.
	links   []uint64
	owners  []uint64
	clicks  []click.Click
	dropped uint64
	bytes   []byte
}

func newPoP(t testing.TB, dir string, spoolBytes int64) *pop {
	s, err := spool.Open(dir, spoolBytes)
	testkit.OK(t, err)
	log := slog.New(slog.DiscardHandler)
	keys := visitorkey.Open(filepath.Join(t.TempDir(), visitorkey.File), log)
	keys.Settle(new(wire.VisitorKeys))
	p := new(pop)
	p.Recorder = New(Config{Spool: s, Send: p.take, Places: new(geoip.Source), Keys: keys, Log: log})
	return p
}

func (p *pop) take(_ context.Context, data []byte) error {
	b, err := click.Decode(data)
	if err != nil || p.down.Load() {
		return errors.Join(err, os.ErrDeadlineExceeded)
	}
	for i := range b.Len() {
		p.links, p.owners = append(p.links, b.At(i).Link), append(p.owners, b.At(i).Owner)
		p.clicks = append(p.clicks, b.At(i))
	}
	p.dropped, p.bytes = p.dropped+b.Dropped, append(p.bytes, data...)
	return nil
}

// during runs the recorder for as long as story takes.
func (p *pop) during(t *testing.T, story func()) {
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- p.Run(ctx) }()
	story()
	stop()
	testkit.OK(t, <-done)
}

func visit(link uint64) *Visit {
	return &Visit{Link: link, Key: []byte("promo"), Address: netip.MustParseAddr("203.0.113.9"), UserAgent: []byte("curl/8"), Referer: []byte("https://news.example/")}
}

func TestRecordAllocatesNothing(t *testing.T) {
	p, v := newPoP(t, t.TempDir(), 1<<20), visit(1)
	p.queue.filling = buffer{visits: make([]queued, 0, 128), text: make([]byte, 0, wakeBytes)}
	testkit.Alike(t, testing.AllocsPerRun(100, func() { p.Record(v) }), 0)
}

func TestAFullQueueDropsWithoutBlockingAndSaysHowMany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPoP(t, t.TempDir(), 1<<20)
		p.queue.limit = wakeBytes
		for range 5000 {
			p.Record(visit(1))
		}
		p.during(t, func() {})
		testkit.Alike(t, p.dropped > 0, true)
		testkit.Alike(t, uint64(len(p.links))+p.dropped, 5000)
	})
}

func TestAfterAnOutageBatchesArriveInOrderAndTheRestAreCountedAsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPoP(t, t.TempDir(), 3*4096)
		p.down.Store(true)
		p.during(t, func() {
			for link := range uint64(6) {
				p.Record(visit(link))
				time.Sleep(2 * longLinger)
			}
			p.down.Store(false)
			time.Sleep(longLinger)
			testkit.Alike(t, p.config.Spool.Usage().Batches, 0)
		})
		testkit.Alike(t, p.links, []uint64{0, 1, 2})
		testkit.Alike(t, p.dropped, 3)
	})
}

func TestAStopSpoolsEverythingForTheNextStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		before := newPoP(t, dir, 1<<20)
		before.down.Store(true)
		before.during(t, func() { before.Record(visit(1)) })
		after := newPoP(t, dir, 1<<20)
		after.during(t, func() { after.Record(visit(2)) })
		testkit.Alike(t, after.links, []uint64{1, 2})
	})
}

func TestAClickCarriesItsLinksOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, owned := newPoP(t, t.TempDir(), 1<<20), visit(2)
		owned.Owner = 7
		p.during(t, func() {
			p.Record(visit(1))
			p.Record(owned)
		})
		testkit.Alike(t, p.owners, []uint64{0, 7})
	})
}

func TestABatchHasTheReferrersHostButNotTheVisitorsAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, v := newPoP(t, t.TempDir(), 1<<20), visit(1)
		v.Referer, v.UserAgent = append(v.Referer, bytes.Repeat([]byte{0xff}, 1<<17)...), bytes.Repeat([]byte{0xff}, 1<<17)
		p.during(t, func() { p.Record(v) })
		for text, want := range map[string]bool{"news.example": true, v.Address.String(): false, string(v.Address.AsSlice()): false} {
			testkit.Alike(t, bytes.Contains(p.bytes, []byte(text)), want)
		}
	})
}

package visitorkey

import (
	"bytes"
	"context"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/shared/wire"
)

const day = 24 * time.Hour

func open(path string) *Keeper { return Open(path, slog.New(slog.DiscardHandler)) }

func newKeeper(t *testing.T) *Keeper { return open(filepath.Join(t.TempDir(), File)) }

// line is the way to a leader, which can be cut.
type line struct {
	leader *Keeper
	cut    atomic.Bool
}

func (l *line) Connected() bool { return !l.cut.Load() }

func (l *line) VisitorKeys(_ context.Context, held *wire.VisitorKeys) (*wire.VisitorKeys, error) {
	return l.leader.Settle(held), nil
}

// meet has each keeper ask the leader once.
func meet(t *testing.T, leader *Keeper, keepers ...*Keeper) {
	for _, k := range keepers {
		k.ask(t.Context(), &line{leader: leader})
		k.save()
	}
}

func hashAt(k *Keeper, at time.Time, address, userAgent string) uint64 {
	hasher := k.Hasher()
	return hasher.Visitor(at.UnixMilli(), new(netip.MustParseAddr(address).As16()), new(DigestOf(userAgent)))
}

func ana(k *Keeper) uint64 { return hashAt(k, time.Now(), "203.0.113.9", "Firefox") }

func TestOnePersonIsOneVisitorEverywhereForOneDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		leader := newKeeper(t)
		lis := newKeeper(t)
		nrt := newKeeper(t)
		testkit.Alike(t, ana(lis), 0)
		meet(t, leader, lis, nrt)
		seen := map[uint64]bool{0: true}
		for range 30 {
			testkit.Alike(t, ana(nrt), ana(lis))
			testkit.Alike(t, ana(open(lis.path)), ana(lis))
			for _, hash := range []uint64{ana(lis), hashAt(lis, time.Now(), "203.0.113.8", "Firefox"), hashAt(lis, time.Now(), "203.0.113.9", "Safari")} {
				testkit.Alike(t, seen[hash] || hash >= 1<<48, false)
				seen[hash] = true
			}
			time.Sleep(day)
			meet(t, leader, lis, nrt)
		}
	})
}

func TestACutOffPoPKeepsStepForAWeekAndACopyOfItsFileIsUselessAfterTwo(t *testing.T) {
	for start := range weekDays {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Duration(start) * day)
			leader := newKeeper(t)
			connected := newKeeper(t)
			cutOff := newKeeper(t)
			meet(t, leader, connected, cutOff)
			for days := 1; days <= 2*weekDays; days++ {
				time.Sleep(day)
				meet(t, leader, connected)
				if days <= weekDays {
					testkit.Alike(t, ana(cutOff), ana(connected))
				}
			}
			fleets := ana(connected)
			testkit.Alike(t, ana(cutOff) != fleets && ana(cutOff) != 0, true)
			meet(t, leader, cutOff)
			testkit.Alike(t, ana(cutOff), fleets)
		})
	}
}

func TestYesterdaysKeyLeavesTheDiskAtMidnightOrAtTheNextStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(day - 2*tick)
		leader := newKeeper(t)
		running := newKeeper(t)
		stopped := newKeeper(t)
		meet(t, leader, running, stopped)
		secret := running.current().Today.Secret
		holdsIt := func(k *Keeper) bool { return bytes.Contains(testkit.Get(os.ReadFile(k.path))(t), secret[:]) }
		testkit.Alike(t, holdsIt(running), true)

		cut := new(line)
		cut.cut.Store(true)
		ctx, stop := context.WithTimeout(t.Context(), 3*tick)
		defer stop()
		testkit.OK(t, running.Run(ctx, cut))
		testkit.Alike(t, holdsIt(running), false)
		testkit.Alike(t, len(testkit.Get(os.ReadDir(filepath.Dir(running.path)))(t)), 1)

		time.Sleep(3 * day)
		restarted := open(stopped.path)
		testkit.Alike(t, holdsIt(stopped), false)
		testkit.Alike(t, ana(restarted), ana(running))
	})
}

func TestAVisitQueuedOverMidnightHasTheKeyOfItsOwnDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(day - time.Second)
		k := newKeeper(t)
		k.Settle(new(wire.VisitorKeys))
		queued := time.Now()
		before := ana(k)
		time.Sleep(2 * time.Second)
		testkit.Alike(t, hashAt(k, queued, "203.0.113.9", "Firefox"), before)
		testkit.Alike(t, ana(k) != before, true)
		time.Sleep(grace)
		testkit.Alike(t, hashAt(k, queued, "203.0.113.9", "Firefox") != before, true)
	})
}

func TestALeaderThatHasLostTheKeyTakesBackTheFleets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lis := newKeeper(t)
		meet(t, newKeeper(t), lis)
		before := ana(lis)
		time.Sleep(time.Hour)
		restored := newKeeper(t)
		joined := newKeeper(t)
		meet(t, restored, joined, lis, joined)
		testkit.Alike(t, []uint64{ana(lis), ana(joined)}, []uint64{before, before})
	})
}

// elsewhen is a leader whose clock differs.
type elsewhen struct {
	line
	ahead time.Duration
	keys  wire.VisitorKeys
}

func (e *elsewhen) VisitorKeys(_ context.Context, held *wire.VisitorKeys) (*wire.VisitorKeys, error) {
	now := time.Now().Add(e.ahead)
	e.keys = settle(e.keys, *held, now)
	e.keys.Now = now.UnixMilli()
	return &e.keys, nil
}

func TestAPoPWithAWrongClockTurnsItsKeyByTheLeaders(t *testing.T) {
	for _, ahead := range []time.Duration{-400 * day, -5 * time.Hour, 5 * time.Hour, 400 * day} {
		synctest.Test(t, func(t *testing.T) {
			k := newKeeper(t)
			k.Settle(new(wire.VisitorKeys))
			leader := &elsewhen{ahead: ahead}
			leader.keys = settle(wire.VisitorKeys{}, wire.VisitorKeys{}, time.Now().Add(ahead))
			k.ask(t.Context(), leader)
			for range 48 {
				time.Sleep(time.Hour)
				testkit.Alike(t, k.current().Today, advance(leader.keys, time.Now().Add(ahead)).Today)
			}
		})
	}
}

func TestALeaderWhoseClockWasAheadDrawsAgain(t *testing.T) {
	now := time.Now()
	future := settle(wire.VisitorKeys{}, wire.VisitorKeys{}, now.Add(400*day))
	testkit.Alike(t, settle(future, future, now).Today.Day, dayOf(now.UnixMilli()))
}

func TestAStoredKeyKeepsGivingTheSameVisitors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), File)
		stored := "\x01\xa1\x01\xa2\x01\x19\x2a\xcc\x02\x58\x20" + "thirty-two bytes of a frozen key" // of 31 December 1999
		testkit.OK(t, os.WriteFile(path, []byte(stored), 0o600))
		testkit.Alike(t, ana(open(path)), 0xd4e2b371ae9d) // as OpenSSL's AES-256-CBC gives it
		testkit.OK(t, os.WriteFile(path, []byte(stored[:20]), 0o600))
		testkit.Alike(t, ana(open(path)), 0)
	})
}

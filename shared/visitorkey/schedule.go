// Package visitorkey keeps the daily key with which PoPs hash visitors.
//
// A day's key is a one-way hash of the key before it, so a machine that is cut off goes on in
// step with the others, and none can go back. The leader also draws a fresh key for the start of
// each week, a week ahead. So a copy of the file, or a revoked PoP, knows under two weeks of keys.
package visitorkey

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"math"
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

const (
	dayMillis = 24 * 60 * 60 * 1000
	weekDays  = 7
	// early is how long before its day a key is still used, as after a small step back of the clock.
	early = 5 * time.Minute
)

// dayOf keeps the wildest clock within range, with room for a week more.
func dayOf(millis int64) uint16 {
	return uint16(min(max(millis/dayMillis, 1), math.MaxUint16-weekDays))
}

func nextWeekOf(day uint16) uint16 { return day - day%weekDays + weekDays }

func exists(k wire.VisitorKey) bool { return k.Day != 0 }

// derive returns a later day's key, or k itself if that day is no later.
func derive(k wire.VisitorKey, day uint16) wire.VisitorKey {
	for exists(k) && k.Day < day {
		k.Secret = sha256.Sum256(append([]byte("edgehop visitor key"), k.Secret[:]...))
		k.Day++
		if k.Day%weekDays == 0 {
			k.Drawn = 0
		}
	}
	return k
}

// advance returns the keys as they are to be at a time. Those that a wrong clock has
// taken into the future are dropped, as there is no way back from them.
func advance(keys wire.VisitorKeys, now time.Time) wire.VisitorKeys {
	today := dayOf(now.UnixMilli())
	if keys.Today.Day > dayOf(now.Add(early).UnixMilli()) {
		return wire.VisitorKeys{}
	}
	if exists(keys.NextWeek) && keys.NextWeek.Day <= today {
		keys.Today = keys.NextWeek
	}
	keys.Today = derive(keys.Today, today)
	if keys.NextWeek.Day != nextWeekOf(keys.Today.Day) {
		keys.NextWeek = wire.VisitorKey{}
	}
	return wire.VisitorKeys{Today: keys.Today, NextWeek: keys.NextWeek}
}

// settle is the leader's choice between its own keys and those that another machine has. It draws what neither has.
func settle(own, offered wire.VisitorKeys, now time.Time) wire.VisitorKeys {
	own = advance(own, now)
	offered = advance(offered, now)
	today := max(own.Today.Day, dayOf(now.UnixMilli()))
	return wire.VisitorKeys{
		Today:    choose(own.Today, offered.Today, today, now),
		NextWeek: choose(own.NextWeek, offered.NextWeek, nextWeekOf(today), now),
	}
}

func choose(own, offered wire.VisitorKey, day uint16, now time.Time) wire.VisitorKey {
	if offered.Day == day && (!exists(own) || precedes(offered, own)) {
		return offered
	}
	if exists(own) {
		return own
	}
	drawn := wire.VisitorKey{Day: day, Drawn: now.UnixMilli()}
	rand.Read(drawn.Secret[:])
	return drawn
}

// precedes prefers the key that was drawn first. So a leader that has lost its key, or never had it, takes back the fleet's.
func precedes(a, b wire.VisitorKey) bool {
	if a.Drawn == b.Drawn {
		return bytes.Compare(a.Secret[:], b.Secret[:]) < 0
	}
	return b.Drawn == 0 || a.Drawn != 0 && a.Drawn < b.Drawn
}

package visitorkey

import (
	"context"
	"crypto/cipher"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/wire"
)

// File is where a data folder has the keys.
const File = "visitor.key"

const (
	askInterval = 5 * time.Second
	askTimeout  = 2 * time.Second
	// Run looks at the clock and the connection each tick, or each quickTick while it has no key.
	tick      = time.Second
	quickTick = 20 * time.Millisecond
	// grace is how long yesterday's cipher stays in memory, for visits that began before midnight.
	grace = time.Minute
	// A clock within tolerance of the leader's is believed.
	tolerance = time.Minute
)

// Leader is the control node that settles which keys are used.
type Leader interface {
	Connected() bool
	// VisitorKeys offers this machine's keys, and returns the result of the leader's Settle.
	VisitorKeys(ctx context.Context, held *wire.VisitorKeys) (*wire.VisitorKeys, error)
}

// Keeper holds one machine's keys, in memory and in a file. It is safe for concurrent use.
type Keeper struct {
	path     string
	log      *slog.Logger
	logLimit rate.Sometimes

	mu               sync.Mutex
	keys             wire.VisitorKeys
	today, yesterday cipher.Block
	// skew is how far the leader's clock is ahead, if this machine's is wrong.
	skew time.Duration

	saving sync.Mutex
	saved  wire.VisitorKeys
}

// Open reads the file, and at once replaces any key of a day that has passed. A file that cannot be read counts as none.
func Open(path string, log *slog.Logger) *Keeper {
	k := &Keeper{path: path, log: log, logLimit: rate.Sometimes{Interval: time.Hour}}
	stored, err := wire.ReadAsset[wire.VisitorKeys](path)
	if err == nil {
		k.saved = *stored
		k.use(advance(*stored, time.Now()))
	} else if !errors.Is(err, fs.ErrNotExist) {
		log.Warn("discarding the visitor key, to fetch it again", "cause", errors.Join(err, os.Remove(path)))
	}
	k.save()
	return k
}

// use needs mu.
func (k *Keeper) use(keys wire.VisitorKeys) {
	if keys.Today != k.keys.Today {
		k.yesterday = nil
		if keys.Today.Day == k.keys.Today.Day+1 {
			k.yesterday = k.today
		}
		k.today = cipherOf(keys.Today)
	}
	k.keys = keys
}

// midnight is when the key's day began by this machine's clock, in Unix milliseconds. It needs mu.
func (k *Keeper) midnight() int64 { return int64(k.keys.Today.Day)*dayMillis - k.skew.Milliseconds() }

// turn brings the keys up to now. It needs mu.
func (k *Keeper) turn() {
	now := time.Now()
	k.use(advance(k.keys, now.Add(k.skew)))
	if now.Add(-grace).UnixMilli() > k.midnight() {
		k.yesterday = nil
	}
}

func (k *Keeper) current() wire.VisitorKeys {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.turn()
	return k.keys
}

// Hasher returns one for the visits up to now. It must not be kept for long, as it holds the key.
func (k *Keeper) Hasher() Hasher {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.turn()
	return Hasher{today: k.today, yesterday: k.yesterday, midnight: k.midnight()}
}

// Settle is for the leader. It takes another machine's keys, and returns those that all are to use.
func (k *Keeper) Settle(offered *wire.VisitorKeys) *wire.VisitorKeys {
	defer k.save()
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	k.skew = 0
	k.use(settle(k.keys, *offered, now))
	return &wire.VisitorKeys{Today: k.keys.Today, NextWeek: k.keys.NextWeek, Now: now.UnixMilli()}
}

// Run follows the leader, and erases each key when its day is over, until ctx ends.
func (k *Keeper) Run(ctx context.Context, leader Leader) error {
	var due time.Time
	for {
		if !leader.Connected() {
			due = time.Time{}
		} else if time.Now().After(due) {
			due = time.Now().Add(k.ask(ctx, leader))
		}
		k.save()
		pause := tick
		if !exists(k.current().Today) {
			pause = quickTick
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// ask returns how long to wait before the next time. A failure is not logged, as the lost connection is.
func (k *Keeper) ask(ctx context.Context, leader Leader) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	held := k.current()
	reply, err := leader.VisitorKeys(ctx, &held)
	if err != nil {
		return tick / 4
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.keys != held { // Settle has run meanwhile, or the day has turned
		return 0
	}
	k.skew = time.Until(time.UnixMilli(reply.Now))
	if k.skew.Abs() < tolerance {
		k.skew = 0
	}
	k.use(advance(*reply, time.Now().Add(k.skew)))
	return askInterval
}

// save would rather leave no file than one with an old key.
func (k *Keeper) save() {
	k.saving.Lock()
	defer k.saving.Unlock()
	keys := k.current()
	if keys == k.saved {
		return
	}
	if err := datadir.WriteFile(k.path, wire.Encode(&keys)); err != nil {
		_ = os.Remove(k.path) // there may be none
		k.logLimit.Do(func() { k.log.Warn("cannot store the visitor key, so a restart must fetch it again", "error", err) })
		return
	}
	k.saved = keys
}

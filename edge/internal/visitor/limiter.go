// Package visitor works out what kind of visitor a request is from, and whether they have sent too many.
package visitor

import (
	"hash/maphash"
	"net/netip"
	"sync/atomic"
	"time"
)

const (
	// burst is how much unused allowance an address saves up. It is long because
	// a whole school or office can be one address.
	burst = 30 * time.Second
	// buckets fixes a limiter's memory at 2 MiB, however many addresses come.
	// Addresses that hash alike share an allowance.
	buckets = 1 << 18
)

// addressTimes is a fixed hash table with a time for each IPv4 address or IPv6 /64.
type addressTimes struct {
	epoch time.Time
	seed  maphash.Seed
	slots []atomic.Int64
}

func newAddressTimes(now time.Time) addressTimes {
	return addressTimes{epoch: now, seed: maphash.MakeSeed(), slots: make([]atomic.Int64, buckets)}
}

// of returns an address's time and now, both in nanoseconds since the epoch.
func (c *addressTimes) of(address netip.Addr, now time.Time) (moment *atomic.Int64, elapsed int64) {
	raw := address.As16()
	key := raw[:]
	if address.Unmap().Is6() {
		key = raw[:8]
	}
	return &c.slots[maphash.Bytes(c.seed, key)%buckets], int64(now.Sub(c.epoch))
}

// Limiter allows each address, and each IPv6 /64, a request every so often. It is
// safe for concurrent use, and neither locks nor allocates.
type Limiter struct {
	interval time.Duration
	// due is when an allowance will be whole again (GCRA).
	due addressTimes
}

// NewLimiter returns a limiter for a positive rate.
func NewLimiter(perSecond float64, now time.Time) *Limiter {
	return &Limiter{interval: time.Duration(float64(time.Second) / perSecond), due: newAddressTimes(now)}
}

// Allow counts a request, unless it is over the limit. A nil Limiter allows all.
func (l *Limiter) Allow(address netip.Addr, now time.Time) bool {
	return l == nil || l.spend(address, now, burst)
}

// AllowBurst is Allow for requests of which less may be saved up.
func (l *Limiter) AllowBurst(address netip.Addr, now time.Time, saved time.Duration) bool {
	return l == nil || l.spend(address, now, saved)
}

// spend counts a request, unless the allowance would then take over most to be whole again.
func (l *Limiter) spend(address netip.Addr, now time.Time, most time.Duration) bool {
	bucket, elapsed := l.due.of(address, now)
	for {
		old := bucket.Load()
		due := max(old, elapsed) + int64(l.interval)
		if due-elapsed > int64(most) {
			return false
		}
		if bucket.CompareAndSwap(old, due) {
			return true
		}
	}
}

// Charge counts a request that has been let through already, on credit if need be.
func (l *Limiter) Charge(address netip.Addr, now time.Time) {
	if l != nil {
		l.spend(address, now, 2*burst)
	}
}

// Wait is how long until Allow would say yes, or 0.
func (l *Limiter) Wait(address netip.Addr, now time.Time) time.Duration {
	if l == nil {
		return 0
	}
	bucket, elapsed := l.due.of(address, now)
	return max(time.Duration(bucket.Load()-elapsed)+l.interval-burst, 0)
}

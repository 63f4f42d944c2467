package fleet

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/wire"
)

// partingWait is how long a revoked PoP stays connected, to fetch the entry that revokes it.
const partingWait = time.Second

// AwaitRecovery waits up to wait for every PoP to have told the leader what the database
// has lost, and up to longest while any is doing so. It returns those that have not.
func (f *Fleet) AwaitRecovery(ctx context.Context, wait, longest time.Duration) (unheard []string) {
	hasTold := func(s *wire.Status) bool {
		return s.Recovery == nil || s.Recovery.Told != 0 && s.Recovery.Told == f.config.Term()
	}
	deadline := f.config.Now().Add(longest)
	for {
		receipt := f.await(ctx, wait, hasTold)
		if len(receipt.Pending) == 0 || ctx.Err() != nil || !f.anyTelling() || f.config.Now().After(deadline) {
			return receipt.Pending
		}
		select {
		case <-f.stopped:
			return receipt.Pending
		default:
		}
	}
}

func (f *Fleet) anyTelling() bool {
	now := f.config.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.pops {
		if recovery := p.latest.Recovery; recovery != nil && recovery.Telling && p.connected(now) {
			return true
		}
	}
	return false
}

// keepsLedger reports whether a PoP is connected, and would fetch new pages of the ledger.
func (f *Fleet) keepsLedger(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	p, ok := f.pops[name]
	return ok && p.latest.Recovery != nil && p.connected(f.config.Now())
}

// awaitParting lets a PoP that has just been revoked store that. It then brings
// its own revocation to any restored database that still has its token.
func (f *Fleet) awaitParting(ctx context.Context, name string) {
	wanted := f.config.LedgerHead().Pages
	ctx, cancel := context.WithTimeout(ctx, partingWait)
	defer cancel()
	for {
		f.mu.Lock()
		held := f.parting[name]
		changed := f.changed
		f.mu.Unlock()
		if held >= wanted {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// newSecret returns a token's secret that shows by itself that this installation issued it for a name.
func (f *Fleet) newSecret(name string) string { return f.secretOf(name, rand.Text()) }

func (f *Fleet) secretOf(name, random string) string {
	mac := hmac.New(sha256.New, f.config.TokenKey)
	mac.Write([]byte(name + " " + random))
	return random + "." + base32.StdEncoding.EncodeToString(mac.Sum(nil)[:15])
}

// rejoin takes back a PoP that the database has lost, as in a restore, unless its token has been
// revoked. Otherwise it would go dark, and keep to itself whatever else the database has lost.
func (f *Fleet) rejoin(ctx context.Context, name, secret string) (bool, error) {
	random, _, _ := strings.Cut(secret, ".")
	if IsBuiltIn(name) || !hmac.Equal([]byte(secret), []byte(f.secretOf(name, random))) {
		return false, nil
	}
	p := store.PoP{Name: name, SecretHash: secrets.DigestOf(secret), CreatedAt: f.config.Now(), LastSeen: f.config.Now(), Level: wire.OwnLevel}
	if revoked, err := f.config.Revoked(ctx, p.SecretHash); revoked || err != nil {
		return false, err
	}
	return cache.Change(ctx, f.Section, func() (bool, error) {
		if known, ok := f.stored(name); ok {
			return secrets.Digest(known.SecretHash).Matches(secret), nil
		}
		// Asked again, as no revocation can now come between this and the write.
		if revoked, err := f.config.Revoked(ctx, p.SecretHash); revoked || err != nil {
			return false, err
		}
		entry := access.Change[audited]{Action: "pop.rejoin", Target: name, After: &audited{Name: name}}.By(access.Job("restore"), f.config.Now())
		if err := f.put(ctx, p, &entry); err != nil {
			return false, err
		}
		f.config.Log.Warn("took back a PoP that the database had lost", "pop", name)
		return true, nil
	})
}

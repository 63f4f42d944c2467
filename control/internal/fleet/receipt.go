package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

// Receipt sorts the PoPs that have ever joined by whether they have confirmed something.
type Receipt struct {
	Confirmed, Pending []string
}

// AwaitChange waits up to wait for every PoP to have a change on disk.
func (f *Fleet) AwaitChange(ctx context.Context, seq uint64, wait time.Duration) Receipt {
	return f.await(ctx, wait, func(s *wire.Status) bool { return s.Position.Term == f.config.Term() && s.Position.Seq >= seq })
}

// AwaitSnapshot waits up to wait for every PoP to serve a snapshot, or a later one.
func (f *Fleet) AwaitSnapshot(ctx context.Context, m wire.Manifest, wait time.Duration) Receipt {
	return f.await(ctx, wait, func(s *wire.Status) bool {
		return s.Position.Term == f.config.Term() && (s.Snapshot.Hash == m.Hash || s.Snapshot.Seq > m.Seq)
	})
}

// AwaitAsset waits up to wait for every PoP to have an asset, or a later state of it, on disk and in use.
// The receipt leaves out those that do not take that asset.
func (f *Fleet) AwaitAsset(ctx context.Context, a wire.Asset, wait time.Duration) Receipt {
	return f.awaitOf(ctx, wait, a.Name, func(s *wire.Status) bool {
		a.Term = f.config.Term()
		return slices.ContainsFunc(s.Assets, func(held wire.Asset) bool { return held.Covers(a) })
	})
}

// AwaitStatuses waits up to wait for every PoP to have reported at all.
func (f *Fleet) AwaitStatuses(ctx context.Context, wait time.Duration) Receipt {
	return f.await(ctx, wait, func(*wire.Status) bool { return true })
}

// Stop ends every wait, now and from now on, with the receipt as it stands.
func (f *Fleet) Stop() { close(f.stopped) }

func (f *Fleet) await(ctx context.Context, wait time.Duration, confirms func(*wire.Status) bool) Receipt {
	return f.awaitOf(ctx, wait, "", confirms)
}

// awaitOf is await for the PoPs that take an asset, or for all if none is named.
func (f *Fleet) awaitOf(ctx context.Context, wait time.Duration, asset wire.AssetName, confirms func(*wire.Status) bool) Receipt {
	_ = f.sync(ctx) // for a PoP that has just joined at another node; failing that, the receipt is of those known here
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		receipt, changed := f.receipt(asset, confirms)
		if len(receipt.Pending) == 0 {
			return receipt
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return receipt
		case <-f.stopped:
			return receipt
		}
	}
}

func (f *Fleet) receipt(asset wire.AssetName, confirms func(*wire.Status) bool) (Receipt, <-chan struct{}) {
	now := f.config.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	r := Receipt{Confirmed: []string{}, Pending: []string{}}
	for name, p := range f.pops {
		if !p.joined() || p.passesOver(asset) {
			continue
		}
		confirmed := !p.latest.at.IsZero() && confirms(&p.latest.Status)
		for _, process := range p.processes {
			confirmed = confirmed && (confirms(&process.Status) || !process.current(now))
		}
		if confirmed {
			r.Confirmed = append(r.Confirmed, name)
		} else {
			r.Pending = append(r.Pending, name)
		}
	}
	slices.Sort(r.Confirmed)
	slices.Sort(r.Pending)
	return r, f.changed
}

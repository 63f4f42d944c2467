package peers

import (
	"bytes"
	"crypto/ed25519"
	"slices"
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

// briefLag is how long a PoP may lack what a peer has, and not be behind.
const briefLag = 2 * time.Second

// milestone is a state that the control plane is proven to have reached. The zero milestone proves nothing.
type milestone struct {
	position wire.Position
	at       int64
	// Blocks by hand, the roster and the domains are not in the log. Larger files may take a PoP a while, and are not compared.
	blocks, roster, domains wire.Asset
}

// lackedBy reports whether a PoP has yet to reach the milestone.
func (m milestone) lackedBy(p wire.Progress) bool {
	if m.position.Term != p.Position.Term {
		// Terms have no order, and a change's number means nothing in another. A PoP that hears the feed is in the latest.
		return !p.Following && p.At < m.at
	}
	return p.Position.Seq < m.position.Seq || lacksAsset(p, m.blocks) || lacksAsset(p, m.roster) || lacksAsset(p, m.domains)
}

func lacksAsset(p wire.Progress, wanted wire.Asset) bool {
	if wanted.Name == "" || wanted.Term != p.Position.Term {
		return false
	}
	return !slices.ContainsFunc(p.Assets, func(held wire.Asset) bool {
		return held.Covers(wanted) || held.Name == wanted.Name && held.Hash == wanted.Hash
	})
}

// verifier checks one PoP's proofs. They seldom change, so it remembers the last.
type verifier struct {
	key       ed25519.PublicKey
	proof     wire.Proof
	milestone milestone
}

// verify returns as much of a proof as the control plane has signed.
func (v *verifier) verify(proof wire.Proof) milestone {
	if !sameCheckpoint(proof.Checkpoint, v.proof.Checkpoint) || !bytes.Equal(proof.Heartbeat, v.proof.Heartbeat) {
		v.proof = proof
		v.milestone = proven(v.key, proof)
	}
	return v.milestone
}

func sameCheckpoint(a, b *wire.Checkpoint) bool {
	return a == b || a != nil && b != nil && bytes.Equal(a.Signature, b.Signature)
}

func proven(key ed25519.PublicKey, proof wire.Proof) (m milestone) {
	if !proof.Checkpoint.SignedBy(key) {
		return m
	}
	m.position = proof.Checkpoint.Position
	m.at = proof.Checkpoint.At
	heartbeat, err := wire.Unseal(key, proof.Heartbeat)
	if err != nil {
		return m
	}
	for _, a := range heartbeat.Assets {
		switch a.Name {
		case wire.AssetManual:
			m.blocks = a
		case wire.AssetRoster:
			m.roster = a
		case wire.AssetDomains:
			m.domains = a
		default:
		}
	}
	return m
}

// witness is a live PoP's word for where the fleet should be.
type witness struct{ latest, earlier milestone }

// witnesses is a set, as most PoPs say the same.
type witnesses map[witness]struct{}

// add leaves out what the witness itself has yet to fetch, since sending visitors to it would then gain nothing.
func (all witnesses) add(w witness, own wire.Progress) {
	if w.latest.lackedBy(own) {
		w.latest = milestone{}
	}
	if w.earlier.lackedBy(own) {
		w.earlier = milestone{}
	}
	all[w] = struct{}{}
}

// ahead reports whether any is ahead of a PoP. One that hears the feed is held only to what a
// witness showed the time before, so that a peer cannot put it behind by showing a proof too early.
func (all witnesses) ahead(of wire.Progress) bool {
	for w := range all {
		m := w.latest
		if of.Following {
			m = w.earlier
		}
		if m.lackedBy(of) {
			return true
		}
	}
	return false
}

// proofs are the PoP's own recent ones, oldest first.
type proofs []datedProof

type datedProof struct {
	wire.Proof
	at time.Time
}

// settled notes the current proof, and returns the last from before briefLag. Until there is one it returns the first,
// which is what the PoP had on disk when it started.
func (p *proofs) settled(current wire.Proof, now time.Time) wire.Proof {
	*p = append(*p, datedProof{current, now})
	for len(*p) > 1 && now.Sub((*p)[1].at) >= briefLag {
		*p = slices.Delete(*p, 0, 1)
	}
	return (*p)[0].Proof
}

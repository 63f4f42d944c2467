package links

import (
	"cmp"
	"hash/maphash"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/poplink"
)

// rehearsal stands in for the rows that a dry run has not stored, so that later rows
// still meet them. It keeps hashes alone: about 40 bytes a row.
type rehearsal struct {
	seed maphash.Seed
	// conduct is by key. The other two have the keys that forward their path, and those with a link beneath them.
	conduct           map[uint64]uint64
	forwards, parents map[uint64]bool
	// identified has the key of the row with each external ID.
	identified map[uint64]uint64
}

type externalID struct {
	owner link.Owner
	id    string
}

func newRehearsal() *rehearsal {
	return &rehearsal{seed: maphash.MakeSeed(), conduct: map[uint64]uint64{}, forwards: map[uint64]bool{}, parents: map[uint64]bool{}, identified: map[uint64]uint64{}}
}

// review corrects the results that an earlier row would have changed.
func (r *rehearsal) review(results []Result) {
	for i, o := range results {
		if o.Link != nil && !o.Reused {
			results[i] = r.place(o.Link)
		}
	}
}

func (r *rehearsal) place(l *link.Link) Result {
	key := maphash.String(r.seed, l.Key())
	conduct := maphash.Comparable(r.seed, conductOf(l))
	if l.Code == "" {
		key = maphash.Comparable(r.seed, [...]string{l.Domain, l.Title}) ^ conduct
	}
	id := maphash.Comparable(r.seed, externalID{l.Owner, l.ExternalID})
	if l.Code == "" && holdsExternalID(l) {
		key = cmp.Or(r.identified[id], id)
	}
	if earlier, ok := r.conduct[key]; ok && earlier == conduct {
		return Result{Reused: true, Link: l}
	} else if ok {
		return Result{Refusal: errDifferent(l)}
	}
	if holdsExternalID(l) && r.identified[id] != 0 {
		return Result{Refusal: problem.New(problem.ExternalIDTaken, "an earlier row has the external ID %q", l.ExternalID)}
	}
	var above []uint64
	clash := l.OwnsPath() && r.parents[key]
	for i := range len(l.Code) {
		if l.Code[i] == '/' {
			parent := maphash.String(r.seed, poplink.Key(l.Domain, l.Code[:i]))
			above = append(above, parent)
			clash = clash || r.forwards[parent]
		}
	}
	if clash {
		return Result{Refusal: problem.New(problem.AliasTaken, "%q and an earlier row lie one beneath the other, and the upper one forwards its path", l.Code)}
	}
	for _, parent := range above {
		r.parents[parent] = true
	}
	r.conduct[key] = conduct
	if holdsExternalID(l) {
		r.identified[id] = key
	}
	if l.OwnsPath() {
		r.forwards[key] = true
	}
	return Result{Link: l}
}

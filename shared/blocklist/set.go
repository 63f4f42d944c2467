package blocklist

import (
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"path"
	"strings"
	"sync"
	"sync/atomic"
)

// Level is one of a Set's two layers.
type Level int

// Entries added by hand are kept apart from the lists, so that adding one sends
// PoPs a small file, and does not wait behind a large one.
const (
	Manual Level = iota
	Lists
	Levels
)

// A host may be remembered in any of cleanWays places, which share a cache line, so that two popular ones seldom push each other out.
const (
	cleanHosts = 1 << 15
	cleanWays  = 8
)

// Set is all that is blocked and allowed. The zero Set is empty. It is safe for concurrent use.
type Set struct {
	mu     sync.RWMutex
	layers [Levels]*layer
	// clean remembers, by a hash under seed, hosts that no entry is about. One look
	// there takes the place of several into filters that are too large for any cache.
	clean *[cleanHosts]atomic.Uint64
	seed  maphash.Seed
}

// Load replaces a layer by a file, or by nothing if path is empty. On an error
// the old layer stays.
func (s *Set) Load(level Level, path string) (err error) {
	var next *layer
	if path != "" {
		if next, err = openLayer(path); err != nil {
			return err
		}
	}
	s.mu.Lock()
	old := s.layers[level]
	s.layers[level] = next
	s.clean = new([cleanHosts]atomic.Uint64)
	s.seed = maphash.MakeSeed()
	s.mu.Unlock()
	_ = old.Close() // it was only read
	return nil
}

// Close empties the set.
func (s *Set) Close() error { return errors.Join(s.Load(Manual, ""), s.Load(Lists, "")) }

// Size counts the entries, and the bytes of memory that they take.
func (s *Set) Size() (entries, bytes int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, l := range s.layers {
		if l != nil {
			entries += int(l.Entries)
			bytes += len(l.memory) + 8*cap(l.firsts) + 4*cap(l.sums)
		}
	}
	if entries > 0 {
		bytes += cleanHosts * wordSize
	}
	return entries, bytes
}

// Match is an entry that covers a destination.
type Match struct {
	Entry  Entry
	Effect Effect
	Level  Level
}

// Blocked reports whether a destination is blocked. For one on a host that no entry
// names, it allocates nothing and, but for a false positive, reads nothing.
func (s *Set) Blocked(url []byte) (bool, error) {
	m, err := s.Judge(url)
	return m != nil && m.Effect == Block, err
}

// Judge returns nil if no entry blocks a destination. Otherwise it returns that
// entry, or one that allows the destination all the same.
func (s *Set) Judge(url []byte) (*Match, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.layers == [Levels]*layer{} {
		return nil, nil
	}
	host, rest, ok := splitPlain(url)
	if !ok {
		name, after, err := split(webForm(string(url)))
		if err != nil {
			return nil, nil // with no host it leads nowhere
		}
		host = []byte(name)
		rest = []byte(after)
	}
	hash := maphash.Bytes(s.seed, host) | 1
	remembered := s.clean[hash>>1%(cleanHosts/cleanWays)*cleanWays:][:cleanWays]
	for i := range remembered {
		if remembered[i].Load() == hash {
			return nil, nil
		}
	}
	blocked, err := s.find(host, rest, Block)
	if blocked == nil {
		if err == nil && !s.mayHavePaths(host) {
			remembered[rand.IntN(cleanWays)].Store(hash) //nolint:gosec // only picks what to forget
		}
		return nil, err
	}
	if allowed, err := s.find(host, rest, Allow); allowed != nil || err != nil {
		return allowed, err
	}
	return blocked, nil
}

func (s *Set) mayHavePaths(host []byte) bool {
	for _, l := range s.layers {
		for name := host; l != nil && len(name) > 0; name = parent(name) {
			if mayHold(l.hosts, l.Key.hash(name)) {
				return true
			}
		}
	}
	return false
}

func (s *Set) find(host, rest []byte, effect Effect) (*Match, error) {
	for level, l := range s.layers {
		for name := host; l != nil && len(name) > 0; name = parent(name) {
			hash := l.Key.hash(name)
			path := ""
			found, err := l.holds(withEffect(hash, effect))
			if !found && err == nil && len(rest) > 0 && mayHold(l.hosts, hash) {
				path, found, err = l.findPath(string(name), string(rest), effect)
			}
			if err != nil {
				return nil, err
			}
			if found {
				return &Match{Entry: Entry{Host: string(name), Path: path}, Effect: effect, Level: Level(level)}, nil
			}
		}
	}
	return nil, nil
}

func (l *layer) findPath(host, rest string, effect Effect) (part string, found bool, err error) {
	for _, spelled := range spellings(rest, effect) {
		for part := range leadingParts(spelled) {
			if found, err := l.holds(l.Key.Hash(Entry{Host: host, Path: part}, effect)); found || err != nil {
				return part, found, err
			}
		}
	}
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	if !strings.Contains(query, "&") {
		return "", false, nil
	}
	parameters := parametersOf(query, effect)
	for _, spelled := range spellings(rest, effect) {
		if part, found, err := l.findQuery(host, spelled, parameters, effect); found || err != nil {
			return part, found, err
		}
	}
	return "", false, nil
}

// spellings returns the ways in which a server may read what follows a host.
func spellings(rest string, effect Effect) []string {
	cleaned := spellPath(rest, path.Clean)
	// To some servers "/bad/..%2f" is the root, and to others it lies beneath "/bad".
	literal := spellPath(rest, func(decoded string) string { return decoded })
	if effect == Block && literal != cleaned {
		return []string{cleaned, literal}
	}
	return []string{cleaned}
}

package keyring

import (
	"slices"
	"strings"
	"time"
)

// Names are those in some certificates: in lower case, in order, and with wildcards as they are written.
type Names []string

// ValidNames returns the names in the certificates that have not run out. A nil Ring has none.
func (r *Ring) ValidNames(now time.Time) (names Names) {
	if r == nil {
		return nil
	}
	for name, certificates := range r.index.Load().byName {
		for _, c := range certificates {
			if now.Before(c.Leaf.NotAfter) {
				names = append(names, name)
				break
			}
		}
	}
	slices.Sort(names)
	return names
}

// Cover reports whether one of them is for a host, which is in lower case.
func (n Names) Cover(host string) bool {
	_, parent, _ := strings.Cut(host, ".")
	_, exact := slices.BinarySearch(n, host)
	_, wildcard := slices.BinarySearch(n, "*."+parent)
	return exact || wildcard
}

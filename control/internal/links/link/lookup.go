package link

import "strconv"

// Set is a named group of links that one file describes. The CBOR keys are stored.
type Set struct {
	// Owner is the account or team that the file is applied as. Each has its own names.
	Owner Owner  `cbor:"1,keyasint"`
	Name  string `cbor:"2,keyasint"`
}

// Lookup is an exact value by which a store finds links. Its text is stored.
type Lookup string

// ByExternalID finds the links that have an external ID.
func ByExternalID(id string) Lookup { return Lookup("id " + id) }

// BySet finds the links that a set has made.
func BySet(set Set) Lookup {
	return Lookup("set " + strconv.FormatInt(int64(set.Owner), 10) + " " + set.Name)
}

// Lookups returns all by which the link is found.
func (l *Link) Lookups() []Lookup {
	var lookups []Lookup
	if l.ExternalID != "" {
		lookups = append(lookups, ByExternalID(l.ExternalID))
	}
	if l.Set != (Set{}) {
		lookups = append(lookups, BySet(l.Set))
	}
	return lookups
}

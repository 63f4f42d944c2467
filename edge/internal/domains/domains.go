// Package domains tells which short domain a visit is for.
package domains

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/wire"
)

// Domain is a short domain, as a PoP needs it.
type Domain struct {
	// Prefix begins the key of each of its links.
	Prefix string
	// AskPrefix begins the key in a question to the control plane. An alias asks under its own
	// name, so that the answer is right even if the host has just become a domain of its own.
	AskPrefix string
	// Root and NotFound are where "/" and unknown codes lead.
	Root, NotFound Redirect
	// Assumed says that the host is not a known one, and so was taken for the default.
	Assumed bool

	// name is that of the domain whose links it answers.
	name                  string
	brandName, brandColor string
}

// Redirect is one of a domain's own. Its Destination is empty if it is not set.
type Redirect struct {
	Destination []byte
	Status      uint16
	// Template says that Destination has placeholders, for the visit's path.
	Template bool
}

func newRedirect(plain, template string, status uint16) Redirect {
	return Redirect{Destination: []byte(cmp.Or(template, plain)), Status: cmp.Or(status, http.StatusFound), Template: template != ""}
}

// Table is one state of the domains.
type Table struct {
	// Digest is that of the wire.Domains.
	Digest uint64
	// Schemes are those that redirects may have beside http and https.
	Schemes scheme.Set

	hasFiles bool
	byHost   map[string]*Domain
	other    Domain
	replaced chan struct{}
}

// Find returns the domain of a Host header. It allocates nothing.
func (t *Table) Find(host []byte) *Domain {
	var buffer [poplink.MaxDomain]byte
	if d := t.byHost[string(hostName(&buffer, host))]; d != nil {
		return d
	}
	return &t.other
}

// hostName spells a Host header as domains are named, in buffer.
func hostName(buffer *[poplink.MaxDomain]byte, host []byte) []byte {
	if colon := bytes.LastIndexByte(host, ':'); colon > bytes.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	name := buffer[:copy(buffer[:], bytes.TrimSuffix(host, []byte(".")))]
	for i, c := range name {
		if 'A' <= c && c <= 'Z' {
			name[i] += 'a' - 'A'
		}
	}
	return name
}

// Loaded is false until the control plane's list has arrived, as every host is then assumed.
func (t *Table) Loaded() bool { return t.byHost != nil }

// Set holds the current table. It is safe for concurrent use, with one caller of Put.
type Set struct {
	current atomic.Pointer[Table]
	// files is nil until they have arrived.
	files atomic.Pointer[map[fileKey]*wire.DomainFile]
}

// New returns a set with a table that is not Loaded.
func New() *Set {
	s := new(Set)
	s.current.Store(&Table{other: Domain{Assumed: true}, replaced: make(chan struct{})})
	return s
}

// Current returns the table.
func (s *Set) Current() *Table { return s.current.Load() }

// Schemes returns the current table's.
func (s *Set) Schemes() scheme.Set { return s.Current().Schemes }

// Put replaces the table.
func (s *Set) Put(file *wire.Domains) error {
	if len(file.List) == 0 || file.List[0].Name != "" {
		return errors.New("the list of domains lacks the default one")
	}
	t := &Table{Digest: file.Digest(), Schemes: file.Schemes, hasFiles: file.HasFiles, byHost: map[string]*Domain{}, replaced: make(chan struct{})}
	for _, d := range file.List {
		own := poplink.Key(d.Name, "")
		domain := &Domain{
			Prefix: own, AskPrefix: own, name: d.Name, brandName: d.BrandName, brandColor: d.BrandColor,
			Root: newRedirect(d.Root, "", d.RootStatus), NotFound: newRedirect(d.NotFound, d.NotFoundTemplate, d.NotFoundStatus),
		}
		if d.AliasOf != nil {
			domain.Prefix = poplink.Key(*d.AliasOf, "")
			domain.name = *d.AliasOf
		}
		t.byHost[d.Name] = domain
	}
	if t.byHost[file.DefaultHost] == nil {
		t.byHost[file.DefaultHost] = t.byHost[""]
	}
	t.other = *t.byHost[file.DefaultHost]
	t.other.Assumed = true
	close(s.current.Swap(t).replaced)
	return nil
}

// Await waits a while for the table to have a digest, and reports whether it has.
func (s *Set) Await(digest uint64, patience time.Duration) bool {
	for timeout := time.After(patience); ; {
		t := s.Current()
		if t.Digest == digest {
			return true
		}
		select {
		case <-t.replaced:
		case <-timeout:
			return false
		}
	}
}

// Package domains holds the use cases for short domains. All of them are kept in
// memory too, and offered to PoPs as an asset.
package domains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/fleet/assets"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/links/readable"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/wire"
)

// Config is what the use cases stand on.
type Config struct {
	Store  store.Store
	Assets *assets.Store
	// DNSZone, if not empty, is the name that domains point at by CNAME.
	DNSZone string
	// Destinations has the base URL, and is told of every domain, so that it refuses loops.
	Destinations *destination.Checker
	// Blocking returns the entry that blocks a destination, or nil.
	Blocking func(destination string) (*blocklist.Entry, error)
	// Require, if not nil, refuses a feature that some PoP cannot serve.
	Require func(level wire.Level, feature string) *problem.Error
	Now     func() time.Time
}

// Domain is a short domain, or an alias of one. The default one has its Origin here.
type Domain struct {
	store.Domain
	// Host is its Name, or for the default domain the base URL's.
	Host string
	// Default says that links go on it unless they name another.
	Default bool
	// Target is empty unless this is an alias, and then the Host of the domain whose links it answers.
	Target string
}

// Site is how its short links begin, for people: with any port, and in the domain's own letters.
func (d Domain) Site() string {
	_, authority, _ := strings.Cut(d.Origin, "://")
	return readable.Address(cmp.Or(authority, d.Host))
}

// International reports whether Host is punycode, and so reads otherwise than Site.
func (d Domain) International() bool { return readable.Address(d.Host) != d.Host }

// Service is safe for concurrent use.
type Service struct {
	config  Config
	Section *cache.Section
	base    Address
	current atomic.Pointer[state]
}

// Open loads the domains, and offers them to PoPs.
func Open(ctx context.Context, c Config) (*Service, error) {
	s := &Service{config: c}
	base, refusal := s.Parse(c.Destinations.Base())
	if refusal != nil {
		return nil, fmt.Errorf("the base URL: %w", refusal)
	}
	s.base = base
	s.current.Store(newState(nil, nil, base))
	s.Section = &cache.Section{Store: c.Store, Name: store.SectionDomains, Load: s.publish}
	c.Assets.MadeBy(wire.AssetDomains, s.Section)
	c.Assets.MadeBy(wire.AssetDomainFiles, s.Section)
	return s, s.recordBase(ctx)
}

// publish brings memory and the assets up to the database.
func (s *Service) publish(ctx context.Context, revision uint64) error {
	stored, err := store.Domains.List(ctx, s.config.Store)
	if err != nil {
		return fmt.Errorf("load the domains: %w", err)
	}
	baseHosts, err := baseURLs.All(ctx, s.config.Store)
	if err != nil {
		return fmt.Errorf("load the former base URLs: %w", err)
	}
	st := newState(stored, baseHosts, s.base)
	st.files, err = store.DomainFiles.List(ctx, s.config.Store)
	if err != nil {
		return fmt.Errorf("load the domains' files: %w", err)
	}
	st.records, err = dnsRecords.All(ctx, s.config.Store)
	if err != nil {
		return fmt.Errorf("load the DNS records: %w", err)
	}
	file := s.remember(st)
	file.Schemes = s.config.Destinations.Schemes()
	file.HasFiles = len(st.files) > 0
	return errors.Join(s.config.Assets.Offer(wire.AssetDomains, revision, wire.Encode(file)), s.config.Assets.Offer(wire.AssetDomainFiles, revision, st.encodedFiles()))
}

// remember puts a new state to use.
func (s *Service) remember(st *state) *wire.Domains {
	origins := []string{s.config.Destinations.Base()}
	for name, d := range st.rows {
		if name != "" && !isTrialBase(d) {
			origins = append(origins, d.Origin)
		}
	}
	s.config.Destinations.Own(origins)

	file := st.file()
	file.Zones = s.zonesOf(st)
	st.digest = file.Digest()
	close(s.current.Swap(st).replaced)
	return file
}

// Changed is closed at the next change.
func (s *Service) Changed() <-chan struct{} { return s.current.Load().replaced }

// Digest is that of the wire.Domains that PoPs should have.
func (s *Service) Digest() uint64 { return s.current.Load().digest }

// ShortURL returns the address of a code on the domain.
func (d Domain) ShortURL(code string) string {
	return d.Origin + (&url.URL{Path: "/" + code}).EscapedPath()
}

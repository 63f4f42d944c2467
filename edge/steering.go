package edge

import (
	"context"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/edge/internal/nameserver"
	"github.com/edgehop/edgehop/edge/internal/peers"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/wire"
)

// firstRoundWait is how long DNS queries wait at a start for the peers' first answers.
const firstRoundWait = 500 * time.Millisecond

// steering is a PoP's watch on its peers, and its name server.
type steering struct {
	config  *Config
	contact wire.Contact
	ring    *keyring.Ring
	places  *geoip.Source
	peers   *peers.Watch
	// names is nil unless the PoP answers DNS.
	names *nameserver.Server
	zones atomic.Pointer[wire.Zones]
}

// openSteering takes a nil ring from a PoP without HTTPS.
func (c *Config) openSteering(dir *datadir.Dir, ring *keyring.Ring, places *geoip.Source) (*steering, error) {
	key, err := peers.OpenKey(dir.Join("peer.key"), c.Log)
	if err != nil {
		return nil, err
	}
	s := &steering{config: c, contact: c.contact(), ring: ring, places: places}
	s.contact.Key = [32]byte(key.PublicKey().Bytes())
	s.zones.Store(new(wire.Zones))
	s.peers = peers.New(peers.Config{
		Name: c.Token.PoP, Key: key, Contact: s.contact, FeedKey: c.Token.PublicKey, Certified: ring.ValidNames,
		Dial: (&net.Dialer{Timeout: peers.Timeout}).DialContext, Log: c.Log,
	})
	health.BoolGauge(c.Metrics, "edgehop_pop_behind_peers", "1 while a peer has changes that the PoP has lacked for a while.", s.peers.Behind)
	c.Metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "edgehop_pop_peers_unheard", Help: "PoPs with public addresses that do not answer this one.",
	}, func() float64 { return float64(len(s.unheard())) }))
	if c.DNSConn != nil {
		config := nameserver.Config{Name: c.Token.PoP, View: s.peers.View, Places: places, Metrics: c.Metrics}
		if c.DNSRate > 0 {
			config.Limiter = visitor.NewLimiter(float64(c.DNSRate), time.Now())
		}
		s.names = nameserver.New(config)
	}
	return s, nil
}

func (c *Config) contact() (contact wire.Contact) {
	bound := addressOf(c.Listener.Addr())
	contact.HTTPPort = bound.Port()
	if !bound.Addr().IsUnspecified() {
		contact.Host = bound.Addr().String()
	}
	if c.TLSListener != nil {
		contact.TLSPort = addressOf(c.TLSListener.Addr()).Port()
	}
	contact.HTTP3Port = c.http3Port()
	if c.DNSConn != nil {
		contact.DNSPort = addressOf(c.DNSConn.LocalAddr()).Port()
	}
	return contact
}

func addressOf(socket net.Addr) netip.AddrPort {
	address, _ := netip.ParseAddrPort(socket.String()) // it is TCP or UDP
	return address
}

// useDomains returns the function that takes wire.AssetDomains, given the one that takes it for visits.
func (s *steering) useDomains(forVisits func(*wire.Domains) error) func(path string) error {
	return func(path string) error {
		file, err := wire.ReadAsset[wire.Domains](path)
		if err != nil {
			return err
		}
		if err := forVisits(file); err != nil {
			return err
		}
		s.zones.Store(&file.Zones)
		if s.names == nil {
			return nil
		}
		return s.names.SetZones(file.Zones)
	}
}

func (s *steering) unheard() (names []string) {
	for _, pop := range s.peers.View().PoPs {
		if pop.Condition == peers.Dead {
			names = append(names, pop.Name)
		}
	}
	return names
}

func (s *steering) status() *wire.Steering {
	now := time.Now()
	unheard := s.unheard()
	status := &wire.Steering{Contact: s.contact, Clock: now.UnixMilli(), GeoIP: s.places.Loaded(), Unheard: unheard[:min(len(unheard), wire.MaxListed)]}
	certified := s.ring.ValidNames(now)
	for _, d := range s.zones.Load().Domains {
		if len(status.Uncertified) < wire.MaxListed && d.HTTPS && !certified.Cover(d.Name) {
			status.Uncertified = append(status.Uncertified, d.Name)
		}
	}
	return status
}

// ready adds to a PoP's readiness check that it is neither draining nor behind its peers.
func (s *steering) ready(loaded func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := loaded(ctx); err != nil {
			return err
		}
		return s.peers.Ready()
	}
}

// run watches and answers until ctx ends.
func (s *steering) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.peers.Run(ctx) })
	if s.names != nil {
		select {
		case <-s.peers.Informed():
		case <-time.After(firstRoundWait):
		case <-ctx.Done():
		}
		group.Go(func() error { return s.names.ServeUDP(ctx, s.config.DNSConn) })
		group.Go(func() error { return s.names.ServeTCP(ctx, s.config.DNSListener) })
	}
	return group.Wait()
}

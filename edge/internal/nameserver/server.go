// Package nameserver answers DNS for the steering zone and the short domains, with the nearest PoPs that are fit.
// It is authoritative only, and signs nothing.
package nameserver

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/edge/internal/peers"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/earth"
	"github.com/edgehop/edgehop/shared/geoip"
	"github.com/edgehop/edgehop/shared/wire"
)

const (
	headerSize = 12
	// maxPacket is the largest UDP message either way. It is not fragmented on any usual path.
	maxPacket = 1232
	// burst is how much unused allowance a network saves up.
	burst = 5 * time.Second
	// fleetLife is how long a PoP keeps the location that an earlier GeoIP file gave it.
	fleetLife = time.Second
)

// Config holds what a server depends on.
type Config struct {
	// Name is the PoP's.
	Name   string
	View   func() *peers.View
	Places *geoip.Source
	// Limiter, if not nil, bounds the whole replies over UDP to each network.
	Limiter *visitor.Limiter
	Metrics prometheus.Registerer
}

// Server is safe for concurrent use.
type Server struct {
	config Config
	// zones is nil until the domains have arrived.
	zones   atomic.Pointer[zones]
	fleet   atomic.Pointer[fleet]
	replies map[int]prometheus.Counter
	limited prometheus.Counter
}

// New returns a server that knows no zone.
func New(c Config) *Server {
	s := &Server{config: c, replies: map[int]prometheus.Counter{}}
	with := promauto.With(c.Metrics)
	replies := with.NewCounterVec(prometheus.CounterOpts{Name: "edgehop_pop_dns_replies_total", Help: "DNS replies, by their code."}, []string{"code"})
	for _, code := range []int{
		dns.RcodeSuccess, dns.RcodeFormatError, dns.RcodeServerFailure, dns.RcodeNameError, dns.RcodeNotImplemented, dns.RcodeRefused,
	} {
		s.replies[code] = replies.WithLabelValues(dns.RcodeToString[code])
	}
	s.replies[dns.RcodeBadVers] = replies.WithLabelValues("BADVERS")
	s.limited = with.NewCounter(prometheus.CounterOpts{
		Name: "edgehop_pop_dns_limited_total", Help: "DNS queries over the limit, which were told to ask again over TCP.",
	})
	return s
}

// SetZones replaces what the server answers for. On an error the old zones stay.
func (s *Server) SetZones(file wire.Zones) error {
	all, err := newZones(file)
	if err == nil {
		s.zones.Store(all)
	}
	return err
}

func (s *Server) currentFleet(all *zones, now time.Time) *fleet {
	view := s.config.View()
	f := s.fleet.Load()
	if f == nil || f.view != view || f.zones != all || now.Sub(f.madeAt) > fleetLife {
		f = newFleet(view, all, locator{s.config.Places}, now)
		s.fleet.Store(f)
	}
	return f
}

// origin is where a query came from, and how.
type origin struct {
	address netip.Addr
	tcp     bool
	at      time.Time
}

// respond returns the reply to a packet, in buffer if it fits, or nil if there is to be none.
func (s *Server) respond(packet []byte, from origin, buffer []byte) []byte {
	const responseBit = 0x80
	if len(packet) < headerSize || packet[2]&responseBit != 0 { // to answer a reply could start a loop
		return nil
	}
	var query dns.Msg
	unreadable := query.Unpack(packet) != nil || binary.BigEndian.Uint16(packet[4:]) != 1 || len(query.Question) != 1
	reply := &dns.Msg{MsgHdr: dns.MsgHdr{
		Id: query.Id, Response: true, Opcode: query.Opcode, RecursionDesired: query.RecursionDesired, CheckingDisabled: query.CheckingDisabled,
	}}
	size := dns.MinMsgSize
	if unreadable {
		reply.Rcode = dns.RcodeFormatError
	} else {
		size = s.answer(&query, reply, from)
	}
	if from.tcp {
		size = dns.MaxMsgSize
	}
	packed, err := pack(reply, size, buffer)
	if err != nil {
		return nil // as for a name that would be too long
	}
	s.replies[reply.Rcode].Inc()
	return packed
}

// answer fills in the reply to a query with one question, and returns how large it may be over UDP.
func (s *Server) answer(query, reply *dns.Msg, from origin) (size int) {
	reply.Question = query.Question
	question := query.Question[0]
	extension, rcode := readEDNS(query)
	all := s.zones.Load()
	tailored := false
	switch {
	case query.Opcode != dns.OpcodeQuery:
		reply.Rcode = dns.RcodeNotImplemented
	case rcode != dns.RcodeSuccess:
		reply.Rcode = rcode
	case question.Qclass != dns.ClassINET || question.Qtype == dns.TypeAXFR || question.Qtype == dns.TypeIXFR:
		reply.Rcode = dns.RcodeRefused
	case all == nil || s.config.View().Revoked: // the resolver asks another name server
		reply.Rcode = dns.RcodeServerFailure
	case !from.tcp && !s.config.Limiter.AllowBurst(network(from.address), from.at, burst):
		// This is no larger than the query, so a forged address gains nothing, and a real resolver comes back over TCP.
		reply.Truncated = true
		s.limited.Inc()
	default:
		l := lookup{
			fleet: s.currentFleet(all, from.at), locate: locator{s.config.Places}, self: s.config.Name,
			name: strings.ToLower(question.Name), asked: question.Name, qtype: question.Qtype,
			from: [2]netip.Prefix{extension.client, alone(from.address)}, reply: reply,
		}
		l.zone = all.find(l.name)
		if l.zone == nil {
			reply.Rcode = dns.RcodeRefused
		} else {
			l.answer()
		}
		tailored = l.tailored
	}
	extension.addTo(reply, tailored)
	return extension.size
}

// network is what one allowance is for: an IPv4 /24 or an IPv6 /56.
func network(address netip.Addr) netip.Addr {
	bits := 56
	if address.Is4() {
		bits = 24
	}
	return netip.PrefixFrom(address, bits).Masked().Addr()
}

// pack fits a reply into size: by compressing it, then without the addresses of name servers, and at last with no records.
func pack(reply *dns.Msg, size int, buffer []byte) ([]byte, error) {
	reply.Compress = len(reply.Answer)+len(reply.Ns) > 1
	packed, err := reply.PackBuffer(buffer)
	if err != nil || len(packed) <= size {
		return packed, err
	}
	reply.Compress = true
	extension := reply.IsEdns0()
	reply.Extra = nil
	if extension != nil {
		reply.Extra = []dns.RR{extension}
	}
	if reply.Len() > size {
		reply.Truncated = true
		reply.Answer = nil
		reply.Ns = nil
	}
	return reply.PackBuffer(buffer)
}

// locator places addresses on the globe.
type locator struct{ *geoip.Source }

func alone(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

// vector goes by coordinates if the file has them, and otherwise by the country or the continent.
func (l locator) vector(network netip.Prefix) (earth.Vector, bool) {
	if !network.IsValid() {
		return earth.Vector{}, false
	}
	position := l.PositionWithin(network)
	point := earth.Point{Latitude: position.Latitude, Longitude: position.Longitude}
	known := position.Located && point.Valid()
	if !known {
		point, known = earth.Country(position.Country)
	}
	if !known {
		point, known = earth.Continent(position.Continent)
	}
	return point.Vector(), known
}

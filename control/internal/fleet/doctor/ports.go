package doctor

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"github.com/edgehop/edgehop/control/internal/fleet"
)

const dnsPort = 53

// service is one thing that a PoP offers the public.
type service struct {
	name, network string
	// public is the port that visitors use, and listening the PoP's own, or 0 if it is left to a proxy.
	public, listening uint16
	try               func(context.Context, net.Conn) error
}

func (s service) describeForwarding() string {
	return fmt.Sprintf("%s %d to %d", strings.ToUpper(s.network), s.public, s.listening)
}

func (in *installation) services(p fleet.View) []service {
	all := []service{{"HTTP", "tcp", in.publicPort("http", 80), p.Contact.HTTPPort, tryHTTP}}
	if len(in.domainsWith(true)) > 0 {
		all = append(all, service{"HTTPS", "tcp", in.publicPort("https", 443), p.Contact.TLSPort, in.tryTLS})
	}
	if p.Contact.HTTP3Port != 0 {
		all = append(all, service{"HTTP/3", "udp", in.publicPort("https", 443), p.Contact.HTTP3Port, tryQUIC})
	}
	if p.Contact.DNSPort != 0 && len(in.names()) > 0 {
		all = append(all, service{"DNS", "udp", dnsPort, p.Contact.DNSPort, in.tryDNS}, service{"DNS", "tcp", dnsPort, p.Contact.DNSPort, in.tryDNS})
	}
	return all
}

func (in *installation) publicPort(scheme string, usual uint16) uint16 {
	if base, err := url.Parse(in.BaseURL); err == nil && base.Scheme == scheme {
		if port, err := strconv.ParseUint(base.Port(), 10, 16); err == nil {
			return uint16(port)
		}
	}
	return usual
}

func (in *installation) portChecks() (checks []check) {
	for _, p := range in.pops {
		for _, ip := range p.Placement.IPs() {
			if p.Joined {
				checks = append(checks, func(ctx context.Context) []Finding { return in.probePorts(ctx, p, ip) })
			}
		}
	}
	return checks
}

func (in *installation) probePorts(ctx context.Context, p fleet.View, ip netip.Addr) []Finding {
	var services []service
	for _, s := range in.services(p) {
		if ip.IsLoopback() {
			s.public = s.listening // nothing forwards there, and the usual port may be another program's
		}
		if s.public != 0 {
			services = append(services, s)
		}
	}
	failures := make([]error, len(services))
	var trying sync.WaitGroup
	for i, s := range services {
		trying.Go(func() { failures[i] = in.talk(ctx, s.network, netip.AddrPortFrom(ip, s.public).String(), s.try) })
	}
	trying.Wait()

	f := findings{topic: Ports}
	var open []string
	for i, s := range services {
		port := fmt.Sprintf("%s on %s %d", s.name, strings.ToUpper(s.network), s.public)
		if _, untrusted := errors.AsType[x509.UnknownAuthorityError](failures[i]); untrusted {
			f.add(Advice, "%s at %s has a certificate from an authority that the control plane's machine does not trust.", p.Name, ip)
		} else if failures[i] != nil {
			f.add(ToDo, "%s at %s does not serve %s: %s.", p.Name, ip, port, reason(failures[i]))
			continue
		}
		open = append(open, port)
	}
	if len(open) > 0 {
		f.add(Done, "%s at %s serves %s.", p.Name, ip, strings.Join(open, ", "))
	}
	return f.list
}

// tryHTTP asks for what is never a link, so that no click is counted.
func tryHTTP(_ context.Context, conn net.Conn) error {
	const mostRead = 64 << 10
	if _, err := fmt.Fprintf(conn, "GET /robots.txt HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", conn.RemoteAddr()); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, mostRead)), nil)
	if err != nil {
		return errors.New("what listens there does not speak HTTP")
	}
	return response.Body.Close()
}

func (in *installation) tryTLS(ctx context.Context, conn net.Conn) error {
	return tls.Client(conn, &tls.Config{ServerName: in.domainsWith(true)[0], RootCAs: in.Roots, MinVersion: tls.VersionTLS12}).HandshakeContext(ctx)
}

// tryQUIC offers a version that is reserved for being refused. Any server then lists its own (RFC 9000, section 6).
func tryQUIC(_ context.Context, conn net.Conn) error {
	const leastDatagram = 1200
	packet := make([]byte, leastDatagram)
	copy(packet, "\xc0\x1a\x2a\x3a\x4a\x08edgehop1\x08edgehop2")
	if _, err := conn.Write(packet); err != nil {
		return err
	}
	size, err := conn.Read(packet)
	if err == nil && !bytes.Contains(packet[:size], []byte("\x00\x00\x00\x00\x08edgehop2")) {
		return errors.New("what listens there does not speak QUIC")
	}
	return err
}

func (in *installation) tryDNS(ctx context.Context, conn net.Conn) error {
	zone := in.names()[0]
	reply, err := exchange(ctx, conn, newQuery(zone+".", dns.TypeSOA, false))
	if err == nil && (!reply.Authoritative || len(reply.Answer) == 0) {
		return errors.New("what listens there does not answer for " + zone)
	}
	return err
}

package doctor

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/plaintext"
)

const (
	// tryTimeout is for one connection or question, and probeTimeout for them all.
	tryTimeout   = 4 * time.Second
	probeTimeout = 25 * time.Second
	parallel     = 32
	// maxNames bounds the names that one probe looks up.
	maxNames = 100
)

// check is one part of a probe.
type check func(context.Context) []Finding

// Probe is Review, and also tries the names in DNS and each PoP's ports. It contacts the resolver, the name servers
// of the zones above those that are delegated, and the PoPs' public addresses. With no resolver it takes this machine's.
func (d *Doctor) Probe(ctx context.Context, resolver string) (*Diagnosis, error) {
	server, err := resolverAddress(resolver)
	if err != nil {
		return nil, err
	}
	select {
	case d.probing <- struct{}{}:
		defer func() { <-d.probing }()
	default:
		return nil, problem.New(problem.Unavailable, "another check is running: try again in half a minute")
	}
	in, err := d.look(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	diagnosis := in.diagnosis(runAll(ctx, slices.Concat(in.nameChecks(server), in.portChecks())))
	diagnosis.Probed = true
	return diagnosis, nil
}

func resolverAddress(typed string) (string, error) {
	if typed == "" {
		system, err := dns.ClientConfigFromFile("/etc/resolv.conf")
		if err != nil || len(system.Servers) == 0 {
			return "", problem.New(problem.InvalidRequest, "the server's /etc/resolv.conf names no resolver: give one").In("resolver")
		}
		return net.JoinHostPort(system.Servers[0], system.Port), nil
	}
	if ip, err := netip.ParseAddr(typed); err == nil {
		return netip.AddrPortFrom(ip, dnsPort).String(), nil
	}
	if _, err := netip.ParseAddrPort(typed); err != nil {
		return "", problem.New(problem.InvalidRequest, "%.60q is not an IP address, such as 192.0.2.53 or 192.0.2.53:5353", typed).In("resolver")
	}
	return typed, nil
}

func runAll(ctx context.Context, checks []check) []Finding {
	found := make([][]Finding, len(checks))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, run := range checks {
		group.Go(func() error {
			found[i] = run(ctx)
			return nil
		})
	}
	_ = group.Wait() // no check returns an error
	return slices.Concat(found...)
}

// talk runs one exchange on a new connection.
func (in *installation) talk(ctx context.Context, network, address string, exchange func(context.Context, net.Conn) error) error {
	if ctx.Err() != nil {
		return errors.New("the check ran out of time before it was tried")
	}
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	conn, err := in.Dial(ctx, network, address)
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		err = exchange(ctx, conn)
	}
	failure, ofNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("nothing listens there")
	case err != nil && ctx.Err() != nil, ofNetwork && failure.Timeout():
		return errors.New("there was no answer")
	default:
		return err
	}
}

// reason is fit to show, though a stranger's server may have had a say in it.
func reason(err error) string {
	const longest = 300
	return strings.TrimSuffix(plaintext.Line(err.Error(), longest), ".")
}

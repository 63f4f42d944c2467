package peers

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/edgehop/edgehop/shared/wire"
)

const (
	probeInterval = time.Second
	// Timeout is for one question. It and deadAfter both outlast a restart in place, during which a question waits in the peer's kernel.
	Timeout   = 2 * time.Second
	deadAfter = 3 * time.Second
	// maxReply holds the names of a certificate for each of the most domains.
	maxReply = 1 << 20
)

// endpoints returns where a PoP may be found: at its public addresses on the port that it listens on, then on
// port 80 in case that is forwarded to it, and then at the address that it is bound to.
// That is the PoP's own word, so it counts only where the fleet is on one machine: loopback beside a loopback address.
func endpoints(m wire.Member) (all []netip.AddrPort) {
	add := func(ip netip.Addr, port uint16) {
		if endpoint := netip.AddrPortFrom(ip, port); !slices.Contains(all, endpoint) {
			all = append(all, endpoint)
		}
	}
	public := m.Placement.IPs()
	if len(public) == 0 || m.Contact.HTTPPort == 0 {
		return nil
	}
	for _, ip := range public {
		add(ip, m.Contact.HTTPPort)
	}
	for _, ip := range public {
		if !ip.IsLoopback() {
			add(ip, 80)
		}
	}
	if bound, err := netip.ParseAddr(m.Contact.Host); err == nil && bound.IsLoopback() && slices.ContainsFunc(public, netip.Addr.IsLoopback) {
		add(bound, m.Contact.HTTPPort)
	}
	return all
}

// prober asks one peer. It belongs to one goroutine.
type prober struct {
	transport http.RoundTripper
	asker     string
	channel   channel
	verifier  verifier
	// endpoints begins with the one that answered last. It alone is tried while it answers.
	endpoints []netip.AddrPort
	answering bool
	// last is the latest reply.
	last wire.Health
}

// outcome is that of one round of asking.
type outcome struct {
	// health is nil if there was no reply, or a false one.
	health    *wire.Health
	milestone milestone
	// refused says that the peer's machine is there, and its process is not.
	refused bool
}

func (p *prober) run(ctx context.Context, report func(outcome)) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for {
		result := p.probe(ctx)
		if ctx.Err() != nil {
			return
		}
		report(result)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (p *prober) probe(ctx context.Context) outcome {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	tried := p.endpoints
	if p.answering {
		tried = tried[:1]
	}
	replies := make([]*wire.Health, len(tried))
	failures := make([]error, len(tried))
	var asking sync.WaitGroup
	for i, endpoint := range tried {
		asking.Go(func() {
			replies[i], failures[i] = p.ask(ctx, endpoint)
			if failures[i] == nil {
				cancel()
			}
		})
	}
	asking.Wait()

	first := slices.Index(failures, nil)
	p.answering = first >= 0
	if !p.answering {
		return outcome{refused: errors.Is(failures[0], syscall.ECONNREFUSED)}
	}
	p.endpoints[0], p.endpoints[first] = p.endpoints[first], p.endpoints[0]
	health := replies[first]
	if health.CertifiedDigest == p.last.CertifiedDigest {
		health.Certified = p.last.Certified
	}
	p.last = *health
	return outcome{health: health, milestone: p.verifier.verify(health.Proof)}
}

func (p *prober) ask(ctx context.Context, endpoint netip.AddrPort) (*wire.Health, error) {
	question := p.channel.sealQuestion(&wire.HealthQuestion{Certified: p.last.CertifiedDigest})
	url := "http://" + endpoint.String() + "/" + questionPath + p.asker + "/" + string(question)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := p.transport.RoundTrip(request) // which follows no redirect
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, err
	}
	return p.channel.openReply(question, reply)
}

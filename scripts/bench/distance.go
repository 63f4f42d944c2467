package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"

	"github.com/edgehop/edgehop/shared/keyring/keyringtest"
)

// distance times a first visit from afar, from its first packet to its Location.
func (b *bench) distance(ctx context.Context, sys *system) {
	const roundTrip = 50 * time.Millisecond
	certificate := keyringtest.New(tlsHost)
	files := must(certificate.Write(sys.dir))
	var edgehop, nginx string
	freeAddresses(&edgehop, &nginx)
	sys.startControl(ctx, loadCore)
	sys.addPoP(ctx, serverCore, "pop", "--tls-listen", edgehop, "--tls-cert", files.TLSCert[0], "--tls-key", files.TLSKey[0])
	sys.awaitIndexed(ctx)
	b.startNginx(ctx, sys, "nginx", bufferedLog, fmt.Sprintf(nginxTLS, nginx, "http2", files.TLSCert[0], files.TLSKey[0]))

	roots := certificate.Roots()
	overTCP := newTCPBrowser(roots, tls.X25519, "h2", "http/1.1")
	twoRoundTrips := atMost(milliseconds(2*roundTrip) + 10)
	ways := []struct {
		name, address string
		browser       browser
		relay         func(context.Context, string, time.Duration) *relay
		target        target
	}{
		{"PoP over HTTP/3", edgehop, newQUICBrowser(roots, tls.X25519), startUDPRelay, twoRoundTrips},
		{"PoP over HTTP/3 with X25519MLKEM768", edgehop, newQUICBrowser(roots, tls.X25519MLKEM768), startUDPRelay, twoRoundTrips},
		{"PoP over TCP", edgehop, overTCP, startRelay, target{}},
		{"nginx over TCP", nginx, overTCP, startRelay, target{}},
	}
	links := b.caseDistinct()
	for round := range b.Rounds {
		link := links[round%len(links)]
		for _, way := range ways {
			during(way.name, func() {
				far := way.relay(ctx, way.address, roundTrip)
				defer far.close()
				began := time.Now()
				got := way.browser.follow(ctx, far.address, b.codes[link])
				took := time.Since(began)
				if got != destination(link) {
					failf("/%s led to %q", b.codes[link], got)
				}
				b.report.add(fmt.Sprintf("first visit across %v: %s, ms", roundTrip, way.name), milliseconds(took), way.target)
			})
		}
	}
}

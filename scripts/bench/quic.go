package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// quicBrowser speaks HTTP/3 from its first packet, as a browser does that has seen an HTTPS record.
type quicBrowser struct {
	config *tls.Config
	header http.Header
}

func newQUICBrowser(roots *x509.CertPool, curve tls.CurveID) *quicBrowser {
	b := &quicBrowser{config: browserTLS(roots, curve), header: http.Header{}}
	b.config.NextProtos = []string{http3.NextProtoH3}
	for line := range strings.Lines(chromeHeaders) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if name != "Host" {
			b.header.Set(name, value)
		}
	}
	return b
}

func (b *quicBrowser) follow(ctx context.Context, address, code string) (location string) {
	conn := must(quic.DialAddr(ctx, address, b.config, nil))
	defer func() { _ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") }() // it never fails
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, "https://"+tlsHost+"/"+code, nil))
	request.Header = b.header
	response := must(new(http3.Transport).NewClientConn(conn).RoundTrip(request)) //nolint:bodyclose // the connection is closed
	if response.StatusCode != http.StatusFound {
		failf("/%s gave %d", code, response.StatusCode)
	}
	return response.Header.Get("Location")
}

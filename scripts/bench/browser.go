package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// browser follows a link on a new connection, and then closes that. It returns the Location of the 302.
type browser interface {
	follow(ctx context.Context, address, code string) (location string)
}

// tcpBrowser speaks whichever protocol the server picks from those that it offers.
type tcpBrowser struct{ dialer tls.Dialer }

func newTCPBrowser(roots *x509.CertPool, curve tls.CurveID, protocols ...string) *tcpBrowser {
	config := browserTLS(roots, curve)
	config.NextProtos = protocols
	return &tcpBrowser{tls.Dialer{Config: config, NetDialer: &net.Dialer{Timeout: time.Minute, KeepAlive: -1}}}
}

// browserTLS refuses any but a full handshake with this key exchange. The only root is the P-256 certificate itself.
func browserTLS(roots *x509.CertPool, curve tls.CurveID) *tls.Config {
	return &tls.Config{
		ServerName: tlsHost, RootCAs: roots, MinVersion: tls.VersionTLS13,
		CurvePreferences: []tls.CurveID{curve}, SessionTicketsDisabled: true,
		VerifyConnection: func(s tls.ConnectionState) error {
			if s.CurveID != curve || s.CipherSuite != tls.TLS_AES_128_GCM_SHA256 || s.DidResume || s.HelloRetryRequest {
				return fmt.Errorf("negotiated %s and %s (resumed: %t, retried: %t)", s.CurveID, tls.CipherSuiteName(s.CipherSuite), s.DidResume, s.HelloRetryRequest)
			}
			return nil
		},
	}
}

func (b *tcpBrowser) follow(ctx context.Context, address, code string) (location string) {
	conn := must(b.dialer.DialContext(ctx, "tcp", address)).(*tls.Conn)
	defer conn.Close()
	check(conn.SetDeadline(time.Now().Add(time.Minute)))
	if conn.ConnectionState().NegotiatedProtocol == "h2" {
		return followOverHTTP2(conn, code)
	}
	return followOverHTTP1(conn, code)
}

func followOverHTTP1(conn net.Conn, code string) (location string) {
	must(conn.Write(appendVisit(nil, code, "")))
	response := must(http.ReadResponse(bufio.NewReader(conn), nil)) //nolint:bodyclose // the connection is closed
	if response.StatusCode != http.StatusFound {
		failf("/%s gave %d", code, response.StatusCode)
	}
	return response.Header.Get("Location")
}

// followOverHTTP2 sends the frames that Chrome does.
func followOverHTTP2(conn *tls.Conn, code string) (location string) {
	out := bytes.NewBufferString(http2.ClientPreface)
	frames := http2.NewFramer(out, bufio.NewReader(conn))
	frames.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	check(
		frames.WriteSettings(http2.Setting{ID: http2.SettingEnablePush}, http2.Setting{ID: http2.SettingInitialWindowSize, Val: 6 << 20}),
		frames.WriteWindowUpdate(0, 15<<20),
		frames.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: packedVisit(code), EndStream: true, EndHeaders: true}))
	must(out.WriteTo(conn))
	for {
		switch frame := must(frames.ReadFrame()).(type) {
		case *http2.SettingsFrame:
			if !frame.IsAck() {
				check(frames.WriteSettingsAck())
				must(out.WriteTo(conn))
			}
		case *http2.MetaHeadersFrame:
			return locationIn(frame)
		}
	}
}

func packedVisit(code string) []byte {
	fields := []hpack.HeaderField{{Name: ":method", Value: "GET"}, {Name: ":authority", Value: tlsHost}, {Name: ":scheme", Value: "https"}, {Name: ":path", Value: "/" + code}}
	for line := range strings.Lines(chromeHeaders) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if name != "Host" {
			fields = append(fields, hpack.HeaderField{Name: strings.ToLower(name), Value: value})
		}
	}
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, field := range fields {
		check(encoder.WriteField(field))
	}
	return block.Bytes()
}

func locationIn(frame *http2.MetaHeadersFrame) string {
	status := frame.PseudoValue("status")
	for _, field := range frame.RegularFields() {
		if field.Name == "location" && status == "302" {
			return field.Value
		}
	}
	failf("the answer was %s, and no redirect", status)
	return ""
}

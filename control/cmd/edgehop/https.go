package main

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"os"

	"golang.org/x/net/idna"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/shared/program"
)

const letsEncrypt = "https://acme-v02.api.letsencrypt.org/directory"

// httpsFlags go with --tls-cert and --tls-key, which are among a PoP's flags.
type httpsFlags struct {
	EdgeTLSListen string `name:"edge-tls-listen" group:"HTTPS" placeholder:"ADDR" help:"Where the built-in PoP answers HTTPS, such as :443. Off by default."`
	TLS           bool   `name:"tls" group:"HTTPS" help:"Speak HTTPS on --listen, with --tls-cert, or with --acme for the host of --dashboard-url."`
	ACME          bool   `name:"acme" group:"HTTPS" help:"Obtain and renew certificates for every short domain, and send them to PoPs. This accepts the authority's terms."`
	ACMEEmail     string `name:"acme-email" group:"HTTPS" placeholder:"ADDRESS" help:"A contact for the authority."`
	ACMEDirectory string `name:"acme-directory" group:"HTTPS" placeholder:"URL" help:"The authority. By default, Let's Encrypt."`
	ACMECA        string `name:"acme-ca" group:"HTTPS" placeholder:"FILE" help:"The root, in PEM, of a private authority's own HTTPS."`
	ACMEListen    string `name:"acme-listen" group:"HTTPS" placeholder:"ADDR" help:"Answer challenges here, such as :80, on a machine where no PoP does."`
	ACMEResolver  string `name:"acme-resolver" group:"HTTPS" placeholder:"ADDR" help:"The DNS server, such as 192.0.2.53, with which to check a name before ordering. By default, this machine's."`
}

func (s *serveCommand) checkHTTPS() error {
	files := len(s.Certificates.TLSCert) > 0
	switch {
	case !s.ACME && cmp.Or(s.ACMEEmail, s.ACMEDirectory, s.ACMECA, s.ACMEListen, s.ACMEResolver) != "":
		return errors.New("--acme-email, --acme-directory, --acme-ca, --acme-listen and --acme-resolver need --acme")
	case s.EdgeTLSListen != "" && s.EdgeListen == "off":
		return errors.New("--edge-tls-listen is for the built-in PoP, which --edge-listen turns off")
	case s.EdgeTLSListen != "" && !files && !s.ACME:
		return errors.New("--edge-tls-listen needs a certificate: give --tls-cert and --tls-key, or --acme")
	case files && !s.TLS && s.EdgeTLSListen == "":
		return errors.New("nothing would use --tls-cert: add --edge-tls-listen for the built-in PoP, or --tls for the API")
	case s.TLS && !files && (!s.ACME || !certificates.Certifiable(s.ownName())):
		return errors.New("--tls needs a certificate: give --tls-cert and --tls-key, or --acme with a --dashboard-url that has a host name")
	}
	if u, ok := weburl.Parse(s.ACMEDirectory); s.ACMEDirectory != "" && (!ok || u.Scheme != "https") {
		return errors.New("--acme-directory must be an https URL")
	}
	if address, err := mail.ParseAddress(s.ACMEEmail); s.ACMEEmail != "" && (err != nil || address.Address != s.ACMEEmail) {
		return fmt.Errorf("--acme-email: %q is not an address such as ops@example.com", s.ACMEEmail)
	}
	_, err := s.resolverAddress()
	return err
}

// resolverAddress has a port, and is empty without --acme-resolver.
func (s *serveCommand) resolverAddress() (string, error) {
	if address, err := netip.ParseAddr(s.ACMEResolver); err == nil {
		return netip.AddrPortFrom(address, 53).String(), nil
	}
	if _, err := netip.ParseAddrPort(s.ACMEResolver); err != nil && s.ACMEResolver != "" {
		return "", fmt.Errorf("--acme-resolver: %q is not an IP address, such as 192.0.2.53 or 192.0.2.53:5353", s.ACMEResolver)
	}
	return s.ACMEResolver, nil
}

// ownName is empty without a sound --dashboard-url.
func (s *serveCommand) ownName() string {
	u, err := url.Parse(s.DashboardURL)
	if err != nil {
		return ""
	}
	name, _ := idna.Lookup.ToASCII(u.Hostname()) // an authority says what is wrong with a bad one
	return name
}

func (s *serveCommand) openHTTPS(ctx context.Context) (control.HTTPS, error) {
	c, err := s.httpsConfig()
	if err == nil && s.ACMEListen != "" {
		c.ChallengeListener, err = program.Listen(ctx, "--acme-listen", s.ACMEListen)
	}
	return c, err
}

func (s *serveCommand) httpsConfig() (c control.HTTPS, err error) {
	c = control.HTTPS{TLS: s.TLS, Files: s.Certificates, Name: s.ownName()}
	if !s.ACME {
		return c, nil
	}
	resolver, err := s.resolverAddress()
	if err != nil {
		return c, err
	}
	c.ACME = &certificates.ACME{Directory: cmp.Or(s.ACMEDirectory, letsEncrypt), Email: s.ACMEEmail, Network: certificates.NewNetwork(resolver)}
	if s.ACMECA != "" {
		roots, err := os.ReadFile(s.ACMECA)
		if err != nil {
			return c, fmt.Errorf("--acme-ca: %w", err)
		}
		c.ACME.Roots = x509.NewCertPool()
		if !c.ACME.Roots.AppendCertsFromPEM(roots) {
			return c, fmt.Errorf("--acme-ca: %s holds no certificate in PEM", s.ACMECA)
		}
	}
	return c, nil
}

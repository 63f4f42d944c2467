package edge

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/keyring"
)

// Flags are the settings that both executables offer for a PoP.
type Flags struct {
	RedirectRate   uint32         `default:"1000" placeholder:"N" help:"Requests a second for each visitor address: ${default} by default, 0 turns every visitor limit off."`
	UnknownRate    uint32         `default:"10" placeholder:"N" help:"Unknown codes a second for each visitor address: ${default} by default, 0 for no limit."`
	DNSRate        uint32         `name:"dns-rate" group:"DNS" default:"1000" placeholder:"N" help:"Whole DNS replies a second over UDP for each /24 or /56: ${default} by default, 0 for no limit. The rest are sent to TCP."`
	TrustedProxies []netip.Prefix `placeholder:"CIDR" help:"Networks of your own proxies, whose X-Forwarded-For names the visitor."`
	ProxyProtocol  bool           `help:"Take the visitor's address from a PROXY protocol header, version 1 or 2, on connections from --trusted-proxies."`
	GeoIP          string         `name:"geoip" placeholder:"FILE" help:"An mmdb database of countries or cities, in place of the fleet's."`
	CountryHeader  string         `placeholder:"NAME" help:"A header in which a trusted proxy names the visitor's country, such as CF-IPCountry."`
	NoHTTP3        bool           `name:"no-http3" env:"EDGEHOP_NO_HTTP3" group:"HTTPS" help:"Do not answer visitors over HTTP/3, which is on the UDP port of the HTTPS listener."`
	Certificates   keyring.Flags  `embed:""`
}

// Check refuses settings that cannot work together.
func (f *Flags) Check() error {
	switch err := f.Certificates.Check(); {
	case err != nil:
		return err
	case f.ProxyProtocol && len(f.TrustedProxies) == 0:
		return errors.New("--proxy-protocol is believed only from --trusted-proxies: name your proxy's network there")
	case f.CountryHeader == "":
		return nil
	case !httpguts.ValidHeaderFieldName(f.CountryHeader):
		return fmt.Errorf("--country-header: %q is not the name of a header, such as CF-IPCountry", f.CountryHeader)
	case len(f.TrustedProxies) == 0:
		return errors.New("--country-header is believed only from --trusted-proxies: name your proxy's network there")
	default:
		return nil
	}
}

// CheckFiles reads the files that the flags name, for a caller that has more to
// start before it gets to Run.
func (f *Flags) CheckFiles() error {
	if _, err := f.openPlaces(); err != nil {
		return err
	}
	_, err := keyring.Open(f.Certificates, slog.New(slog.DiscardHandler))
	return err
}

// An address may send five reports at once, and then as many in each half minute.
const reportRate = 5.0 / 30

// limits are those on each visitor. A nil one is off.
type limits struct {
	requests, reports *visitor.Limiter
	passwords         *visitor.PasswordLimiter
	scans             *visitor.ScanLimiter
}

func (f *Flags) limits(now time.Time) (l limits) {
	l.passwords = visitor.NewPasswordLimiter(f.RedirectRate > 0)
	if f.RedirectRate == 0 {
		return l
	}
	l.requests = visitor.NewLimiter(float64(f.RedirectRate), now)
	l.reports = visitor.NewLimiter(reportRate, now)
	if f.UnknownRate > 0 {
		l.scans = visitor.NewScanLimiter(float64(f.UnknownRate), now)
	}
	return l
}

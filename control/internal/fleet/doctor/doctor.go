// Package doctor says what is left to do for a public service, and which DNS records to enter.
//
// Review goes by what the control plane knows, and makes no request. Probe also tries DNS and the PoPs' ports.
package doctor

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
	"github.com/edgehop/edgehop/shared/wire"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts. Advice is for what some installations choose on purpose.
const (
	Done   Verdict = "done"
	Advice Verdict = "advice"
	ToDo   Verdict = "todo"
)

// Topic is what a check is about.
type Topic string

// The topics.
const (
	Domains      Topic = "domains"
	PoPs         Topic = "pops"
	NameServers  Topic = "dns"
	Delegation   Topic = "delegation"
	Ports        Topic = "ports"
	Certificates Topic = "certificates"
	Clocks       Topic = "clocks"
	Versions     Topic = "versions"
	GeoIP        Topic = "geoip"
	Replica      Topic = "replica"
)

// Title is for people.
func (t Topic) Title() string {
	switch t {
	case PoPs:
		return "PoPs"
	case NameServers:
		return "DNS"
	case GeoIP:
		return "GeoIP"
	default:
		return strings.ToUpper(string(t[:1])) + string(t[1:])
	}
}

// Finding is the outcome of one check.
type Finding struct {
	Topic   Topic   `json:"topic" enum:"domains,pops,dns,delegation,ports,certificates,clocks,versions,geoip,replica"`
	Verdict Verdict `json:"verdict" enum:"done,advice,todo" doc:"advice is for what some installations choose on purpose."`
	Detail  string  `json:"detail"`
}

// Diagnosis is all that was found.
type Diagnosis struct {
	Findings []Finding   `json:"findings" nullable:"false" doc:"What is to do comes first."`
	Records  []RecordSet `json:"records" nullable:"false" doc:"What to enter in DNS."`
	Probed   bool        `json:"probed" doc:"Whether DNS and the PoPs' ports were tried."`
}

// Count returns how many findings have a verdict.
func (d *Diagnosis) Count(v Verdict) (count int) {
	for _, f := range d.Findings {
		if f.Verdict == v {
			count++
		}
	}
	return count
}

// Config holds what a doctor looks at.
type Config struct {
	PoPs         func(context.Context) ([]fleet.View, error)
	Zones        func() wire.Zones
	Certificates func() []certificates.Status
	Storage      func() storage.Status
	BaseURL      string
	// Release is the control plane's.
	Release string
	// Dial makes every connection of a probe.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Roots is nil for the machine's own.
	Roots *x509.CertPool
	Now   func() time.Time
}

// Doctor is safe for concurrent use.
type Doctor struct {
	config Config
	// probing has room for the one probe that may run.
	probing chan struct{}
}

// New makes no request.
func New(c Config) *Doctor { return &Doctor{config: c, probing: make(chan struct{}, 1)} }

// installation is what is known at one moment.
type installation struct {
	Config
	pops  []fleet.View
	zones wire.Zones
}

func (d *Doctor) look(ctx context.Context) (*installation, error) {
	pops, err := d.config.PoPs(ctx)
	return &installation{Config: d.config, pops: pops, zones: d.config.Zones()}, err
}

// Review makes no request.
func (d *Doctor) Review(ctx context.Context) (*Diagnosis, error) {
	in, err := d.look(ctx)
	if err != nil {
		return nil, err
	}
	return in.diagnosis(nil), nil
}

func (in *installation) diagnosis(probed []Finding) *Diagnosis {
	all := slices.Concat(in.reviewDomains(), in.reviewPoPs(), in.reviewNameServers(), probed, in.reviewPorts(),
		in.reviewCertificates(), in.reviewClocks(), in.reviewVersions(), in.reviewGeoIP(), in.reviewReplica())
	order := []Verdict{ToDo, Advice, Done}
	slices.SortStableFunc(all, func(a, b Finding) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
	return &Diagnosis{Findings: all, Records: in.records()}
}

// findings are those of one topic.
type findings struct {
	topic Topic
	list  []Finding
}

func (f *findings) add(v Verdict, format string, args ...any) {
	f.list = append(f.list, Finding{Topic: f.topic, Verdict: v, Detail: fmt.Sprintf(format, args...)})
}

// about adds a finding if there are any names, which take the place of the first %s.
func (f *findings) about(names []string, v Verdict, format string) {
	if len(names) > 0 {
		f.add(v, format, listed(names))
	}
}

// orDone returns the findings or, if there are none, one that says that all is well.
func (f *findings) orDone(format string, args ...any) []Finding {
	if len(f.list) == 0 {
		f.add(Done, format, args...)
	}
	return f.list
}

func listed(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// where returns the names of the PoPs that something is true of.
func (in *installation) where(is func(fleet.View) bool) (names []string) {
	for _, p := range in.pops {
		if is(p) {
			names = append(names, p.Name)
		}
	}
	return names
}

func isPublic(p fleet.View) bool { return p.Joined && len(p.Placement.Addresses) > 0 }

func isNameServer(p fleet.View) bool { return isPublic(p) && p.Contact.DNSPort != 0 }

// isReporting says that the PoP's Steering can be read.
func isReporting(p fleet.View) bool { return p.Steering != nil }

func (in *installation) steers() bool { return slices.ContainsFunc(in.pops, isNameServer) }

// domainsWith returns the short domains whose links begin with https, or those whose links do not.
func (in *installation) domainsWith(https bool) (names []string) {
	for _, d := range in.zones.Domains {
		if d.HTTPS == https {
			names = append(names, d.Name)
		}
	}
	return names
}

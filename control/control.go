// Package control is the control plane. The files here only wire together the packages under internal:
// control.go has the settings, supervisor.go and restart.go keep a node running, plane.go opens one in order, and
// services.go, fleet.go and http.go make its use cases, its side of NATS and its pages.
package control

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/cluster/agreement"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/safety/inspect"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/keyring"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/scheme"
)

// Config is all that a control plane needs.
type Config struct {
	DataDir string
	// Store is the URL of a database that other control nodes may share. The default is SQLite, in DataDir.
	Store string
	// Listener takes the API, health and metrics.
	Listener net.Listener
	// AdminListener, if not nil, takes health and metrics.
	AdminListener net.Listener
	NATSListen    string
	// NATSAdvertise is what join tokens carry. The default is where NATS listens.
	NATSAdvertise []string
	NATSCluster   NATSCluster
	BaseURL       string
	// DNSZone, if not empty, is the name that short domains point at, which PoPs answer DNS for.
	DNSZone string
	// Schemes are those that destinations may have beside http and https.
	Schemes    scheme.Set
	HotSetSize int
	CreateRate int
	DefaultTTL time.Duration
	SweepAfter time.Duration
	// CORSOrigins are the sites whose pages may call the API.
	CORSOrigins []api.Origin
	// ClickRetention, if not 0, is how long the archive keeps raw clicks.
	ClickRetention time.Duration
	NoArchive      bool
	// Archive is the URL of the folder or the bucket that keeps raw clicks. The default is in DataDir.
	Archive string
	// AuditRetention, if not 0, is how long audit entries are kept.
	AuditRetention time.Duration
	// Fetch, if not nil, is the network over which new destinations are fetched.
	Fetch *inspect.Network
	// ScannerURL, if not empty, is asked about each new destination.
	ScannerURL, ScannerKey string
	// KeepChanges is how much of the log is kept from before the snapshot. The default is a million.
	KeepChanges uint64
	SignIn      SignIn
	HTTPS       HTTPS
	// Replica, if not empty, is the URL to which the SQLite store is copied.
	Replica   string
	Agreement Agreement
	// Local, if not nil, is the built-in PoP.
	Local LocalPoP
	// WrapStore, if not nil, lets a test hold or fail the store's calls.
	WrapStore func(store.Store) store.Store
	// WrapClicks does the same for the database of clicks.
	WrapClicks func(store.Clicks) store.Clicks
	Metrics    *prometheus.Registry
	Log        *slog.Logger
	// Started, if not nil, is called once everything listens.
	Started func(Info)
}

// Info is what a start has to tell the operator.
type Info struct {
	// NATSAddr is nil with an external cluster.
	NATSAddr     net.Addr
	BaseURL      string
	AdminKeyPath string
	// TLS says that the API speaks HTTPS.
	TLS bool
	// NewAdminKey says that this start wrote the key.
	NewAdminKey bool
	// SetupPath, if not empty, is that of the one-time link that sets up the admin.
	SetupPath string
	// DashboardRoutes are its patterns, such as "POST /links".
	DashboardRoutes []string
}

// HTTPS says where certificates come from, and whether the control plane uses one itself.
type HTTPS struct {
	// TLS has Config.Listener speak HTTPS, with Files or with a certificate for Name.
	TLS   bool
	Files keyring.Flags
	// ACME, if not nil, issues certificates for the short domains, and for Name unless Files cover it.
	ACME *certificates.ACME
	Name string
	// ChallengeListener, if not nil, answers ACME's challenges and nothing else.
	ChallengeListener net.Listener
}

// SignIn says how people sign in.
type SignIn struct {
	// DashboardURL is the scheme and host at which people reach the dashboard. The
	// default is wherever each request found it.
	DashboardURL string
	// Proxies are the networks whose X-Forwarded-For is believed.
	Proxies []netip.Prefix
	SSO     signin.SSO
}

// NATSCluster says how several NATS servers work as one.
type NATSCluster struct {
	// Servers, if not empty, are the hosts and ports of an external cluster, and no server is embedded.
	Servers []string
	// RouteListen is where the embedded server meets those of the other nodes, if the
	// store is shared. The default is a free port on loopback.
	RouteListen string
	// RouteAdvertise is what the other nodes dial. The default is where routes are listened for.
	RouteAdvertise string
}

// Agreement says how this node treats the settings that all nodes must share.
type Agreement struct {
	// Changing names those, by their flags, for which this node's value replaces that of the running nodes.
	Changing []string
}

// SharedSettings names the settings that must agree.
func SharedSettings() []string { return slices.Sorted(maps.Keys(new(Config).sharedSettings(""))) }

// sharedSettings are those that would make an answer, or what is kept, depend on which node was asked or leads.
// Secrets are not among them: two may be valid at once, while one replaces the other.
func (c *Config) sharedSettings(baseURL string) agreement.Settings {
	sso := c.SignIn.SSO
	settings := agreement.Settings{
		"base-url":         baseURL,
		"dns-zone":         c.DNSZone,
		"allow-schemes":    asSet(c.Schemes),
		"hot-set-size":     strconv.Itoa(c.HotSetSize),
		"create-rate":      strconv.Itoa(c.CreateRate),
		"default-ttl":      program.Duration(c.DefaultTTL).String(),
		"sweep-after":      program.Duration(c.SweepAfter).String(),
		"click-retention":  program.Duration(c.ClickRetention).String(),
		"archive":          objects.Describe(c.Archive),
		"no-archive":       strconv.FormatBool(c.NoArchive),
		"audit-retention":  program.Duration(c.AuditRetention).String(),
		"fetch-previews":   strconv.FormatBool(c.Fetch != nil),
		"scanner-url":      withoutSecrets(c.ScannerURL),
		"dashboard-url":    c.SignIn.DashboardURL,
		"oidc-issuer":      sso.Issuer,
		"oidc-client-id":   sso.ClientID,
		"oidc-domains":     asSet(sso.Domains),
		"oidc-trust-email": strconv.FormatBool(sso.TrustEmail),
		"acme":             strconv.FormatBool(c.HTTPS.ACME != nil),
		"acme-directory":   "",
		"nats-url":         "",
	}
	if c.HTTPS.ACME != nil {
		settings["acme-directory"] = withoutSecrets(c.HTTPS.ACME.Directory)
	}
	// Each node may reach an external cluster by addresses of its own.
	if len(c.NATSCluster.Servers) > 0 {
		settings["nats-url"] = "an external cluster"
	}
	return settings
}

// withoutSecrets leaves out a URL's user and password, and stands a short digest in for its path and query, which may hold a key.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	origin := u.Scheme + "://" + strings.ToLower(u.Host)
	if u.RequestURI() == "/" {
		return origin
	}
	return fmt.Sprintf("%s/... (%.2x)", origin, sha256.Sum256([]byte(u.RequestURI())))
}

func asSet(names []string) string {
	lower := make([]string, len(names))
	for i, name := range names {
		lower[i] = strings.ToLower(name)
	}
	slices.Sort(lower)
	return strings.Join(slices.Compact(lower), ",")
}

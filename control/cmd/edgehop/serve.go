package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/clicks/archive/objects"
	"github.com/edgehop/edgehop/control/internal/links/destination"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/recovery/restore"
	"github.com/edgehop/edgehop/control/internal/recovery/storage"
	"github.com/edgehop/edgehop/control/internal/safety/inspect"
	"github.com/edgehop/edgehop/edge"
	"github.com/edgehop/edgehop/shared/datadir"
	"github.com/edgehop/edgehop/shared/health"
	"github.com/edgehop/edgehop/shared/program"
	"github.com/edgehop/edgehop/shared/scheme"
)

const (
	defaultData    = "./data"
	defaultAPI     = "http://127.0.0.1:8081"
	defaultBaseURL = "http://127.0.0.1:8080"
	maxHotSetSize  = 100_000_000
)

type serveCommand struct {
	Data           string           `default:"./data" placeholder:"DIR" help:"Where links and keys are kept (${default})."`
	Store          string           `secret:"" placeholder:"URL" help:"A database that several control nodes can share: postgres://... or mongodb://... By default, SQLite in the data folder. Prefer EDGEHOP_STORE for a URL with a password."`
	Listen         string           `default:"127.0.0.1:8081" placeholder:"ADDR" help:"Where the dashboard and the API are served (${default})."`
	EdgeListen     string           `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where the built-in PoP answers visitors (${default}), or \"off\"."`
	NATSListen     string           `name:"nats-listen" default:"127.0.0.1:4222" placeholder:"ADDR" help:"Where PoPs connect, over TLS (${default})."`
	NATSAdvertise  []string         `name:"nats-advertise" placeholder:"ADDR" help:"The addresses that join tokens carry. By default, --nats-listen."`
	BaseURL        string           `name:"base-url" placeholder:"URL" help:"What short links start with. By default, the built-in PoP's address."`
	AllowSchemes   []string         `placeholder:"SCHEME" help:"Let links lead to these schemes beside http and https, such as myapp,mailto,tel."`
	HotSetSize     int              `default:"1000000" placeholder:"N" help:"How many links each PoP holds (${default})."`
	CreateRate     uint32           `placeholder:"N" help:"Links a second for each account that has no limit of its own. 0, the default, is no limit."`
	CORSOrigins    []api.Origin     `name:"cors-origins" placeholder:"URL" help:"Sites whose pages may call the API with a key, such as https://app.example.com. None by default."`
	DefaultTTL     program.Duration `name:"default-ttl" placeholder:"DURATION" help:"The life of a link made with no expiry, such as 30d. By default, forever."`
	SweepAfter     program.Duration `placeholder:"DURATION" help:"Erase the destination of a link that has been dead this long. Its code stays 410. Off by default."`
	ClickRetention program.Duration `default:"762d" placeholder:"DURATION" help:"How long the archive keeps raw clicks (${default}, which is 25 months), or 0 for ever. Counts are always kept."`
	Archive        string           `placeholder:"URL" help:"Keep raw clicks in file:///DIR or s3://BUCKET/PATH, which all control nodes must share. By default, in the data folder."`
	NoArchive      bool             `help:"Keep no raw clicks, only counts."`
	AuditRetention program.Duration `placeholder:"DURATION" help:"How long the audit log keeps an entry. By default, for ever."`
	FetchPreviews  bool             `help:"Fetch each new destination in the background, for its title and to check where it redirects. Only public addresses are dialled."`
	ScannerURL     string           `secret:"" name:"scanner-url" placeholder:"URL" help:"Ask your own scanner about each new destination, and take down those that it calls unsafe."`
	ScannerKey     string           `secret:"" placeholder:"KEY" help:"A bearer token for the scanner. Prefer EDGEHOP_SCANNER_KEY."`
	natsFlags
	signInFlags
	httpsFlags
	dnsFlags
	Replica        string          `placeholder:"URL" help:"Copy the SQLite store to file:///DIR or s3://BUCKET/PATH each second, for \"edgehop restore --replica\". A bucket needs the usual AWS variables."`
	ChangeSettings []sharedSetting `placeholder:"NAME" help:"With --store, start although the running nodes have other values for these flags, such as base-url, and put this node's in force."`
	AdminListen    string          `placeholder:"ADDR" help:"Where /metrics is served with no key, beside /healthz and /readyz. Keep it private. Off by default."`
	edge.Flags
	program.ServerFlags
}

func (*serveCommand) Help() string {
	return `With no flags this is a whole system on loopback. For visitors and PoPs elsewhere:

  edgehop serve --edge-listen :80 --base-url http://go.example.com \
    --nats-listen :4222 --nats-advertise control.example.com:4222

With HTTPS, and certificates from Let's Encrypt:

  edgehop serve --edge-listen :80 --edge-tls-listen :443 --base-url https://go.example.com --acme`
}

func (s *serveCommand) Validate() error {
	// An empty address, as from an unset shell variable, would mean every interface.
	if s.Listen == "" || s.EdgeListen == "" || s.NATSListen == "" {
		return errors.New("--listen, --edge-listen and --nats-listen cannot be empty: give a host and port")
	}
	if s.HotSetSize < 0 || s.HotSetSize > maxHotSetSize {
		return fmt.Errorf("--hot-set-size must be from 0 to %d", maxHotSetSize)
	}
	for _, address := range s.NATSAdvertise {
		host, port, err := net.SplitHostPort(address)
		if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || host == "" {
			return fmt.Errorf("--nats-advertise: %q is not a host and port, such as control.example.com:4222", address)
		}
	}
	if _, err := scheme.NewSet(s.AllowSchemes); err != nil {
		return fmt.Errorf("--allow-schemes: %w", err)
	}
	if _, ok := weburl.Parse(s.ScannerURL); s.ScannerURL != "" && !ok {
		return errors.New("--scanner-url must be an http or https URL")
	}
	return cmp.Or(s.Check(), s.checkHTTPS(), s.checkDNS())
}

// Preflight implements program.Server.
func (s *serveCommand) Preflight() error {
	_, natsErr := s.natsCluster()
	_, signInErr := s.config()
	_, httpsErr := s.httpsConfig()
	_, baseErr := destination.NewChecker(cmp.Or(s.BaseURL, defaultBaseURL))
	return cmp.Or(s.CheckFiles(), natsErr, signInErr, httpsErr, baseErr, objects.Check(s.Archive), storage.CheckReplica(s.Replica, s.Store, s.Data), datadir.Check(s.Data, datadir.Control, ""))
}

// Prepare implements program.Server.
func (s *serveCommand) Prepare(ctx context.Context) error {
	folder := restore.BuiltInFolder(s.Data)
	if folder == "" || s.EdgeListen == "off" {
		return nil
	}
	return edge.CompileAhead(ctx, folder)
}

// VisitorFlag implements program.Server.
func (*serveCommand) VisitorFlag() string { return "--edge-listen" }

func (s *serveCommand) Run(ctx context.Context) (err error) {
	config := control.Config{
		DataDir: s.Data, Store: s.Store, Replica: s.Replica, NATSListen: s.NATSListen, NATSAdvertise: s.NATSAdvertise, BaseURL: cmp.Or(s.BaseURL, defaultBaseURL),
		HotSetSize: s.HotSetSize, CreateRate: int(s.CreateRate), DefaultTTL: time.Duration(s.DefaultTTL), SweepAfter: time.Duration(s.SweepAfter),
		ClickRetention: time.Duration(s.ClickRetention), NoArchive: s.NoArchive, Archive: s.Archive,
		AuditRetention: time.Duration(s.AuditRetention), ScannerURL: s.ScannerURL, ScannerKey: s.ScannerKey,
		DNSZone:     string(s.DNSZone),
		CORSOrigins: s.CORSOrigins, Metrics: health.NewRegistry(), Log: s.Logger(),
	}
	if config.Schemes, err = scheme.NewSet(s.AllowSchemes); err != nil {
		return fmt.Errorf("--allow-schemes: %w", err)
	}
	if config.NATSCluster, err = s.natsCluster(); err != nil {
		return err
	}
	if config.SignIn, err = s.config(); err != nil {
		return err
	}
	if config.HTTPS, err = s.openHTTPS(ctx); err != nil {
		return err
	}
	for _, name := range s.ChangeSettings {
		config.Agreement.Changing = append(config.Agreement.Changing, string(name))
	}
	if s.AdminListen != "" {
		if config.AdminListener, err = program.Listen(ctx, "--admin-listen", s.AdminListen); err != nil {
			return err
		}
	}
	if s.FetchPreviews {
		config.Fetch = new(inspect.SystemNetwork())
	}
	if config.Listener, err = program.Listen(ctx, "--listen", s.Listen); err != nil {
		return err
	}
	b := banner{data: s.Data, dashboard: config.SignIn.DashboardURL, api: config.Listener.Addr(), guessedBase: s.BaseURL == "", log: s.LogFlags}
	if s.EdgeListen != "off" {
		local := &localPoP{config: edge.Config{Flags: s.Flags, DataDir: s.Data, Log: config.Log}, metrics: health.NewSlot(config.Metrics)}
		if local.config.Listener, err = program.Listen(ctx, "--edge-listen", s.EdgeListen); err != nil {
			return err
		}
		if s.EdgeTLSListen != "" {
			if err := local.config.ListenTLS(ctx, "--edge-tls-listen", s.EdgeTLSListen); err != nil {
				return err
			}
		}
		if err := s.listenForDNS(ctx, &local.config); err != nil {
			return err
		}
		edge.ReserveProcessor()
		b.edge = local.config.Listener.Addr()
		config.Local = local
		config.BaseURL = cmp.Or(s.BaseURL, "http://"+program.Dialable(b.edge))
	}
	config.Started = func(info control.Info) {
		program.Started(ctx)
		b.print(info)
	}
	program.RelaxTimers()
	program.LimitGarbage()
	return control.Run(ctx, config)
}

// sharedSetting names a flag that all control nodes must agree on.
type sharedSetting string

// UnmarshalText takes the name with or without its dashes.
func (s *sharedSetting) UnmarshalText(text []byte) error {
	name := strings.TrimPrefix(string(text), "--")
	if !slices.Contains(control.SharedSettings(), name) {
		return fmt.Errorf("%q is not among the settings that nodes compare: %s", name, strings.Join(control.SharedSettings(), ", "))
	}
	*s = sharedSetting(name)
	return nil
}

package api

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/signin"
	"github.com/edgehop/edgehop/control/internal/backup"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/clicks/shares"
	"github.com/edgehop/edgehop/control/internal/clicks/stats"
	"github.com/edgehop/edgehop/control/internal/clicks/unknown"
	"github.com/edgehop/edgehop/control/internal/fleet"
	"github.com/edgehop/edgehop/control/internal/fleet/certificates"
	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
	"github.com/edgehop/edgehop/control/internal/fleet/geofile"
	"github.com/edgehop/edgehop/control/internal/fleet/modules"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/transfer"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists"
	"github.com/edgehop/edgehop/control/internal/webhooks"
	"github.com/edgehop/edgehop/shared/wire"
)

// Limits on request bodies. The smaller holds the longest destination with every byte escaped.
const (
	maxBody         = 256 << 10
	maxBulkBody     = 16 << 20
	maxBulkValues   = 500_000
	bodyReadTimeout = 30 * time.Second
)

// Config holds the use cases that the API offers.
type Config struct {
	Links        *links.Service
	Domains      *domains.Service
	Catalog      *catalog.Catalog
	Stats        *stats.Service
	Reports      *reports.Service
	Shares       *shares.Service
	Fleet        *fleet.Fleet
	HotSet       HotSetPublisher
	Accounts     *accounts.Service
	Blocklists   *blocklists.Service
	Abuse        *abuse.Queue
	Reservations *abuse.Reservations
	Modules      *modules.Service
	GeoIP        *geofile.Service
	UnknownCodes *unknown.Codes
	Transfer     *transfer.Service
	Backup       *backup.Service
	Webhooks     *webhooks.Service
	SignIn       *signin.Service
	Certificates *certificates.Service
	Doctor       *doctor.Doctor
	Now          func() time.Time
	Metrics      prometheus.Registerer
	Log          *slog.Logger
}

// HotSetPublisher builds a snapshot, here or on the node that leads.
type HotSetPublisher interface {
	Publish(ctx context.Context) (wire.Manifest, error)
}

type server struct {
	Config
	api     huma.API
	seconds *prometheus.HistogramVec
}

// Mount adds the API to mux, and answers whatever else mux does not. It returns the API's description.
func Mount(mux *http.ServeMux, c Config) *huma.OpenAPI {
	config := huma.DefaultConfig("Edgehop", "1")
	config.Info.Description = "Create and manage short links, and the PoPs that answer them."
	config.DocsPath = ""
	config.SchemasPath = "" // the stock page loads its scripts from elsewhere
	config.CreateHooks = nil
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[link.TimeChange](), reflect.TypeFor[nullableTime]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[link.Metadata](), reflect.TypeFor[anyObject]())
	config.Formats = bodyFormats()
	config.Transformers = []huma.Transformer{completeProblem}
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"key": {}}}

	s := &server{Config: c, api: humago.New(mux, config)}
	s.seconds = promauto.With(c.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "edgehop_api_request_seconds", Help: "API requests, by operation and status.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
	}, []string{"operation", "status"})
	s.api.UseMiddleware(s.measure, s.admit)
	s.mountLinks()
	s.mountUnknownCodes()
	s.mountShares()
	s.mountFleet()
	s.mountGeoIP()
	s.mountSafety()
	s.mountAccounts()
	s.mountTeams()
	mux.Handle("/", unrouted(mux))
	return s.api.OpenAPI()
}

// reply is a response that is only a body.
type reply[Body any] struct{ Body Body }

func (s *server) measure(ctx huma.Context, next func(huma.Context)) {
	began := time.Now()
	next(ctx)
	s.seconds.WithLabelValues(ctx.Operation().OperationID, strconv.Itoa(ctx.Status())).Observe(time.Since(began).Seconds())
}

// Paging is the parameters of a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The nextCursor of the page before."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

// position reads a cursor that cursorAt made.
func (p Paging) position(first uint64) (uint64, error) {
	if p.Cursor == "" {
		return first, nil
	}
	at, err := strconv.ParseUint(p.Cursor, 10, 62)
	if err != nil {
		return 0, problem.New(problem.InvalidRequest, "the cursor is not one that a list gave")
	}
	return at, nil
}

func cursorAt(position uint64) *string { return new(strconv.FormatUint(position, 10)) }

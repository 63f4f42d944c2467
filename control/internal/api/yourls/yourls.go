// Package yourls speaks the API of YOURLS, so that what was written for that works
// here with another URL and key. It calls the same use cases as Edgehop's own API.
package yourls

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/catalog"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Path is where YOURLS has its API.
const Path = "/yourls-api.php"

// version is the release of YOURLS whose replies these follow. Clients compare it.
const version = "1.10.0"

// Config holds the use cases.
type Config struct {
	Authenticate func(key string) (access.Actor, bool)
	Links        *links.Service
	Domains      *domains.Service
	Catalog      *catalog.Catalog
	Reports      *reports.Service
	Census       store.Census
	Metrics      prometheus.Registerer
	Log          *slog.Logger
}

type action func(context.Context, access.Actor, url.Values) (*reply, error)

type server struct {
	Config
	actions  map[string]action
	counting *semaphore.Weighted
	requests *prometheus.CounterVec
}

// Mount adds the API to mux.
func Mount(mux *http.ServeMux, c Config) {
	s := &server{Config: c, counting: semaphore.NewWeighted(1), requests: promauto.With(c.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "edgehop_yourls_requests_total", Help: "Requests to the YOURLS API, by action and status.",
	}, []string{"action", "status"})}
	s.actions = map[string]action{
		"shorturl": s.shorten, "expand": s.expand, "url-stats": s.linkStats, "stats": s.stats, "db-stats": s.totals,
		"version": func(context.Context, access.Actor, url.Values) (*reply, error) {
			r := success(version)
			r.Version = version
			return r, nil
		},
	}
	mux.Handle("GET "+Path, s)
	mux.Handle("POST "+Path, s)
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	params, answer := readParams(w, r)
	name := params.Get("action")
	if s.actions[name] == nil {
		name = "unknown"
	}
	if answer == nil {
		answer = s.answer(r.Context(), name, params)
	}
	if name == "shorturl" {
		answer.simple = answer.ShortURL // empty on failure, or a client would publish the message as a link
	}
	s.requests.WithLabelValues(name, strconv.Itoa(answer.StatusCode)).Inc()
	answer.write(w, cmp.Or(params.Get("format"), "xml"), cmp.Or(params.Get("callback"), params.Get("jsonp")))
}

func (s *server) answer(ctx context.Context, name string, params url.Values) *reply {
	actor, known := s.Authenticate(strings.TrimSpace(params.Get("signature")))
	switch {
	case !known && params.Has("timestamp"):
		return failure(http.StatusForbidden, "error:auth", "Please log in: time-limited signatures cannot be checked, as only hashes of keys are kept here. Send an API key as the signature, with no timestamp")
	case !known:
		return failure(http.StatusForbidden, "error:auth", "Please log in: send an Edgehop API key as the signature")
	case s.actions[name] == nil:
		return failure(http.StatusBadRequest, "error:action", `Unknown or missing "action" parameter`)
	}
	if refusal := problem.As(checkScopes(actor, name)); refusal != nil {
		return refuse(refusal)
	}
	cost := budget.BodyCost(budget.Small, int64(len(params.Get("url"))))
	if name == "stats" {
		cost = budget.PageCost()
	}
	if refusal := problem.As(budget.Reserve(ctx, budget.Account(actor.ID), cost)); refusal != nil {
		return refuse(refusal)
	}
	answer, err := s.actions[name](ctx, actor, params)
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		answer = refuse(refusal)
	} else if err != nil {
		if ctx.Err() == nil {
			s.Log.Error("a YOURLS request failed", "action", name, "error", err) // never the parameters, which hold the key
		}
		return failure(http.StatusInternalServerError, "error:db", "the request failed; the server's log says why")
	}
	if over, ok := errors.AsType[*links.OverQuotaError](err); ok {
		answer.retryAfter = int(math.Ceil(over.RetryAfter.Seconds()))
	}
	return answer
}

// checkScopes refuses every scoped key an action that it does not name.
func checkScopes(actor access.Actor, action string) error {
	switch action {
	case "version":
		return nil
	case "shorturl":
		return actor.CheckScope(access.LinksCreate)
	case "expand":
		return actor.CheckScope(access.LinksRead)
	case "url-stats", "stats", "db-stats":
		return actor.CheckScope(access.ClicksRead)
	default:
		return actor.CheckScope()
	}
}

func refuse(refusal *problem.Error) *reply {
	switch refusal.Kind {
	case problem.InvalidDestination, problem.UnsafeDestination:
		return failure(http.StatusBadRequest, "error:nourl", refusal.Detail)
	case problem.InvalidAlias, problem.AliasTaken:
		return failure(http.StatusBadRequest, "error:keyword", refusal.Detail)
	case problem.NotFound:
		return notFound()
	case problem.Forbidden:
		return failure(http.StatusForbidden, "error:auth", refusal.Detail)
	case problem.RateLimited:
		return failure(http.StatusTooManyRequests, "error:flood", refusal.Detail)
	case problem.DiskFull:
		return failure(http.StatusInsufficientStorage, "error:db", refusal.Detail)
	default:
		return failure(http.StatusBadRequest, "error:request", refusal.Detail)
	}
}

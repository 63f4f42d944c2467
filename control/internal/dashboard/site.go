package dashboard

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/control/internal/dashboard/once"
	"github.com/edgehop/edgehop/control/internal/problem"
)

const (
	maxBody = 256 << 10

	// Browsers hold a form's redirects to form-action too, so the way to another site is a link.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// ErrSignedOut says that a request belongs to no session that still holds.
var ErrSignedOut = errors.New("not signed in")

// Sessions knows who is signed in.
type Sessions interface {
	// Actor returns whose request it is, or ErrSignedOut.
	Actor(r *http.Request) (access.Actor, error)
}

// Config is all that a site needs.
type Config struct {
	Sessions Sessions
	Changes  Changes
	Forms    *once.Store
	// KnowsCountries reports whether the fleet has a source of them. Nil is yes.
	KnowsCountries func() bool
	Now            func() time.Time
	Log            *slog.Logger
}

// Site is the dashboard. Its areas and routes are added before it serves.
type Site struct {
	config  Config
	mux     *http.ServeMux
	origins *http.CrossOriginProtection
	static  map[string]staticFile // by fingerprinted name
	kit     *Area
	failure View[failure]
	receipt View[Receipt]
	routes  []string
	// askToSignIn is nil until OnSignedOut.
	askToSignIn func(c *Call, held Held, page string) error
}

// Mount adds the dashboard's own routes to mux.
func Mount(mux *http.ServeMux, c Config) *Site {
	s := &Site{config: c, mux: mux, origins: http.NewCrossOriginProtection(), static: map[string]staticFile{}}
	s.kit = s.openKit()
	s.failure = NewView[failure](s.kit, "failure")
	s.receipt = NewView[Receipt](s.kit, "receipt")
	mux.HandleFunc("GET /static/{name}", s.serveStatic)
	s.Handle("GET /{$}", Everyone, func(c *Call) error { return c.Redirect("/links") })
	s.Handle("GET /receipts/{change}", Everyone, s.showReceipt)
	s.Handle("GET /fleet/receipts/{asset}", Watchers, s.showAssetReceipt)
	for _, section := range []string{"/links/", "/link/", "/safety/", "/settings/"} {
		s.Handle("GET "+section, Everyone, leadIn)
	}
	return s
}

// Audience is the roles that may use a route. The use cases then keep a member to what is their own.
type Audience string

// The audiences. On a Public route the Actor is empty, whoever is signed in.
const (
	Public    Audience = "anyone"
	Everyone  Audience = "every account"
	Writers   Audience = "admins, editors and members"
	Watchers  Audience = "admins and read-only accounts"
	Overseers Audience = "admins, editors and read-only accounts"
	Admins    Audience = "admins"
)

func (who Audience) admits(a access.Actor) bool {
	return who == Public || who == Everyone || who == Writers && a.Writes() || who == Overseers && a.SeesAll() || who == Watchers && a.Watches() || a.IsAdmin()
}

// Handler answers a call. If it returns an error it has written nothing, and the error becomes a page.
type Handler func(*Call) error

// Handle adds a route, whose body may have 256 KB. A GET must change nothing, as only other methods are
// refused when they come from another site. A form acts once, with no help from its handler or its template.
func (s *Site) Handle(pattern string, who Audience, handle Handler) {
	s.HandleForm(pattern, who, maxBody, handle)
}

// HandleForm is Handle for a body of up to limit bytes.
func (s *Site) HandleForm(pattern string, who Audience, limit int64, handle Handler) {
	s.route(pattern, terms{who: who, limit: limit}, handle)
}

// HandleDownload adds a route that answers with a file, piece by piece, through Call.Stream.
func (s *Site) HandleDownload(pattern string, who Audience, handle Handler) {
	s.route(pattern, terms{who: who, limit: maxBody, file: true}, handle)
}

// HandleUpload adds a route whose body may have limit bytes, and take its time.
func (s *Site) HandleUpload(pattern string, who Audience, limit int64, handle Handler) {
	s.route(pattern, terms{who: who, limit: limit, file: true}, handle)
}

// terms say who may use a route, and with how large a body.
type terms struct {
	who   Audience
	limit int64
	// file says that a file passes through, in either direction.
	file bool
}

// Routes returns the pattern of each.
func (s *Site) Routes() []string { return slices.Clone(s.routes) }

func (s *Site) route(pattern string, t terms, handle Handler) {
	s.routes = append(s.routes, pattern)
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if r.ContentLength != 0 {
			r.Body = http.MaxBytesReader(w, r.Body, t.limit)
		}
		c := &Call{W: w, R: r, Zone: zoneOf(r), Status: http.StatusOK, site: s}
		if err := s.serve(c, t, handle); err != nil {
			s.fail(c, err)
		}
	})
}

func (s *Site) serve(c *Call, t terms, handle Handler) error {
	// What a script posts only has part of a page drawn again.
	isForm := c.R.Method == http.MethodPost && !c.Live()
	err := s.admit(c, t.who, t.limit)
	if isForm && errors.Is(err, ErrSignedOut) {
		return s.hold(c, t)
	}
	if err != nil {
		return err
	}
	if err := reserve(c, t); err != nil {
		return err
	}
	if isForm {
		return s.actOnce(c, t, handle)
	}
	return handle(c)
}

// admit checks the origin, the session, its role and the declared size before any of the body is read.
func (s *Site) admit(c *Call, who Audience, limit int64) error {
	if s.origins.Check(c.R) != nil {
		return problem.New(problem.Forbidden, "this form was sent from another site, so nothing was done")
	}
	if who != Public {
		actor, err := s.config.Sessions.Actor(c.R)
		if err != nil {
			return err
		}
		c.Actor = actor
	}
	if !who.admits(c.Actor) {
		return problem.New(problem.Forbidden, "this is for %s, and your role is %s", who, c.Actor.Role)
	}
	if c.R.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	return nil
}

// LinkPath is that of a link's page. domain is "" for the default one.
func LinkPath(domain, code string) string { return LinkSubpath(domain, code, "") }

// LinkSubpath is that of a page beneath a link's, such as "/edit".
func LinkSubpath(domain, code, beneath string) string {
	path := "/link/" + url.PathEscape(code) + beneath
	if domain != "" {
		path += "?domain=" + url.QueryEscape(domain)
	}
	return path
}

// TakedownPath is that of the page that takes a link down.
func TakedownPath(domain, code string) string {
	query := url.Values{"code": {code}}
	if domain != "" {
		query.Set("domain", domain)
	}
	return "/safety/takedown?" + query.Encode()
}

const (
	// fileTimeout is how long an upload may take, and stallTimeout how long a download may stand still.
	fileTimeout  = 15 * time.Minute
	stallTimeout = 5 * time.Minute
	// formPageBytes allows for the page that shows a refused form again.
	formPageBytes = 1 << 20
)

// reserve waits for a call's share of the budget, before any of the body is read.
func reserve(c *Call, t terms) error {
	if t.who == Public {
		return budget.ReserveForStranger(c.R, t.limit)
	}
	if err := budget.Reserve(c.Context(), budget.Account(c.Actor.ID), costOf(c.R, t)); err != nil {
		return err
	}
	if t.file && c.R.ContentLength != 0 {
		_ = http.NewResponseController(c.W).SetReadDeadline(time.Now().Add(fileTimeout)) // fails only where there is no connection
	}
	return nil
}

func costOf(r *http.Request, t terms) budget.Cost {
	if t.file {
		return budget.FileCost()
	}
	if r.Method != http.MethodPost {
		return budget.PageCost()
	}
	cost := budget.BodyCost(budget.Small, budget.Length(r, t.limit))
	cost.Bytes += formPageBytes
	return cost
}

// Stream is for writing an answer that may take any time, as long as it keeps moving.
func (c *Call) Stream() io.Writer { return stream{c.W} }

type stream struct{ w http.ResponseWriter }

func (s stream) Write(p []byte) (int, error) {
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(stallTimeout)) // as for reading
	return s.w.Write(p)
}

package server

import (
	"bytes"
	"cmp"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"github.com/edgehop/edgehop/edge/internal/clicks"
	"github.com/edgehop/edgehop/edge/internal/domains"
	"github.com/edgehop/edgehop/edge/internal/express"
	"github.com/edgehop/edgehop/edge/internal/resolver"
	"github.com/edgehop/edgehop/edge/internal/visitor"
	"github.com/edgehop/edgehop/shared/forwarded"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
	"github.com/edgehop/edgehop/wasm/abi"
)

// Config holds what a handler depends on.
type Config struct {
	Resolver *resolver.Resolver
	Domains  *domains.Set
	Clicks   *clicks.Recorder
	Limiter  *visitor.Limiter // nil for no limit
	// ReportAbuse passes on a report of abuse, as often as ReportLimiter, which may be nil, allows.
	ReportAbuse   func(*wire.AbuseReport) wire.Verdict
	ReportLimiter *visitor.Limiter
	// ChallengeProof asks for the answer to an ACME challenge.
	ChallengeProof func(*wire.Challenge) (string, error)
	// PeerReply, if not nil, answers a peer's question about the PoP's health, and returns nil for any other path.
	PeerReply func(path []byte) []byte
	Profiler  *visitor.Profiler
	Proxies   forwarded.Proxies
	// ProxyProtocol has Proxies name the visitor in a PROXY protocol header too.
	ProxyProtocol bool
	// HTTP3Port, if not 0, is announced over TLS.
	HTTP3Port uint16
	// CountryHeader, if not empty, is believed from Proxies.
	CountryHeader string
	Log           *slog.Logger
	Metrics       prometheus.Registerer
}

// Handler adapts HTTP requests to the resolver.
type Handler struct {
	config     Config
	pages      *brandedPages
	responses  *responses
	scratch    sync.Pool
	challenges atomic.Int32
	proxyWatch *proxyWatch
	altSvc     []byte
	closing    atomic.Bool
}

// scratch is the memory that one request needs.
type scratch struct {
	visit        resolver.Visit
	answer       resolver.Answer
	click        clicks.Visit
	text         []byte
	unmarked     []byte
	forwardedFor [][]byte
	headers      visitor.Headers
	profiler     *visitor.Profiler
}

// NewHandler returns a handler.
func NewHandler(c Config) *Handler {
	return &Handler{
		altSvc: altSvc(c.HTTP3Port),
		config: c, pages: newBrandedPages(), responses: newResponses(c.Metrics),
		proxyWatch: &proxyWatch{log: cmp.Or(c.Log, slog.Default())},
		scratch:    sync.Pool{New: func() any { return &scratch{profiler: c.Profiler} }},
	}
}

// Prefetch implements express.Handler. It guesses at codes on the default domain, and a wrong guess does no harm.
func (h *Handler) Prefetch(requests [][]byte) {
	for i, request := range requests {
		requests[i], _, _ = bytes.Cut(bytes.TrimPrefix(request, []byte("GET /")), []byte(" "))
	}
	h.config.Resolver.Prefetch(requests)
}

// Try implements express.Handler.
func (h *Handler) Try(e *express.Exchange) bool {
	s := h.scratch.Get().(*scratch)
	defer h.scratch.Put(s)
	v := h.begin(e, s)
	switch {
	case h.answerPeer(e.Response, v.Path):
	case !h.config.Limiter.Allow(v.Address, v.Time):
		h.refuse(e.Response, v.Host, http.StatusTooManyRequests, time.Second)
	case v.Sends && e.Request.Header.IsConnect():
		h.refuse(e.Response, v.Host, http.StatusMethodNotAllowed, 0)
	case v.Sends, string(v.Path) == reportPath, isChallenge(v.Path):
		return false
	case h.serveFile(e.Response, v.Host, v.Path):
	case h.config.Resolver.ResolveAlone(v, &s.answer):
		h.respond(e, s)
	default:
		return false
	}
	return true
}

// Answer implements express.Handler.
func (h *Handler) Answer(e *express.Exchange) {
	s := h.scratch.Get().(*scratch)
	defer h.scratch.Put(s)
	switch v := h.begin(e, s); {
	case string(v.Path) == reportPath && (v.Posted || !v.Sends):
		h.serveReport(e, v)
	case isChallenge(v.Path) && !v.Sends:
		h.serveChallenge(e.Response, v.Host, v.Path)
	default:
		if v.Posted {
			v.Password = e.Request.PostArgs().Peek("password")
		}
		h.config.Resolver.Resolve(v, &s.answer)
		h.respond(e, s)
	}
}

// serve answers a request that came through fasthttp's own server, not the event loops.
func (h *Handler) serve(ctx *fasthttp.RequestCtx) {
	status := http.StatusOK
	if !express.WellFormed(&ctx.Request.Header) {
		status = http.StatusBadRequest
	} else if body := ctx.RequestBodyStream(); body != nil {
		status = readBody(&ctx.Request, body, int64(ctx.Request.Header.ContentLength()))
	}
	if status != http.StatusOK {
		ctx.Error(http.StatusText(status), status)
		ctx.SetConnectionClose()
		return
	}
	e := express.Exchange{Request: &ctx.Request, Response: &ctx.Response, Time: time.Now(), Secure: ctx.IsTLS()}
	if tcp, ok := ctx.RemoteAddr().(*net.TCPAddr); ok {
		e.Peer = tcp.AddrPort().Addr().Unmap()
	}
	if !h.Try(&e) {
		h.Answer(&e)
	}
}

// begin reads a request into s. It takes the path as it was sent, since fasthttp's own has "//" and ".." resolved away.
func (h *Handler) begin(e *express.Exchange, s *scratch) *resolver.Visit {
	h.adviseOnConnection(e)
	h.readHeaders(e, s)
	v := &s.visit
	*v = resolver.Visit{Host: e.Request.Header.Host(), Time: e.Time, Address: s.click.Address, Visitor: s}
	if target := e.Request.Header.RequestURI(); target[0] == '/' {
		target, _, _ = bytes.Cut(target, []byte("#"))
		v.RawPath, v.Query, _ = bytes.Cut(target, []byte("?"))
	} else {
		v.Host = e.Request.URI().Host()
		v.RawPath = e.Request.URI().PathOriginal()
		v.Query = e.Request.URI().QueryString()
	}
	v.RawPath, v.PreviewMark = cutPlus(bytes.TrimPrefix(v.RawPath, []byte("/")))
	v.Path = decodePath(v.RawPath)
	v.Query, s.click.QR = poplink.CutQRMark(v.Query, &s.unmarked)
	if e.Request.Header.IsHead() {
		v.Method = abi.Head
	} else if !e.Request.Header.IsGet() {
		v.Sends = true
		v.Posted = e.Request.Header.IsPost() && fitsForm(e.Request)
	}
	v.Automatic = s.click.Automatic || v.Method == abi.Head
	return v
}

func (h *Handler) respond(e *express.Exchange, s *scratch) {
	v := &s.visit
	a := &s.answer
	if v.Sends {
		settleMethod(e.Request, v, a)
	}
	switch {
	case a.Gate != resolver.NoGate:
		h.pagesOf(v.Host).gate(e.Response, a)
	case a.Status == http.StatusGone && a.State == abi.UsedUp, a.Status == http.StatusNotFound && a.State == abi.Scheduled:
		h.pagesOf(v.Host).closed(e.Response, a.Status, a.State)
	case len(a.Location) == 0:
		h.pagesOf(v.Host).refusal(e.Response, a.Status, a.RetryAfter)
	case a.DomainRedirect:
		h.redirect(e, s)
		return
	case a.Preview && !v.Sends:
		a.Status = http.StatusOK
		h.pagesOf(v.Host).preview(e.Response, a)
	case s.wantsCard():
		h.record(s)
		a.Status = http.StatusOK
		h.pagesOf(v.Host).card(e.Response, a)
	default:
		h.record(s)
		h.redirect(e, s)
		return
	}
	h.finish(&e.Response.Header, a.Status, a.Asked)
}

// refuse is for a request that never reached the resolver.
func (h *Handler) refuse(response *fasthttp.Response, host []byte, status uint16, retryAfter time.Duration) {
	h.pagesOf(host).refusal(response, status, retryAfter)
	h.finish(&response.Header, status, false)
}

func (h *Handler) redirect(e *express.Exchange, s *scratch) {
	a := &s.answer
	s.text = append(s.text[:0], "no-store"...)
	if a.MaxAge > 0 {
		s.text = strconv.AppendUint(append(s.text[:0], "private, max-age="...), uint64(a.MaxAge), 10)
	}
	e.AnswerWithNoBody(int(a.Status),
		express.Header{Name: "Location", Value: a.Location}, express.Header{Name: "Cache-Control", Value: s.text}, cacheHeader(a.Asked), h.altSvcHeader(e))
	h.responses.count(a.Status, a.Asked)
}

func (h *Handler) finish(header *fasthttp.ResponseHeader, status uint16, asked bool) {
	cache := cacheHeader(asked)
	header.SetBytesV(cache.Name, cache.Value)
	h.responses.count(status, asked)
}

func cacheHeader(asked bool) express.Header {
	if asked {
		return express.Header{Name: "X-Cache", Value: []byte("MISS")}
	}
	return express.Header{Name: "X-Cache", Value: []byte("HIT")}
}

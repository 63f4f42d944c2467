package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// Problem is an RFC 9457 problem document.
type Problem = huma.ErrorModel

// TypePrefix begins every problem's type, which ends in its kind.
const TypePrefix = "urn:edgehop:problem:"

var statuses = map[problem.Kind]int{
	problem.NotFound:           http.StatusNotFound,
	problem.AliasTaken:         http.StatusConflict,
	problem.NameTaken:          http.StatusConflict,
	problem.ExternalIDTaken:    http.StatusConflict,
	problem.Outdated:           http.StatusConflict,
	problem.PreconditionFailed: http.StatusPreconditionFailed,
	problem.LinkDead:           http.StatusConflict,
	problem.InUse:              http.StatusConflict,
	problem.OutdatedPoP:        http.StatusConflict,
	problem.Forbidden:          http.StatusForbidden,
	problem.TooLarge:           http.StatusRequestEntityTooLarge,
	problem.RateLimited:        http.StatusTooManyRequests,
	problem.Unavailable:        http.StatusServiceUnavailable,
	problem.DiskFull:           http.StatusInsufficientStorage,
}

func statusOf(kind problem.Kind) int { return cmp.Or(statuses[kind], http.StatusUnprocessableEntity) }

// httpKinds name the problems that HTTP itself raises.
var httpKinds = map[int]problem.Kind{
	http.StatusBadRequest:            "malformed-request",
	http.StatusUnauthorized:          "unauthorized",
	http.StatusForbidden:             problem.Forbidden,
	http.StatusNotFound:              problem.NotFound,
	http.StatusMethodNotAllowed:      "method-not-allowed",
	http.StatusRequestTimeout:        "timeout",
	http.StatusRequestEntityTooLarge: problem.TooLarge,
	http.StatusUnsupportedMediaType:  "unsupported-media-type",
	http.StatusUnprocessableEntity:   problem.InvalidRequest,
	http.StatusServiceUnavailable:    problem.Unavailable,
}

func kindOf(status int) problem.Kind { return cmp.Or(httpKinds[status], "internal") }

func newProblem(status int, kind problem.Kind, detail string) *Problem {
	return &Problem{Type: TypePrefix + string(kind), Title: http.StatusText(status), Status: status, Detail: detail}
}

// refusalProblem names the field as huma does for a body that does not fit its schema.
func refusalProblem(refusal *problem.Error) *Problem {
	p := newProblem(statusOf(refusal.Kind), refusal.Kind, refusal.Detail)
	if refusal.Field != "" {
		p.Errors = []*huma.ErrorDetail{{Location: "body." + refusal.Field, Message: refusal.Detail}}
	}
	return p
}

// translate turns a use case's error into a reply, and logs what is not the caller's doing.
func (s *server) translate(err error) error {
	if over, ok := errors.AsType[*links.OverQuotaError](err); ok {
		seconds := int(math.Ceil(over.RetryAfter.Seconds()))
		return huma.ErrorWithHeaders(refusalProblem(over.Refusal), http.Header{"Retry-After": {strconv.Itoa(seconds)}})
	}
	if refusal := problem.As(err); refusal != nil {
		if refusal.Kind == problem.Unavailable {
			return huma.ErrorWithHeaders(refusalProblem(refusal), http.Header{"Retry-After": {"5"}})
		}
		return refusalProblem(refusal)
	}
	if errors.Is(err, context.Canceled) {
		return huma.Error503ServiceUnavailable("the request was interrupted")
	}
	s.Log.Error("a request failed", "error", err)
	return huma.Error500InternalServerError("the request failed; the server's log says why")
}

// completeProblem gives huma's own errors a type and a detail that names the
// cause, and stops them from echoing the request.
func completeProblem(_ huma.Context, _ string, body any) (any, error) {
	p, ok := body.(*Problem)
	if !ok || p.Type != "" {
		return body, nil
	}
	p.Type = TypePrefix + string(kindOf(p.Status))
	const mostCauses = 10
	p.Errors = p.Errors[:min(len(p.Errors), mostCauses)]
	var causes []string
	for _, e := range p.Errors {
		e.Value = nil
		causes = append(causes, fmt.Sprintf("%s: %s", strings.TrimPrefix(e.Location, "body."), e.Message))
	}
	if len(causes) > 0 {
		p.Detail = strings.Join(causes, "; ")
	}
	return p, nil
}

// unrouted answers for the paths and methods that no operation has.
func unrouted(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusNotFound
		detail := "there is no such route: the dashboard is at /, and the API is described at /openapi.json"
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); pattern != "/" {
				w.Header().Add("Allow", method)
				status = http.StatusMethodNotAllowed
				detail = "this route does not take that method"
			}
		}
		WriteProblem(w, status, detail)
	}
}

// WriteProblem refuses a request that has reached no operation.
func WriteProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(newProblem(status, kindOf(status), detail)) // the caller may have gone
}

func (s *server) problemOf(err error) *Problem {
	p, _ := errors.AsType[*Problem](s.translate(err)) // it gives nothing else
	if p.Type == "" {
		p.Type = TypePrefix + string(kindOf(p.Status))
	}
	return p
}

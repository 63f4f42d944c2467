package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/shared/testkit"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	baseURL  = "https://go.example"
	lunch    = "https://e.example/lunch"
	// lunchBody asks for a plain link.
	lunchBody = `{"longUrl": "` + lunch + `"}`
)

// hour is a time on the server's clock, which starts at hour 0.
func hour(n int) time.Time { return time.Date(2030, time.January, 1, n, 0, 0, 0, time.UTC) }

// response has been read to its end. If the call failed, body is the error.
type response struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// call sends a request with the admin key, and any headers as "Name: value".
// It is safe for concurrent use.
func (s *server) call(method, path, body string, headers ...string) response {
	name := method + " " + path + " " + body
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return response{t: s.t, request: name, body: err.Error()}
	}
	for _, header := range append([]string{"Authorization: Bearer " + adminKey, "Content-Type: application/json"}, headers...) {
		key, value, _ := strings.Cut(header, ": ")
		req.Header.Set(key, value)
	}
	res, err := s.Client().Do(req)
	if err != nil {
		return response{t: s.t, request: name, body: err.Error()}
	}
	defer res.Body.Close()
	return read(s.t, name, res)
}

// do is call for a route such as "GET /v1/urls".
func (s *server) do(route, body string, headers ...string) response {
	method, path, _ := strings.Cut(route, " ")
	return s.call(method, path, body, headers...)
}

// fetch returns the body of a GET that must succeed.
func fetch[Body any](s *server, path string, headers ...string) Body {
	s.t.Helper()
	return decode[Body](s.call(http.MethodGet, path, "", headers...), http.StatusOK)
}

func read(t *testing.T, request string, res *http.Response) response {
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return response{t: t, request: request, body: err.Error()}
	}
	return response{t: t, request: request, status: res.StatusCode, header: res.Header, body: string(body)}
}

func (r response) want(status int) {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%.200s: got %d %.300s, want %d", r.request, r.status, r.body, status)
	}
}

func decode[Body any](r response, status int) (body Body) {
	r.t.Helper()
	r.want(status)
	testkit.OK(r.t, json.Unmarshal([]byte(r.body), &body))
	return body
}

// wantProblem checks for a problem document of a kind, whose detail says something.
func (r response) wantProblem(status int, kind, says string) {
	r.t.Helper()
	p := decode[api.Problem](r, status)
	if p.Type != "urn:edgehop:problem:"+kind || p.Status != status || !strings.Contains(p.Detail, says) {
		r.t.Errorf("%.200s: got %.300s, want %s that says %q", r.request, r.body, kind, says)
	}
	testkit.Equal(r.t, r.header.Get("Content-Type"), "application/problem+json")
}

// refusal is a request, and the problem that answers it.
type refusal struct {
	route, body string
	status      int
	kind, says  string
}

func (s *server) wantRefusals(refusals []refusal, headers ...string) {
	s.t.Helper()
	for _, r := range refusals {
		s.do(r.route, r.body, headers...).wantProblem(r.status, r.kind, r.says)
	}
}

// butForETags compares links whose ETags a test cannot foresee.
func butForETags() cmp.Option { return cmpopts.IgnoreFields(api.Link{}, "ETag") }

// lunchWith is lunchBody with more fields.
func lunchWith(fields string) string {
	if fields == "" {
		return lunchBody
	}
	return strings.TrimSuffix(lunchBody, "}") + ", " + fields + "}"
}

func aliased(alias string) string { return `"customAlias": "` + alias + `"` }

func linkPath(code string) string { return "/v1/urls/" + url.PathEscape(code) }

func (s *server) post(fields string, headers ...string) response {
	return s.call(http.MethodPost, "/v1/urls", lunchWith(fields), headers...)
}

func (s *server) postBulk(items []string, headers ...string) response {
	return s.call(http.MethodPost, "/v1/bulk/urls", `{"urls": [`+strings.Join(items, ",")+`]}`, headers...)
}

func (s *server) create(fields string, headers ...string) api.Link {
	s.t.Helper()
	return decode[api.Link](s.post(fields, headers...), http.StatusCreated)
}

// get leaves out the counts of clicks, so that a link compares with a write's reply.
func (s *server) get(code string) api.Link {
	s.t.Helper()
	l := decode[api.Link](s.call(http.MethodGet, linkPath(code), ""), http.StatusOK)
	l.TotalClicks, l.BotClicks = nil, nil
	return l
}

func (s *server) edit(code, body string) api.Link {
	s.t.Helper()
	return decode[api.Link](s.call(http.MethodPatch, linkPath(code), body), http.StatusOK)
}

func (s *server) delete(code string) {
	s.t.Helper()
	s.call(http.MethodDelete, linkPath(code), "").want(http.StatusOK)
}

// list returns a page's codes, and its cursor or "".
func (s *server) list(query string, headers ...string) (codes []string, cursor string) {
	s.t.Helper()
	page := decode[api.LinkPage](s.call(http.MethodGet, "/v1/urls?"+query, "", headers...), http.StatusOK)
	for _, l := range page.URLs {
		codes = append(codes, l.ShortCode)
	}
	if page.NextCursor != nil {
		cursor = *page.NextCursor
	}
	return codes, cursor
}

func (s *server) wantLinks(n int) {
	s.t.Helper()
	if codes, _ := s.list("limit=1000&includeDeleted=true"); len(codes) != n {
		s.t.Errorf("there are %d links, want %d", len(codes), n)
	}
}

func atOnce(n int, call func() response) []response {
	responses := make([]response, n)
	var wg sync.WaitGroup
	for i := range responses {
		wg.Go(func() { responses[i] = call() })
	}
	wg.Wait()
	return responses
}

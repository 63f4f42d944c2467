package dashboard

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/edgehop/edgehop/control/internal/api/budget"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// failure is an error page.
type failure struct {
	Status        int
	Title, Detail string
	// Posted says that it answers a form.
	Posted bool
}

// refusalOf returns nil for an error that is not the viewer's doing.
func refusalOf(err error) *problem.Error {
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem.New(problem.TooLarge, "that is more than the limit of %s", humanize.IBytes(uint64(over.Limit)))
	}
	return problem.As(err)
}

// failures have the status and title for each kind of refusal that differs from the default.
var failures = map[problem.Kind]failure{
	problem.NotFound:    {Status: http.StatusNotFound, Title: "Nothing here"},
	problem.AliasTaken:  {Status: http.StatusConflict},
	problem.NameTaken:   {Status: http.StatusConflict},
	problem.LinkDead:    {Status: http.StatusConflict},
	problem.Outdated:    {Status: http.StatusConflict, Title: "Nothing was changed"},
	problem.Forbidden:   {Status: http.StatusForbidden, Title: "Not allowed"},
	problem.TooLarge:    {Status: http.StatusRequestEntityTooLarge, Title: "Too large"},
	problem.RateLimited: {Status: http.StatusTooManyRequests, Title: "Too many at once"},
	problem.Unavailable: {Status: http.StatusServiceUnavailable, Title: "Busy just now"},
	problem.DiskFull:    {Status: http.StatusInsufficientStorage, Title: "The disk is full"},
}

func failureOf(refusal *problem.Error) failure {
	f := failures[refusal.Kind]
	return failure{Status: cmp.Or(f.Status, http.StatusUnprocessableEntity), Title: cmp.Or(f.Title, "That did not work"), Detail: Sentence(refusal.Detail)}
}

// fail answers with an error, and logs what is not the viewer's doing.
func (s *Site) fail(c *Call, err error) {
	if c.R.ContentLength != 0 {
		c.W.Header().Set("Connection", "close") // or net/http would wait for the body first
	}
	if errors.Is(err, ErrSignedOut) {
		leadToSignIn(c)
		return
	}
	f := failure{Status: http.StatusInternalServerError, Title: "Something went wrong", Detail: "The request failed. The server's log says why."}
	if refusal := refusalOf(err); refusal != nil {
		f = failureOf(refusal)
	} else if !errors.Is(err, context.Canceled) {
		s.config.Log.Error("a page failed", "route", c.R.Pattern, "error", err)
	}
	f.Posted = c.R.Method == http.MethodPost
	c.Status = f.Status
	if err := s.failure.Page(c, f.Title, f); err != nil {
		http.Error(c.W, f.Detail, f.Status)
	}
}

// Abort does not return. It breaks the connection, so that an answer that stopped short cannot pass for whole.
func (c *Call) Abort(err error) {
	if c.Context().Err() == nil {
		c.site.config.Log.Error("an answer stopped short", "route", c.R.Pattern, "error", err)
	}
	panic(http.ErrAbortHandler)
}

// leadToSignIn passes on, as "next", the page that was wanted, or that a form was on.
func leadToSignIn(c *Call) {
	formPage := c.site.referringPage(c)
	switch {
	case c.Live():
		c.W.WriteHeader(http.StatusUnauthorized)
	case c.R.Method == http.MethodGet && c.R.URL.Path != "/":
		_ = c.Redirect("/signin?next=" + url.QueryEscape(c.R.URL.RequestURI()))
	case c.R.Method == http.MethodPost && formPage != "":
		budget.DiscardBody(c.Context())
		_ = c.Partly("/signin?next="+url.QueryEscape(formPage), "Your session has ended, so the form was not sent. Sign in to go back to it.", 0)
	default:
		_ = c.Redirect("/signin")
	}
}

// Sentence gives a use case's words a capital and a full stop, unless they begin or end with an address or a name.
func Sentence(detail string) string {
	words := strings.Fields(detail)
	if len(words) == 0 {
		return ""
	}
	plain := func(word string) bool { return !strings.ContainsAny(word, "./") }
	if plain(words[0]) && words[0] == strings.ToLower(words[0]) {
		detail = Capital(detail)
	}
	if plain(words[len(words)-1]) && !strings.HasSuffix(detail, "?") {
		detail += "."
	}
	return detail
}

// Capital gives text a capital first letter.
func Capital(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

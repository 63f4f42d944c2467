package blocklists

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/outbound/backoff"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/program"
)

const (
	defaultSilence    = 30 * time.Second
	fetchTimeout      = 10 * time.Minute
	longestRetryAfter = 7 * 24 * time.Hour
	maxRedirects      = 10
	maxValidator      = 1024
)

var (
	errNotModified = errors.New("the list has not changed")
	errTooSlow     = fmt.Errorf("it took over %s", program.Duration(fetchTimeout))
)

// statusError is a server's refusal, and how long it asked to be left alone.
type statusError struct {
	refusal    *problem.Error
	retryAfter time.Duration
}

func (e *statusError) Error() string { return e.refusal.Error() }
func (e *statusError) Unwrap() error { return e.refusal }

// fetch reads a list from its feed. It returns errNotModified if the feed's validators still hold.
// Nothing that it returns for showing has a secret in it.
func (s *Service) fetch(ctx context.Context, l store.List, from feed, memory *reservation) (*Loaded, error) {
	loaded, err := s.download(ctx, l, from, memory)
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		refusal.Detail = from.redact(refusal.Detail)
	}
	if err != nil {
		return nil, err
	}
	for i, sample := range loaded.Samples {
		loaded.Samples[i].Text = from.redact(sample.Text)
	}
	loaded.summary.FirstUnreadable.Text = from.redact(loaded.summary.FirstUnreadable.Text)
	return loaded, nil
}

func (s *Service) download(ctx context.Context, l store.List, from feed, memory *reservation) (*Loaded, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errTooSlow)
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	patience := cmp.Or(s.config.Silence, defaultSilence)
	silence := time.AfterFunc(patience, func() { giveUp(fmt.Errorf("it sent nothing for %s", patience)) })
	defer silence.Stop()

	response, err := s.get(ctx, from)
	if err != nil {
		return nil, problem.New(problem.InvalidList, "cannot fetch from %s: %v", weburl.Origin(l.URL), cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && from.ETag+from.LastModified != "" {
		return nil, errNotModified
	}
	if response.StatusCode != http.StatusOK {
		return nil, &statusError{
			refusal:    problem.New(problem.InvalidList, "%s answered %d %s", weburl.Origin(l.URL), response.StatusCode, http.StatusText(response.StatusCode)),
			retryAfter: backoff.RetryAfter(response.Header, s.now(), longestRetryAfter),
		}
	}
	body := watchedReader{response.Body, func() error {
		silence.Reset(patience)
		return nil
	}}
	loaded, err := s.read(l, body, memory)
	if err != nil && ctx.Err() != nil {
		return nil, problem.New(problem.InvalidList, "the list from %s broke off: %v", weburl.Origin(l.URL), context.Cause(ctx))
	}
	if err != nil {
		return nil, err
	}
	loaded.feed = feed{
		URL: from.URL, Headers: from.Headers, Noisy: from.Noisy,
		ETag: validator(response.Header.Get("ETag")), LastModified: validator(response.Header.Get("Last-Modified")),
	}
	return loaded, nil
}

// validator drops one that could not be stored or sent back.
func validator(value string) string {
	if problem.CheckLine("", value, maxValidator) != nil {
		return ""
	}
	return value
}

// get keeps the URL out of its errors.
func (s *Service) get(ctx context.Context, from feed) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from.URL, nil)
	if err != nil {
		return nil, errors.New("the address is not valid")
	}
	request.Header.Set("User-Agent", "Edgehop/"+program.Release())
	for name, value := range from.Headers {
		request.Header.Set(name, value)
	}
	if from.ETag != "" {
		request.Header.Set("If-None-Match", from.ETag)
	}
	if from.LastModified != "" {
		request.Header.Set("If-Modified-Since", from.LastModified)
	}
	client := *s.config.HTTP
	client.CheckRedirect = from.checkRedirect
	response, err := client.Do(request)
	return response, errors.Unwrap(err)
}

// checkRedirect sends no secret to another server, nor back to the first at a path that another has chosen.
func (f *feed) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("it redirected %d times", maxRedirects)
	}
	next.Header.Del("Referer") // it would be the URL, with any key in it
	stayed := sameServer(earlier[len(earlier)-1].URL, next.URL)
	for i := 1; i < len(earlier); i++ {
		stayed = stayed && sameServer(earlier[i-1].URL, earlier[i].URL)
	}
	if !stayed {
		for name := range f.Headers {
			next.Header.Del(name)
		}
	}
	return nil
}

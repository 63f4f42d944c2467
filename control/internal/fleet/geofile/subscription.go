package geofile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/outbound/backoff"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/plaintext"
	"github.com/edgehop/edgehop/shared/program"
)

const (
	defaultRefresh = "24h"
	leastRefresh   = time.Second
	// After a failure the pause is firstRetry, or the interval if that is shorter, and doubles up to the interval.
	firstRetry   = time.Hour
	fetchTimeout = 15 * time.Minute
	maxSilence   = time.Minute
	maxRedirects = 10
	// maxText bounds a URL, a validator and a failure's words.
	maxText = 2048
	// monthMark, in a URL, stands for the year and month. DB-IP's addresses have them.
	monthMark = "{month}"
)

var errNotModified = errors.New("the file has not changed")

// Source is the part of the subscription's URL that is safe to show, or "" if there is no subscription.
func (s *State) Source() string {
	if s.Subscription == nil {
		return ""
	}
	return weburl.Origin(s.Subscription.URL)
}

// NextRefresh is when the subscription, which there must be, is due.
func (s *State) NextRefresh() time.Time {
	sub := s.Subscription
	if sub.Failures == 0 {
		return sub.CheckedAt.Add(sub.Refresh)
	}
	return sub.CheckedAt.Add(backoff.Doubling(sub.Failures, min(sub.Refresh, firstRetry), sub.Refresh))
}

// Subscribe fetches the database from a URL now, and then at an interval, which is as it was
// typed and may be empty. If this first fetch fails, nothing changes.
func (s *Service) Subscribe(ctx context.Context, actor access.Actor, address, interval string) (*State, error) {
	if _, ok := weburl.Parse(address); !ok || len(address) > maxText {
		return nil, problem.New(problem.InvalidRequest, "the address must be an http or https URL of up to %d bytes", maxText).In("url")
	}
	var every program.Duration
	if err := every.UnmarshalText([]byte(cmp.Or(interval, defaultRefresh))); err != nil {
		return nil, problem.New(problem.InvalidRequest, "refresh: %s", err).In("refresh")
	}
	if time.Duration(every) < leastRefresh {
		return nil, problem.New(problem.InvalidRequest, "the refresh interval must be at least %s", leastRefresh).In("refresh")
	}
	sub := &store.GeoIPSubscription{URL: address, Refresh: time.Duration(every), CheckedAt: s.config.Now()}
	file, err := s.fetch(ctx, sub)
	if err != nil {
		return nil, problem.InField("url", err)
	}
	return s.replace(ctx, actor, "geoip.subscribe", store.GeoIP{File: file, Subscription: sub}, nil)
}

// Refresh fetches the subscription now. If that fails, the old file stays.
func (s *Service) Refresh(ctx context.Context, actor access.Actor) (*State, error) {
	before, err := s.State(ctx)
	if err != nil {
		return nil, err
	}
	if before.Subscription == nil {
		return nil, problem.New(problem.NotFound, "there is no subscription to a GeoIP database")
	}
	unchanged := func(now *State) error {
		if now.Subscription == nil || now.File.ID != before.File.ID {
			return problem.New(problem.Outdated, "the GeoIP database was replaced meanwhile")
		}
		return nil
	}
	sub := *before.Subscription
	sub.CheckedAt = s.config.Now()
	sub.Failure = ""
	sub.Failures = 0
	if before.Failure != "" { // the stored copy may be what is wrong
		sub.ETag = ""
		sub.LastModified = ""
	}
	file, failure := s.fetch(ctx, &sub)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(failure, errNotModified):
		return s.note(ctx, sub, unchanged)
	case failure != nil:
		sub.Failure = plaintext.Line(failure.Error(), maxText)
		sub.Failures = before.Subscription.Failures + 1
		s.config.Log.Warn("cannot refresh the GeoIP database, so the old one stays", "error", failure)
		_, err := s.note(ctx, sub, unchanged)
		return nil, cmp.Or(err, failure)
	case file.Hash == before.File.Hash && before.Failure == "":
		s.discard(ctx, file)
		return s.note(ctx, sub, unchanged)
	default:
		return s.replace(ctx, actor, "geoip.refresh", store.GeoIP{File: file, Subscription: &sub}, unchanged)
	}
}

// note stores how a refresh went that brought no new file.
func (s *Service) note(ctx context.Context, sub store.GeoIPSubscription, check Precondition) (*State, error) {
	return cache.Change(ctx, s.Section, func() (*State, error) {
		if err := s.Section.Refresh(ctx); err != nil {
			return nil, err
		}
		state, err := s.State(ctx)
		if err == nil {
			err = check(state)
		}
		if err != nil {
			return nil, err
		}
		state.Subscription = &sub
		return state, s.Section.Annotate(ctx, func(tx store.Tx) error { return store.GeoIPs.Save(tx, state.GeoIP) })
	})
}

// fetch stores the file's pieces, and its validators in sub. Its errors have no secret in them.
func (s *Service) fetch(ctx context.Context, sub *store.GeoIPSubscription) (*store.GeoIPFile, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	silence := time.AfterFunc(maxSilence, cancel)
	defer silence.Stop()
	origin := weburl.Origin(sub.URL)
	response, err := s.get(ctx, sub)
	if err != nil {
		return nil, problem.New(InvalidFile, "cannot fetch from %s: %v", origin, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && sub.ETag+sub.LastModified != "" {
		return nil, errNotModified
	}
	if response.StatusCode != http.StatusOK {
		return nil, problem.New(InvalidFile, "%s answered %d %s", origin, response.StatusCode, http.StatusText(response.StatusCode))
	}
	silence.Stop() // for the wait behind another file
	file, err := s.receive(ctx, watched{response.Body, silence})
	if err == nil {
		sub.ETag = plaintext.Line(response.Header.Get("ETag"), maxText)
		sub.LastModified = plaintext.Line(response.Header.Get("Last-Modified"), maxText)
	}
	return file, err
}

// watched runs a timer during each read.
type watched struct {
	io.Reader
	silence *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.silence.Reset(maxSilence)
	defer w.silence.Stop()
	return w.Reader.Read(p)
}

// get keeps the URL out of its errors. A name and password in the URL go to that server alone.
func (s *Service) get(ctx context.Context, sub *store.GeoIPSubscription) (*http.Response, error) {
	address := strings.ReplaceAll(sub.URL, monthMark, s.config.Now().UTC().Format("2006-01"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the address is not valid")
	}
	request.Header.Set("User-Agent", "Edgehop/"+program.Release())
	for name, validator := range map[string]string{"If-None-Match": sub.ETag, "If-Modified-Since": sub.LastModified} {
		if validator != "" {
			request.Header.Set(name, validator)
		}
	}
	client := *s.config.HTTP
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		next.Header.Del("Referer") // it would be the URL, with any key in it
		if len(earlier) >= maxRedirects {
			return errors.New("it redirected too often")
		}
		return nil
	}
	response, err := client.Do(request)
	return response, errors.Unwrap(err)
}

// Follow refreshes the subscription when it is due, and clears away old pieces, until ctx ends. It runs on the leader.
func (s *Service) Follow(ctx context.Context) error {
	for {
		pause, err := s.doDue(ctx)
		if err != nil && ctx.Err() == nil {
			s.config.Log.Error("cannot keep the GeoIP database up to date; will try again", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.changed:
		case <-time.After(pause):
		}
	}
}

// doDue returns how long it is until there may be more to do.
func (s *Service) doDue(ctx context.Context) (time.Duration, error) {
	state, err := s.State(ctx)
	if err != nil {
		return time.Minute, err
	}
	s.sweep(ctx, state)
	if state.Subscription == nil {
		return keepUnused, nil
	}
	if left := state.NextRefresh().Sub(s.config.Now()); left > 0 {
		return min(left, keepUnused), nil
	}
	_, err = s.Refresh(ctx, access.Job("refresh"))
	if kind := problem.KindOf(err); kind == InvalidFile || kind == problem.Outdated {
		err = nil // the first is logged and stored, and the second is no failure
	}
	// The store may not have noted this try. The file's server is spared all the same.
	return min(state.Subscription.Refresh, firstRetry), err
}

package blocking

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/access"
	"github.com/edgehop/edgehop/control/internal/mirror"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/weburl"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/program"
)

// DefaultRefresh is how often a list is fetched unless its subscriber says, as it would be typed.
const DefaultRefresh = "12h"

const (
	leastRefresh = time.Second
	// retryInterval is the longest that a failed refresh waits to be tried again.
	retryInterval = 10 * time.Minute
	fetchTimeout  = 10 * time.Minute
)

var keyLike = regexp.MustCompile(`[\w-]{8,}`)

// Origin is the part of a subscription's URL that is safe to show.
func Origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// Subscribe makes or replaces a list from a URL, which is fetched now and then
// every so often. If this first fetch fails, nothing changes.
func (s *Service) Subscribe(ctx context.Context, actor access.Actor, name string, effect blocklist.Effect, address string, every time.Duration) (*Loaded, error) {
	if _, ok := weburl.Parse(address); !ok {
		return nil, problem.New(problem.InvalidRequest, "a list's address must be an http or https URL")
	}
	if every < leastRefresh {
		return nil, problem.New(problem.InvalidRequest, "the refresh interval must be at least %s", leastRefresh)
	}
	return s.replace(ctx, actor, store.List{Name: name, Effect: effect, URL: address, Refresh: every},
		func(l store.List) (*Loaded, error) { return s.fetch(ctx, l) })
}

// fetch keeps the address out of its refusals, even where the server has repeated it.
func (s *Service) fetch(ctx context.Context, l store.List) (*Loaded, error) {
	loaded, err := s.download(ctx, l)
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		origin := Origin(l.URL)
		for _, word := range keyLike.FindAllString(l.URL, -1) {
			if !strings.Contains(origin, word) {
				refusal.Detail = strings.ReplaceAll(refusal.Detail, word, "...")
			}
		}
	}
	return loaded, err
}

func (s *Service) download(ctx context.Context, l store.List) (*Loaded, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.URL, nil)
	if err != nil {
		return nil, problem.New(problem.InvalidList, "the list's address is not valid")
	}
	request.Header.Set("User-Agent", "Edgehop/"+program.Release())
	response, err := s.HTTP.Do(request)
	if err != nil {
		return nil, problem.New(problem.InvalidList, "cannot fetch from %s: %v", Origin(l.URL), errors.Unwrap(err)) // without the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, problem.New(problem.InvalidList, "%s answered %d %s", Origin(l.URL), response.StatusCode, http.StatusText(response.StatusCode))
	}
	return s.read(l, response.Body)
}

// Refresh fetches a subscribed list again. If that fails, the old entries stay.
func (s *Service) Refresh(ctx context.Context, actor access.Actor, name string) (*Loaded, error) {
	if err := s.refreshing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.refreshing.Release(1)
	before, err := s.findList(ctx, name)
	if err != nil {
		return nil, err
	}
	if before.URL == "" {
		return nil, problem.New(problem.InvalidRequest, "the list %q was uploaded, and has no address to refresh from", name)
	}
	loaded, failure := s.fetch(ctx, *before)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return mirror.Change(ctx, &s.lists.Section, func() (*Loaded, error) { return s.settle(ctx, actor, before, loaded, failure) })
}

// settle stores how a refresh went.
func (s *Service) settle(ctx context.Context, actor access.Actor, before *store.List, loaded *Loaded, failure error) (*Loaded, error) {
	l, err := s.findList(ctx, before.Name)
	if err != nil {
		return nil, err
	}
	if l.URL != before.URL || l.Effect != before.Effect || l.Refresh != before.Refresh {
		return nil, problem.New(problem.InvalidRequest, "the list %q was replaced meanwhile", l.Name)
	}
	if failure == nil {
		if failure = s.put(ctx, actor, loaded); problem.KindOf(failure) == "" {
			return loaded, failure
		}
	}
	s.failures.Inc()
	l.CheckedAt, l.Failure = s.now(), failure.Error()
	if err := s.lists.Annotate(ctx, func(tx store.Tx) error { return tx.PutList(*l, nil) }); err != nil {
		return nil, fmt.Errorf("note a failed refresh: %w", err)
	}
	return nil, failure
}

// Follow refreshes each subscribed list when it is due, until ctx ends.
func (s *Service) Follow(ctx context.Context) error {
	for {
		lists, err := s.Lists(ctx)
		if err != nil && ctx.Err() == nil {
			s.Log.Error("cannot refresh blocklists", "error", err)
		}
		failing := 0
		for _, l := range lists {
			wait := l.Refresh
			if l.Failure != "" {
				failing, wait = failing+1, min(wait, retryInterval)
			}
			if l.URL == "" || s.now().Sub(l.CheckedAt) < wait {
				continue
			}
			if _, err := s.Refresh(ctx, access.Job("refresh"), l.Name); err != nil && ctx.Err() == nil {
				s.Log.Warn("cannot refresh a blocklist, so the old one stays", "list", l.Name, "error", err)
			}
		}
		s.failing.Set(float64(failing))
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(leastRefresh):
		}
	}
}

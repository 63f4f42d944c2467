package blocklists

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/cache"
	"github.com/edgehop/edgehop/control/internal/outbound/weburl"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/safety/blocklists/listformat"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/wire"
)

// Limits on all lists together.
const (
	maxLists   = 100
	maxEntries = 30_000_000
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// CheckName refuses what cannot be a list's name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return problem.New(problem.InvalidRequest, "a list's name is up to 100 letters, digits, dots, hyphens and underscores, and starts with a letter or digit")
	}
	return nil
}

// List is a named list. Its URL may hold a key: show only its Origin.
type List struct {
	store.List
	feed feed
}

// Suspect reports whether the last refresh was refused as a SuspectList.
func (l *List) Suspect() bool { return l.feed.Suspect }

// HeaderNames returns those of a subscription's headers, in order.
func (l *List) HeaderNames() []string { return slices.Sorted(maps.Keys(l.feed.Headers)) }

// write leaves the hashes as they are if hashes is nil.
func (l *List) write(tx store.Tx, hashes *blocklist.Hashes) error {
	if err := store.PutList(tx, l.List, hashes); err != nil {
		return err
	}
	if l.URL == "" {
		return feeds.Delete(tx, l.Name)
	}
	return feeds.Put(tx, l.Name, l.feed)
}

// Put names a list to make or replace.
type Put struct {
	Name   string
	Effect blocklist.Effect
	// Force takes a list that would be refused as a SuspectList.
	Force bool
}

// Loaded is a list that has just been read.
type Loaded struct {
	List
	Samples []listformat.Sample
	// Asset is what PoPs must confirm.
	Asset wire.Asset

	summary *listformat.Summary
	hashes  *blocklist.Hashes
}

// auditedList names only the host and the headers of a subscription, as the rest often holds a key.
type auditedList struct {
	Allow   bool   `json:"allow"`
	Entries int    `json:"entries"`
	Digest  string `json:"digest"`
	Source  string `json:"source,omitempty"`
	Headers string `json:"headers,omitempty"`
	Refresh string `json:"refresh,omitempty"`
	// Forced says that it was suspect.
	Forced bool `json:"forced,omitempty"`
}

func auditedListOf(l *List) *auditedList {
	if l == nil {
		return nil
	}
	a := &auditedList{Allow: l.Effect == blocklist.Allow, Entries: l.Entries, Digest: l.Digest}
	if l.URL != "" {
		a.Source = weburl.Origin(l.URL)
		a.Headers = strings.Join(l.HeaderNames(), ", ")
		a.Refresh = l.Refresh.String()
	}
	return a
}

// Lists returns the named lists.
func (s *Service) Lists(ctx context.Context) ([]List, error) {
	stored, err := store.Lists.List(ctx, s.config.Store)
	if err != nil {
		return nil, fmt.Errorf("list blocklists: %w", err)
	}
	known, err := feeds.All(ctx, s.config.Store)
	if err != nil {
		return nil, fmt.Errorf("list blocklists' feeds: %w", err)
	}
	lists := make([]List, len(stored))
	for i, l := range stored {
		lists[i] = List{List: l, feed: feed{URL: l.URL}}
		if known[l.Name].URL == l.URL { // it may have been replaced between the two reads
			lists[i].feed = known[l.Name]
		}
	}
	return lists, nil
}

func named(lists []List, name string) *List {
	if at := slices.IndexFunc(lists, func(l List) bool { return l.Name == name }); at >= 0 {
		return &lists[at]
	}
	return nil
}

func (s *Service) findList(ctx context.Context, name string) (*List, error) {
	lists, err := s.Lists(ctx)
	if l := named(lists, name); l != nil || err != nil {
		return l, err
	}
	return nil, problem.New(problem.NotFound, "there is no list named %.100q", name)
}

func total(lists []List) (entries int) {
	for _, l := range lists {
		entries += l.Entries
	}
	return entries
}

func (s *Service) listHashes(ctx context.Context) (*blocklist.Hashes, error) {
	lists, err := s.Lists(ctx)
	hashes := &blocklist.Hashes{Entries: make([]uint64, 0, total(lists))}
	for _, l := range lists {
		if err == nil {
			err = store.ReadHashes(ctx, s.config.Store, l.Name, hashes)
		}
	}
	return hashes, err
}

// Upload makes or replaces a list, and ends any subscription of that name.
func (s *Service) Upload(ctx context.Context, actor access.Actor, put Put, file io.Reader) (*Loaded, error) {
	return s.replace(ctx, actor, put, func(memory *reservation) (*Loaded, error) {
		return s.read(store.List{Name: put.Name, Effect: put.Effect}, file, memory)
	})
}

func (s *Service) replace(ctx context.Context, actor access.Actor, put Put, load func(*reservation) (*Loaded, error)) (*Loaded, error) {
	if err := CheckName(put.Name); err != nil {
		return nil, err
	}
	memory := &reservation{all: &s.reading}
	defer memory.release()
	loaded, err := load(memory)
	if err != nil {
		return nil, err
	}
	return loaded, s.lists.Change(ctx, func() error { return s.put(ctx, actor, loaded, replaceLimit, put.Force) })
}

// put stores a list, unless it is suspect or over a limit. It is for a Change of s.lists.
func (s *Service) put(ctx context.Context, actor access.Actor, l *Loaded, limit shrinkLimit, force bool) error {
	lists, err := s.Lists(ctx)
	if err != nil {
		return err
	}
	old := named(lists, l.Name)
	replaced := 0
	if old != nil {
		replaced = old.Entries
	}
	together := total(lists) - replaced + l.Entries
	suspicion := l.suspicion(replaced, limit)
	switch {
	case old == nil && len(lists) >= maxLists:
		return problem.New(problem.InvalidRequest, "there are already %d lists, which is the limit", maxLists)
	case together > maxEntries:
		return problem.New(problem.TooLarge, "the lists would have %d entries together, and the limit is %d", together, maxEntries)
	case suspicion != nil && !force:
		return suspicion
	}
	l.feed.Noisy = l.mostlyUnreadable()
	change := access.Change[auditedList]{Action: "blocklist.put", Target: l.Name, Before: auditedListOf(old), After: auditedListOf(&l.List)}
	change.After.Forced = suspicion != nil
	if old == nil || old.Digest != l.Digest {
		l.Asset, err = s.commit(ctx, s.lists, change.By(actor, s.now()), func(tx store.Tx) error { return l.write(tx, l.hashes) })
		return err
	}

	// The entries are as they were, so PoPs are sent nothing.
	l.UpdatedAt = old.UpdatedAt
	err = s.lists.Annotate(ctx, func(tx store.Tx) error {
		if err := l.write(tx, nil); err != nil {
			return err
		}
		if *change.Before == *change.After && maps.Equal(old.feed.Headers, l.feed.Headers) {
			return nil
		}
		return tx.Audit(change.By(actor, s.now()))
	})
	if err != nil {
		return err
	}
	l.Asset, err = s.current(ctx, s.lists)
	return err
}

// Delete removes a list, which brings back the links that it alone blocked.
func (s *Service) Delete(ctx context.Context, actor access.Actor, name string) (wire.Asset, error) {
	return cache.Change(ctx, &s.lists.Section, func() (wire.Asset, error) {
		old, err := s.findList(ctx, name)
		if err != nil {
			return wire.Asset{}, err
		}
		change := access.Change[auditedList]{Action: "blocklist.delete", Target: name, Before: auditedListOf(old)}
		return s.commit(ctx, s.lists, change.By(actor, s.now()), func(tx store.Tx) error {
			return errors.Join(store.Lists.Delete(tx, name), feeds.Delete(tx, name))
		})
	})
}

// Explain returns the entry that decides a host or URL, if any does, and the lists that have that entry.
func (s *Service) Explain(ctx context.Context, text string) (match *blocklist.Match, names []string, err error) {
	if _, err := blocklist.NewEntry(text); err != nil {
		return nil, nil, problem.New(problem.InvalidRequest, "%.200q cannot be checked: %v", text, err)
	}
	match, err = s.Judge(blocklist.AsHTTP(text))
	if match == nil || match.Level != blocklist.Lists {
		return match, nil, err
	}
	names, err = cache.Change(ctx, &s.lists.Section, func() ([]string, error) { return s.listsWith(ctx, match) })
	return match, names, err
}

func (s *Service) listsWith(ctx context.Context, match *blocklist.Match) (names []string, err error) {
	lists, err := s.Lists(ctx)
	for _, l := range lists {
		hashes := blocklist.Hashes{Entries: make([]uint64, 0, l.Entries)}
		if err := store.ReadHashes(ctx, s.config.Store, l.Name, &hashes); err != nil {
			return nil, fmt.Errorf("read list %q: %w", l.Name, err)
		}
		if _, ok := slices.BinarySearch(hashes.Entries, s.config.Key.Hash(match.Entry, match.Effect)); ok {
			names = append(names, l.Name)
		}
	}
	return names, err
}

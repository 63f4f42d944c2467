//go:build linux

package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/e2e/chaos/history"
	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/api/client"
	"github.com/edgehop/edgehop/control/internal/links/link"
	keys "github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/testkit"
)

// The calls that clients make. Each notes itself in the history, and none judges its answer.

const (
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	// shortWait is for a receipt, which one faulty PoP holds up to the end.
	shortWait = 120 * time.Millisecond
)

func outcomeOf(err error) history.Outcome {
	switch problem, answered := errors.AsType[*api.Problem](err); {
	case err == nil:
		return history.Acknowledged
	case answered && problem.Status < http.StatusInternalServerError:
		return history.Refused
	default:
		return history.Unknown
	}
}

// change makes a call, which returns its receipt unless it fails.
func (c *cluster) change(op history.Op, key string, to history.State, call func() (*api.Purged, error)) history.Change {
	start := c.now()
	purged, err := call()
	change := history.Change{Span: c.since(start), Op: op, Key: key, State: to, Outcome: outcomeOf(err)}
	if err == nil {
		change.Confirmed = purged.Purge.Confirmed
	}
	if op != history.Block && op != history.Unblock {
		c.links.touch(key)
	}
	return note(c.recorder, &c.history.Changes, change)
}

func receiptOf(edited *api.EditedLink, err error) (*api.Purged, error) {
	if err != nil {
		return nil, err
	}
	return &edited.Purged, nil
}

// create returns the links that were acknowledged. Several are made in bulk.
func (c *cluster) create(requests ...api.NewLink) []*trackedLink {
	return c.createAs(c.api, requests...)
}

func (c *cluster) createAs(caller *client.Client, requests ...api.NewLink) (made []*trackedLink) {
	start := c.now()
	results, err := c.send(caller, requests)
	span := c.since(start)
	for i, request := range requests {
		change := history.Change{Span: span, Op: history.Create, State: history.State(request.Destination), Outcome: outcomeOf(err)}
		if request.CustomAlias != "" {
			change.Op, change.Key = history.Alias, keys.Key(request.Domain, request.CustomAlias)
		}
		if err == nil && results[i].Link == nil {
			change.Outcome = outcomeOf(results[i].Error)
		} else if err == nil {
			change.Key = keys.Key(request.Domain, results[i].Link.ShortCode)
			made = append(made, &trackedLink{key: change.Key})
		}
		note(c.recorder, &c.history.Changes, change)
	}
	return made
}

func (c *cluster) send(caller *client.Client, requests []api.NewLink) ([]api.BulkResult, error) {
	if len(requests) == 1 {
		made, err := caller.Create(c.t.Context(), requests[0])
		return []api.BulkResult{{Link: made}}, err
	}
	bulk, err := caller.CreateAll(c.t.Context(), requests)
	if err != nil {
		return nil, err
	}
	return bulk.Results, nil
}

func (c *cluster) edit(l *trackedLink, wait time.Duration) history.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	return c.editLocked(l, wait)
}

func (c *cluster) editLocked(l *trackedLink, wait time.Duration) history.Change {
	to := c.links.destination(cmp.Or(l.site, safeSite))
	return c.change(history.Edit, l.key, history.State(to), func() (*api.Purged, error) {
		return receiptOf(c.api.Edit(c.t.Context(), l.key, link.Patch{Destination: &to}, wait))
	})
}

func (c *cluster) delete(l *trackedLink, wait time.Duration) history.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	return c.change(history.Delete, l.key, history.Gone, func() (*api.Purged, error) { return c.api.Delete(c.t.Context(), l.key, wait) })
}

// takeDown revives the link after a while. It edits it first, to know what it will be revived to.
func (c *cluster) takeDown(l *trackedLink, wait time.Duration, meanwhile func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit := c.editLocked(l, 0)
	if edit.Outcome != history.Acknowledged {
		return
	}
	c.change(history.TakeDown, l.key, history.Gone, func() (*api.Purged, error) {
		return receiptOf(c.api.TakeDown(c.t.Context(), l.key, api.Grounds{Reason: "chaos"}, wait))
	})
	meanwhile()
	c.change(history.Revive, l.key, edit.State, func() (*api.Purged, error) { return receiptOf(c.api.Restore(c.t.Context(), l.key, wait)) })
}

// block uses an entry of its own for some sites, and a list for the others.
func (c *cluster) block(site string, wait time.Duration) {
	c.change(history.Block, site, history.Blocked, func() (*api.Purged, error) {
		if !history.IsListed(site) {
			changed, err := c.api.AddBlock(c.t.Context(), api.NewBlock{Entry: site}, wait)
			return &cmp.Or(changed, new(api.ChangedBlock)).Purged, err
		}
		var list strings.Builder
		for i := range 500 { // for the bloom filter to have false positives
			fmt.Fprintf(&list, "filler-%d-%d.example\n", c.links.serial.Load(), i)
		}
		loaded, err := c.api.UploadList(c.t.Context(), site, false, false, strings.NewReader(list.String()+site), wait)
		return &cmp.Or(loaded, new(api.LoadedBlocklist)).Purged, err
	})
}

func (c *cluster) unblock(site string, wait time.Duration) {
	c.change(history.Unblock, site, history.Absent, func() (*api.Purged, error) {
		if history.IsListed(site) {
			return c.api.DeleteList(c.t.Context(), site, wait)
		}
		changed, err := c.api.RemoveBlock(c.t.Context(), site, false, wait)
		return &cmp.Or(changed, new(api.ChangedBlock)).Purged, err
	})
}

func (p *pop) visit(key, stray string) history.Visit {
	c := p.c
	domain, code := keys.SplitKey(key)
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, p.url+"/"+code+stray, nil)
	testkit.OK(c.t, err)
	request.Host = cmp.Or(domain, defaultHost)
	request.Header.Set("User-Agent", firefox)
	v, start := history.Visit{PoP: p.name, Key: key, Stray: stray}, c.now()
	if response, err := c.http.Do(request); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // to keep the connection
		_ = response.Body.Close()
		v.Status, v.Location = response.StatusCode, history.State(response.Header.Get("Location"))
		v.Hit, v.RetryAfter = response.Header.Get("X-Cache") == "HIT", response.Header.Get("Retry-After") != ""
	}
	v.Span = c.since(start)
	return note(c.recorder, &c.history.Visits, v)
}

func (p *pop) visitAll(links []*trackedLink) {
	for _, l := range links {
		p.visit(l.key, "")
	}
}

// list reads every link. It leaves the noting to its caller.
func (c *cluster) list() (listing history.Listing) {
	c.await("a list of the links", func() bool {
		start := c.now()
		listing.Links = map[string]history.Listed{}
		for query := (api.LinkQuery{Paging: api.Paging{Limit: 1000}, IncludeDeleted: true}); ; {
			page, err := c.api.Links(c.t.Context(), query)
			if err != nil {
				return false
			}
			for _, l := range page.URLs {
				state := history.State(l.Destination)
				if l.DeletedAt != nil || l.Takedown != nil {
					state = history.Gone
				}
				domain := strings.TrimPrefix(l.Domain, defaultHost)
				listing.Links[keys.Key(domain, l.ShortCode)] = history.Listed{State: state, Clicks: int(*l.TotalClicks)}
			}
			if page.NextCursor == nil {
				listing.Span = c.since(start)
				return true
			}
			query.Cursor = *page.NextCursor
		}
	})
	return listing
}

func (c *cluster) noteListing() {
	if listing := c.list(); !c.stuck() {
		note(c.recorder, &c.history.Listings, listing)
	}
}

// get is for health and metrics. The status is 0 if there was no answer.
func (c *cluster) get(url string) (body string, status int) {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, url, nil)
	testkit.OK(c.t, err)
	request.Header.Set("Authorization", "Bearer "+c.api.Key) // for the control plane's /metrics
	response, err := c.http.Do(request)
	if err != nil {
		return "", 0
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return "", 0
	}
	return string(data), response.StatusCode
}

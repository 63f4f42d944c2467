// Package unknown lists the codes that visitors most often ask for in vain, so that a misprint can
// be given a link. Each control node counts the misses that it answers, and adds them to one stored list.
package unknown

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/cluster/jobs"
	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/domains"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

const (
	saveInterval = 2 * time.Second
	// maxCode is the longest code that is counted, in bytes. Nobody prints a longer one.
	maxCode = 100
)

// probeExtensions end the paths that scanners and browsers ask every site for.
var probeExtensions = []string{
	".php", ".asp", ".aspx", ".jsp", ".cgi", ".env", ".ini", ".conf", ".config", ".yml", ".yaml", ".json", ".xml", ".txt", ".log",
	".sql", ".bak", ".old", ".zip", ".gz", ".js", ".css", ".map", ".ico", ".png",
}

// Config is what the list stands on.
type Config struct {
	Store   store.Store
	Domains *domains.Service
	// Resolve finds the link that a key leads to, or returns store.ErrNotFound.
	Resolve func(ctx context.Context, key string) (*link.Link, error)
	Now     func() time.Time
	Log     *slog.Logger
}

// Codes is the list. It is safe for concurrent use.
type Codes struct {
	config Config
	tally  *tally
	// saving lets List see the counts that a save has taken, and not yet stored.
	saving sync.Mutex
}

// Code is an entry of the list.
type Code struct {
	Code, Host, ShortURL string
	Requests             uint64
	LastAskedAt          time.Time
}

// New returns the list.
func New(c Config) *Codes { return &Codes{config: c, tally: newTally()} }

// Count notes a request for a key that leads to no link. It passes over what could not be given one, and the usual probes.
func (u *Codes) Count(key string) {
	host, code := poplink.SplitKey(key)
	if len(code) > maxCode || isProbe(code) {
		return
	}
	// Visitors' stray punctuation is forgiven, so one link would answer all of these spellings.
	spellings := alias.Spellings(code)
	code, refusal := alias.Check(spellings[len(spellings)-1])
	domain := cmp.Or(u.config.Domains.Meaning(host), u.config.Domains.Default())
	if refusal == nil && u.config.Domains.Has(domain) {
		u.tally.add(poplink.Key(domain, code))
	}
}

func isProbe(code string) bool {
	return strings.HasPrefix(code, ".") || strings.Contains(code, "/.") || slices.Contains(probeExtensions, strings.ToLower(path.Ext(code)))
}

// Run stores this node's counts every so often, until ctx ends.
func (u *Codes) Run(ctx context.Context) error {
	logLimit := rate.Sometimes{Interval: time.Hour}
	for jobs.Pause(ctx, saveInterval) {
		if err := u.save(ctx); err != nil && ctx.Err() == nil {
			logLimit.Do(func() { u.config.Log.Warn("cannot store the counts of unknown codes", "error", err) })
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = u.save(last) // two seconds of counts are not worth failing a stop for
	return nil
}

func (u *Codes) save(ctx context.Context) error {
	u.saving.Lock()
	defer u.saving.Unlock()
	counts := u.tally.take()
	if len(counts) == 0 {
		return nil
	}
	var left map[string]uint64
	var list []store.UnknownCode
	err := u.config.Store.Write(ctx, func(tx store.Tx) error {
		stored, err := orEmpty(store.UnknownCodes.Get(tx, ""))
		if err != nil {
			return err
		}
		list, left = merge(stored, counts, u.config.Now())
		if len(left) == len(counts) {
			return nil // so a scan costs no write, once the list is full
		}
		return store.UnknownCodes.Save(tx, list)
	})
	if err != nil {
		left = counts
	}
	u.tally.putBack(left, list)
	return err
}

func orEmpty(list *[]store.UnknownCode, err error) ([]store.UnknownCode, error) {
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the unknown codes: %w", err)
	}
	return *list, nil
}

// List returns up to limit codes that still have no link, the most asked for first. An unknown code may be one
// letter away from anyone's link, or be the misprint on anyone's poster, so only those who see all links may ask.
func (u *Codes) List(ctx context.Context, actor access.Actor, limit int) (codes []Code, err error) {
	if !actor.SeesAll() {
		return nil, problem.New(problem.Forbidden, "unknown codes are for the roles that see every link")
	}
	_ = u.save(ctx) // Run logs a failure, and what is stored can still be shown
	list, err := orEmpty(store.UnknownCodes.Read(ctx, u.config.Store, ""))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(list, func(a, b store.UnknownCode) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), b.LastAskedAt.Compare(a.LastAskedAt), cmp.Compare(a.Key, b.Key))
	})
	for _, c := range list {
		if len(codes) == limit {
			break
		}
		domain, code := poplink.SplitKey(c.Key)
		if forgotten(c, u.config.Now()) || !u.config.Domains.Has(domain) {
			continue
		}
		_, err := u.config.Resolve(ctx, c.Key)
		if errors.Is(err, store.ErrNotFound) {
			d := u.config.Domains.Get(domain)
			codes = append(codes, Code{Code: code, Host: d.Host, ShortURL: d.ShortURL(code), Requests: c.Requests, LastAskedAt: link.Rounded(c.LastAskedAt)})
		} else if err != nil {
			return nil, fmt.Errorf("look up an unknown code: %w", err)
		}
	}
	return codes, nil
}

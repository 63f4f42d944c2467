// Package shares makes and revokes the read-only links through which someone without an account sees one report.
package shares

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/reports"
	"github.com/edgehop/edgehop/control/internal/cluster/secrets"
	"github.com/edgehop/edgehop/control/internal/links"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

const (
	// Path is that of a shared report on the dashboard, up to its secret.
	Path = "/shared/"

	maxPerAccount = 100
	maxInAll      = 5000
)

var errUnknown = problem.New(problem.NotFound, "there is no shared report at this address: it may have been revoked")

// Config is what shares need.
type Config struct {
	Store    store.Keeper
	Accounts *accounts.Service
	Links    *links.Service
	Reports  *reports.Service
	Now      func() time.Time
}

// Service is safe for concurrent use.
type Service struct{ config Config }

// New returns the service.
func New(c Config) *Service { return &Service{config: c} }

// Shared is a share, with the names of what it refers to.
type Shared struct {
	store.Share
	AccountName string
	// ShortURL is empty unless the report is on one link.
	ShortURL string
}

type audited struct {
	Name    string `json:"name"`
	Account string `json:"account"`
	Link    string `json:"link,omitempty"`
	Filters string `json:"filters,omitempty"`
}

func (s Shared) audited() *audited {
	return &audited{Name: s.Name, Account: s.AccountName, Link: s.ShortURL, Filters: s.Filters}
}

func (s *Service) describe(share store.Share) Shared {
	shared := Shared{Share: share, AccountName: s.config.Accounts.Profile(share.Account).Name}
	if share.Code != "" {
		shared.ShortURL = s.config.Links.ShortURL(&link.Link{Domain: share.Domain, Code: share.Code})
	}
	return shared
}

// MayShare is false for a key with scopes or an expiry, as a share is a credential that would outlast those limits.
func MayShare(actor access.Actor) bool {
	return actor.Writes() && !actor.IsScoped() && !actor.KeyExpires()
}

// Add shares a report. The path, which holds the secret, cannot be had again.
func (s *Service) Add(ctx context.Context, actor access.Actor, request Request) (shared Shared, path string, err error) {
	if !MayShare(actor) {
		return shared, "", problem.New(problem.Forbidden, "a read-only account cannot share a report, and nor can a key with scopes or an expiry")
	}
	share, err := s.check(ctx, actor, request)
	if err != nil {
		return shared, "", err
	}
	secret := rand.Text()
	share.SecretHash = secrets.DigestOf(secret)
	share.ID = idOf(secret)
	share.Account = actor.ID
	share.MadeBy = actor.Maker
	share.CreatedAt = s.config.Now()
	shared = s.describe(share)
	change := access.Change[audited]{Action: "share.add", Target: share.ID, After: shared.audited()}
	err = s.config.Accounts.Grant(ctx, actor, func(tx store.Tx) error {
		if err := checkRoom(tx, actor.ID); err != nil {
			return err
		}
		return errors.Join(store.Shares.Save(tx, share), tx.Audit(change.By(actor, share.CreatedAt)))
	})
	return shared, Path + secret, err
}

func idOf(secret string) string { return hex.EncodeToString(secrets.DigestOf(secret)[:8]) }

func checkRoom(tx store.Tx, account store.Account) error {
	all, err := store.Shares.ListIn(tx)
	if err != nil {
		return err
	}
	if len(all) >= maxInAll {
		return problem.New(problem.InvalidRequest, "%d reports are shared, which is the limit: revoke one", maxInAll)
	}
	own := slices.DeleteFunc(all, func(other store.Share) bool { return other.Account != account })
	if len(own) >= maxPerAccount {
		return problem.New(problem.InvalidRequest, "you have shared %d reports, which is the limit: revoke one", maxPerAccount)
	}
	return nil
}

func manages(actor access.Actor, share *store.Share) bool {
	return actor.IsAdmin() || share.Account == actor.ID && !actor.IsScoped()
}

// List returns the actor's shares, or for an admin everyone's, newest first.
func (s *Service) List(ctx context.Context, actor access.Actor) ([]Shared, error) {
	all, err := store.Shares.List(ctx, s.config.Store)
	if err != nil {
		return nil, fmt.Errorf("list the shared reports: %w", err)
	}
	var listed []Shared
	for _, share := range all {
		if manages(actor, &share) {
			listed = append(listed, s.describe(share))
		}
	}
	slices.SortStableFunc(listed, func(a, b Shared) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return listed, nil
}

// Revoke ends a share at once, on every node.
func (s *Service) Revoke(ctx context.Context, actor access.Actor, id string) error {
	unknown := problem.New(problem.NotFound, "there is no shared report with the ID %.40q", id)
	if _, err := hex.DecodeString(id); err != nil {
		return unknown
	}
	return s.config.Store.Write(ctx, func(tx store.Tx) error {
		share, err := store.Shares.Get(tx, id)
		if errors.Is(err, store.ErrNotFound) || err == nil && !manages(actor, share) {
			return unknown
		}
		if err != nil {
			return err
		}
		change := access.Change[audited]{Action: "share.revoke", Target: id, Before: s.describe(*share).audited()}
		return errors.Join(store.Shares.Delete(tx, id), tx.Audit(change.By(actor, s.config.Now())))
	})
}

// Open returns the share that has a secret, and whose report it is. That has the rights which the
// sharer has now, so a share shows nothing that they have since lost sight of.
func (s *Service) Open(ctx context.Context, secret string) (Shared, reports.Subject, error) {
	share, err := store.Shares.Read(ctx, s.config.Store, idOf(secret))
	if errors.Is(err, store.ErrNotFound) || err == nil && !secrets.Digest(share.SecretHash).Matches(secret) {
		return Shared{}, reports.Subject{}, errUnknown
	}
	if err != nil {
		return Shared{}, reports.Subject{}, fmt.Errorf("read the shared report: %w", err)
	}
	sharer := access.Actor{Profile: s.config.Accounts.Profile(share.Account)}
	if sharer.Name == "" || sharer.Suspended || sharer.Removed {
		return Shared{}, reports.Subject{}, errUnknown
	}
	subject, err := s.subject(ctx, sharer, links.Ref{Domain: share.Domain, Code: share.Code}, FiltersOf(share))
	if problem.As(err) != nil {
		err = errUnknown // its words are for the sharer
	}
	return s.describe(*share), subject, err
}

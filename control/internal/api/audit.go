package api

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/links"
)

// AuditEntry says who changed what.
type AuditEntry struct {
	At     time.Time       `json:"at"`
	Actor  string          `json:"actor" doc:"An account, or in brackets a job of the server's."`
	KeyID  string          `json:"keyId,omitempty"`
	Action string          `json:"action" example:"link.edit"`
	Target string          `json:"target"`
	Before json.RawMessage `json:"before" doc:"null if there was nothing."`
	After  json.RawMessage `json:"after" doc:"null if there is nothing."`
}

// AuditPage is part of the audit log.
type AuditPage struct {
	Entries    []AuditEntry `json:"entries" nullable:"false"`
	NextCursor *string      `json:"nextCursor" doc:"null on the last page."`
}

// AuditQuery selects from the audit log.
type AuditQuery struct {
	Paging
	Code    string    `query:"code" doc:"Only what was done to this link."`
	Domain  string    `query:"domain" doc:"That link's domain."`
	Actor   string    `query:"actor" doc:"Only what this account did."`
	Account string    `query:"account" doc:"Only what was done to this account or team, or to its keys and its ways to sign in."`
	Key     string    `query:"key" doc:"Only what was done with the key that has this ID, or with \"dashboard\" in the dashboard."`
	Action  string    `query:"action" example:"link.delete" doc:"Only this action. Its first word, such as link, selects all that begin so."`
	From    time.Time `query:"from" doc:"Only what was done at this time or later."`
	To      time.Time `query:"to" doc:"Only what was done before this time."`
	Matching
}

func (s *server) listAudit(ctx context.Context, in *AuditQuery) (_ *reply[AuditPage], err error) {
	page := accounts.AuditQuery{Limit: in.Limit, Actor: in.Actor, Account: in.Account, Key: in.Key, Action: in.Action, Since: in.From, Until: in.To}
	if page.Before, err = in.position(math.MaxUint64); err != nil {
		return nil, err
	}
	if in.Code != "" {
		l, err := s.Links.Get(ctx, actorOf(ctx), links.Ref{Domain: in.Domain, Code: in.Code, Match: in.Match})
		if err != nil {
			return nil, err
		}
		page.Link = &l.ID
	}
	entries, more, err := s.Accounts.Audit(ctx, actorOf(ctx), page)
	if err != nil {
		return nil, err
	}
	out := AuditPage{Entries: []AuditEntry{}}
	if more {
		out.NextCursor = cursorAt(entries[len(entries)-1].ID)
	}
	for _, e := range entries {
		out.Entries = append(out.Entries, AuditEntry{At: e.At, Actor: e.Actor, KeyID: e.Key, Action: e.Action, Target: e.Target, Before: e.Before, After: e.After})
	}
	return &reply[AuditPage]{out}, nil
}

package api

import (
	"context"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/safety/abuse"
)

// Grounds are why links are taken down.
type Grounds struct {
	Reason string `json:"reason" doc:"The owner sees it. Visitors do not."`
	Legal  bool   `json:"legal,omitempty" doc:"Answer 451 in place of 410."`
}

// Takedown is an admin's ending of a link.
type Takedown struct {
	Grounds
	At time.Time `json:"at"`
}

// AccountTakedown answers the takedown of an account's links.
type AccountTakedown struct {
	Account Account `json:"account"`
	Links   int     `json:"links" doc:"Those taken down by this call."`
	Purged
}

// Report is what visitors have said of a link.
type Report struct {
	Link    Link      `json:"link"`
	Count   int       `json:"count"`
	FirstAt time.Time `json:"firstAt"`
	LastAt  time.Time `json:"lastAt"`
	Notes   []Note    `json:"notes" nullable:"false" doc:"The first, and the latest four."`
}

// Note is one visitor's report, or a PoP's word of a takedown that a restore has undone.
type Note struct {
	At      time.Time `json:"at"`
	Reason  string    `json:"reason" enum:"phishing,malware,spam,illegal,other,lost takedown"`
	Details string    `json:"details"`
}

// ReportPage is part of the review queue.
type ReportPage struct {
	Reports    []Report `json:"reports" nullable:"false"`
	NextCursor *string  `json:"nextCursor" doc:"null on the last page."`
}

func (s *server) takeDownLink(ctx context.Context, in *linkChangeInput[Grounds]) (*taggedReply[EditedLink], error) {
	t, err := s.Links.NewTakedown(actorOf(ctx), in.Body.Reason, in.Body.Legal)
	if err != nil {
		return nil, err
	}
	l, err := s.Links.TakeDown(ctx, actorOf(ctx), in.ref(), t)
	return s.changedLink(ctx, in.Wait, l, err)
}

func (s *server) restoreLink(ctx context.Context, in *linkWaitInput) (*taggedReply[EditedLink], error) {
	l, err := s.Links.Restore(ctx, actorOf(ctx), in.ref())
	return s.changedLink(ctx, in.Wait, l, err)
}

type accountTakedownInput struct {
	AccountName
	Wait
	Body Grounds
}

func (s *server) takeDownAccount(ctx context.Context, in *accountTakedownInput) (*reply[AccountTakedown], error) {
	actor := actorOf(ctx)
	t, err := s.Links.NewTakedown(actor, in.Body.Reason, in.Body.Legal)
	if err != nil {
		return nil, err
	}
	done, err := abuse.Sanctions{Links: s.Links, Accounts: s.Accounts}.TakeDownAccount(ctx, actor, in.Name, t)
	if err != nil {
		return nil, err
	}
	return &reply[AccountTakedown]{AccountTakedown{s.presentAccount(done.Account), done.Links, s.awaitChange(ctx, in.Wait, done.Version)}}, nil
}

func (s *server) listReports(ctx context.Context, in *Paging) (*reply[ReportPage], error) {
	offset, err := in.position(0)
	if err != nil {
		return nil, err
	}
	items, more, err := s.Abuse.Page(ctx, int(offset), in.Limit)
	if err != nil {
		return nil, err
	}
	out := ReportPage{Reports: []Report{}}
	if more {
		out.NextCursor = cursorAt(offset + uint64(len(items)))
	}
	entries, err := s.Catalog.Describe(ctx, each(items, func(item abuse.Item) link.Link { return item.Link })...)
	if err != nil {
		return nil, err
	}
	for i, item := range items {
		r := Report{Link: presentWhole(entries[i]), Count: item.Count, FirstAt: item.FirstAt, LastAt: item.LastAt}
		for _, note := range item.Notes {
			r.Notes = append(r.Notes, Note{At: time.UnixMilli(note.At).UTC(), Reason: note.Reason, Details: note.Details})
		}
		out.Reports = append(out.Reports, r)
	}
	return &reply[ReportPage]{out}, nil
}

func (s *server) dismissReports(ctx context.Context, in *Code) (*struct{}, error) {
	l, err := s.Links.Get(ctx, actorOf(ctx), in.ref())
	if err != nil {
		return nil, err
	}
	return &struct{}{}, s.Abuse.Dismiss(ctx, actorOf(ctx), l)
}

// ReservedAlias is one whose link was lost in a restore or a failover.
type ReservedAlias struct {
	Alias      string    `json:"alias" example:"promo" doc:"With its domain and a slash in front, unless that is the default one."`
	Because    string    `json:"because"`
	ReservedAt time.Time `json:"reservedAt"`
}

// ReservedPage is some of them, in order.
type ReservedPage struct {
	Reserved   []ReservedAlias `json:"reserved" nullable:"false"`
	Total      int             `json:"total"`
	NextCursor *string         `json:"nextCursor" nullable:"true"`
}

// Released counts the aliases that are free again.
type Released struct {
	Released int `json:"released"`
}

func (s *server) listReserved(_ context.Context, in *Paging) (*reply[ReservedPage], error) {
	all := s.Reservations.List()
	rest := all[abuse.IndexAfter(all, in.Cursor):]
	page := ReservedPage{Reserved: []ReservedAlias{}, Total: len(all)}
	for _, r := range rest[:min(len(rest), in.Limit)] {
		page.Reserved = append(page.Reserved, ReservedAlias{Alias: r.Label(), Because: r.Because, ReservedAt: r.At})
	}
	if len(rest) > in.Limit {
		page.NextCursor = new(rest[in.Limit-1].Label())
	}
	return &reply[ReservedPage]{page}, nil
}

type releaseInput struct {
	Alias string `query:"alias" doc:"As the list shows it."`
	All   bool   `query:"all"`
}

func (s *server) releaseReserved(ctx context.Context, in *releaseInput) (*reply[Released], error) {
	if in.All == (in.Alias != "") {
		return nil, problem.New(problem.InvalidRequest, "give either alias or all=true")
	}
	count, err := s.Reservations.Release(ctx, actorOf(ctx), in.Alias)
	return &reply[Released]{Released{count}}, err
}
